/** What a repository says about its own files in `.gitattributes`. It outranks our guesses. */
import { patternLines, patternMatcher } from '../text/globs.ts';
import type { Checkout } from './checkout.ts';
import { changedLines, linesBefore, type FileDiff } from './diff.ts';
import { splitLines } from './excerpts.ts';
import { baseName, folderOf, type Declared } from './file-kinds.ts';

function isAttributes(path: string): boolean {
  return baseName(path) === '.gitattributes';
}

/** The files as they were before the change, so that a change cannot hide itself. The base need not be fetched. */
async function textsBefore(head: Checkout, diffs: FileDiff[]): Promise<Map<string, string>> {
  const changed = diffs.filter(
    ({ path, previousPath = path }) => isAttributes(path) || isAttributes(previousPath),
  );
  const unchanged = [...(await head.blobIds()).keys()].filter(isAttributes);
  const after = await head.readTexts([...unchanged, ...changed.map(({ path }) => path)]);
  const texts = new Map(after);
  for (const { path } of changed) texts.delete(path);
  for (const diff of changed) {
    const path = diff.previousPath ?? diff.path;
    if (diff.status === 'added' || diff.isOpaque || !isAttributes(path)) continue;
    const lines =
      diff.status === 'removed'
        ? changedLines(diff).map(({ text }) => text)
        : linesBefore(diff, splitLines(after.get(diff.path) ?? ''));
    texts.set(path, lines?.join('\n') ?? '');
  }
  return texts;
}

export async function readBaseAttributes(
  head: Checkout,
  diffs: FileDiff[],
): Promise<(path: string) => Declared> {
  // The deepest file decides, and in it the last line.
  const texts = [...(await textsBefore(head, diffs))].sort(
    ([first], [second]) => second.length - first.length,
  );
  const rules = texts.flatMap(([file, text]) =>
    patternLines(text).flatMap(({ pattern, words }) => {
      const [folder, matches] = [folderOf(file), patternMatcher(pattern, { folders: false })];
      // Git ignores a pattern that names a folder.
      const applies = (path: string) =>
        !pattern.endsWith('/') && path.startsWith(folder) && matches(path.slice(folder.length));
      return words.toReversed().flatMap((word) => {
        const [, sign, name, value] = /^([-!]?)linguist-(generated|vendored)(?:=(.*))?$/.exec(word) ?? [];
        return name ? { name, applies, isSet: sign === '!' ? undefined : !sign && value !== 'false' } : [];
      });
    }),
  );
  return (path) => {
    const said = (wanted: string) =>
      rules.find(({ name, applies }) => name === wanted && applies(path))?.isSet;
    return { generated: said('generated'), vendored: said('vendored') };
  };
}
