/** The action's scheduled run: what the scheduler starts for an App. */
import { missedWork } from '../../infra/workflow/missed.ts';
import type { WorkflowRuns } from '../../infra/workflow/runs.ts';
import { WHOLE_REPOSITORY } from '../../shared/core/task.ts';
import type { Connected } from '../../shared/runner/connect.ts';
import { runWithFollowUps } from '../../shared/runner/run-tasks.ts';
import type { Services } from '../../shared/runner/services.ts';
import { print } from '../output.ts';
import { fromGitHub as runStale } from '../stale/stale.ts';
import type { Terminal } from '../terminal.ts';
import { printReports, type Row } from './report.ts';

interface Daily {
  services: Services;
  connected: Connected;
  runs: WorkflowRuns;
  /** When the last daily run began, or else this one. */
  asOfMs: number;
  rows: Row[];
}

async function sweep(terminal: Terminal, { services, connected, runs, asOfMs, rows }: Daily) {
  for await (const { job, number } of missedWork(services, connected.github, runs, asOfMs)) {
    const reports = await runWithFollowUps(services, connected.task(job, number, 'sweep'));
    await printReports(terminal, services.store, reports, { rows });
  }
}

async function index(terminal: Terminal, { services, connected, rows }: Daily) {
  const reports = await runWithFollowUps(services, connected.task('index', WHOLE_REPOSITORY, 'schedule'));
  await printReports(terminal, services.store, reports, { rows });
}

/** Only its steps are shown: the list of what waits on maintainers would point at vulnerabilities. */
async function stale(terminal: Terminal, { connected, rows }: Daily) {
  const findings = await runStale(terminal, connected.github.fullName, { apply: true });
  for (const { number, action, reason } of findings) {
    if (action === 'none' || action === 'waiting-on-maintainers') continue;
    rows.push({ number, job: 'stale', summary: `${action}: ${reason}`, hasWritten: true });
    print(terminal.stdout, `stale: #${number} ${action}: ${reason}`);
  }
}

/** The sweep comes last, since it takes whatever requests and dollars are left. */
export const DAILY_STEPS = [index, stale, sweep];
