import type { Octokit } from '@octokit/core';
import type { PaginateInterface } from '@octokit/plugin-paginate-rest';
import type { Store } from '../core/ports.ts';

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
