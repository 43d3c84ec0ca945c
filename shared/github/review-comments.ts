/** The comments in a pull request's review threads, which its timeline does not list. */
import { markersIn } from '../core/marker.ts';
import { sameName, type Actor } from '../core/subject.ts';
import type { RepositoryClient } from './repository.ts';
import { toActor } from './rest-shapes.ts';
import { requestAll } from './rest.ts';

export interface ReviewComment {
  id: number;
  /** The id of its thread's first comment. */
  threadId: number;
  reviewId: number;
  actor: Actor;
  body: string;
  atMs: number;
  /** Empty unless we wrote it. */
  markers: string[];
  thumbsDown: number;
  eyes: number;
  path: string;
  /** Undefined once a push has changed the line. */
  line: number | undefined;
  /** The diff, down to the line. */
  hunk: string;
}

/** Oldest first. */
export async function readReviewComments(github: RepositoryClient, number: number): Promise<ReviewComment[]> {
  const comments = await requestAll(github, 'GET /pulls/{pull_number}/comments', { pull_number: number });
  return comments.map((comment) => {
    const markers = sameName(comment.user?.login, github.botLogin) ? markersIn(comment.body) : [];
    return {
      id: Number(comment.id),
      threadId: Number(comment.in_reply_to_id ?? comment.id),
      reviewId: Number(comment.pull_request_review_id),
      actor: toActor(comment.user, comment.author_association, markers.length > 0),
      body: comment.body,
      atMs: Date.parse(comment.created_at),
      markers,
      thumbsDown: comment.reactions?.['-1'] ?? 0,
      eyes: comment.reactions?.eyes ?? 0,
      path: comment.path,
      line: comment.line ?? undefined,
      hunk: comment.diff_hunk,
    };
  });
}
