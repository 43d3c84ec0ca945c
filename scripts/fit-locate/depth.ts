import { WITNESS_LEAD } from '../../shared/code/ranking/rank.ts';
import { scoreRow, type Example } from '../fitter.ts';

/** One issue's shortlist. The targets are the files that the fix changed. */
export interface LocateExample extends Example {
  /** The rows of the files that a quoted error or a stack frame points to. */
  witnesses: number[];
}

/** How many files score at least as well as the worst-placed fixed file, so ties count against. */
export function depthUnder(
  { rows, targets, targetCount, witnesses }: LocateExample,
  weights: readonly number[],
): number {
  if (targets.length < targetCount) return Infinity;
  const scores = rows.map((row, at) => scoreRow(row, weights) + (witnesses.includes(at) ? WITNESS_LEAD : 0));
  const lowest = Math.min(...targets.map((row) => scores[row]!));
  return scores.filter((score) => score >= lowest).length;
}
