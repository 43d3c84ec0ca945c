import { status } from '@grpc/grpc-js';
import { expect, onTestFinished, test } from 'vitest';
import { openQueue } from '../../functions/queue.ts';
import type { Task } from '../../shared/core/task.ts';
import { startCloudTasks } from '../support/cloud-tasks.ts';
import { INVOKER_ACCOUNT, queueEnvironment } from '../support/processes.ts';

const TASK: Task = { job: 'ping', id: 'one' };

async function start() {
  const tasks = await startCloudTasks({ queues: ['events'] });
  onTestFinished(() => tasks.stop());
  return { tasks, queue: openQueue(queueEnvironment(tasks, tasks.certsUrl)) };
}

test("one call creates the task, with its delay and the invoker's identity", async () => {
  const { tasks, queue } = await start();
  const dueAtMs = Date.now() + 600_000;
  await queue.enqueue(TASK, { delayMs: 600_000 });

  expect(tasks.createCalls).toBe(1);
  expect(tasks.tasks).toMatchObject([
    {
      queue: 'events',
      body: JSON.stringify(TASK),
      oidc: { email: INVOKER_ACCOUNT, audience: tasks.certsUrl },
      scheduleTimeMs: expect.closeTo(dueAtMs, -5),
      dispatchDeadlineMs: 520_000,
    },
  ]);
});

test.each([status.DEADLINE_EXCEEDED, status.INTERNAL, status.UNAVAILABLE])(
  'a call that fails with the transient code %i is retried',
  async (code) => {
    const { tasks, queue } = await start();
    tasks.failNextCreate(code);
    await queue.enqueue(TASK);
    expect(tasks.tasks).toHaveLength(1);
  },
);

test('a refusal is not retried', async () => {
  const { tasks, queue } = await start();
  await expect(queue.enqueue({ job: 'schedule', schedule: 'sweep' })).rejects.toThrow('NOT_FOUND');
  expect(tasks.createCalls).toBe(1);
});
