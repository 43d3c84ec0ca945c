import { migrateTask } from '../migrations.ts';
import type { JobTask, Task } from '../core/task.ts';
import { SECOND_MS } from '../core/time.ts';
import { reasonOf } from './attempt.ts';
import { runJob } from './run.ts';
import type { Services } from './services.ts';

/** The event's next job runs in the same request if it starts this soon. Later, it could pass the function's timeout. */
const SAME_REQUEST_MS = 10 * SECOND_MS;

async function runEventJobs(services: Services, task: JobTask, startedAtMs: number): Promise<boolean> {
  if ((await runJob(services, task)).outcome === 'failed') return false;
  const [job, ...next] = task.next ?? [];
  if (!job) return true;
  const following = { ...task, job, next };
  if (services.clock.now() - startedAtMs < SAME_REQUEST_MS)
    return runEventJobs(services, following, startedAtMs);
  await services.queue.enqueue(following);
  return true;
}

/** Works on one task from a queue. False means that the queue must deliver it again. */
export async function handleTask(services: Services, task: Task): Promise<boolean> {
  try {
    if (task.job === 'schedule') await (await import('./schedule.ts')).fanOut(services, task);
    else if (task.job === 'ping') await (await import('./ping.ts')).runPing(services, task);
    else return await runEventJobs(services, migrateTask(task), services.clock.now());
    return true;
  } catch (error) {
    services.log.error({ ...task, reason: reasonOf(error) }, 'task failed');
    return false;
  }
}
