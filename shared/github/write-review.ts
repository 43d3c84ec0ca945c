import type { Change, InlineComment, EffectOf } from '../core/effect.ts';
import { messageOf } from '../core/errors.ts';
import { marker, markersIn } from '../core/marker.ts';
import { sameName } from '../core/subject.ts';
import { statusOf } from './errors.ts';
import { requestAll } from './rest.ts';
import { type WriteTarget, write } from './write-target.ts';

const WITHDRAWN_KEY = 'review-withdrawn';

/** Asked afresh, since the timeline lags: a review whose answer was lost may be missing from it. */
async function listOurReviews({ github, conversation: { item } }: WriteTarget) {
  const reviews = await requestAll(github, 'GET /pulls/{pull_number}/reviews', { pull_number: item.number });
  return reviews.filter((review) => sameName(review.user?.login, github.botLogin));
}

function toRestComment({ path, line, side, startLine, body }: InlineComment) {
  return { path, line, side, body, ...(startLine ? { start_line: startLine, start_side: side } : {}) };
}

/** Posts the review unless it is there. A refusal costs the anchors or the block, never the findings. */
export async function ensureReview(target: WriteTarget, effect: EffectOf<'review'>): Promise<Change[]> {
  const { key } = effect;
  if (target.posted[key] !== undefined) return [];
  if ((await listOurReviews(target)).some((review) => markersIn(review.body).includes(key))) return [];

  let { event, body, comments } = effect;
  for (;;) {
    try {
      const { data } = await write(target, 'POST /pulls/{pull_number}/reviews', {
        commit_id: effect.commit,
        event,
        body: `${body}\n\n${marker(key)}`,
        comments: comments.map(toRestComment),
      });
      return [{ type: 'review-posted', key, reviewId: Number(data.id), inline: comments.length > 0 }];
    } catch (error) {
      if (statusOf(error) !== 422) throw error;
      // Nobody may request changes on their own pull request, and a personal token can be the author's.
      const isOwn = target.conversation.item.author.isUs || /own pull request/i.test(messageOf(error));
      if (event === 'REQUEST_CHANGES' && isOwn) {
        event = 'COMMENT';
      } else if (comments.length > 0) {
        // GitHub does not say which anchor it refused.
        body = effect.fallbackBody;
        comments = [];
      } else {
        throw error;
      }
    }
  }
}

/** Lifts a request for changes of ours. Where only admins may dismiss, the review is edited to say that it can go. */
export async function ensureReviewDismissed(
  target: WriteTarget,
  effect: EffectOf<'dismiss-review'>,
): Promise<Change[]> {
  const { reviewId, message } = effect;
  const review = (await listOurReviews(target)).find(({ id }) => Number(id) === reviewId);
  if (review?.state !== 'CHANGES_REQUESTED' || markersIn(review.body).includes(WITHDRAWN_KEY)) return [];

  try {
    await write(target, 'PUT /pulls/{pull_number}/reviews/{review_id}/dismissals', {
      review_id: reviewId,
      message,
    });
    return [{ type: 'review-dismissed', reviewId }];
  } catch (error) {
    if (statusOf(error) !== 403 && statusOf(error) !== 422) throw error;
  }
  await write(target, 'PUT /pulls/{pull_number}/reviews/{review_id}', {
    review_id: reviewId,
    body: `**${message}** Repokeeper may not dismiss reviews on this branch, so a maintainer has to dismiss this one.\n\n${review.body}\n${marker(WITHDRAWN_KEY)}`,
  });
  return [];
}
