/** Sets the replayed decisions against what happened. */
import { addUsage, NO_USAGE } from '../../shared/core/usage.ts';
import {
  duplicateMeasures,
  isRealReport,
  locateMeasures,
  reviewMeasures,
  triageMeasures,
  usageMeasures,
} from '../../shared/eval/measures.ts';
import {
  confusionOf,
  describeConfusion,
  describeScores,
  describeSpend,
  scoresOf,
  scoreRows,
} from '../eval/scores.ts';
import { whether, type Measures } from '../../shared/eval/statistics.ts';
import { oneLine } from '../../shared/format.ts';
import type { ReplayedCase, ReplayedDuplicates } from '../../shared/replay/case.ts';

function noticeMeasures({ isMarked, originals, noticed }: ReplayedDuplicates): Measures {
  const isRight = isMarked && noticed.some((number) => originals.length === 0 || originals.includes(number));
  return {
    ...(isMarked && { marked_duplicates_noticed: whether(isRight) }),
    ...(noticed.length > 0 && { duplicate_notices_confirmed: whether(isRight) }),
  };
}

function measuresOf({ triage, duplicates, review, usage }: ReplayedCase, hasModel: boolean): Measures {
  return {
    ...(triage && triageMeasures(triage.truth, triage.row, true)),
    ...(triage && locateMeasures(triage.truth.files ?? [], triage.ranked)),
    ...(duplicates && duplicateMeasures(duplicates.originals, duplicates.ranked)),
    ...(duplicates && noticeMeasures(duplicates)),
    ...(review && reviewMeasures(review.known, review)),
    ...(review?.wasMerged && { merged_commits_blocked: whether(review.blocks) }),
    ...(hasModel && usageMeasures(usage)),
  };
}

function listed({ number, title, url, ending, triage }: ReplayedCase) {
  return { number, title, url, quality: triage?.row.quality, reasoning: triage?.reasoning, ending };
}

export interface Failure {
  number: number;
  error: string;
}

export function summarise(repository: string, cases: ReplayedCase[], failed: Failure[], hasModel: boolean) {
  const closed = cases.filter(({ triage }) => triage?.row.closes);
  const isReal = ({ triage }: ReplayedCase) => triage !== undefined && isRealReport(triage.truth);
  const verdicts = cases.flatMap(({ triage }) =>
    triage ? [{ truth: triage.truth.label ?? 'unlabelled', quality: triage.row.quality }] : [],
  );
  return {
    would_have_closed: closed.filter(isReal).map(listed),
    would_also_have_closed: closed.filter((one) => !isReal(one)).map(listed),
    repository,
    engine: hasModel ? 'model' : 'evidence',
    issues: cases.filter(({ isPullRequest }) => !isPullRequest).length,
    pull_requests: cases.filter(({ isPullRequest }) => isPullRequest).length,
    failed,
    scores: scoresOf(cases.map((one) => measuresOf(one, hasModel))),
    confusion: confusionOf(verdicts),
    usage: cases.map(({ usage }) => usage).reduce(addUsage, NO_USAGE),
    cases: cases.map(({ body: _body, runs, ...one }) => ({
      ...one,
      decisions: runs.map(({ job, summary }) => ({ job, summary })),
    })),
  };
}
export type Summary = ReturnType<typeof summarise>;

function describeClosed(heading: string, items: Summary['would_have_closed']): string[] {
  const lines = items.flatMap(({ number, title, quality, reasoning, ending }) => [
    `  #${number} ${oneLine(title)}`,
    `    We said ${quality}: ${oneLine(reasoning ?? '')}`,
    `    It was ${ending}.`,
  ]);
  return [`${heading}: ${items.length || 'none'}`, ...lines, ''];
}

export function describeSummary(summary: Summary): string[] {
  const { would_also_have_closed: others, failed, issues, pull_requests: pulls, usage } = summary;
  return [
    ...describeClosed('Real reports that we would have marked for closing', summary.would_have_closed),
    ...(others.length > 0 ? describeClosed('Other issues that we would have marked', others) : []),
    ...describeScores(summary.scores),
    ...describeConfusion(summary.confusion),
    '',
    ...failed.map(({ number, error }) => `#${number} failed and is not scored: ${error}`),
    `Replayed ${issues} issues and ${pulls} pull requests of ${summary.repository}. Nothing was written to GitHub.`,
    summary.engine === 'model'
      ? `${describeSpend(usage)}.`
      : 'No model ran, and without one nothing is ever marked for closing. Set GEMINI_API_KEY to judge the verdicts.',
  ];
}

/** What the HTML report shows. */
export function reportOf(summary: Summary, cases: ReplayedCase[], serverUrl: string) {
  const { repository, scores, would_have_closed: closed } = summary;
  return {
    repository,
    serverUrl,
    runs: cases.flatMap(({ runs }) => runs),
    scores: scoreRows(scores).map(([label, value, interval, count]) => ({
      label,
      value,
      note: `95% interval ${interval}; cases: ${count}`,
    })),
    wouldHaveClosed: closed.map((one) => ({
      ...one,
      reason: `We said ${one.quality}, and it was ${one.ending}.`,
    })),
  };
}
