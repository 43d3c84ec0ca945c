import { join } from 'node:path';
import { silentLog } from '../shared/core/ports.ts';
import { leaveWasmUnoptimised } from '../shared/core/wasm.ts';
import { JOBS } from '../shared/jobs/table.ts';
import type { SqliteQueue } from '../shared/queue/sqlite.ts';
import { createServices, type Services, type Wiring } from '../shared/runner/services.ts';
import type { SqliteStore } from '../shared/store/sqlite.ts';
import { claimDataRoot } from './claim-data.ts';
import { dataFolders } from './data-directory.ts';
import { openLocalData } from './local-data.ts';
import { notifierFor } from './output.ts';
import { withStoredApp } from './serve/stored-app.ts';
import type { Terminal } from './terminal.ts';

export interface LocalServices extends Services {
  store: SqliteStore;
  queue: SqliteQueue;
}

export type LocalOptions = Partial<Pick<Wiring, 'prefer' | 'log' | 'readsOnce'>>;

/** The pipeline on this machine, over any store. Its caches go in `directory`. */
export function localServices(
  terminal: Terminal,
  directory: string,
  parts: Pick<Services, 'store' | 'queue'>,
  { prefer = 'token', log = silentLog, readsOnce }: LocalOptions = {},
): Services {
  const notify = log === silentLog ? notifierFor(terminal) : undefined;
  const cacheDirectory = join(directory, 'cache');
  const { env } = terminal;
  return createServices({ ...parts, env, jobs: JOBS, log, cacheDirectory, prefer, readsOnce, notify });
}

async function openServicesIn(directory: string, terminal: Terminal, options?: LocalOptions) {
  leaveWasmUnoptimised();
  const parts = await openLocalData(terminal, directory);
  try {
    const withApp = { ...terminal, env: withStoredApp(terminal) };
    return { ...localServices(withApp, directory, parts, options), ...parts };
  } catch (error) {
    await parts.store.close();
    throw error;
  }
}

/** The pipeline on SQLite, with the data of the GitHub host in use. Close `store` when done. */
export async function openLocalServices(terminal: Terminal, options?: LocalOptions): Promise<LocalServices> {
  const { root, separate } = dataFolders(terminal);
  const services = await openServicesIn(root, terminal, options);
  if (await claimDataRoot(terminal, services)) return services;
  await services.store.close();
  return openServicesIn(separate, terminal, options);
}

export async function withLocalServices<Value>(
  terminal: Terminal,
  work: (services: LocalServices) => Promise<Value>,
  options?: LocalOptions,
): Promise<Value> {
  const services = await openLocalServices(terminal, options);
  return work(services).finally(() => services.store.close());
}
