/** The comments in a pull request's review threads, which its timeline does not list. */
import { markersIn } from '../core/marker.ts';
import { sameName } from '../core/subject.ts';
import type { RepositoryClient } from './repository.ts';
import { toActor } from './rest-shapes.ts';
import { requestAll } from './rest.ts';

export type ReviewComment = Awaited<ReturnType<typeof readReviewComments>>[number];

/** Oldest first. */
export async function readReviewComments(github: RepositoryClient, number: number) {
  const comments = await requestAll(github, 'GET /pulls/{pull_number}/comments', { pull_number: number });
  return comments.map((comment) => {
    const markers = sameName(comment.user?.login, github.botLogin) ? markersIn(comment.body) : [];
    return {
      id: Number(comment.id),
      /** The id of its thread's first comment. */
      threadId: Number(comment.in_reply_to_id ?? comment.id),
      reviewId: Number(comment.pull_request_review_id),
      actor: toActor(comment.user, comment.author_association, markers.length > 0),
      body: comment.body,
      atMs: Date.parse(comment.created_at),
      /** Empty unless we wrote it. */
      markers,
      thumbsDown: comment.reactions?.['-1'] ?? 0,
      eyes: comment.reactions?.eyes ?? 0,
      path: comment.path,
      /** Undefined once a push has changed the line. */
      line: comment.line ?? undefined,
      /** The diff, down to the line. */
      hunk: comment.diff_hunk,
    };
  });
}
