/** Knows a finding by the code that it is about, wherever that code has gone. */
import { baseName } from '../../code/file-kinds.ts';
import { digest } from '../../core/hash.ts';
import { getOrInsert } from '../../core/lists.ts';
import type { RejectedFinding } from '../../core/memory.ts';
import type { ChangedFile } from './change-set.ts';
import { MODEL_RULE, wordOverlap, type Finding } from './finding.ts';
import type { Entry } from '../../review-ledger.ts';
import { reasonToSkip } from './advice/parts.ts';
import { freshChanges, freshLines, wasRead } from './seen.ts';

export type Files = ReadonlyMap<string, ChangedFile>;

const MAX_SEARCHED_FILES = 100;
const REJECTED_OVERLAP = 0.2;

function codeDigest(text = ''): string {
  return digest(text.replace(/\s+/g, '')).slice(0, 8);
}

function withLineAbove(lines: string[], index: number): string {
  return lines.slice(Math.max(index - 1, 0), index + 1).join('');
}

export function codeOf(
  { rule, file: path, side, line = 0 }: Finding,
  files: Files,
  asRead = (text: string) => text,
): string {
  const file = files.get(path);
  // A lockfile's first changed line is only a place to comment, and no part of the finding.
  if (!file || rule === 'lone-lockfile') return codeDigest();
  if (rule === MODEL_RULE) {
    const { lines = [] } = file;
    // `return err` alone would be found again in the next function, and never count as fixed.
    const isUnique = lines.filter((text) => text.trim() === lines[line - 1]?.trim()).length === 1;
    return codeDigest(isUnique ? lines[line - 1] : withLineAbove(lines, line - 1));
  }
  const changed =
    side === 'LEFT'
      ? file.removed.find(({ oldLine }) => oldLine === line)
      : file.added.find(({ newLine }) => newLine === line);
  return codeDigest(asRead(changed?.text ?? ''));
}

/** The same fault on the same code, rejected by a maintainer. One that blocks is always posted. */
export function rejectionOf(
  finding: Finding,
  rejected: RejectedFinding[],
  files: Files,
): RejectedFinding | undefined {
  const { rule, file, line, message, blocks } = finding;
  if (blocks || line === undefined) return undefined;
  // The model words a fault anew each time, and may put it on a neighbouring line.
  const offsets = rule === MODEL_RULE ? [0, -1, 1, -2, 2] : [0];
  return rejected.find(
    (one) =>
      one.rule === rule &&
      one.file === file &&
      one.code !== codeDigest() &&
      wordOverlap(message.slice(0, one.message.length), one.message) >= REJECTED_OVERLAP &&
      offsets.some((offset) => codeOf({ ...finding, line: line + offset }, files) === one.code),
  );
}

/** Where an earlier finding's file may be now. A file that the pull request added leaves no trace when renamed. */
export function successors(path: string, files: Files): ChangedFile[] {
  const same = files.get(path);
  if (same && same.status !== 'removed') return [same];
  const all = [...files.values()];
  const renamed = all.filter((file) => file.previousPath === path);
  const moved = all.filter(({ status }) => status === 'added' || status === 'renamed');
  const rank = (file: ChangedFile) => Number(baseName(file.path) !== baseName(path));
  return [...(same ? [same] : []), ...renamed, ...moved.sort((first, second) => rank(first) - rank(second))];
}

/** The lines that may stand in place of an edited one: those that the model has yet to read. */
function editedLines(file: ChangedFile, seen: ReadonlySet<string>): number[] {
  if (reasonToSkip(file) || wasRead(file, seen)) return [];
  const fresh = freshLines(file, seen);
  const numbers = fresh ?? [...file.added, ...file.removed].map(({ newLine }) => newLine);
  return numbers.map((number) => Math.min(number, file.lines?.length ?? 0)).filter(Boolean);
}

/** The lines that may be a finding's own however far it has moved, as after a rebase. */
function possibleLines(file: ChangedFile, seen: ReadonlySet<string>): number[] {
  if (reasonToSkip(file) || wasRead(file, seen)) return [];
  const fresh = freshChanges(file, seen) ?? file.added;
  // A line that takes the place of one of the base is a new edit.
  const replacing = new Set(fresh.filter(({ kind }) => kind === 'removed').map(({ newLine }) => newLine));
  const edited = fresh.filter(({ newLine }) => !replacing.has(newLine));
  // A line that the base has too is known by the one above, which may be all that changed.
  const added = new Set(file.added.map(({ newLine }) => newLine));
  const kept = new Set(file.lines?.filter((_, index) => !added.has(index + 1)).map((text) => text.trim()));
  const twins = file.added.filter(({ text }) => /\w/.test(text) && kept.has(text.trim()));
  return [...edited, ...twins].map(({ newLine }) => newLine);
}

/**
 * The model's earlier findings that may still hold, each at its present place. An edit to its line need not fix
 * one, so an open one moves to the likeliest edited line, where the model will judge it. With no such line, its
 * own was deleted, and it is left out.
 */
export function relocate(entries: Entry[], files: Files, seen: ReadonlySet<string>): Entry[] {
  const digests = new Map<ChangedFile, string[][]>();
  const edited = new Map<ChangedFile, number[]>();
  const possible = new Map<ChangedFile, number[]>();
  function linesWith(file: ChangedFile, code: string): number[] {
    const { lines = [] } = file;
    const known = getOrInsert(digests, file, () =>
      lines.map((text, index) => [codeDigest(text), codeDigest(withLineAbove(lines, index))]),
    );
    const numbers = (kind: number) =>
      known.flatMap((codes, index) => (codes[kind] === code ? [index + 1] : []));
    const alone = numbers(0);
    return alone.length > 0 ? alone : numbers(1);
  }
  function locate(entry: Entry): Entry[] {
    const distance = (line: number) => Math.abs(line - (entry.line ?? 0));
    const nearest = (lines: number[]) =>
      lines.toSorted((first, second) => distance(first) - distance(second))[0];
    const places = successors(entry.file, files).slice(0, MAX_SEARCHED_FILES);
    for (const file of places) {
      const line = nearest(linesWith(file, entry.code));
      if (line !== undefined) return [{ ...entry, file: file.path, line }];
    }
    for (const file of entry.status === 'open' ? places : []) {
      const lines = getOrInsert(edited, file, () => editedLines(file, seen));
      const isRelated = (line: number) => wordOverlap(file.lines?.[line - 1] ?? '', entry.message) > 0;
      // In its own file, new lines can have pushed it down only by their number. Blank ones and brackets may double it.
      const isOwn = [file.path, file.previousPath].includes(entry.file);
      const near = lines.filter((line) => isOwn && distance(line) <= 2 * lines.length);
      const likely = nearest(near.filter(isRelated)) ?? nearest(near) ?? nearest(lines.filter(isRelated));
      const line =
        likely ?? (isOwn ? nearest(getOrInsert(possible, file, () => possibleLines(file, seen))) : undefined);
      if (line === undefined) continue;
      const moved = { ...entry, file: file.path, line };
      return [{ ...moved, code: codeOf(moved, files) }];
    }
    // With no text to look in, nothing shows that it was fixed.
    const file = files.get(entry.file);
    return file && file.status !== 'removed' && !file.lines ? [entry] : [];
  }
  return entries.filter(({ rule, status }) => rule === MODEL_RULE && status !== 'fixed').flatMap(locate);
}
