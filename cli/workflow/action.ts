/** What `action.yml` runs. Every run starts from the last daily run's store, and only the daily run saves it. */
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import * as v from 'valibot';
import { workflowRuns } from '../../infra/workflow/runs.ts';
import {
  cacheKeyFrom,
  decryptStore,
  encryptStore,
  MIN_SECRET_LENGTH,
  restoreStore,
} from '../../infra/workflow/saved-store.ts';
import { parseEnvironment } from '../../shared/config/environment.ts';
import { messageOf } from '../../shared/core/errors.ts';
import { isSkip } from '../../shared/job.ts';
import { spentBy, readLedgers } from '../../shared/model/ledger.ts';
import { modelFromEnvironment } from '../../shared/model/source.ts';
import { connect, requireCredentials } from '../../shared/runner/connect.ts';
import { runWithFollowUps } from '../../shared/runner/run-tasks.ts';
import type { Services } from '../../shared/runner/services.ts';
import { readEvent, taskOf, type RoutedEvent } from '../event.ts';
import { reportFailure } from '../failure.ts';
import { withLocalServices } from '../local.ts';
import { notifierFor, print } from '../output.ts';
import type { Terminal } from '../terminal.ts';
import { DAILY_STEPS } from './daily.ts';
import { printReports, publishSummary, type RunSummary } from './report.ts';

const SettingsSchema = v.object({
  GITHUB_REPOSITORY: v.string(),
  GITHUB_WORKFLOW_REF: v.string(),
  REPOKEEPER_CACHE_FILE: v.string(),
  REPOKEEPER_RUNS_A_DAY: v.pipe(v.string(), v.digits('must be a whole number'), v.transform(Number)),
  REPOKEEPER_CACHE_SECRET: v.optional(
    v.pipe(v.string(), v.minLength(MIN_SECRET_LENGTH, `must have ${MIN_SECRET_LENGTH} characters or more`)),
  ),
});

const DAILY_EVENTS = ['schedule', 'workflow_dispatch'];

/** A failure is noted, and what follows still runs. */
async function attempt(terminal: Terminal, { notes }: RunSummary, work: () => Promise<void>): Promise<void> {
  await work().catch((error: unknown) => {
    notes.push(messageOf(error));
    terminal.exitCode = reportFailure(terminal, error);
  });
}

async function work(terminal: Terminal, services: Services, summary: RunSummary, event?: RoutedEvent) {
  const settings = parseEnvironment(SettingsSchema, terminal.env);
  const { REPOKEEPER_CACHE_FILE: file } = settings;
  const { store, clock } = services;
  const startedAtMs = clock.now();
  requireCredentials(services);
  const connected = await connect(services, settings.GITHUB_REPOSITORY);
  const { github } = connected;
  const runs = workflowRuns(github, settings.GITHUB_WORKFLOW_REF);

  const key = cacheKeyFrom(terminal.env);
  const saved = key && existsSync(file) ? decryptStore(readFileSync(file), key) : undefined;
  if (!key) summary.notes.push('Nothing is kept between runs. To keep the index, set `cache-secret`.');
  if (saved) await restoreStore(store, saved, github, event?.number);

  if (event) {
    // No run knows what the others have spent. So each gets a share, and those past the day's number get none.
    if (services.model && (await runs.countToday(startedAtMs)) > settings.REPOKEEPER_RUNS_A_DAY) {
      summary.notes.push("This run is past the day's `runs-a-day`, so it may not use the model.");
      services.model = modelFromEnvironment(
        { ...terminal.env, REPOKEEPER_DAILY_DOLLARS: '0' },
        notifierFor(terminal),
      );
    }
    // On a new item the stale job would only write a record, which this run cannot save.
    const next = event.next?.filter((job) => job !== 'stale' || !event.cause.endsWith('.opened'));
    const reports = await runWithFollowUps(services, taskOf(connected, { ...event, next }));
    return printReports(terminal, store, reports, summary);
  }
  const daily = { connected, runs, asOfMs: saved?.asOfMs ?? startedAtMs, rows: summary.rows };
  for (const step of DAILY_STEPS) await attempt(terminal, summary, () => step(terminal, daily));
  if (!key) return;
  writeFileSync(file, await encryptStore(store, startedAtMs, key));
  summary.isSaved = true;
}

export async function runAction(terminal: Terminal): Promise<void> {
  const summary: RunSummary = { rows: [], notes: [], dollars: 0 };
  const event = DAILY_EVENTS.includes(terminal.env.GITHUB_EVENT_NAME ?? '')
    ? undefined
    : await readEvent(terminal);
  if (event && isSkip(event)) print(terminal.stdout, `Nothing to do: ${event.skip}.`);
  else {
    await withLocalServices(terminal, async (services) => {
      await attempt(terminal, summary, () => work(terminal, services, summary, event));
      summary.dollars = spentBy(await readLedgers(services.store), 'overall');
    });
  }
  publishSummary(terminal, summary);
}
