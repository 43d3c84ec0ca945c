/** The action's scheduled run: what the scheduler starts for an App, cut to the token's 1,000 requests an hour. */
import type { Item } from '../../shared/core/subject.ts';
import { WHOLE_REPOSITORY } from '../../shared/core/task.ts';
import { MINUTE_MS } from '../../shared/core/time.ts';
import { readConfig } from '../../shared/github/config.ts';
import { orUndefinedIfMissing } from '../../shared/github/errors.ts';
import { findBacklog, findDue } from '../../shared/jobs/sweep/find.ts';
import type { Connected } from '../../shared/runner/connect.ts';
import { runWithFollowUps } from '../../shared/runner/run-tasks.ts';
import type { Services } from '../../shared/runner/services.ts';
import { fromGitHub as runStale } from '../stale/stale.ts';
import { print } from '../output.ts';
import type { Terminal } from '../terminal.ts';
import { printReports, type Row } from './report.ts';

/** The sweep starts no job with fewer of the hour's requests left. Events need the rest. */
const RESERVED_REQUESTS = 400;
const MAX_SWEPT = 100;
/** The workflow's `timeout-minutes`. */
export const LONGEST_RUN_MS = 30 * MINUTE_MS;

export interface Daily {
  services: Services;
  connected: Connected;
  rows: Row[];
  openedSinceMs: number;
  /** With no record of their runs, the sweep would pay the model again for what posted nothing. */
  finished: Set<number>;
}

async function sweep(terminal: Terminal, { services, connected, rows, openedSinceMs, finished }: Daily) {
  const { jobs, store, clock, model } = services;
  const { github } = connected;
  const finder = {
    jobs,
    github,
    store,
    config: await readConfig(services, github),
    hasModel: model !== undefined,
    openedSinceMs,
    // No record says which commands were answered, so none is looked for.
    servedSinceMs: clock.now(),
    // An event's run may still be working on a newer change, and no lease would keep us apart.
    backlog: {
      filter: ({ number, updatedAtMs }: Item) =>
        !finished.has(number) && updatedAtMs < clock.now() - LONGEST_RUN_MS,
    },
  };
  const owed = await findBacklog(finder, clock.now(), MAX_SWEPT);
  const due = (await findDue(store, github.id, clock.now(), MAX_SWEPT)).filter(
    ({ number }) => number !== WHOLE_REPOSITORY,
  );
  for (const { job, number } of [...due, ...owed].slice(0, MAX_SWEPT)) {
    // This request is free. A server with no rate limits answers 404.
    const limits = await orUndefinedIfMissing(github.api.request('GET /rate_limit'));
    if (limits && limits.data.resources.core.remaining < RESERVED_REQUESTS) return;
    const reports = await runWithFollowUps(services, connected.task(job, number, 'sweep'));
    await printReports(terminal, store, reports, { rows });
  }
}

async function index(terminal: Terminal, { services, connected, rows }: Daily) {
  const reports = await runWithFollowUps(services, connected.task('index', WHOLE_REPOSITORY, 'schedule'));
  await printReports(terminal, services.store, reports, { rows });
}

/** Only its steps are shown: the list of what waits on maintainers would point at vulnerabilities. */
async function stale(terminal: Terminal, { connected, rows }: Daily) {
  for (const { number, action, reason } of await runStale(terminal, connected.github.fullName, {
    apply: true,
  })) {
    if (action === 'none' || action === 'waiting-on-maintainers') continue;
    rows.push({ number, job: 'stale', summary: `${action}: ${reason}`, hasWritten: true });
    print(terminal.stdout, `stale: #${number} ${action}: ${reason}`);
  }
}

/** The sweep comes last, since it takes whatever requests and dollars are left. */
export const DAILY_STEPS = [index, stale, sweep];
