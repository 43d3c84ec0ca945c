import { toItem } from '../../shared/github/rest-shapes.ts';
import type { Tools } from '../../shared/job.ts';
import { type Offline, runOffline, withJobOn } from '../../shared/runner/offline.ts';

/** Any pull request would do: the diff, the title and the description come from git. */
const CONVERSATION = { item: toItem({ number: 1, pull_request: {}, created_at: '1970-01-01' }), events: [] };

/** Runs a review of local commits as the review job. A person asked for it, so it is forced. */
export async function runBranchReview<Result>(offline: Offline, review: (tools: Tools) => Promise<Result>) {
  const { plan, usage, summary } = await runOffline(withJobOn(offline, 'review'), {
    job: 'review',
    conversation: CONVERSATION,
    force: true,
    decide: async (tools) => ({ summary: 'Reviewed.', effects: [], result: await review(tools) }),
  });
  if (!plan?.result) throw new Error(summary);
  return { result: plan.result, usage };
}
