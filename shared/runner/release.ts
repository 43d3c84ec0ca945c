/** How each outcome changes the item's record. Pure. */
import { LockedError, type DeferredError, type GoneError } from '../core/errors.ts';
import type { ItemRecord, JobRecord } from '../core/item-record.ts';
import { NEEDS_HUMAN, type Plan } from '../core/plan.ts';
import { WHOLE_REPOSITORY, type JobTask } from '../core/task.ts';
import { MINUTE_MS, SECOND_MS } from '../core/time.ts';
import { followUpsOf } from './apply.ts';
import { withJob } from './lease.ts';
import { withoutPendingWork } from './rules.ts';

/** The queue gets this long to deliver a task before the sweep assumes that it is lost. */
export const SWEEP_GRACE_MS = 10 * MINUTE_MS;

export function afterPlan(
  record: ItemRecord,
  task: JobTask,
  plan: Plan,
  finished: NonNullable<JobRecord['finished']>,
): ItemRecord {
  const nowMs = finished.atMs;
  // Nothing that a shadow run planned for an item has happened, so later runs must not build on it.
  const isApplied = !finished.shadow || task.number === WHOLE_REPOSITORY;
  let next = withJob(record, task.job, (job) => {
    const state = job.state === NEEDS_HUMAN ? undefined : job.state;
    const decided = isApplied
      ? {
          state: plan.state ?? state,
          result: plan.result ?? job.result,
          memory: plan.memory ?? job.memory,
          shadowMemory: undefined,
        }
      : { shadowMemory: plan.memory ?? job.shadowMemory };
    const attention = plan.attention === undefined ? job.attention : (plan.attention ?? undefined);
    return withoutPendingWork(
      { ...job, ...decided, attention, summary: plan.summary, finished, wakeAtMs: plan.wakeAtMs },
      nowMs,
    );
  });
  // Follow-ups are marked as due before they are enqueued, so that a crash in between loses nothing.
  for (const { job: kind, delaySeconds = 0 } of followUpsOf(task, plan.effects).own) {
    const dueAtMs = nowMs + delaySeconds * SECOND_MS + SWEEP_GRACE_MS;
    next = withJob(next, kind, (job) => ({ ...job, dueAtMs: Math.min(job.dueAtMs ?? Infinity, dueAtMs) }));
  }
  const requests = plan.flags?.requests ? { ...record.requests, ...plan.flags.requests } : record.requests;
  return { ...next, ...plan.flags, requests };
}

export function afterDeferral(
  job: JobRecord,
  { reason, message }: Pick<DeferredError, 'reason' | 'message'>,
  nowMs: number,
  retryAtMs: number,
): JobRecord {
  const obstacle = { message, sinceMs: job.obstacle?.sinceMs ?? nowMs };
  return { ...job, deferred: reason, obstacle, dueAtMs: retryAtMs + SWEEP_GRACE_MS };
}

export function afterGone(job: JobRecord, error: GoneError, summary: string, nowMs: number): JobRecord {
  const goneAtMs = error instanceof LockedError ? undefined : nowMs;
  return withoutPendingWork({ ...job, summary, goneAtMs, wakeAtMs: undefined }, nowMs);
}
