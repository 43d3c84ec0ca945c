/** Adds up the measures of many cases, and shows them. */
import type { Usage } from '../../shared/core/usage.ts';
import { percentWithin } from '../../shared/eval/locate-score.ts';
import { QUALITIES, type Quality } from '../../shared/jobs/triage/result.ts';
import { formatDollars } from '../../shared/format.ts';
import { table } from '../output.ts';
import {
  estimate,
  estimateChange,
  type Estimate,
  type Measures,
  type Share,
} from '../../shared/eval/statistics.ts';

/** By measure. Each is a proportion from 0 to 1, unless its name ends in `_per_case`. */
export type Scores = Record<string, Estimate>;

function isProportion(name: string): boolean {
  return !name.endsWith('_per_case');
}

function namesIn(cases: Measures[]): string[] {
  const names = [...new Set(cases.flatMap((measures) => Object.keys(measures)))];
  return [...names.filter(isProportion), ...names.filter((name) => !isProportion(name))];
}

export function scoresOf(cases: Measures[]): Scores {
  const scores: Scores = {};
  for (const name of namesIn(cases)) {
    const shares = cases.flatMap((measures) => measures[name] ?? []);
    const score = estimate(shares, isProportion(name));
    if (score) scores[name] = score;
  }
  return scores;
}

export interface Comparison {
  first: number;
  second: number;
  change: Estimate;
}

/** Each measure over the cases that have it in both runs. */
export function compareScores(cases: [Measures, Measures][]): Record<string, Comparison> {
  const comparisons: Record<string, Comparison> = {};
  for (const name of namesIn(cases.flat())) {
    const pairs = cases.flatMap(([{ [name]: before }, { [name]: after }]): [Share, Share][] =>
      before && after ? [[before, after]] : [],
    );
    const change = estimateChange(pairs, isProportion(name));
    const [first, second] = [pairs.map(([share]) => share), pairs.map(([, share]) => share)].map((shares) =>
      estimate(shares, false),
    );
    if (change && first && second) comparisons[name] = { first: first.value, second: second.value, change };
  }
  return comparisons;
}

function shown(name: string, value: number): string {
  if (!Number.isFinite(value)) return '?';
  if (isProportion(name)) return `${(100 * value).toFixed(1)}%`;
  return name.startsWith('dollars') ? value.toFixed(4) : value.toFixed(1);
}

function interval(name: string, { low, high }: Estimate): string {
  return `${shown(name, low)} to ${shown(name, high)}`;
}

export function scoreRows(scores: Scores): [label: string, value: string, interval: string, cases: string][] {
  return Object.entries(scores).map(([name, score]) => [
    name.replaceAll('_', ' '),
    shown(name, score.value),
    interval(name, score),
    String(score.cases),
  ]);
}

export function describeScores(scores: Scores): string[] {
  const rows = scoreRows(scores);
  return rows.length > 0
    ? table([['measure', 'score', '95% interval', 'cases'], ...rows])
    : ['No case has a known answer, so there are no scores.'];
}

export function describeSpend({ turns, dollars }: Usage): string {
  return `${turns} model turns, ${formatDollars(dollars)}`;
}

export function describeComparisons(comparisons: Record<string, Comparison>): string[] {
  const rows = Object.entries(comparisons).map(([name, { first, second, change }]) => [
    name.replaceAll('_', ' '),
    shown(name, first),
    shown(name, second),
    `${change.value > 0 ? '+' : ''}${shown(name, change.value)}`,
    interval(name, change),
    String(change.cases),
    change.low > 0 ? 'higher' : change.high < 0 ? 'lower' : 'no clear change',
  ]);
  return table([['measure', 'first', 'second', 'change', '95% interval', 'cases', ''], ...rows]);
}

/** Counts of our verdicts, by what the maintainers called the issue. */
export type Confusion = Record<string, Record<Quality, number>>;

export function confusionOf(pairs: { truth: string; quality: Quality }[]): Confusion {
  const rows = new Map<string, Confusion[string]>();
  for (const { truth, quality } of pairs) {
    const row = rows.get(truth) ?? { SPAM: 0, EMPTY: 0, NEEDS_INFO: 0, FEATURE: 0, QUESTION: 0, OK: 0 };
    row[quality]++;
    rows.set(truth, row);
  }
  return Object.fromEntries([...rows].sort(([first], [second]) => first.localeCompare(second)));
}

export function describeConfusion(confusion: Confusion): string[] {
  const rows = Object.entries(confusion).map(([truth, row]) => [
    truth,
    ...QUALITIES.map((quality) => String(row[quality])),
  ]);
  return rows.length > 0 ? ['', ...table([['really \\ our verdict', ...QUALITIES], ...rows])] : [];
}

/** A row for each group of cases, with the percentage whose answer is within each cutoff. */
export function describeDepths(
  groups: Record<string, number[]>,
  measure: string,
  cutoffs: readonly number[],
) {
  const rows = Object.entries(groups).map(([name, depths]) => [
    name,
    String(depths.length),
    ...Object.values(percentWithin(depths, cutoffs)).map((share) => share?.toFixed(1) ?? '-'),
  ]);
  return table([['', 'cases', ...cutoffs.map((cutoff) => `${measure}@${cutoff}`)], ...rows]);
}
