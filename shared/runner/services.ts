import type { Checkout } from '../code/checkout.ts';
import { EMPTY_CHECKOUT, NO_COMMIT } from '../code/empty-checkout.ts';
import { readSettings, type Settings } from '../config/settings.ts';
import type { Environment, Log, ModelSource, Queue, Store } from '../core/ports.ts';
import { systemClock, type Clock } from '../core/time.ts';
import { appAccess, tokenAccess, type Connection, type GitHubAccess } from '../github/client.ts';
import { readHeadCommit } from '../github/reads.ts';
import type { Repository } from '../github/repository.ts';
import type { JobTable } from '../job.ts';
import { modelFromEnvironment } from '../model/source.ts';
import { createPacer, type Pacer } from './pacer.ts';

export interface CheckoutRequest {
  installationId: number;
  repository: Repository;
  /** Undefined: the head of the default branch. */
  commit: string | undefined;
  signal: AbortSignal;
}

/** Everything outside the runner. One instance serves every task of a process. */
export interface Services {
  store: Store;
  queue: Queue;
  github: GitHubAccess;
  model: ModelSource | undefined;
  jobs: JobTable;
  clock: Clock;
  log: Log;
  settings: Settings;
  pacer: Pacer;
  /** Set by `dryServices`. */
  isDry?: boolean;
  /** Ends a running job with the signal's reason, when the process has to stop. */
  shutdown?: AbortSignal;
  checkout(request: CheckoutRequest): Promise<Checkout>;
}

export interface Wiring extends Pick<Services, 'store' | 'queue' | 'jobs' | 'log'> {
  env: Environment;
  cacheDirectory: string;
  /** Which to use when both an App and a token are set. Commands prefer the token. */
  prefer: 'app' | 'token';
  clock?: Clock;
  fetch?: typeof fetch;
  readsOnce?: Connection['readsOnce'];
  /** Tells a person at a terminal why a job is waiting. */
  notify?: (line: string) => void;
}

export function createServices({
  env,
  cacheDirectory,
  prefer,
  clock = systemClock,
  fetch,
  readsOnce,
  notify,
  ...parts
}: Wiring): Services {
  const settings = readSettings(env);
  const connection = { apiUrl: settings.apiUrl, clock, fetch, readsOnce };
  const useApp = prefer === 'app' || !settings.token;
  const github =
    settings.app && useApp ? appAccess(connection, settings.app) : tokenAccess(connection, settings);
  return {
    ...parts,
    settings,
    clock,
    github,
    model: modelFromEnvironment(env, notify),
    pacer: createPacer(clock),
    async checkout({ installationId, repository, commit, signal }) {
      const [{ fetchCheckout }, token, sha] = await Promise.all([
        import('../code/fetch.ts'),
        github.gitToken(installationId, repository.id),
        commit ?? readHeadCommit(repository),
      ]);
      if (sha === NO_COMMIT) return EMPTY_CHECKOUT;
      const url = `${settings.serverUrl}/${repository.fullName}.git`;
      return fetchCheckout({
        url,
        token,
        commit: sha,
        cacheDirectory,
        repositoryKey: String(repository.id),
        signal,
      });
    },
  };
}
