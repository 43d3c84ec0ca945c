import { expect, onTestFinished, test, vi } from 'vitest';
import { LEASE_SECONDS } from '../../shared/core/limits.ts';
import { DAY_MS } from '../../shared/core/time.ts';
import { sqliteQueue } from '../../shared/queue/sqlite.ts';
import { IN_MEMORY, openDatabase } from '../../shared/store/database.ts';
import { virtualClock } from '../support/clock.ts';

async function start() {
  const database = await openDatabase(IN_MEMORY);
  onTestFinished(() => database.close());
  const clock = virtualClock();
  return { clock, queue: sqliteQueue(database, clock) };
}

test('a delayed task counts as pending and waits its time, and each queue keeps its own', async () => {
  const { clock, queue } = await start();
  await queue.enqueue({ job: 'ping', id: 'late' }, { delayMs: 1000 });
  await queue.enqueue({ job: 'schedule', schedule: 'sweep' });

  expect(queue.take('events')).toBeUndefined();
  expect(queue.take('scheduled')?.task.job).toBe('schedule');
  expect(queue.depth()).toMatchObject({ pending: 1, running: 1 });
  clock.advance(1000);
  expect(queue.take('events')?.task).toEqual({ job: 'ping', id: 'late' });
});

test('a task that was taken and never finished comes due again', async () => {
  const { clock, queue } = await start();
  await queue.enqueue({ job: 'ping', id: 'one' });
  queue.take('events');
  expect(queue.take('events')).toBeUndefined();
  expect(queue.orphans()).toEqual([]);

  clock.advance(LEASE_SECONDS * 1000);
  const again = queue.take('events');
  expect(again?.tries).toBe(2);
  queue.finish(again!.id);
  expect(queue.nextDueAtMs()).toBeUndefined();
});

test('a task enqueued while the clock was a year ahead does not wait for that year', async () => {
  const { clock, queue } = await start();
  vi.spyOn(clock, 'now').mockReturnValueOnce(clock.now() + 365 * DAY_MS);
  await queue.enqueue({ job: 'ping', id: 'one' });

  expect(queue.take('events')?.task.job).toBe('ping');
});
