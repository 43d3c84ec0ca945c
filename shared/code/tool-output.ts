/** Fits what a tool found into one short answer, which always says what it left out. */
import { groupBy } from '../core/lists.ts';
import { maskSecrets } from '../text/secrets.ts';
import type { Attributes } from './attributes.ts';
import { shortenLine } from './excerpts.ts';
import { fileKindOf, languageOf, type FileKind } from './file-kinds.ts';
import type { GrepMatch, GrepResult } from './grep.ts';

// An answer is sent again at each later turn.
export const MAX_TOOL_OUTPUT_CHARACTERS = 6000;
export const MAX_SHOWN_MATCHES = 40;
const NOTE_CHARACTERS = 800;
const MIN_MATCHES_PER_FILE = 2;
const MAX_NAMED_FILES = 6;
const MAX_MATCH_CHARACTERS = 250;

const KIND_ORDER: Partial<Record<FileKind, number>> = { source: 0, config: 1, workflow: 1, docs: 2, test: 3 };

/** The product's own code comes before what merely mentions it. Snapshots and fixtures come last. */
export function orderOf(path: string, attributes: Attributes): number {
  const kind = fileKindOf(path, attributes(path));
  return kind === 'test' && !languageOf(path) ? 5 : (KIND_ORDER[kind] ?? 4);
}

export function sourceFirst(paths: Iterable<string>, attributes: Attributes): string[] {
  return [...groupBy(paths, (path) => orderOf(path, attributes))]
    .sort(([a], [b]) => a - b)
    .flatMap(([, alike]) => alike);
}

/** Joins as many lines as fit, and adds `note` when some did not. */
export function bounded(lines: readonly string[], maxLines: number, note: (shown: number) => string): string {
  let size = 0;
  const shown = lines
    .slice(0, maxLines)
    .filter((line) => (size += line.length + 1) <= MAX_TOOL_OUTPUT_CHARACTERS - NOTE_CHARACTERS);
  return [...shown, ...(shown.length < lines.length ? [`[${note(shown.length)}]`] : [])].join('\n');
}

/** How many lines each file may show, so that files with these counts share `room` evenly. */
function fairShare(counts: readonly number[], room: number): number {
  let share = room;
  while (
    share > MIN_MATCHES_PER_FILE &&
    counts.reduce((sum, count) => sum + Math.min(count, share), 0) > room
  )
    share--;
  return share;
}

const totalOf = (matches: readonly GrepMatch[]) => matches.reduce((sum, { more = 0 }) => sum + 1 + more, 0);

/** Matches by file, below `heading`. Source files share the room first, and other kinds get what is left. */
export function describeMatches(
  { matches, cutShortBy }: GrepResult,
  attributes: Attributes,
  heading = '',
  maxLines = MAX_SHOWN_MATCHES,
): string {
  const byFile = groupBy(matches, ({ path }) => path);
  const files = sourceFirst(byFile.keys(), attributes).map((path) => ({
    path,
    order: orderOf(path, attributes),
    found: byFile.get(path)!,
  }));

  const output = heading ? [heading] : [];
  const shares = new Map<number, number>();
  const leftOut: string[] = [];
  let room = maxLines;
  let characters = MAX_TOOL_OUTPUT_CHARACTERS - NOTE_CHARACTERS - heading.length;
  for (const { path, order, found } of files) {
    if (!shares.has(order)) {
      const counts = files.filter((file) => file.order === order).map((file) => file.found.length);
      shares.set(order, fairShare(counts, room));
    }
    const total = totalOf(found);
    const note = (shown: number) => `[${total - shown} more in this file]`;
    let size = path.length + note(0).length + 2;
    const shown = found
      .slice(0, Math.min(room, shares.get(order)!))
      .map(({ line, text }) => `${line}: ${shortenLine(maskSecrets(text.trim()), MAX_MATCH_CHARACTERS)}`)
      .filter((line) => (size += line.length + 1) <= characters);
    if (shown.length === 0) {
      leftOut.push(`${path} (${total})`);
      room = 0;
      continue;
    }
    const block = [path, ...shown, ...(shown.length < total ? [note(shown.length)] : [])].join('\n');
    output.push(block);
    room -= shown.length;
    characters -= block.length + 1;
  }

  if (files.length === 0) output.push('No matches.');
  if (leftOut.length > 0) {
    const named = shortenLine(leftOut.slice(0, MAX_NAMED_FILES).join(', '), NOTE_CHARACTERS / 2);
    output.push(`[${leftOut.length} more files match, first ${named}. Narrow the pattern or the path.]`);
  }
  if (cutShortBy === 'time-limit') output.push('[The search ran out of time. Simplify the pattern.]');
  if (cutShortBy === 'match-limit') output.push('[Too many matches: later files were not searched.]');
  return output.join('\n');
}
