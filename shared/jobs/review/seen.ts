/** Tells what the model has read by content alone, so a rebase, a rename or a merge makes nothing new. */
import { createHash } from 'node:crypto';
import { changedLines, type DiffLine } from '../../code/diff.ts';
import { baseName } from '../../code/file-kinds.ts';
import { groupBy } from '../../core/lists.ts';
import type { ChangedFile } from './change-set.ts';

/** Past this, a changed file is read as if for the first time. */
const MAX_DIGESTS = 2000;

function shortDigest(text: string, length: number): string {
  return createHash('sha256').update(text).digest('base64url').slice(0, length);
}

/** Each kind of digest has its own length, by which it is told from the others. */
const LENGTHS = { file: 12, path: 6, line: 5 };

function pathDigest({ path, previousPath = path }: ChangedFile): string {
  return shortDigest(previousPath, LENGTHS.path);
}

function fileDigest(file: ChangedFile): string {
  // The original path is the same in every push, and keeps apart two files that get the same edit.
  const origin = file.status === 'added' ? '' : (file.previousPath ?? file.path);
  return shortDigest(
    [origin, ...changedLines(file).map(({ kind, text }) => kind + text)].join('\n'),
    LENGTHS.file,
  );
}

function lineDigests(file: ChangedFile): Map<DiffLine, string> {
  const name = baseName(file.previousPath ?? file.path);
  const contentOf = ({ kind, text }: DiffLine) => kind + text.trim();
  const alike = groupBy(changedLines(file), contentOf);
  const digests = new Map<DiffLine, string>();
  const lines = file.hunks.flatMap((hunk) => hunk.lines);
  for (const [index, line] of lines.entries()) {
    if (line.kind === 'context' || !/[\p{L}\d]/u.test(line.text)) continue;
    // Like lines are told apart by the line above.
    const above = alike.get(contentOf(line))?.length === 1 ? '' : lines[index - 1]?.text.trim();
    digests.set(line, shortDigest(`${name}\n${above}\n${contentOf(line)}`, LENGTHS.line));
  }
  return digests;
}

export function wasRead(file: ChangedFile, seen: ReadonlySet<string>): boolean {
  return seen.size > 0 && seen.has(fileDigest(file));
}

/** Whether a file that the model has read is no longer among these. One that was only edited or renamed still is. */
export function hasLostFile(files: ChangedFile[], seen: ReadonlySet<string>): boolean {
  const present = new Set(files.flatMap((file) => [fileDigest(file), pathDigest(file)]));
  const isMissing = (length: number) => [...seen].some((one) => one.length === length && !present.has(one));
  // Older ledgers hold no paths. But if no file was edited, missing content can only have left.
  return isMissing(LENGTHS.file) && (isMissing(LENGTHS.path) || files.every((file) => wasRead(file, seen)));
}

/** What was added or removed since the model read the file. Undefined if it has read none of it. */
export function freshChanges(file: ChangedFile, seen: ReadonlySet<string>): DiffLine[] | undefined {
  if (seen.size === 0) return undefined;
  const digests = [...lineDigests(file)];
  const fresh = digests.filter(([, digest]) => !seen.has(digest));
  return fresh.length < digests.length ? fresh.map(([line]) => line) : undefined;
}

/** The same, as numbers of the head's lines. */
export function freshLines(file: ChangedFile, seen: ReadonlySet<string>): number[] | undefined {
  const fresh = freshChanges(file, seen);
  return fresh && [...new Set(fresh.map(({ newLine }) => newLine))];
}

/** For the files that are now read in full, and the lines that were read of those still `pending`. */
export function digestsOf(read: ChangedFile[], pending: ChangedFile[], seen: ReadonlySet<string>): string[] {
  const digests = new Set([...read.map(fileDigest), ...read.map(pathDigest)]);
  const wasPending = new Set(seen.size > 0 ? pending : []);
  for (const file of [...read, ...wasPending].sort((first, second) => (first.path < second.path ? -1 : 1))) {
    if (digests.size >= MAX_DIGESTS) break;
    const own = [...lineDigests(file).values()];
    for (const digest of own) if (!wasPending.has(file) || seen.has(digest)) digests.add(digest);
  }
  return [...digests].slice(0, MAX_DIGESTS).sort();
}
