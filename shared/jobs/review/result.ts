import type { Side } from '../../code/diff.ts';
import type { ReviewConfig } from '../../config/review.ts';
import { maskSecrets } from '../../text/secrets.ts';
import { plural, type Dropped, type Finding, type Skipped } from './finding.ts';
import type { Entry, Ledger } from '../../review-ledger.ts';
import { SEVERITIES } from '../../severities.ts';
import type { Review } from './review.ts';

export interface ReviewComment extends Pick<
  Finding,
  'severity' | 'tier' | 'rule' | 'file' | 'message' | 'confidence'
> {
  /** Null for a finding about a whole file, or with an empty `file` about the whole pull request. */
  line: number | null;
  side: Side;
  start_line?: number;
  /** Only one that can be committed as it is. */
  suggestion?: string;
  /** `summary` is the folded list. `earlier` was posted for a previous push and is still open. */
  placement: 'inline' | 'summary' | 'earlier';
}

export interface ReviewResult {
  review_comments: ReviewComment[];
  summary: string;
  look_first?: Ledger['lookFirst'];
  spec_steps?: Ledger['steps'];
  event: 'COMMENT' | 'REQUEST_CHANGES';
  skipped: Skipped[];
  engine: 'model' | 'evidence';
  commit: string;
  complete: boolean;
  /** The true lengths, since a stored result holds only the start of each list. */
  skippedCount: number;
  droppedCount: number;
  /** Findings fixed since the pull request was opened. */
  fixed: number;
  dropped: Dropped[];
}

export function openEntries({ ledger }: Pick<Review, 'ledger'>): Entry[] {
  return ledger.entries.filter(({ status }) => status === 'open');
}

export function eventOf(review: Review, { blocking }: ReviewConfig): ReviewResult['event'] {
  return blocking && openEntries(review).some(({ blocks }) => blocks) ? 'REQUEST_CHANGES' : 'COMMENT';
}

/** What was found. After a failure it never reads as a clean result. */
export function headline(review: Review): string {
  const open = openEntries(review);
  const counts = SEVERITIES.flatMap((severity) => {
    const count = open.filter((entry) => entry.severity === severity).length;
    if (count === 0) return [];
    return severity === 'critical' ? `${count} critical` : plural(count, severity);
  });
  const more =
    review.unlisted.length > 0
      ? ` ${plural(review.unlisted.length, 'more finding')} will be listed as these are fixed.`
      : '';
  const found = open.length > 0 ? `${plural(open.length, 'open finding')}: ${counts.join(', ')}.${more}` : '';
  if (review.failures.length > 0)
    return `The review did not complete: ${review.failures.join('; ')}. ${found}`.trim();
  if (found) return found;
  if (review.ledger.entries.length > 0) return 'Every finding has been fixed or resolved.';
  if (review.ledger.steps?.some(({ done }) => !done))
    return "No findings, but the linked issue's spec has steps that are not done or not checked.";
  return review.engine === 'model' && review.readCount > 0
    ? 'Nothing to report in what was read.'
    : 'The rules found nothing.';
}

/** What ran, and on how much. */
export function coverage({ engine, checkers, hasReadHistory, readCount, fileCount }: Review): string {
  const ran = ['the built-in rules', ...checkers.ran].join(', ').replace(/, (?!.*, )/, ' and ');
  const failed =
    (checkers.failed.length > 0 ? ` ${checkers.failed.join(' and ')} failed to run.` : '') +
    (hasReadHistory
      ? ''
      : ' The commits could not be read one by one, so a credential that a later one removes would be missed.');
  if (engine === 'evidence')
    return `No model is configured, so only ${ran} ran, on ${plural(fileCount, 'file')}.${failed}`;
  const unread = fileCount > readCount ? `; ${plural(fileCount - readCount, 'file')} not read` : '';
  return `The model read ${readCount} of ${plural(fileCount, 'file')}, after ${ran}${unread}.${failed}`;
}

function toComment(finding: Finding, placement: ReviewComment['placement']): ReviewComment {
  const { severity, tier, rule, file, line = null, startLine, side, confidence } = finding;
  const message = maskSecrets(finding.message).slice(0, 1500);
  const start_line = startLine === line ? undefined : startLine;
  const suggestion = finding.isCommittable ? finding.suggestion : undefined;
  return { severity, tier, file, line, side, message, rule, placement, confidence, start_line, suggestion };
}

export function toResult(review: Review, config: ReviewConfig): ReviewResult {
  const { fresh, ledger, skipped, dropped } = review;
  const earlier = openEntries(review).filter(({ id }) => !fresh.some(({ entry }) => entry.id === id));
  return {
    review_comments: [
      ...fresh.map(({ finding, entry }) => toComment(finding, entry.isInline ? 'inline' : 'summary')),
      ...earlier.map((entry) => toComment(entry, 'earlier')),
      ...review.annotations.slice(0, 10).map((finding) => toComment(finding, 'summary')),
    ],
    summary: [...ledger.overview, headline(review), coverage(review)].join(' '),
    look_first: ledger.lookFirst,
    spec_steps: ledger.steps,
    event: eventOf(review, config),
    skipped,
    engine: review.engine,
    commit: ledger.head,
    complete: review.failures.length === 0,
    skippedCount: skipped.length,
    droppedCount: dropped.length,
    fixed: ledger.fixed,
    dropped: dropped.map((one) => ({ ...one, message: maskSecrets(one.message).slice(0, 200) })),
  };
}

/** As many of the first rows as fit in that many characters, by the size that `measure` gives each. */
export function firstWithin<Row>(rows: Row[], characters: number, measure: (row: Row) => string): Row[] {
  let used = 0;
  const end = rows.findIndex((row) => (used += measure(row).length + 1) > characters);
  return end < 0 ? rows : rows.slice(0, end);
}

/** The item's record holds a result twice, beside the model's answers, in 1 MB. */
export function forStorage(result: ReviewResult): ReviewResult {
  const skipped = firstWithin(result.skipped, 50_000, (row) => JSON.stringify(row));
  return { ...result, skipped, dropped: firstWithin(result.dropped, 15_000, (row) => JSON.stringify(row)) };
}
