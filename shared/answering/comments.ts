import * as v from 'valibot';
/** The comments that may ask something of us, in an item's conversation and in its review threads, and our replies. */
import type { Effect } from '../core/effect.ts';
import { digest } from '../core/hash.ts';
import { getOrInsert } from '../core/lists.ts';
import { THREAD_KEY } from '../core/marker.ts';
import { readServedSince } from '../core/served-since.ts';
import { commentsIn, type Actor } from '../core/subject.ts';
import { DAY_MS, MINUTE_MS } from '../core/time.ts';
import { readRole, type Role } from '../github/reads.ts';
import type { RepositoryClient } from '../github/repository.ts';
import { readReviewComments, type ReviewComment } from '../github/review-comments.ts';
import type { ReadContext } from '../job.ts';
import { COMMANDS, SENDERS } from '../text/commands.ts';

export interface Comment extends Partial<ReviewComment> {
  id: number;
  actor: Actor;
  body: string;
  atMs: number;
  markers: string[];
}

/** A job's memory: the ids of the comments that it has handled, also by keeping quiet. */
export const HandledSchema = v.object({ handled: v.array(v.number()) });
export type Handled = v.InferOutput<typeof HandledSchema>;

/** How far back a run looks before any sweep has noted when the repository joined. */
const LATE_DELIVERY_MS = 10 * MINUTE_MS;
/** Past this, a reply would surprise more than it helps. */
const MAX_AGE_MS = 3 * DAY_MS;

/** Oldest first. */
export async function readComments(context: ReadContext): Promise<Comment[]> {
  const conversation = await context.conversation();
  const { isPullRequest, number } = conversation.item;
  const comments: Comment[] = commentsIn(conversation).flatMap(
    ({ id, actor, body = '', atMs, markers, eyes }) =>
      id && actor ? { id, actor, body, atMs, markers, eyes } : [],
  );
  if (isPullRequest) comments.push(...(await readReviewComments(context.github, number)));
  return comments.sort((first, second) => first.atMs - second.atMs);
}

/** Nothing written before `servedMs` counts. Questions and review threads count only from `recentMs`. */
export async function readCutOffs({ store, task }: ReadContext) {
  const firstSeenMs = Date.parse(task.firstSeenAt);
  const servedMs = (await readServedSince(store, task.repositoryId)) ?? firstSeenMs - LATE_DELIVERY_MS;
  return { servedMs, recentMs: Math.max(servedMs, firstSeenMs - MAX_AGE_MS) };
}

/** Asks GitHub once for each person. */
export function roleReader(github: RepositoryClient): (actor: Actor) => Promise<Role> {
  const roles = new Map<string, Promise<Role>>();
  return ({ login }) => getOrInsert(roles, login, () => readRole(github, login));
}

/** What was said before the comment, in the same place. */
export function saidBefore(comment: Comment, comments: Comment[]): Comment[] {
  return comments.slice(0, comments.indexOf(comment)).filter(({ threadId }) => threadId === comment.threadId);
}

export function keyIn({ threadId }: Comment, key: string): string {
  return threadId ? `${THREAD_KEY}${threadId}/${key}` : key;
}

/** Posts where the comment was written, once for each key. By default, the same words are said once there. */
export function replyTo(comment: Comment, body: string, key = `command/${digest(body)}`): Effect {
  const { threadId } = comment;
  return threadId
    ? { type: 'reply', threadId, key: keyIn(comment, key), body }
    : { type: 'comment', key, body, mode: 'once' };
}

/** Said once for each kind of right, so that strangers cannot make us flood an item. */
export function refusalTo(comment: Comment, needs: keyof typeof SENDERS = COMMANDS.ask.needs): Effect {
  return replyTo(
    comment,
    `Sorry, that needs ${SENDERS[needs]}. \`/repokeeper help\` lists who may ask for what.`,
  );
}
