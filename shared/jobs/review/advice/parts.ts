/** Chooses what the model reads. It is one request, unless that would pass the token budget. */
import { baseName, type FileKind } from '../../../code/file-kinds.ts';
import { grammarOf } from '../../../code/syntax.ts';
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

export const OVER_BUDGET = 'over the budget for one review';
export const DECLARATIONS_ONLY = `over ${LARGE_FILE_LINES} changed lines: declarations and static checks only`;
const TOO_LARGE = `over ${LARGE_FILE_LINES} changed lines: static checks only`;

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
  if (changedCount(file) > LARGE_FILE_LINES && !grammarOf(file.path)) return TOO_LARGE;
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
): Promise<{ parts: Part[]; skipped: Skipped[] }> {
  const isLarge = (file: ChangedFile) => changedCount(file) > LARGE_FILE_LINES;
  const chosen = files.slice(0, maxFiles);
  const views = new Map<ChangedFile, FileView>();
  let room = MAX_TOKENS_FOR_A_PUSH;
  // Large files come last, and are read in full only if there is room left.
  for (const file of [...chosen.filter((one) => !isLarge(one)), ...chosen.filter(isLarge)]) {
    let view = await viewFile(file, 'wide', redactor);
    const fits = () => tokensOf([view]) <= Math.min(room, maxDiffTokens);
    if (!fits()) view = await viewFile(file, isLarge(file) ? 'declarations' : 'hunks', redactor);
    if (tokensOf([view]) > room) continue;
    room -= tokensOf([view]);
    views.set(file, view);
  }
  return {
    parts: split(
      chosen.flatMap((file) => views.get(file) ?? []),
      maxDiffTokens,
    ),
    skipped: files
      .filter((file) => !views.has(file))
      .map(({ path }) => ({ file: path, reason: OVER_BUDGET })),
  };
}
