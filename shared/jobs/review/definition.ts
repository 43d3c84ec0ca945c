import * as v from 'valibot';
import { isPerson, isPersonsCommit, type Conversation } from '../../core/subject.ts';
import { SECOND_MS } from '../../core/time.ts';
import type { JobDefinition } from '../../job.ts';
import { placeOf } from './place.ts';
import type { ReviewResult } from './result.ts';

const Place = { file: v.string(), line: v.nullish(v.number()) };
const listOf = <Entries extends v.ObjectEntries>(entries: Entries) =>
  v.optional(v.array(v.object(entries)), []);
const ResultSchema = v.object({
  review_comments: listOf({ ...Place, severity: v.string(), message: v.string() }),
  dropped: listOf({ ...Place, message: v.string(), reason: v.string() }),
  skipped: listOf({ file: v.string(), reason: v.string() }),
  fixed: v.optional(v.number(), 0),
});

/** Pushes this close together are reviewed once: the first task reads the newest head, and the rest find it done. */
const PUSH_DELAY_MS = 10 * SECOND_MS;
const CALLS_FOR_REVIEW = ['head_ref_force_pushed', 'ready_for_review', 'reopened'];

/** Our reviews that still request changes. */
export function blockingReviewIds({ events }: Conversation): number[] {
  const ours = events.filter(({ markers }) => markers.some((key) => key.startsWith('review/')));
  return ours.flatMap(({ id, reviewState }) => (id && reviewState === 'changes_requested' ? [id] : []));
}

export const review: JobDefinition<v.InferOutput<typeof ResultSchema>, ReviewResult> = {
  load: async () => (await import('./job.ts')).reviewJob,

  runsOn: {
    closed: 'never',
    ignored: 'when-forced',
    needingPerson: 'always',
    confidential: 'always',
    refusal({ item, config, forced }) {
      if (!item.isPullRequest)
        return { skip: 'Only pull requests are reviewed. For an issue, comment `/repokeeper triage`.' };
      if (!config.review.enabled) return { skip: 'Review is turned off.' };
      if (forced) return undefined;
      // A block of ours is always followed up, or nothing would lift it.
      const unless = (conversation: Conversation) => blockingReviewIds(conversation).length > 0;
      if (item.isDraft && !config.review.drafts) return { skip: 'It is a draft.', unless };
      // Without the check, a branch rule that requires it would hold every bot's pull request back.
      return item.author.isBot && !config.review.bots ? { scope: 'check', unless } : undefined;
    },
  },

  events: {
    'pull_request.opened': { fromBots: true },
    'pull_request.reopened': {},
    'pull_request.ready_for_review': { fromBots: true },
    'pull_request.edited': { when: ({ changes }) => Boolean(changes?.base), fromBots: true },
    'pull_request.synchronize': { delayMs: PUSH_DELAY_MS, fromBots: true },
  },

  missed: {
    firstRun: () => 'not reviewed',
    firstRunAfter: (event) =>
      (isPersonsCommit(event) || (CALLS_FOR_REVIEW.includes(event.kind) && isPerson(event.actor))) &&
      'a push was not reviewed',
    change: ({ item }, last) => !last.hasSeen(item.updatedAtMs) && 'it may have a push',
  },

  resultSchema: ResultSchema,

  explain: ({ review_comments: findings, dropped, skipped }) => [
    {
      title: 'Findings',
      lines: findings.map((one) => ({ path: placeOf(one), text: `${one.severity}: ${one.message}` })),
    },
    {
      title: 'Dropped findings',
      lines: dropped.map((one) => ({ path: placeOf(one), text: `(${one.reason}) ${one.message}` })),
    },
    { title: 'Files not read', lines: skipped.map(({ file, reason }) => ({ path: file, text: reason })) },
  ],

  likelyTokens: [{ tier: 'strong', inputTokens: 12_000, outputTokens: 5000 }],

  findingsFixed: ({ fixed }) => fixed,
};

export const mergeQueue: JobDefinition = {
  load: async () => (await import('./queue-job.ts')).mergeQueueJob,
  // It only repeats a check that the review was allowed to set, and writes nothing on the pull request.
  runsOn: {
    closed: 'never',
    ignored: 'always',
    needingPerson: 'always',
    confidential: 'always',
    locked: 'always',
  },
  events: { 'merge_group.checks_requested': { fromBots: true } },
  missed: {},
  resultSchema: v.unknown(),
  likelyTokens: [],
};
