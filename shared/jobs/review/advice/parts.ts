/** Chooses what the model reads. It is one request, unless that would pass the token budget. */
import { baseName, type FileKind } from '../../../code/file-kinds.ts';
import type { ReviewConfig } from '../../../config/review.ts';
import { estimateTokens } from '../../../core/usage.ts';
import { isFixture, type ChangedFile } from '../change-set.ts';
import type { Skipped } from '../finding.ts';
import type { Redactor } from '../redactor.ts';
import { viewFile, type FileView } from './file-view.ts';

/** The files of one request. */
export type Part = FileView[];

const LARGE_FILE_LINES = 500;
const MAX_TOKENS_FOR_A_PUSH = 150_000;
/** A local server takes them one at a time, and the job has to end. */
const MAX_FULL_PARTS = 6;
/** The instructions, the conventions, the description and the spec. */
const TOKENS_BESIDE_THE_DIFF = 6000;

export const OVER_BUDGET = 'over the budget for one review';
export const DECLARATIONS_ONLY = 'too large: declarations and static checks only';
const TOO_LARGE = 'too large: static checks only';

const UNREAD_KINDS: Partial<Record<FileKind, string>> = {
  lockfile: 'lockfile',
  generated: 'generated',
  vendored: 'vendored',
  binary: 'binary or image',
  translation: 'translation',
};

export function changedCount({ added, removed }: ChangedFile): number {
  return added.length + removed.length;
}

/** Why the model never reads this file, whatever the budget. */
export function reasonToSkip(file: ChangedFile): string | undefined {
  const ofKind = UNREAD_KINDS[file.kind];
  if (ofKind) return ofKind;
  if (file.status === 'removed') return 'deleted';
  if (file.isOpaque) return 'binary, or too large to diff';
  if (file.hunks.length === 0)
    return file.status === 'renamed' ? 'moved without changes' : 'no lines changed';
  if (isFixture(file.path)) return 'test data';
  if (!file.lines) return 'too large, or not a regular file';
  // So large a change to one of these is mostly data.
  if (changedCount(file) > LARGE_FILE_LINES && ['config', 'other'].includes(file.kind)) return TOO_LARGE;
  return undefined;
}

const tokensOf = (views: FileView[]) => views.reduce((sum, { text }) => sum + estimateTokens(text), 0);

/** `parser.ts`, `parser.test.ts`, `test_parser.py` and `ParserTest.java` all give `parser`. */
function subjectOf(path: string): string {
  const [stem = ''] = baseName(path).split('.');
  return stem.replace(/^test[-_]|[-_](tests?|spec)$|(?<=[a-z\d])Tests?$/, '').toLowerCase();
}

/** Parts of about equal size. Neighbours in the tree stay together, and a test stays with its source. */
function split(views: FileView[], budget: number): Part[] {
  const total = tokensOf(views);
  if (total <= budget) return views.length > 0 ? [views] : [];
  const sources = views.map(({ file }) => file).filter(({ kind }) => kind === 'source');
  const placeOf = ({ file: { kind, path } }: FileView) =>
    (kind === 'test' && sources.find((source) => subjectOf(source.path) === subjectOf(path))?.path) || path;
  const evenShare = total / Math.ceil(total / budget);
  const parts: Part[] = [];
  for (const view of views.toSorted((first, second) => placeOf(first).localeCompare(placeOf(second), 'en'))) {
    const part = parts.at(-1) ?? [];
    const last = part.at(-1);
    const belongs = last && (tokensOf(part) < evenShare || placeOf(last) === placeOf(view));
    if (belongs && tokensOf([...part, view]) <= budget) part.push(view);
    else parts.push([view]);
  }
  return parts;
}

/** `files` has source first, so the limits cut the rest. */
export async function planParts(
  files: ChangedFile[],
  { maxFiles, maxDiffTokens }: ReviewConfig,
  redactor: Redactor,
  maxPromptTokens = Infinity,
): Promise<{ parts: Part[]; skipped: Skipped[] }> {
  const capacity = Math.max(maxPromptTokens - TOKENS_BESIDE_THE_DIFF, maxPromptTokens / 3);
  const budget = Math.min(maxDiffTokens, capacity);
  const isLarge = (file: ChangedFile) => changedCount(file) > LARGE_FILE_LINES;
  const chosen = files.slice(0, maxFiles);
  const views = new Map<ChangedFile, FileView>();
  const tooLarge = new Set<ChangedFile>();
  let room = Math.min(MAX_TOKENS_FOR_A_PUSH, MAX_FULL_PARTS * budget);
  // Large files come last, and are read in full only if there is room left.
  for (const file of [...chosen.filter((one) => !isLarge(one)), ...chosen.filter(isLarge)]) {
    const limit = isLarge(file) ? Math.min(room, budget) : Math.min(capacity, MAX_FULL_PARTS * budget);
    let view = await viewFile(file, 'wide', redactor);
    if (tokensOf([view]) > budget) view = await viewFile(file, 'hunks', redactor);
    if (tokensOf([view]) > limit) view = await viewFile(file, 'declarations', redactor);
    const tokens = tokensOf([view]);
    if (tokens > capacity || (view.detail === 'declarations' && view.shown.size === 0)) tooLarge.add(file);
    else if (tokens <= room) {
      room -= tokens;
      views.set(file, view);
    }
  }
  const skipped = files
    .filter((file) => !views.has(file))
    .map((file) => ({ file: file.path, reason: tooLarge.has(file) ? TOO_LARGE : OVER_BUDGET }));
  return {
    parts: split(
      chosen.flatMap((file) => views.get(file) ?? []),
      budget,
    ),
    skipped,
  };
}
