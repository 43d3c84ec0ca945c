/** The action's scheduled run: what the scheduler starts for an App. */
import { missedWork } from '../../infra/workflow/missed.ts';
import type { WorkflowRuns } from '../../infra/workflow/runs.ts';
import { WHOLE_REPOSITORY, type JobTask } from '../../shared/core/task.ts';
import type { Connected } from '../../shared/runner/connect.ts';
import { runWithFollowUps } from '../../shared/runner/run-tasks.ts';
import { print } from '../output.ts';
import { surveyRepository, WITHHELD } from '../stale/live.ts';
import type { Terminal } from '../terminal.ts';
import { printReports, type Row } from './report.ts';

interface Daily {
  connected: Connected;
  runs: WorkflowRuns;
  /** When the last daily run began, or else this one. */
  asOfMs: number;
  rows: Row[];
}

async function run(terminal: Terminal, { connected: { services }, rows }: Daily, task: JobTask) {
  await printReports(terminal, services.store, await runWithFollowUps(services, task), { rows });
}

async function sweep(terminal: Terminal, daily: Daily) {
  const { services, github, task } = daily.connected;
  for await (const { job, number } of missedWork(services, github, daily.runs, daily.asOfMs))
    await run(terminal, daily, task(job, number, 'sweep'));
}

function index(terminal: Terminal, daily: Daily) {
  return run(terminal, daily, daily.connected.task('index', WHOLE_REPOSITORY, 'schedule'));
}

/** Only its steps are shown: the list of what waits on maintainers would point at vulnerabilities. */
async function stale(terminal: Terminal, { connected, rows }: Daily) {
  const findings = await surveyRepository(terminal, connected.github.fullName, { apply: true });
  for (const { number, action, reason } of findings) {
    const hasWritten = action !== 'none' && action !== 'waiting-on-maintainers';
    if (!hasWritten && !reason.startsWith(WITHHELD)) continue;
    const summary = hasWritten ? `${action}: ${reason}` : reason;
    rows.push({ number, job: 'stale', summary, hasWritten });
    print(terminal.stdout, `stale: #${number} ${summary}`);
  }
}

/** The sweep comes last, since it takes whatever requests and dollars are left. */
export const DAILY_STEPS = [index, stale, sweep];
