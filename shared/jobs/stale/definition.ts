import * as v from 'valibot';
import { hasName } from '../../core/subject.ts';
import { REPOSITORY_JOB, type JobDefinition } from '../../job.ts';

const ResultSchema = v.object({
  action: v.picklist(['none', 'warn', 'close', 'unmark', 'waiting-on-maintainers']),
  reason: v.string(),
  key: v.optional(v.string()),
  day: v.string(),
  /** The key of the exchange that the model read for it. */
  exchange: v.optional(v.string()),
});
export type StaleResult = v.InferOutput<typeof ResultSchema>;

export const stale: JobDefinition<StaleResult> = {
  load: async () => (await import('./job.ts')).staleJob,

  // On closed and confidential items it may have a mark to lift, or a close of its own to log.
  runsOn: {
    closed: 'always',
    ignored: 'when-forced',
    needingPerson: 'always',
    confidential: 'always',
    refusal: ({ config }) => (config.stale.enabled ? undefined : { skip: 'The stale job is turned off.' }),
  },

  events: {
    'issues.edited': {},
    'issues.closed': {},
    'issue_comment.created': {},
    'pull_request.edited': {},
    'pull_request.closed': {},
    'pull_request.synchronize': {},
    'pull_request_review.submitted': {},
    'pull_request_review_comment.created': {},
  },

  missed: {
    // A reply that came while we were warning is left to the daily run.
    change: ({ item, record, config: { labels } }, { finished }) =>
      record !== undefined &&
      item.updatedAtMs > (finished?.atMs ?? 0) &&
      [labels.stale, labels.autoClose, labels.needsInfo].some((label) => hasName(item.labels, label)) &&
      'it may have activity after our notice',
  },

  resultSchema: ResultSchema,
  // The run's summary and its effects say it all.
  explain: () => [],
  likelyTokens: [],
};

const ScanResultSchema = v.object({
  waitingCount: v.number(),
  waiting: v.array(
    v.object({ number: v.number(), title: v.string(), reason: v.string(), sinceMs: v.optional(v.number()) }),
  ),
});

export const staleScan: JobDefinition<v.InferOutput<typeof ScanResultSchema>> = {
  ...REPOSITORY_JOB,
  schedule: 'stale',
  load: async () => (await import('./scan-job.ts')).staleScanJob,
  resultSchema: ScanResultSchema,
  waiting: ({ waitingCount, waiting }) => ({ count: waitingCount, items: waiting }),
};
