import { type ItemRecord, jobsOf } from '../core/item-record.ts';
import { NEEDS_HUMAN } from '../core/plan.ts';
import type { Store } from '../core/ports.ts';
import { type JobTask, newTask } from '../core/task.ts';
import { systemClock } from '../core/time.ts';
import { updateIdleRecord, withJob } from './lease.ts';

/**
 * Marks the jobs that have given up on the item as due, and gives the tasks that start them. As after a command,
 * they run forced and with fresh attempts. They keep their state until then, so that the run takes the label off.
 */
export async function requestRetry(store: Store, item: ItemRecord): Promise<JobTask[]> {
  const stuckIn = (record: ItemRecord) =>
    jobsOf(record).flatMap(([job, { state }]) => (state === NEEDS_HUMAN ? job : []));
  if (stuckIn(item).length === 0) return [];
  await updateIdleRecord({ store, clock: systemClock }, item, (record, nowMs) => {
    for (const kind of stuckIn(record)) {
      record = withJob(record, kind, (job) => ({
        ...job,
        attempt: undefined,
        deferred: undefined,
        dueAtMs: nowMs,
      }));
      // Negative, so that it is never the id of a comment.
      record.requests = { ...record.requests, [kind]: -nowMs };
    }
    return record;
  });
  return stuckIn(item).map((job) => newTask(item, job, 'retry', Date.now()));
}
