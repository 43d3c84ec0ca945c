/** The queue of a command or a workflow run, which has no worker to leave tasks for. */
import type { Queue } from '../core/ports.ts';
import type { JobKind, JobResults, JobTask, TaskFor } from '../core/task.ts';
import type { RunOptions } from './context.ts';
import { dryServices } from './dry-run.ts';
import type { RunReport } from './finish.ts';
import { runJob } from './run.ts';
import type { Services } from './services.ts';

/** An item that keeps changing under a job is enqueued again each time. */
const MAX_RUNS = 12;

export interface TaskReport<Result = unknown> extends RunReport<Result> {
  task: JobTask;
}

/**
 * Runs a task, the jobs that it names next, and then its follow-ups on the same item. Work that has to wait,
 * or is not among `only`, stays due in the item's record for the sweep.
 */
export async function runWithFollowUps<Kind extends JobKind = JobKind>(
  given: Services,
  { next = [], ...first }: JobTask,
  { only, ...options }: RunOptions & { only?: Kind } = {},
): Promise<TaskReport<JobResults[Kind]>[]> {
  const isWanted = (task: JobTask): task is TaskFor<Kind> => (only ?? task.job) === task.job;
  const tasks = [first, ...next.map((job) => ({ ...first, job }))].filter(isWanted);
  const queue: Queue = {
    async enqueue(task, { delayMs = 0 } = {}) {
      if (!('number' in task) || delayMs > 0) return;
      // A confidential item must leave the inbox's issue now.
      if (task.number !== first.number && task.job !== 'inbox') return;
      if (isWanted(task) && tasks.length < MAX_RUNS) tasks.push(task);
    },
  };
  const services = { ...(options.write === false ? dryServices(given) : given), queue };
  const reports: TaskReport<JobResults[Kind]>[] = [];
  for (const task of tasks) {
    const force = options.force && task.job === first.job;
    reports.push({ ...(await runJob(services, task, { ...options, force })), task });
  }
  return reports;
}
