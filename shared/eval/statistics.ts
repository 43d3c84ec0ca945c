/** Scores with 95% confidence intervals, for one run and for the difference between two. */

/** What one case adds to a score: `sum / count` over all cases is the score. */
export interface Share {
  sum: number;
  count: number;
}

/** A case leaves out the measures that do not apply to it. */
export type Measures = Record<string, Share>;

export interface Estimate {
  value: number;
  low: number;
  high: number;
  cases: number;
}

export function whether(holds: boolean): Share {
  return { sum: holds ? 1 : 0, count: 1 };
}

export function amount(value: number): Share {
  return { sum: value, count: 1 };
}

const Z_95 = 1.959964;

export function total(values: number[]): number {
  return values.reduce((sum, value) => sum + value, 0);
}

export function median(values: number[]): number | undefined {
  return values.toSorted((first, second) => first - second)[values.length >> 1];
}

/** Unlike the usual interval, it stays honest at 0 of n and n of n. */
function wilson(value: number, count: number): Pick<Estimate, 'low' | 'high'> {
  const weight = Z_95 ** 2 / count;
  const centre = (value + weight / 2) / (1 + weight);
  const margin = Math.sqrt(weight * value * (1 - value) + weight ** 2 / 4) / (1 + weight);
  return { low: Math.max(0, centre - margin), high: Math.min(1, centre + margin) };
}

/** The ratio, and how much each case pulls on it. Files of one case rise and fall together, so the case is the unit. */
function ratioOf(shares: Share[]): { value: number; pulls: number[] } {
  const count = total(shares.map((share) => share.count));
  const value = total(shares.map((share) => share.sum)) / count;
  return { value, pulls: shares.map((share) => (share.sum - value * share.count) / count) };
}

/** Student's t, to within 1% from three degrees of freedom on. */
function tQuantile(freedom: number): number {
  if (freedom <= 2) return freedom === 2 ? 4.303 : 12.706;
  return Z_95 + 2.3723 / freedom + 2.8225 / freedom ** 2 + 2.5558 / freedom ** 3;
}

function marginOf(pulls: number[]): number {
  const cases = pulls.length;
  if (cases < 2) return Infinity;
  return tQuantile(cases - 1) * Math.sqrt((total(pulls.map((pull) => pull ** 2)) * cases) / (cases - 1));
}

function isYesOrNo({ sum, count }: Share): boolean {
  return count === 1 && (sum === 0 || sum === 1);
}

/** Undefined when no case counts. */
export function estimate(allShares: Share[], isProportion: boolean): Estimate | undefined {
  const shares = allShares.filter(({ count }) => count > 0);
  if (shares.length === 0) return undefined;
  const { value, pulls } = ratioOf(shares);
  const cases = shares.length;
  const margin = marginOf(pulls);
  if (!isProportion) return { value, low: Math.max(0, value - margin), high: value + margin, cases };
  // Cases that all agree show no spread, which is not the same as certainty.
  const hasSpread = !shares.every(isYesOrNo) && margin > 1e-9;
  const interval = hasSpread
    ? { low: Math.max(0, value - margin), high: Math.min(1, value + margin) }
    : wilson(value, cases);
  return { value, ...interval, cases };
}

/** Second minus first, paired by case, which cancels how hard each case is. */
export function estimateChange(pairs: [Share, Share][], isProportion: boolean): Estimate | undefined {
  const first = ratioOf(pairs.map(([share]) => share));
  const second = ratioOf(pairs.map(([, share]) => share));
  const value = second.value - first.value;
  if (Number.isNaN(value)) return undefined;
  const cases = pairs.length;
  if (isProportion && pairs.flat().every(isYesOrNo)) {
    // Bonett and Price's interval: one more case is counted as won, and one as lost.
    const share = (sum: number) =>
      (pairs.filter(([before, after]) => after.sum - before.sum === sum).length + 1) / (cases + 2);
    const centre = share(1) - share(-1);
    const margin = Z_95 * Math.sqrt((share(1) + share(-1) - centre ** 2) / (cases + 2));
    return { value, low: Math.max(-1, centre - margin), high: Math.min(1, centre + margin), cases };
  }
  const margin = marginOf(second.pulls.map((pull, index) => pull - (first.pulls[index] ?? 0)));
  const limit = isProportion ? 1 : Infinity;
  return { value, low: Math.max(-limit, value - margin), high: Math.min(limit, value + margin), cases };
}
