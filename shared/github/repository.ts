import type { Octokit } from '@octokit/core';
import type { PaginateInterface } from '@octokit/plugin-paginate-rest';
import { GoneError } from '../core/errors.ts';
import type { Store } from '../core/ports.ts';
import { SECOND_MS } from '../core/time.ts';
import { orUndefinedIfMissing } from './errors.ts';

/** Its errors are already sorted into ours (see `errors.ts`). It never repeats a write. */
export type GitHubApi = Octokit & { paginate: PaginateInterface };

/** A repository that has been named but not yet read. */
export interface RepositoryClient {
  api: GitHubApi;
  /** Spread into a request's parameters. */
  address: { owner: string; repo: string };
  /** The login that our writes appear under. */
  botLogin: string;
  /** Where our writes are logged. With a personal token, only that tells them from its holder's. */
  store?: Store;
}

export interface Repository extends RepositoryClient {
  id: number;
  /** The current `owner/name`. */
  fullName: string;
  /** Its web address, with no trailing slash. */
  url: string;
  description: string;
  defaultBranch: string;
  isArchived: boolean;
}

export function repositoryClient(api: GitHubApi, fullName: string, botLogin: string): RepositoryClient {
  const [owner = '', repo = ''] = fullName.split('/');
  return { api, address: { owner, repo }, botLogin };
}

/** An installation's hourly allowance of REST requests. */
export type Quota = NonNullable<ReturnType<typeof quotaIn>>;

/** Undefined on a server with no rate limits, as Enterprise Server is by default. */
export function quotaIn(headers: Record<string, unknown>) {
  const [limit, remaining = 0, reset] = ['limit', 'remaining', 'reset'].map((name) =>
    Number(headers[`x-ratelimit-${name}`]),
  );
  return limit && reset ? { limit, remaining, resetAtMs: reset * SECOND_MS } : undefined;
}

/** Reads a repository by name. Given its id, finds it even when the name has passed to another. */
export async function openRepository(
  { api, address, botLogin, store }: RepositoryClient,
  id?: number,
): Promise<Repository> {
  let answer = await orUndefinedIfMissing(api.request('GET /repos/{owner}/{repo}', address));
  if (id !== undefined && answer?.data.id !== id) {
    answer = (await orUndefinedIfMissing(api.request('GET /repositories/{id}', { id }))) as typeof answer;
  }
  if (!answer) {
    throw new GoneError(
      `The repository ${address.owner}/${address.repo} does not exist, or these credentials cannot see it.`,
    );
  }
  const { data } = answer;
  return {
    ...repositoryClient(api, data.full_name, botLogin),
    store,
    id: Number(data.id),
    fullName: data.full_name,
    url: data.html_url || `https://github.com/${data.full_name}`,
    description: data.description ?? '',
    defaultBranch: data.default_branch,
    isArchived: data.archived,
  };
}
