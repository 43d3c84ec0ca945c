/**
 * GitHub's rate limits are per installation, so one repository could use them up for all the others.
 * The overflow and scheduled queues therefore leave the last fifth to the events queue.
 */
import { readDocument, updateDocument, stateCollection } from '../core/documents.ts';
import type { Change } from '../core/effect.ts';
import { DeferredError } from '../core/errors.ts';
import { queueOf } from '../core/task.ts';
import { HOUR_MS } from '../core/time.ts';
import type { RunContext } from './context.ts';

type Work = Pick<RunContext, 'services' | 'task'>;

const RESERVED_SHARE = 0.2;
export const POSTS_AN_HOUR = 500;
const UNRESERVED_POSTS = POSTS_AN_HOUR * (1 - RESERVED_SHARE);

/** When an installation's latest comments and reviews were posted. No header tells how many are left. */
const POSTS = stateCollection<{ timesMs: number[] }>('posts', ({ timesMs }) => ({
  atMs: timesMs.at(-1) ?? 0,
}));

const postsId = ({ task }: Work) => `posts-${task.installationId}`;

export async function countPosts(work: Work, changes: Change[]): Promise<void> {
  const { store, clock, github } = work.services;
  const timesMs = changes
    .filter(({ type }) => type === 'comment-posted' || type === 'review-posted')
    .map(() => clock.now());
  if (timesMs.length === 0 || !github.quota(work.task.installationId)) return;
  await updateDocument(store, POSTS, postsId(work), (posts) => ({
    timesMs: [...(posts?.timesMs ?? []), ...timesMs]
      .filter((timeMs) => timeMs > clock.now() - HOUR_MS)
      .slice(-UNRESERVED_POSTS),
  }));
}

function reserved(what: string, waitMs: number): DeferredError {
  return new DeferredError('rate-limit', `The rest of this hour's ${what} are kept for new events.`, waitMs);
}

/** Throws a `DeferredError` when the task can wait and only the reserve is left. */
export async function deferIfQuotaLow(work: Work): Promise<void> {
  const { store, clock, github } = work.services;
  const quota = github.quota(work.task.installationId);
  // No rate-limit headers means that the server has rate limiting turned off.
  if (queueOf(work.task) === 'events' || !quota) return;
  const nowMs = clock.now();
  if (quota.resetAtMs > nowMs && quota.remaining < quota.limit * RESERVED_SHARE)
    throw reserved('GitHub requests', quota.resetAtMs - nowMs);

  const { timesMs = [] } = (await readDocument(store, POSTS, postsId(work))) ?? {};
  if ((timesMs.at(-UNRESERVED_POSTS) ?? -Infinity) <= nowMs - HOUR_MS) return;
  // Waits until half are free. Otherwise every waiting task would wake, and be deferred again, for each freed post.
  throw reserved('comments and reviews', (timesMs.at(-UNRESERVED_POSTS / 2) ?? nowMs) + HOUR_MS - nowMs);
}
