/** What `eval`, `eval compare` and `replay` score, case by case. */
import * as v from 'valibot';
import type { Plan } from '../core/plan.ts';
import { totalTokens, type Usage } from '../core/usage.ts';
import {
  EFFORTS,
  likelyFiles,
  QUALITIES,
  specOf,
  type Quality,
  type TriageResult,
} from '../jobs/triage/result.ts';
import { CUTOFFS, depthOfFix } from './locate-score.ts';
import { amount, whether, type Measures } from './statistics.ts';

/** What really happened to an issue. Any of it may be unknown. */
export const TriageTruthSchema = v.object({
  /** The maintainers' word for it, such as `bug`, `feature`, `question` or `invalid`. */
  label: v.nullish(v.string()),
  quality: v.nullish(v.picklist(QUALITIES)),
  effort: v.nullish(v.picklist(EFFORTS)),
  /** It was fixed or taken up, whatever its label. */
  real: v.nullish(v.boolean()),
  /** What the fix changed. */
  files: v.nullish(v.array(v.string())),
});
export type TriageTruth = v.InferOutput<typeof TriageTruthSchema>;

export interface TriageRow {
  quality: Quality;
  /** Empty unless a model estimated it. */
  effort: string;
  files: string[];
  closes: boolean;
}

/** A report that is too vague to act on is still a report of a bug. Junk has no kind. */
const KINDS: Partial<Record<Quality, string>> = {
  OK: 'bug',
  NEEDS_INFO: 'bug',
  FEATURE: 'feature',
  QUESTION: 'question',
};

/** What a row of `eval triage` holds beyond what is scored. */
export function triageDetailsOf({ result }: Plan<TriageResult>) {
  return {
    kind: result && KINDS[result.triage_metadata.quality],
    outcome: result?.exploration?.outcome,
    confidence: result?.exploration?.confidence,
    spec_files: (result && specOf(result)?.implementation_plan.files_to_modify) ?? [],
    answer: result?.answer,
    vulnerability: result?.vulnerability,
  };
}

export function triageRowOf({ result, state, summary }: Plan<TriageResult>): TriageRow {
  if (!result) throw new Error(`The issue was not judged: ${summary}`);
  const { quality, effort_estimate: effort } = result.triage_metadata;
  return { quality, effort, files: likelyFiles(result), closes: state === 'AUTO_CLOSE' };
}

const QUALITY_BY_LABEL = new Map<unknown, Quality>([
  ['bug', 'OK'],
  ['feature', 'FEATURE'],
  ['question', 'QUESTION'],
  ['spam', 'SPAM'],
  ['needs-info', 'NEEDS_INFO'],
]);

export function isDismissal(quality: Quality | undefined): boolean {
  return quality === 'SPAM' || quality === 'EMPTY';
}

function expectedQuality({ quality, label }: TriageTruth): Quality | undefined {
  return quality ?? QUALITY_BY_LABEL.get(label);
}

/** The maintainers took it seriously, so calling it spam or empty would have been wrong. */
export function isRealReport(truth: TriageTruth): boolean {
  const expected = expectedQuality(truth);
  if (truth.real || truth.files?.length) return true;
  return expected !== undefined && !isDismissal(expected);
}

/** Without a row the case failed. It misses whatever it should have found, and closes nothing. */
export function triageMeasures(truth: TriageTruth, row: TriageRow | undefined, hadCode: boolean): Measures {
  const measures: Measures = {};
  const expected = expectedQuality(truth);
  if (expected) measures['verdict_agreement'] = whether(row?.quality === expected);
  if (expected && expected !== 'NEEDS_INFO' && KINDS[expected]) {
    measures['kind_agreement'] = whether(row !== undefined && KINDS[row.quality] === KINDS[expected]);
  }
  if (row && isRealReport(truth)) {
    measures['real_called_empty'] = whether(row.quality === 'EMPTY');
    measures['real_called_spam'] = whether(row.quality === 'SPAM');
    measures['real_marked_for_closing'] = whether(row.closes);
  }
  if (truth.effort && row?.effort) measures['effort_agreement'] = whether(row.effort === truth.effort);
  if (truth.files?.length && hadCode) {
    const named = row?.files ?? [];
    const sum = named.filter((path) => truth.files?.includes(path)).length;
    measures['spec_file_precision'] = { sum, count: named.length };
    measures['spec_file_recall'] = { sum, count: truth.files.length };
    measures['spec_names_a_fixed_file'] = whether(sum > 0);
  }
  if (hadCode && row && expected && expected !== 'OK' && !truth.files?.length) {
    measures['others_given_no_spec'] = whether(row.files.length === 0);
  }
  return measures;
}

export function locateMeasures(fixed: readonly string[], ranked: readonly string[]): Measures {
  if (fixed.length === 0) return {};
  const depth = depthOfFix(ranked, fixed);
  return Object.fromEntries(
    CUTOFFS.map((cutoff) => [`files_within_top_${cutoff}`, whether(depth <= cutoff)]),
  );
}

export function duplicateMeasures(originals: readonly number[], ranked: readonly number[]): Measures {
  if (originals.length === 0) return {};
  const isFound = (depth: number) => whether(ranked.slice(0, depth).some((one) => originals.includes(one)));
  return { original_within_top_1: isFound(1), original_within_top_10: isFound(10) };
}

/** `named` are the items that our comment would name. It is right if one of them is an original. */
export function noticeMeasures(originals: readonly number[], named: readonly number[]): Measures {
  const isRight = named.some((number) => originals.includes(number));
  return {
    ...(named.length > 0 && { notice_precision: whether(isRight) }),
    ...(originals.length > 0
      ? { notice_recall: whether(isRight) }
      : { notice_without_a_duplicate: whether(named.length > 0) }),
  };
}

/** An empty list says that the change was sound. With none, nothing is known either way. */
export function reviewMeasures(
  known: readonly unknown[] | null | undefined,
  ours: { comments: number; matched: number },
): Measures {
  if (!known) return {};
  return {
    finding_precision: { sum: ours.matched, count: ours.comments },
    finding_recall: { sum: ours.matched, count: known.length },
  };
}

export function usageMeasures(usage: Usage | undefined): Measures {
  if (!usage) return {};
  return {
    turns_per_case: amount(usage.turns),
    tokens_per_case: amount(totalTokens(usage)),
    dollars_per_case: amount(usage.dollars),
  };
}
