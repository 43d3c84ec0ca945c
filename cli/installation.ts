/** The store and queue that a command looks at: those on this machine, or with `--project` a deployment's. */
import type { Store } from '../shared/core/ports.ts';
import type { JobTask } from '../shared/core/task.ts';
import type { QueueDepth, SqliteQueue } from '../shared/queue/sqlite.ts';
import type { Connected } from '../shared/runner/connect.ts';
import type { Services } from '../shared/runner/services.ts';
import type { SqliteStore } from '../shared/store/sqlite.ts';
import type { Terminal, Flags } from './terminal.ts';

export interface Installation {
  store: Store;
  /** Unset for a deployment. */
  local?: { store: SqliteStore; queue: SqliteQueue };
  /** Where the items' pages are. */
  serverUrl: string;
  /** `isCut`: the queue is longer than we were willing to count. */
  queueDepth(): Promise<QueueDepth & { isCut?: boolean }>;
  /** Gets jobs started that their record already shows as due. Says what happens next. */
  start(tasks: JobTask[]): Promise<string>;
}

async function openLocal(terminal: Terminal): Promise<Installation> {
  const [{ openLocalData }, { readSettings }] = await Promise.all([
    import('./local-data.ts'),
    import('../shared/config/settings.ts'),
  ]);
  const { serverUrl } = readSettings(terminal.env);
  const { store, queue } = await openLocalData(terminal);
  return {
    store,
    local: { store, queue },
    serverUrl,
    queueDepth: async () => queue.depth(),
    async start(tasks) {
      for (const task of tasks) await queue.enqueue(task);
      return 'It is queued for `repokeeper serve`; without one, run the job with --apply.';
    },
  };
}

async function openProject(terminal: Terminal, project: string): Promise<Installation> {
  const [{ withHost }, { openDeployed }] = await Promise.all([
    import('./deploy/host.ts'),
    import('./deploy/deployed.ts'),
  ]);
  return withHost(terminal, (host) => openDeployed(host, project));
}

export async function withInstallation<Value>(
  terminal: Terminal,
  { project }: Flags,
  work: (installation: Installation) => Promise<Value>,
): Promise<Value> {
  const installation = await (project === undefined ? openLocal(terminal) : openProject(terminal, project));
  return work(installation).finally(() => installation.store.close());
}

/** The pipeline on this machine, with this machine's GitHub credentials, over the chosen installation's store. */
export async function withInstallationServices<Value>(
  terminal: Terminal,
  options: Flags,
  work: (services: Services) => Promise<Value>,
): Promise<Value> {
  const { withLocalServices } = await import('./local.ts');
  const overChosenStore = (local: Services) =>
    options.project === undefined
      ? work(local)
      : withInstallation(terminal, options, ({ store }) => work({ ...local, store }));
  return withLocalServices(terminal, overChosenStore, { readsOnce: !options.apply });
}

/** Opens the repository that a person named, with this machine's credentials. The GitHub client is loaded only now. */
export async function withRepository<Value>(
  terminal: Terminal,
  fullName: string,
  options: Flags,
  work: (connected: Connected) => Promise<Value>,
): Promise<Value> {
  const { connect, requireCredentials } = await import('../shared/runner/connect.ts');
  return withInstallationServices(terminal, options, async (services) => {
    if (options.apply) requireCredentials(services);
    return work(await connect(services, fullName));
  });
}
