import { isAttributesFile, NO_ATTRIBUTES, parseAttributes } from './attributes.ts';
import type { Checkout } from './checkout.ts';
import { changedLines, linesBefore, type FileDiff } from './diff.ts';
import { splitLines } from './excerpts.ts';

/** For a pull request's head when its diff is not at hand: its author may have written the attributes. */
export function withoutAttributes(head: Checkout): Checkout {
  return { ...head, attributes: async () => NO_ATTRIBUTES };
}

/** The head with the attributes from before the change, so that a change cannot hide itself. The base need not be fetched. */
export async function withBaseAttributes(head: Checkout, diffs: FileDiff[]): Promise<Checkout> {
  const changed = diffs.filter(
    ({ path, previousPath = path }) => isAttributesFile(path) || isAttributesFile(previousPath),
  );
  if (changed.length === 0) return head;
  const atHead = [...(await head.blobIds()).keys()].filter(isAttributesFile);
  const after = await head.readTexts([...atHead, ...changed.map(({ path }) => path)]);
  const texts = new Map(after);
  for (const { path } of changed) texts.delete(path);
  for (const diff of changed) {
    const path = diff.previousPath ?? diff.path;
    if (diff.status === 'added' || diff.isOpaque || !isAttributesFile(path)) continue;
    const lines =
      diff.status === 'removed'
        ? changedLines(diff).map(({ text }) => text)
        : linesBefore(diff, splitLines(after.get(diff.path) ?? ''));
    texts.set(path, lines?.join('\n') ?? '');
  }
  const attributes = parseAttributes(texts);
  return { ...head, attributes: async () => attributes };
}
