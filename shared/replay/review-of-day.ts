/** Reviews the commit that people first reviewed, before their remarks had been acted on. */
import { isPerson, sameName, type Conversation } from '../core/subject.ts';
import { readMergeBase, readPullRequest } from '../github/pulls.ts';
import type { Repository } from '../github/repository.ts';
import { requestAll } from '../github/rest.ts';
import type { Job } from '../job.ts';
import { reviewJob, planOf, type ReviewSubject } from '../jobs/review/job.ts';
import type { ReviewResult } from '../jobs/review/result.ts';
import type { Ledger } from '../review-ledger.ts';
import { reviewChange } from '../jobs/review/review.ts';
import { requestForRange } from '../jobs/review/range.ts';
import type { KnownFinding } from '../eval/review-score.ts';
import type { ReplayedReview } from './case.ts';
import { unlessUnknownCommit } from './past.ts';

type Range = Pick<ReplayedReview, 'base' | 'head' | 'wasMerged'>;

export async function readReviewedRange(github: Repository, { item, events }: Conversation): Promise<Range> {
  const pull = await readPullRequest(github, item.number);
  const head =
    events.find(
      ({ kind, actor }) =>
        kind === 'reviewed' && isPerson(actor) && !sameName(actor.login, item.author.login),
    )?.commit ?? pull.head;
  // A force-push can take the reviewed commit away. Then the last one has to do.
  const base =
    head === pull.head
      ? undefined
      : await readMergeBase(github, { ...pull, head }).catch(unlessUnknownCommit);
  if (base) return { base, head, wasMerged: false };
  return { base: await readMergeBase(github, pull), head: pull.head, wasMerged: item.isMerged };
}

export async function readReviewerComments(github: Repository, { item }: Conversation, head: string) {
  const comments = await requestAll(github, 'GET /pulls/{pull_number}/comments', {
    pull_number: item.number,
  });
  return comments.flatMap(({ user, path, body, original_line: end, ...comment }): KnownFinding[] => {
    const isReviewer = user?.type !== 'Bot' && !sameName(user?.login, item.author.login);
    const isOnHead = comment.original_commit_id === head && comment.side !== 'LEFT';
    if (!end || !isReviewer || !isOnHead || comment.in_reply_to_id) return [];
    return [{ path, line: comment.original_start_line ?? end, end_line: end, text: body.slice(0, 1000) }];
  });
}

/** The review job, with its diff taken from git. CI annotations are left out: they came later. */
export function reviewJobAt({ base, head }: Range): Job<ReviewSubject, ReviewResult, Ledger> {
  return {
    ...reviewJob,
    async decide(subject, tools) {
      const { title, description: body } = subject;
      const request = await requestForRange(tools, { base, head, isMergeBase: true, title, body });
      const review = await reviewChange(request, tools);
      if (review.deferral) throw review.deferral;
      if (review.failures.length > 0) throw new Error(`The review did not complete: ${review.failures[0]}`);
      return planOf(review, subject, tools.config.review);
    },
  };
}
