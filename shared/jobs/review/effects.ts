import type { ReviewConfig } from '../../config/review.ts';
import type { Effect, InlineComment } from '../../core/effect.ts';
import { digest } from '../../core/hash.ts';
import { forChat } from '../../format.ts';
import { MODEL_RULE } from './finding.ts';
import { placeOf } from './place.ts';
import { findingKey, SUMMARY_KEY, type Entry, type Ledger } from '../../review-ledger.ts';
import {
  checkSummary,
  inlineBody,
  isClean,
  labelOf,
  loneCheckSummary,
  reviewBody,
  RULES_ONLY,
  summaryBody,
} from './messages.ts';
import { eventOf, headline, openEntries } from './result.ts';
import type { Review } from './review.ts';

export interface Destination {
  repository: string;
  repositoryUrl: string;
  number: number;
  title: string;
  /** Our requests for changes that still stand. */
  blockingReviewIds: number[];
  /** Ids of the findings whose request for changes was dismissed. They no longer fail the check. */
  dismissed: string[];
  /** A person asked for this review, and gets an answer even if the change is clean. */
  wasAsked: boolean;
}

/** Branch rules name it, so it must never change. */
export const CHECK_NAME = 'Repokeeper review';

function reviewEffect(review: Review, { repositoryUrl }: Destination, config: ReviewConfig): Effect[] {
  const { fresh, ledger } = review;
  // Only a new cause blocks: a maintainer may have dismissed the review for the old ones.
  const blocks = config.blocking && fresh.some(({ finding }) => finding.blocks);
  const comments = fresh.flatMap(({ finding, entry }): InlineComment[] => {
    const { file: path, line, startLine, side } = finding;
    if (!entry.isInline || line === undefined) return [];
    const range = startLine === undefined || startLine === line ? {} : { startLine };
    return [{ path, line, side, ...range, body: inlineBody(finding, entry, repositoryUrl) }];
  });
  if (comments.length === 0 && !blocks) return [];
  return [
    {
      type: 'review',
      key: `review/${ledger.head}/${ledger.round}`,
      commit: ledger.head,
      event: blocks ? 'REQUEST_CHANGES' : 'COMMENT',
      body: reviewBody(review, repositoryUrl, { blocks, hasInline: true }),
      comments,
      fallbackBody: reviewBody(review, repositoryUrl, { blocks, hasInline: false }),
    },
  ];
}

/** Only a blocking rule fails it. The model's findings never do, nor does its absence. */
export function checkEffect(
  review: Review,
  { dismissed }: Destination,
  config: ReviewConfig,
  isAlone = false,
): Effect {
  const blocks = openEntries(review).filter(
    ({ id, blocks }) => config.blocking && blocks && !dismissed.includes(id),
  );
  return {
    type: 'check-run',
    name: CHECK_NAME,
    commit: review.ledger.head,
    conclusion: blocks.length > 0 ? 'failure' : review.failures.length > 0 ? 'neutral' : 'success',
    title: isAlone ? RULES_ONLY : headline(review).slice(0, 200),
    summary: isAlone ? loneCheckSummary(blocks) : checkSummary(review, blocks),
  };
}

/** Also takes the note away from a finding whose fix was undone. */
function threadEffect({ ledger }: Review, earlier: Ledger): Effect[] {
  const isFixed = ({ isInline, status }: Entry) => isInline && status === 'fixed';
  if (![...ledger.entries, ...earlier.entries].some(isFixed)) return [];
  const inline = ledger.entries.filter(({ isInline, status }) => isInline && status !== 'withdrawn');
  const notes = inline.map((entry) => [findingKey(entry), isFixed(entry) ? '✅ **Fixed.**' : '']);
  return [{ type: 'thread-notes', notes: Object.fromEntries(notes) }];
}

const MAX_CHAT_ROWS = 20;

function chatEffect(
  review: Review,
  earlier: Ledger,
  { repository, repositoryUrl, number, title }: Destination,
): Effect[] {
  const { entries, head } = review.ledger;
  // Leftovers and folded remarks are listed too, but are no reason to call anyone.
  const needsPerson = ({ severity, rule, isInline }: Entry) =>
    rule === MODEL_RULE ? isInline : severity === 'critical';
  const stateOf = (ledger: Ledger) =>
    digest(
      ledger.entries
        .filter(needsPerson)
        .map(({ id, status }) => id + status)
        .sort(),
    );
  if (stateOf(review.ledger) === stateOf(earlier)) return [];
  const url = `${repositoryUrl}/pull/${number}`;
  const rows = entries.map(
    (entry) =>
      `${entry.status === 'open' ? '☐' : '☑'} ${labelOf(entry)}: ${forChat(`${placeOf(entry)} ${entry.message}`)}`,
  );
  const payload = {
    text: [
      `${repository}#${number}: ${forChat(title)}`,
      url,
      headline(review),
      ...rows.slice(0, MAX_CHAT_ROWS),
    ].join('\n'),
    repository,
    number,
    url,
    commit: head,
    findings: entries.map(({ id, severity, tier, file, line = null, message, status }) => ({
      id,
      severity,
      tier,
      file,
      line,
      message,
      status,
    })),
  };
  return [
    { type: 'dispatch', channel: 'chat', id: `review-${digest(url, head, stateOf(review.ledger))}`, payload },
  ];
}

/** `earlier` is the ledger as we last wrote it. */
export function effectsOf(
  review: Review,
  earlier: Ledger,
  destination: Destination,
  config: ReviewConfig,
): Effect[] {
  const wasWithdrawn = review.ledger.entries.some(({ blocks, status }) => blocks && status === 'withdrawn');
  const message = config.blocking
    ? `${wasWithdrawn ? 'Nothing blocks' : 'The cause is gone'} as of ${review.ledger.head.slice(0, 7)}.`
    : 'Blocking reviews have been turned off.';
  const lifted = eventOf(review, config) === 'COMMENT' ? destination.blockingReviewIds : [];
  return [
    ...reviewEffect(review, destination, config),
    {
      type: 'comment',
      key: SUMMARY_KEY,
      mode: isClean(review) && !destination.wasAsked ? 'edit' : 'status',
      body: summaryBody(review, destination.repositoryUrl),
    },
    ...lifted.map((reviewId): Effect => ({ type: 'dismiss-review', reviewId, message })),
    ...threadEffect(review, earlier),
    checkEffect(review, destination, config),
    ...chatEffect(review, earlier, destination),
  ];
}
