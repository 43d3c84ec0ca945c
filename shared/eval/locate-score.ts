export const CUTOFFS = [1, 3, 5, 10] as const;

export interface LocateScores {
  cases: number;
  /** By k, the percentage of cases with every fixed file among the first k. Null with no cases. */
  accuracy: Record<`${(typeof CUTOFFS)[number]}`, number | null>;
}

/** How far down the ranking one must read to have seen every fixed file; Infinity if one is absent. */
export function depthOfFix(ranked: readonly string[], fixed: readonly string[]): number {
  return Math.max(...fixed.map((path) => ranked.indexOf(path) + 1 || Infinity));
}

/** To one decimal; null when there is nothing to divide by. */
export function percentage(count: number, total: number): number | null {
  return total === 0 ? null : Math.round((1000 * count) / total) / 10;
}

/** Acc@k over cases, from each one's `depthOfFix`. */
export function scoreDepths(depths: readonly number[]): LocateScores {
  const within = (cutoff: number) =>
    percentage(depths.filter((depth) => depth <= cutoff).length, depths.length);
  return { cases: depths.length, accuracy: { 1: within(1), 3: within(3), 5: within(5), 10: within(10) } };
}
