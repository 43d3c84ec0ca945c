/** Runs and retries tasks from the SQLite queue, as Cloud Tasks does for the deployed functions. */
import { LISTING_LAG_MS, MAX_DELIVERIES } from '../core/limits.ts';
import { SECOND_MS } from '../core/time.ts';
import type { SqliteQueue, TakenTask } from '../queue/sqlite.ts';
import { handleTask } from './handle.ts';
import { updateRecord } from './lease.ts';
import type { Services } from './services.ts';

const FIRST_RETRY_MS = 2 * SECOND_MS;

export async function workOn(
  services: Services,
  queue: SqliteQueue,
  { id, task, tries }: TakenTask,
): Promise<void> {
  const isDone = await handleTask(services, task);
  // A task that is given up on is not lost: its record stays due, or its item untriaged, and the sweep finds either.
  if (isDone || tries >= MAX_DELIVERIES) queue.finish(id);
  else queue.retry(id, FIRST_RETRY_MS * 2 ** (tries - 1));
}

/** After a restart, takes over what a dead process held instead of waiting for its leases to run out. */
export async function adoptOrphans(services: Services, queue: SqliteQueue): Promise<void> {
  for (const { id, task, taker } of queue.orphans()) {
    if ('number' in task) {
      await updateRecord(services, task, (record, nowMs) => {
        if (!record.lease?.token.startsWith(`${taker}/`)) return undefined;
        const mayHaveWritten = record.jobs[record.lease.job]?.attempt?.plan !== undefined;
        const expiresAtMs = nowMs + (mayHaveWritten ? LISTING_LAG_MS : 0);
        return { ...record, lease: { ...record.lease, expiresAtMs } };
      });
    }
    queue.retry(id, 0);
  }
}
