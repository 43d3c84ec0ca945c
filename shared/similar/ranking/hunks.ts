import { baseName } from '../../code/file-kinds.ts';
import type { ChangedFile, Span } from '../entry.ts';

/** Every pull request adds its line at the same place in these. */
const RELEASE_NOTES = /^(change(s|log)|history|news|release[-_]?notes|upgrad(e|ing)|authors|contributors)\b/i;
/** Two branches start from different commits, so the same code may lie some lines apart. */
const HALF_CREDIT_GAP_LINES = 15;

function nearness([firstStart, firstLength]: Span, [secondStart, secondLength]: Span): number {
  const gap = Math.max(0, firstStart - secondStart - secondLength, secondStart - firstStart - firstLength);
  return 1 / (1 + gap / HALF_CREDIT_GAP_LINES);
}

function overlap([firstStart, firstLength]: Span, [secondStart, secondLength]: Span): number {
  const ends = [firstStart + firstLength + 1, secondStart + secondLength + 1];
  const shared = Math.min(...ends) - Math.max(firstStart, secondStart);
  return Math.max(0, shared) / (Math.max(...ends) - Math.min(firstStart, secondStart));
}

function sumOfBest(spans: Span[], others: Span[]): number {
  return spans.reduce((sum, span) => sum + Math.max(0, ...others.map((other) => nearness(span, other))), 0);
}

const hunkCount = (files: ChangedFile[]) => files.reduce((count, file) => count + file.hunks.length, 0) || 1;

export function compareHunks(first: ChangedFile[], second: ChangedFile[]) {
  let firstNear = 0;
  let secondNear = 0;
  let bestOverlap = 0;
  let sameSized = 0;
  for (const { path, hunks, additions, deletions } of first) {
    const twin = second.find((file) => file.path === path);
    if (!twin || RELEASE_NOTES.test(baseName(path))) continue;
    if (twin.additions === additions && twin.deletions === deletions) sameSized++;
    const others = twin.hunks;
    firstNear += sumOfBest(hunks, others);
    secondNear += sumOfBest(others, hunks);
    for (const hunk of hunks)
      bestOverlap = Math.max(bestOverlap, ...others.map((other) => overlap(hunk, other)));
  }
  return {
    /** How much of one side's change lies on or near the other's. The side that is better covered counts. */
    nearness: Math.max(firstNear / hunkCount(first), secondNear / hunkCount(second)),
    /** The best match of one hunk with another: lines in both, over lines in either. */
    overlap: bestOverlap,
    /** The share of files to which both add, and from which both remove, the same number of lines. */
    sameSize: sameSized && sameSized / Math.sqrt(first.length * second.length),
  };
}
