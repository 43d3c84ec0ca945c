/** The action's scheduled run: what the scheduler starts for an App. */
import { WHOLE_REPOSITORY } from '../../shared/core/task.ts';
import type { Connected } from '../../shared/runner/connect.ts';
import { runWithFollowUps, type TaskReport } from '../../shared/runner/run-tasks.ts';
import { runStale, type StaleListener } from '../../shared/stale-run.ts';
import { missedWork } from './missed.ts';
import type { WorkflowRuns } from './runs.ts';

export interface DailyListener extends StaleListener {
  /** The runs on one item. Throws to end the step. */
  onReports(reports: TaskReport[]): Promise<void>;
  onStaleStep(step: { number: number; summary: string; hasWritten: boolean }): void;
  /** A step has failed, and the next still runs. */
  onFailure: (error: unknown) => void;
}

/** `asOfMs` is when the last daily run began, or else this one. */
export async function runDaily(
  connected: Connected,
  runs: WorkflowRuns,
  asOfMs: number,
  listener: DailyListener,
) {
  const { services, github, task } = connected;

  async function index() {
    await listener.onReports(await runWithFollowUps(services, task('index', WHOLE_REPOSITORY, 'schedule')));
  }

  /** Only its steps are shown: the list of what waits on maintainers would point at vulnerabilities. */
  async function stale() {
    const outcomes = await runStale(connected, { apply: true }, listener);
    for (const { number, action, reason, isWithheld } of outcomes) {
      const hasWritten = action !== 'none' && action !== 'waiting-on-maintainers';
      const summary = hasWritten ? `${action}: ${reason}` : reason;
      if (hasWritten || isWithheld) listener.onStaleStep({ number, summary, hasWritten });
    }
  }

  async function sweep() {
    for await (const { job, number } of missedWork(services, github, runs, asOfMs))
      await listener.onReports(await runWithFollowUps(services, task(job, number, 'sweep')));
  }

  // The sweep comes last, since it takes whatever requests and dollars are left.
  for (const step of [index, stale, sweep]) await step().catch(listener.onFailure);
}
