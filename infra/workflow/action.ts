/** What `action.yml` runs. Every run starts from the last daily run's store, and only the daily run saves it. */
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import * as v from 'valibot';
import { parseEnvironment } from '../../shared/config/environment.ts';
import type { Environment } from '../../shared/core/ports.ts';
import { modelFromEnvironment } from '../../shared/model/source.ts';
import { connect, requireCredentials } from '../../shared/runner/connect.ts';
import { taskOf, type RoutedEvent } from '../../shared/runner/route.ts';
import { runWithFollowUps } from '../../shared/runner/run-tasks.ts';
import type { Services } from '../../shared/runner/services.ts';
import { runDaily, type DailyListener } from './daily.ts';
import { workflowRuns } from './runs.ts';
import { cacheKeyFrom, decryptStore, encryptStore, MIN_SECRET_LENGTH, restoreStore } from './saved-store.ts';

const SettingsSchema = v.object({
  GITHUB_REPOSITORY: v.string(),
  GITHUB_WORKFLOW_REF: v.string(),
  REPOKEEPER_CACHE_FILE: v.string(),
  REPOKEEPER_RUNS_A_DAY: v.pipe(v.string(), v.digits('must be a whole number'), v.transform(Number)),
  REPOKEEPER_CACHE_SECRET: v.optional(
    v.pipe(v.string(), v.minLength(MIN_SECRET_LENGTH, `must have ${MIN_SECRET_LENGTH} characters or more`)),
  ),
});

export interface ActionListener extends DailyListener {
  /** For the run's summary page. */
  note(line: string): void;
  onSaved(): void;
}

/** With no event, it is the daily run. */
export async function runWorkflow(
  services: Services,
  env: Environment,
  event: RoutedEvent | undefined,
  listener: ActionListener,
): Promise<void> {
  const settings = parseEnvironment(SettingsSchema, env);
  const { REPOKEEPER_CACHE_FILE: file } = settings;
  const { store, clock } = services;
  const startedAtMs = clock.now();
  requireCredentials(services);
  const connected = await connect(services, settings.GITHUB_REPOSITORY);
  const { github } = connected;
  const runs = workflowRuns(github, settings.GITHUB_WORKFLOW_REF);

  const key = cacheKeyFrom(env);
  const saved = key && existsSync(file) ? decryptStore(readFileSync(file), key) : undefined;
  if (!key) listener.note('Nothing is kept between runs. To keep the index, set `cache-secret`.');
  if (saved) await restoreStore(store, saved, github, event?.number);

  if (event) {
    // No run knows what the others have spent. So each gets a share, and those past the day's number get none.
    if (services.model && (await runs.countToday(startedAtMs)) > settings.REPOKEEPER_RUNS_A_DAY) {
      listener.note("This run is past the day's `runs-a-day`, so it may not use the model.");
      services.model = modelFromEnvironment({ ...env, REPOKEEPER_DAILY_DOLLARS: '0' }, listener.warn);
    }
    return listener.onReports(await runWithFollowUps(services, taskOf(connected, event)));
  }
  await runDaily(connected, runs, saved?.asOfMs ?? startedAtMs, listener);
  if (!key) return;
  writeFileSync(file, await encryptStore(store, startedAtMs, key));
  listener.onSaved();
}
