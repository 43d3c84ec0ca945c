import * as v from 'valibot';
import { attentionOf } from '../../core/item-record.ts';
import { hasName, hasSecurityLabel } from '../../core/subject.ts';
import { REPOSITORY_JOB, type JobDefinition, type Trigger } from '../../job.ts';

const ResultSchema = v.object({
  action: v.picklist(['none', 'warn', 'close', 'unmark', 'waiting-on-maintainers']),
  reason: v.string(),
  key: v.optional(v.string()),
  day: v.string(),
  /** The key of the exchange that the model read for it. */
  exchange: v.optional(v.string()),
});
export type StaleResult = v.InferOutput<typeof ResultSchema>;

export function isRegressionLabel(label: string): boolean {
  return /(?:^|[/:]\s*)regression$/i.test(label);
}

/** Our own close or reopening starts no loop: the run that follows it writes nothing. */
const WHOEVER_DID_IT: Trigger = { fromBots: true };

/** Bots set many labels, and we set none of the two that make an item urgent. */
const ON_LABEL: Trigger = {
  fromBots: true,
  when: ({ sender, label }) =>
    sender?.type !== 'Bot' || hasSecurityLabel([label?.name ?? '']) || isRegressionLabel(label?.name ?? ''),
};

export const stale: JobDefinition<StaleResult> = {
  load: async () => (await import('./job.ts')).staleJob,

  // It follows every item for the inbox. Where it may not act, `follow` leaves it nothing to write.
  runsOn: {
    closed: 'always',
    ignored: 'always',
    needingPerson: 'always',
    confidential: 'always',
    locked: 'always',
  },

  events: {
    'issues.opened': { intent: 'new' },
    'issues.edited': {},
    'issues.closed': WHOEVER_DID_IT,
    'issues.reopened': WHOEVER_DID_IT,
    'issues.labeled': ON_LABEL,
    'issues.unlabeled': ON_LABEL,
    'issues.deleted': WHOEVER_DID_IT,
    'issues.transferred': WHOEVER_DID_IT,
    'issue_comment.created': {},
    'pull_request.opened': { intent: 'new' },
    'pull_request.edited': { when: ({ changes }) => !changes?.base },
    'pull_request.closed': WHOEVER_DID_IT,
    'pull_request.reopened': WHOEVER_DID_IT,
    'pull_request.labeled': ON_LABEL,
    'pull_request.unlabeled': ON_LABEL,
    'pull_request.ready_for_review': {},
    'pull_request.converted_to_draft': {},
    'pull_request.synchronize': {},
    'pull_request_review.submitted': {},
    'pull_request_review_comment.created': {},
  },

  missed: {
    // An item with no record, and a reply that came while we were warning, are left to the daily run.
    change({ item, record, config: { labels } }, { finished }) {
      if (!record || item.updatedAtMs <= (finished?.atMs ?? 0)) return false;
      if ([labels.stale, labels.autoClose, labels.needsInfo].some((label) => hasName(item.labels, label)))
        return 'it may have activity after our notice';
      const isListed = attentionOf(record) !== undefined;
      return (
        (isListed || (item.isOpen && finished !== undefined)) && 'its place in the inbox may have changed'
      );
    },
  },

  resultSchema: ResultSchema,
  // The run's summary and its effects say it all.
  explain: () => [],
  likelyTokens: [],
};

const ScanResultSchema = v.object({
  waitingCount: v.number(),
  /** Those that have waited longest. */
  waiting: v.array(
    v.object({ number: v.number(), title: v.string(), reason: v.string(), sinceMs: v.optional(v.number()) }),
  ),
});
export type Waiting = v.InferOutput<typeof ScanResultSchema>;

export const staleScan: JobDefinition<Waiting> = {
  ...REPOSITORY_JOB,
  schedule: 'stale',
  load: async () => (await import('./scan-job.ts')).staleScanJob,
  resultSchema: ScanResultSchema,
  waiting: ({ waitingCount, waiting }) => ({ count: waitingCount, items: waiting }),
};
