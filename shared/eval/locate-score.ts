export const CUTOFFS = [1, 3, 5, 10] as const;

/** How far down the ranking one must read to have seen every fixed file; Infinity if one is absent. */
export function depthOfFix(ranked: readonly string[], fixed: readonly string[]): number {
  return Math.max(...fixed.map((path) => ranked.indexOf(path) + 1 || Infinity));
}

/** To one decimal; null when there is nothing to divide by. */
export function percentage(count: number, total: number): number | null {
  return total === 0 ? null : Math.round((1000 * count) / total) / 10;
}

/** For each cutoff, the percentage of cases whose answer is no deeper in the ranking. */
export function percentWithin(depths: readonly number[], cutoffs: readonly number[]) {
  const within = (cutoff: number) => depths.filter((depth) => depth <= cutoff).length;
  return Object.fromEntries(cutoffs.map((cutoff) => [cutoff, percentage(within(cutoff), depths.length)]));
}
