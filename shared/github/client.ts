import { createAppAuth } from '@octokit/auth-app';
import { Octokit } from '@octokit/core';
import { paginateRest } from '@octokit/plugin-paginate-rest';
import { LRUCache } from 'lru-cache';
import { lazy } from '../core/concurrency.ts';
import { DeferredError } from '../core/errors.ts';
import { GITHUB_REQUEST_SECONDS } from '../core/limits.ts';
import { MINUTE_MS, SECOND_MS, type Clock } from '../core/time.ts';
import { isRefusal, sortGitHubError, transientGraphqlError } from './errors.ts';
import { type GitHubApi, type Quota, quotaIn } from './repository.ts';
import { revalidation } from './revalidate.ts';
import { withWholeAnswers } from './whole-answers.ts';

const API_VERSION = '2022-11-28';
/** A token lasts an hour, and a job must not start with one that is about to end. */
const TOKEN_REUSE_MS = 45 * MINUTE_MS;
const MAX_CACHED_TOKENS = 1000;

const PagingOctokit = Octokit.plugin(paginateRest);

export interface Connection {
  apiUrl: string;
  clock: Clock;
  fetch?: typeof fetch;
  /** For a command that writes nothing and then ends: it has no need to see what changes while it runs. */
  readsOnce?: boolean;
}

export interface Identity {
  botLogin: string;
  /** The account that owns the App. Undefined for a token. */
  owner?: string;
}

/** GitHub as an App or as the holder of one token. */
export interface GitHubAccess {
  identity(): Promise<Identity>;
  /** Signed as the App itself. Undefined for a token. */
  app?: GitHubApi;
  api(installationId: number, signal?: AbortSignal): GitHubApi;
  /** As the latest answer to this process stated it. Undefined for a token. */
  quota(installationId: number): Quota | undefined;
  /** For an App, a token that can only read this one repository's contents. */
  gitToken(installationId: number, repositoryId: number): Promise<string | undefined>;
}

type AuthOptions = Pick<NonNullable<ConstructorParameters<typeof Octokit>[0]>, 'auth' | 'authStrategy'>;

/** There is no retry plugin: it would send a write again. A failed job is retried whole, and looks before it writes. */
function createApi(
  { apiUrl, clock, fetch = globalThis.fetch }: Connection,
  auth: AuthOptions,
  signal?: AbortSignal,
  revalidate?: (api: GitHubApi) => void,
): GitHubApi {
  const api = new PagingOctokit({
    ...auth,
    baseUrl: apiUrl,
    userAgent: 'repokeeper',
    request: { fetch: withWholeAnswers(fetch) },
  });
  revalidate?.(api);
  api.hook.wrap('request', async (request, options) => {
    const route = `${options.method} ${options.url.replace(apiUrl, '').split('?')[0]}`;
    const timeout = AbortSignal.timeout(GITHUB_REQUEST_SECONDS * SECOND_MS);
    options.headers['x-github-api-version'] = API_VERSION;
    options.request = {
      ...options.request,
      signal: signal ? AbortSignal.any([signal, timeout]) : timeout,
      // `fetch` follows a redirected POST with a GET, which would make a lost write look done.
      redirect: options.method === 'GET' ? 'follow' : 'manual',
    };
    let response;
    try {
      response = await request(options);
    } catch (error) {
      signal?.throwIfAborted();
      throw sortGitHubError(error, route, clock.now());
    }
    if (response.status >= 300) throw new DeferredError('busy', `The target of ${route} has just moved.`);
    const transient = route.endsWith('/graphql') && transientGraphqlError(response, clock.now());
    if (transient) throw transient;
    return response;
  });
  return api;
}

export function appAccess(
  connection: Connection,
  credentials: { appId: string; privateKey: string },
): GitHubAccess {
  const cache = new LRUCache<string, string>({
    max: MAX_CACHED_TOKENS,
    ttl: TOKEN_REUSE_MS,
    ttlResolution: 0,
    perf: connection.clock,
  });
  const revalidate = revalidation(connection.readsOnce);
  const signedAs = (installation: { installationId?: number }, signal?: AbortSignal) =>
    createApi(
      connection,
      { authStrategy: createAppAuth, auth: { ...credentials, ...installation, cache } },
      signal,
      revalidate,
    );
  const app = signedAs({});
  const quotas = new Map<number, Quota | undefined>();
  return {
    app,
    api(installationId, signal) {
      const api = signedAs({ installationId }, signal);
      api.hook.after('request', ({ headers }) => {
        if (headers['x-ratelimit-resource'] === 'core') quotas.set(installationId, quotaIn(headers));
      });
      return api;
    },
    quota: (installationId) => quotas.get(installationId),
    identity: lazy(async () => {
      const { data } = await app.request('GET /app');
      const owner = data?.owner && 'login' in data.owner ? data.owner.login : undefined;
      return { botLogin: `${data?.slug}[bot]`, owner };
    }),
    async gitToken(installationId, repositoryId) {
      const narrowed = { installationId, repositoryIds: [repositoryId], permissions: { contents: 'read' } };
      return ((await app.auth({ type: 'installation', ...narrowed })) as { token: string }).token;
    },
  };
}

/** An installation's token, such as a workflow's, is no user and may not read `/user`. GraphQL still names it. */
export async function loginOfToken(api: GitHubApi): Promise<string> {
  try {
    return (await api.request('GET /user')).data.login;
  } catch (error) {
    if (!isRefusal(error)) throw error;
    const { viewer } = await api.graphql<{ viewer: { login: string } }>('query Viewer { viewer { login } }');
    return `${viewer.login.replace(/\[bot\]$/, '')}[bot]`;
  }
}

/** With no token, public repositories can still be read. */
export function tokenAccess(
  connection: Connection,
  holder: { token?: string; botLogin?: string },
): GitHubAccess {
  const revalidate = revalidation(connection.readsOnce);
  const api = (_installationId?: number, signal?: AbortSignal) =>
    createApi(connection, { auth: holder.token }, signal, revalidate);
  return {
    api,
    quota: () => undefined,
    gitToken: async () => holder.token,
    identity: lazy(async () => ({
      botLogin: holder.botLogin || (holder.token ? await loginOfToken(api()) : ''),
    })),
  };
}
