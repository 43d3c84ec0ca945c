/**
 * The daily look back at what we did. A thumbs-down sends no webhook and does not move `updated_at`, and
 * no other job reads a closed item, so each action is checked again at a few set ages.
 */
import * as v from 'valibot';
import { mapConcurrently } from '../../core/concurrency.ts';
import { decode } from '../../core/documents.ts';
import { followUp } from '../../core/effect.ts';
import { GoneError, ifError } from '../../core/errors.ts';
import { isAction, recordReversals, reversalsByUndo, reversalsIn, type Reversal } from '../../feedback.ts';
import { RUN_LOG_DAYS } from '../../core/limits.ts';
import { groupBy } from '../../core/lists.ts';
import { RUNS, type RunRecord } from '../../core/run-record.ts';
import { WHOLE_REPOSITORY } from '../../core/task.ts';
import { DAY_MS, dayOf } from '../../core/time.ts';
import { readConversation } from '../../github/conversation.ts';
import type { RepositoryClient } from '../../github/repository.ts';
import { readReviewComments } from '../../github/review-comments.ts';
import type { TaskContext, Job, ReadContext } from '../../job.ts';

/** The last look is a few days before the run's log expires. */
const AGES_IN_DAYS = [1, 3, 7, 21, 45, RUN_LOG_DAYS - 5];
const RUNS_A_TASK = 40;
const ITEMS_AT_ONCE = 4;
/** With two or three requests an item, this keeps a long walk to a quarter of the hourly rate limit. */
const SECONDS_AN_ITEM = 8;

const PositionSchema = v.object({
  day: v.string(),
  /** Into `AGES_IN_DAYS`. Past its end, the day's walk is over. */
  index: v.number(),
  after: v.optional(v.object({ atMs: v.number(), id: v.string() })),
});
type Position = v.InferOutput<typeof PositionSchema>;

type FeedbackContext = TaskContext<undefined, Position>;

function positionOf({ previous: { memory }, nowMs }: FeedbackContext): Position {
  return memory?.day === dayOf(nowMs) ? memory : { day: dayOf(nowMs), index: 0 };
}

async function nextRuns(
  { store, task }: FeedbackContext,
  from: Position,
): Promise<{ runs: RunRecord[]; next: Position }> {
  const runs: RunRecord[] = [];
  let next = from;
  while (next.index < AGES_IN_DAYS.length && runs.length < RUNS_A_TASK) {
    const { day, index, after } = next;
    const fromMs = Date.parse(day) - (AGES_IN_DAYS[index] ?? 0) * DAY_MS;
    const query = { repositoryId: task.repositoryId, fromMs, toMs: fromMs + DAY_MS - 1 };
    const page = await store.list(RUNS.name, query, { limit: RUNS_A_TASK, after });
    runs.push(...page.map((document) => decode(RUNS, document)).filter((run) => isAction(run) || run.isUndo));
    const last = page[RUNS_A_TASK - 1];
    next = last ? { day, index, after: { atMs: last.atMs, id: last.id } } : { day, index: index + 1 };
  }
  return { runs, next };
}

async function thumbsDownOnFindings(github: RepositoryClient, number: number): Promise<Reversal[]> {
  const comments = await readReviewComments(github, number);
  return comments
    .filter(({ thumbsDown }) => thumbsDown > 0)
    .map(({ reviewId }) => ({
      reason: 'a finding got a thumbs-down',
      reverses: (change) => change.type === 'review-posted' && change.reviewId === reviewId,
      madeAtMs: Infinity,
    }));
}

async function readReversals(
  { github, config }: Pick<ReadContext, 'github' | 'config'>,
  number: number,
  runs: RunRecord[],
): Promise<Reversal[]> {
  const hasFindings = runs.some(({ changes }) =>
    changes.some((change) => change.type === 'review-posted' && change.inline),
  );
  return [
    ...reversalsIn(await readConversation(github, number), config.labels),
    ...(hasFindings ? await thumbsDownOnFindings(github, number) : []),
    ...runs.flatMap(reversalsByUndo),
  ];
}

export const feedbackJob: Job<Position, undefined, Position> = {
  memorySchema: PositionSchema,

  hasNothingToDo: async (context) => (await nextRuns(context, positionOf(context))).runs.length === 0,

  read: async (context) => positionOf(context),

  fingerprint: (position) => position,

  async decide(position, tools) {
    const { runs, next } = await nextRuns(tools, position);
    const byItem = groupBy(runs, ({ number }) => number);
    await mapConcurrently([...byItem], ITEMS_AT_ONCE, async ([number, own]) => {
      const reversals = await readReversals(tools, number, own).catch(ifError(GoneError, []));
      await recordReversals(tools.store, { repositoryId: tools.github.id, number }, reversals);
    });
    const hasMore = next.index < AGES_IN_DAYS.length;
    const delaySeconds = byItem.size * SECONDS_AN_ITEM;
    return {
      summary: `Looked for feedback on ${byItem.size} items.`,
      effects: hasMore ? [followUp('feedback', WHOLE_REPOSITORY, 'next-page', delaySeconds)] : [],
      memory: next,
    };
  },
};
