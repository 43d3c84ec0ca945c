import { mapConcurrently } from '../core/concurrency.ts';
import { isGitHubEffect, type Change, type Effect, type EffectOf } from '../core/effect.ts';
import { changeMemory } from '../core/memory.ts';
import { WHOLE_REPOSITORY, type JobTask } from '../core/task.ts';
import { SECOND_MS } from '../core/time.ts';
import { changesAlreadyMade } from '../github/own-actions.ts';
import { ensureEffect } from '../github/write-effect.ts';
import { ensureIssue } from '../github/write-issue.ts';
import type { ReadContext } from '../job.ts';
import type { RunContext } from './context.ts';
import { dispatch } from './dispatch.ts';
import type { Lease } from './lease.ts';

/** What is hardest to take back comes last. The order within a kind is the plan's. */
const ORDER: Effect['type'][] = [
  'remember',
  'react',
  'reopen',
  'labels',
  'assign',
  'review',
  'dismiss-review',
  'delete-comment',
  'comment',
  'thread-notes',
  'reply',
  'check-run',
  'close',
  'issue',
  'dispatch',
];
/** Old ids are dropped: by then GitHub lists the comment, and its marker finds it. */
const MAX_POSTED_IDS = 50;
const ENQUEUES_AT_ONCE = 10;

export function writesOf(effects: Effect[]): Exclude<Effect, { type: 'enqueue' }>[] {
  return effects
    .filter((effect) => effect.type !== 'enqueue')
    .sort((first, second) => ORDER.indexOf(first.type) - ORDER.indexOf(second.type));
}

function withPosted(posted: Record<string, number>, changes: Change[]): Record<string, number> {
  let entries = Object.entries(posted);
  for (const change of changes) {
    if (change.type === 'comment-posted') entries.push([change.key, change.commentId]);
    if (change.type === 'review-posted') entries.push([change.key, change.reviewId]);
    if (change.type === 'issue-opened') entries.push([change.key, change.number]);
    if (change.type === 'comment-deleted') entries = entries.filter(([, id]) => id !== change.commentId);
  }
  return Object.fromEntries(entries.slice(-MAX_POSTED_IDS));
}

/** Applies the saved plan from where the last attempt stopped, and records each step under the lease. */
export async function applyWrites(
  { services, task, signal, log }: Omit<RunContext, 'job'>,
  lease: Lease,
  context: Pick<ReadContext, 'github' | 'conversation'>,
  resumed = false,
): Promise<void> {
  const { plan, plannedAtMs = 0, applied } = lease.attempt;
  async function beforeWrite() {
    await services.pacer(task.installationId);
    signal.throwIfAborted();
    await lease.confirm();
    lease.isWriteInDoubt = true;
  }

  for (const [index, effect] of writesOf(plan?.effects ?? []).entries()) {
    if (index < applied) continue;
    const changes: Change[] = [];
    const target = { github: context.github, posted: lease.record.posted, beforeWrite };
    if (isGitHubEffect(effect)) {
      const conversation = await context.conversation();
      if (resumed && index === applied)
        changes.push(...changesAlreadyMade(conversation, effect, plannedAtMs));
      changes.push(...(await ensureEffect({ ...target, conversation }, effect)));
    } else if (effect.type === 'issue') {
      changes.push(...(await ensureIssue(target, effect)));
    } else if (effect.type === 'remember') {
      await lease.confirm();
      await changeMemory(services.store, task.repositoryId, effect);
    } else if (services.settings.channels[effect.channel]) {
      await lease.confirm();
      changes.push(...(await dispatch(services.settings, effect, log)));
    }
    if (changes.length > 0) {
      const { posted, unlogged = [] } = lease.record;
      await lease.updateAttempt(() => ({ applied: index + 1 }), {
        posted: withPosted(posted, changes),
        unlogged: [...unlogged, ...changes],
      });
      log.info({ stage: 'apply', changes: changes.map((change) => change.type) }, 'effect applied');
    }
    lease.isWriteInDoubt = false;
  }
}

/** Follow-ups on the task's own item must wait until its lease is released. The others need not. */
export function followUpsOf(task: JobTask, effects: Effect[]) {
  const all = effects.filter((effect) => effect.type === 'enqueue');
  return {
    own: all.filter(({ number }) => number === task.number),
    others: all.filter(({ number }) => number !== task.number),
  };
}

export async function enqueueFollowUps(
  { services, task }: RunContext,
  followUps: EffectOf<'enqueue'>[],
): Promise<void> {
  await mapConcurrently(followUps, ENQUEUES_AT_ONCE, ({ job, number, cause, intent, delaySeconds = 0 }) => {
    const firstSeenAt = new Date(services.clock.now()).toISOString();
    const queue = number === WHOLE_REPOSITORY ? 'scheduled' : task.queue;
    return services.queue.enqueue(
      { ...task, job, number, cause, intent, firstSeenAt, queue, next: undefined },
      { delayMs: delaySeconds * SECOND_MS },
    );
  });
}
