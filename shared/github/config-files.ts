/** Finds configuration files on GitHub. A 404 counts against the rate limit and a 304 does not, so it avoids 404s. */
import { CONFIG_NAMES, findConfigFile } from '../config/load.ts';
import type { ConfigFile } from '../config/parse.ts';
import { InputError, messageOf } from '../core/errors.ts';
import { sameName } from '../core/subject.ts';
import { isRefusal, orUndefinedIfMissing } from './errors.ts';
import { filesOnGitHub, listFolder } from './reads.ts';
import { repositoryClient, type RepositoryClient } from './repository.ts';

export const SHARED_REPOSITORY = '.github';
/** GitHub cuts a folder's listing off here. */
const MAX_LISTED = 1000;

/** Reads only the names that the folder's listing has. */
async function findByListing(github: RepositoryClient, folder: string): Promise<ConfigFile | undefined> {
  const entries = await listFolder(github, folder.slice(0, -1));
  const mayExist = (path: string) => entries.length >= MAX_LISTED || entries.some((one) => one.path === path);
  return findConfigFile(async (path) => (mayExist(path) ? filesOnGitHub(github)(path) : undefined), folder);
}

/** With `expectsFile`, the usual name is tried before the listing: one request, if it is there. */
async function findIn(github: RepositoryClient, folder: string, expectsFile: boolean) {
  const path = folder + CONFIG_NAMES[0];
  const content = expectsFile && (await filesOnGitHub(github)(path));
  return content ? { ...content, path } : findByListing(github, folder);
}

export function findOwnFile(github: RepositoryClient, expectsFile = true): Promise<ConfigFile | undefined> {
  return findIn(github, '.github/', expectsFile);
}

/** What these credentials see of an owner's `.github` repository. */
export interface SharedRepository {
  /** Undefined if there is none, or it is private and hidden from them. GitHub answers both with 404. */
  id?: number;
  file?: ConfigFile;
}

export const sharedNameOf = ({ address }: RepositoryClient) => `${address.owner}/${SHARED_REPOSITORY}`;

export async function findSharedFile(
  github: RepositoryClient,
  expectsFile = true,
): Promise<SharedRepository> {
  const name = sharedNameOf(github);
  const shared = repositoryClient(github.api, name, github.botLogin);
  try {
    const answer = await orUndefinedIfMissing(
      shared.api.request('GET /repos/{owner}/{repo}', shared.address),
    );
    if (!answer) return {};
    const id = Number(answer.data.id);
    // GitHub redirects from an old name, perhaps to a repository that a stranger now owns.
    if (!sameName(answer.data.full_name, name)) return { id };
    const file = (await findIn(shared, '', expectsFile)) ?? (await findByListing(shared, '.github/'));
    return { id, file: file && { ...file, path: `${name}/${file.path}`, isPrivate: answer.data.private } };
  } catch (error) {
    if (!isRefusal(error)) throw error;
    throw new InputError(`Cannot look for a shared configuration in ${name}. ${messageOf(error)}`);
  }
}
