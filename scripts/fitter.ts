/** Fits the weights of a linear ranker. The file ranker and the duplicate ranker both use it. */
import type { WeightRange } from '../shared/code/ranking/signals.ts';

/** One query's shortlist: a row of signal values for each candidate. */
export interface Example {
  repository: string;
  rows: number[][];
  /** The rows that should rank first. */
  targets: number[];
  /** Counts the targets that missed the shortlist too. */
  targetCount: number;
}

export interface FitSettings {
  /** One for each signal. */
  ranges: readonly WeightRange[];
  /** The L2 penalty. Signals on a smaller scale need larger weights, and so a smaller penalty. */
  regularisation: number;
}

// A repository with many cases counts for less per case, or it alone would decide the weights.
const REPOSITORY_DAMPING = 0.35;
const STEPS = 250;
const FIRST_STEP_SIZE = 0.15;

const clamp = (weight: number, [least, most]: WeightRange) => Math.min(most, Math.max(least, weight));

export function scoreRow(row: readonly number[], weights: readonly number[]): number {
  let score = 0;
  for (let signal = 0; signal < row.length; signal++) score += row[signal]! * weights[signal]!;
  return score;
}

function repositorySizes(examples: readonly Example[]): Map<string, number> {
  const sizes = new Map<string, number>();
  for (const { repository } of examples) sizes.set(repository, (sizes.get(repository) ?? 0) + 1);
  return sizes;
}

function importances(examples: readonly Example[]): number[] {
  const sizes = repositorySizes(examples);
  const raw = examples.map(({ repository }) => sizes.get(repository)! ** -REPOSITORY_DAMPING);
  const mean = raw.reduce((sum, value) => sum + value) / raw.length;
  return examples.map(({ targetCount }, at) => raw[at]! / mean / Math.sqrt(targetCount));
}

/** The slope of a softmax loss in which each target competes with the other rows, and not with other targets. */
function addSlope(
  slope: number[],
  { rows, targets }: Example,
  weights: readonly number[],
  importance: number,
): void {
  const odds = rows.map((row) => Math.exp(scoreRow(row, weights)));
  const rivals = odds.reduce((sum, each, row) => (targets.includes(row) ? sum : sum + each), 0);
  const pressure = targets.reduce((sum, row) => sum + 1 / (odds[row]! + rivals), 0);
  rows.forEach((values, row) => {
    const pull =
      importance * (targets.includes(row) ? -rivals / (odds[row]! + rivals) : odds[row]! * pressure);
    for (let signal = 0; signal < values.length; signal++) slope[signal]! += pull * values[signal]!;
  });
}

/** Fits by Adam, keeping each weight in its range. The same examples always give the same weights. */
export function fitWeights(examples: readonly Example[], { ranges, regularisation }: FitSettings): number[] {
  const importance = importances(examples);
  const weights = ranges.map((range) => clamp(0, range));
  const momentum = ranges.map(() => 0);
  const spread = ranges.map(() => 0);
  for (let step = 1; step <= STEPS; step++) {
    const slope = weights.map((weight) => regularisation * weight);
    examples.forEach((example, at) => addSlope(slope, example, weights, importance[at]!));
    const stepSize = FIRST_STEP_SIZE * (1 - step / (STEPS + 1));
    slope.forEach((value, signal) => {
      momentum[signal] = 0.9 * momentum[signal]! + 0.1 * value;
      spread[signal] = 0.95 * spread[signal]! + 0.05 * value ** 2;
      const direction =
        momentum[signal] / (1 - 0.9 ** step) / (Math.sqrt(spread[signal] / (1 - 0.95 ** step)) + 1e-9);
      weights[signal] = clamp(weights[signal]! - stepSize * direction, ranges[signal]!);
    });
  }
  return weights;
}

/** For each example, the weights fitted to the folds other than its own. */
export function heldOutWeights<Fold>(
  examples: readonly Example[],
  folds: readonly Fold[],
  settings: FitSettings,
): number[][] {
  const without = (fold: Fold) => examples.filter((_, at) => folds[at] !== fold);
  const byFold = new Map([...new Set(folds)].map((fold) => [fold, fitWeights(without(fold), settings)]));
  return folds.map((fold) => byFold.get(fold)!);
}

/** As a ranker's `weights.json` holds them. */
export function namedWeights(names: readonly string[], weights: readonly number[]): Record<string, number> {
  return Object.fromEntries(names.map((name, at) => [name, Number(weights[at]!.toFixed(2))]));
}

/** Folds of about equal size that never split a repository. */
export function foldsByRepository(examples: readonly Example[], count: number): number[] {
  const sizes = repositorySizes(examples);
  const loads = Array.from({ length: count }, () => 0);
  const foldOf = new Map<string, number>();
  for (const [repository, size] of [...sizes].sort((a, b) => b[1] - a[1])) {
    const lightest = loads.indexOf(Math.min(...loads));
    foldOf.set(repository, lightest);
    loads[lightest]! += size;
  }
  return examples.map(({ repository }) => foldOf.get(repository)!);
}
