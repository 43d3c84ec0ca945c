import { readDocument, updateDocument, stateCollection } from '../../shared/core/documents.ts';
import { DAY_MS, MINUTE_MS } from '../../shared/core/time.ts';
import type { LocalServices } from '../local.ts';

const PERIODS_MS = [
  ['sweep', 15 * MINUTE_MS],
  ['stale', DAY_MS],
] as const;

const LAST_STARTS = stateCollection<{ atMs: number }>('schedule', ({ atMs }) => ({ atMs }));

/**
 * What Cloud Scheduler does for a deployment. The times are stored, so that restarts neither repeat the daily
 * job nor put it off for ever. A sweep also runs at every start, for the deliveries missed while we were down.
 */
export async function startDueSchedules(
  { store, queue, clock }: Pick<LocalServices, 'store' | 'queue' | 'clock'>,
  { isStart = false } = {},
): Promise<void> {
  const nowMs = clock.now();
  for (const [schedule, periodMs] of PERIODS_MS) {
    const id = `schedule-${schedule}`;
    const last = await readDocument(store, LAST_STARTS, id);
    // A last start in the future means that the clock was ahead then.
    const isDue = !last || Math.abs(nowMs - last.atMs) >= periodMs;
    if (!isDue && !(isStart && schedule === 'sweep')) continue;
    await queue.enqueue({ job: 'schedule', schedule });
    await updateDocument(store, LAST_STARTS, id, () => ({ atMs: nowMs }));
    // Two readings of the clock must agree that a run log has expired, so one wrong reading deletes nothing.
    if (last) store.deleteExpired(Math.min(nowMs, last.atMs));
  }
}
