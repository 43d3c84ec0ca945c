import * as v from 'valibot';
import { onTestFinished } from 'vitest';
import { stringify } from 'yaml';
import { openCheckout } from '../../shared/code/checkout.ts';
import { CONFIG_PATH } from '../../shared/config/schema.ts';
import { listDocuments, readDocument } from '../../shared/core/documents.ts';
import { itemId, ITEMS } from '../../shared/core/item-record.ts';
import type { Environment, ModelSource, Store } from '../../shared/core/ports.ts';
import { RUNS, type RunRecord } from '../../shared/core/run-record.ts';
import type { JobKind, JobTask } from '../../shared/core/task.ts';
import { HOUR_MS } from '../../shared/core/time.ts';
import { definitionsIn, type JobTable, type JobDefinition } from '../../shared/job.ts';
import { JOBS } from '../../shared/jobs/table.ts';
import { sqliteQueue } from '../../shared/queue/sqlite.ts';
import { createLog } from '../../shared/runner/log.ts';
import { createServices, type Services } from '../../shared/runner/services.ts';
import { webhookReceiver } from '../../shared/runner/webhook.ts';
import { workOn } from '../../shared/runner/worker.ts';
import { IN_MEMORY, openDatabase } from '../../shared/store/database.ts';
import { sqliteStore } from '../../shared/store/sqlite.ts';
import { virtualClock } from './clock.ts';
import { FakeGitHub, type Item, type WebhookEvent } from './github/index.ts';
import type { NewRepository } from './github/world.ts';

export interface AppOptions {
  model?: ModelSource;
  /** The repository's configuration, as YAML or as the value to write as YAML. */
  config?: string | object;
  files?: NewRepository['files'];
  repository?: NewRepository;
  env?: Environment;
  /** Replaces some of the real jobs. */
  jobs?: Partial<Record<JobKind, JobDefinition['load']>>;
  /** Runs only these jobs; the others skip every item. */
  only?: JobKind[];
  store?: Store;
  /** The virtual clock's first moment. */
  start?: string;
}

/** A queue that never runs dry is a loop between jobs. */
const MAX_TASKS_A_DRAIN = 50_000;

function jobTable({ jobs, only }: AppOptions): JobTable {
  const idle = async () => ({
    memorySchema: v.unknown(),
    hasNothingToDo: () => true,
    read: async () => ({ skip: 'Not under test.' }),
    fingerprint: () => 0,
    decide: () => Promise.reject(new Error('Never reached.')),
  });
  const entries = definitionsIn(JOBS).map(([kind, definition]) => {
    const load = jobs?.[kind] ?? (only && !only.includes(kind) ? idle : () => definition.load());
    return [kind, { ...definition, load }];
  });
  return Object.fromEntries(entries) as JobTable;
}

/** The real webhook receiver, queue, runner and jobs in this process, on a virtual clock and with no socket. */
export async function createApp(options: AppOptions = {}) {
  const clock = virtualClock(options.start);
  const github = new FakeGitHub({ now: () => clock.now() });
  github.createRepository({ files: options.files, ...options.repository });
  const configure = (config: string | object) =>
    github.setFile(CONFIG_PATH, typeof config === 'string' ? config : stringify(config));
  if (options.config !== undefined) configure(options.config);

  const database = await openDatabase(IN_MEMORY);
  const store = options.store ?? sqliteStore(database);
  const queue = sqliteQueue(database, clock);
  const logs: Record<string, unknown>[] = [];
  const env = { ...github.environment, ...options.env };
  const log = createLog(env, { write: (line) => void logs.push(JSON.parse(line)) });
  const services: Services = {
    ...createServices({
      env,
      store,
      queue,
      jobs: jobTable(options),
      log,
      cacheDirectory: '',
      prefer: 'app',
      clock,
      fetch: github.fetch,
    }),
    model: options.model,
    // Read in place. Fetching over HTTP has its own tests, and the end-to-end one.
    checkout: ({ repository, commit, signal }) =>
      openCheckout({
        directory: github.gitDirectoryOf(github.findRepository(repository.fullName)),
        revision: commit ?? repository.defaultBranch,
        signal,
      }),
  };
  const receive = webhookReceiver(env, services);

  /** Sends these events, or else all that GitHub has queued, and gives the answers. */
  async function deliver(events: WebhookEvent[] = github.takeEvents()) {
    const answers = [];
    for (const { headers, body } of events.map((event) => github.signedDelivery(event))) {
      answers.push(await receive({ headers, body: Buffer.from(body) }));
    }
    return answers;
  }

  /** Works on every task that is due, `workers` at a time. Delayed tasks stay. */
  async function drainQueue({ workers = 1 } = {}): Promise<void> {
    const take = () => queue.take('events') ?? queue.take('overflow') ?? queue.take('scheduled');
    let count = 0;
    async function worker() {
      for (let taken = take(); taken; taken = take()) {
        if (++count > MAX_TASKS_A_DRAIN)
          throw new Error(`The queue never runs dry: ${JSON.stringify(taken.task)}`);
        await workOn(services, queue, taken);
      }
    }
    await Promise.all(Array.from({ length: workers }, worker));
  }

  /** Delivers and drains, moving the clock to each delayed task, until nothing is due within `withinMs`. */
  async function settle({ withinMs = HOUR_MS, workers = 1, dropEvents = false } = {}): Promise<void> {
    for (const untilMs = clock.now() + withinMs; ;) {
      const events = github.takeEvents();
      if (!dropEvents) await deliver(events);
      await drainQueue({ workers });
      const nextMs = queue.nextDueAtMs();
      if (nextMs === undefined || nextMs > untilMs) return;
      clock.advance(nextMs - clock.now());
    }
  }

  function locate(item: Item | number) {
    return typeof item === 'number' ? { repository: github.repository, number: item } : item;
  }

  return {
    github,
    clock,
    store,
    queue,
    services,
    logs,
    configure,
    receive,
    deliver,
    drainQueue,
    settle,
    /** What the scheduler does, and all that follows from it. */
    runSchedule: async (schedule: 'sweep' | 'stale', settling?: Parameters<typeof settle>[0]) => {
      await queue.enqueue({ job: 'schedule', schedule });
      await settle(settling);
    },
    task(job: JobKind, item: Item | number, cause = 'test'): JobTask {
      const { repository, number } = locate(item);
      const installationId = github.install(repository.owner).id;
      const firstSeenAt = new Date(clock.now()).toISOString();
      return {
        job,
        installationId,
        repositoryId: repository.id,
        repository: repository.fullName,
        number,
        cause,
        firstSeenAt,
      };
    },
    record: (item: Item | number) =>
      readDocument(store, ITEMS, itemId(locate(item).repository.id, locate(item).number)),
    async runs(): Promise<RunRecord[]> {
      const runs = [];
      for await (const run of listDocuments(store, RUNS, {})) runs.push(run);
      return runs;
    },
    async close() {
      database.close();
      await github.close();
    },
  };
}

export type App = Awaited<ReturnType<typeof createApp>>;

/** `createApp`, closed when the test ends. */
export async function startApp(options?: AppOptions): Promise<App> {
  const app = await createApp(options);
  onTestFinished(() => app.close());
  return app;
}
