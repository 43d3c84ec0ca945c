import { NO_COMMIT } from '../code/empty-checkout.ts';
import { NOT_A_FILE, type FileSource } from '../config/load.ts';
import { InputError, PermanentError } from '../core/errors.ts';
import { isRefusal, orUndefinedIfMissing, statusOf } from './errors.ts';
import type { Repository, RepositoryClient } from './repository.ts';

/** The files of the default branch, where only maintainers can change them. */
export function filesOnGitHub({ api, address }: RepositoryClient): FileSource {
  return async (path) => {
    const answer = await orUndefinedIfMissing(
      api.request('GET /repos/{owner}/{repo}/contents/{path}', { ...address, path }),
    );
    if (!answer) return undefined;
    const file = answer.data;
    if (Array.isArray(file) || file.type !== 'file') return NOT_A_FILE;
    // GitHub leaves the content out past 1 MB.
    if (file.encoding === 'none') return { unreadable: 'It is larger than the limit of 1 MB.' };
    return { text: new TextDecoder().decode(Buffer.from(file.content, 'base64')) };
  };
}

/** A text file on the default branch. Undefined if there is none. */
export async function readFile(github: RepositoryClient, path: string): Promise<string | undefined> {
  const content = await filesOnGitHub(github)(path);
  if (!content || content === NOT_A_FILE) return undefined;
  if ('unreadable' in content) throw new InputError(`Cannot read ${path}. ${content.unreadable}`);
  return content.text;
}

export interface Label {
  name: string;
  description: string;
}

export function readLabels({ api, address }: RepositoryClient): Promise<Label[]> {
  return api.paginate('GET /repos/{owner}/{repo}/labels', { ...address, per_page: 100 }, (page) =>
    page.data.map(({ name, description }) => ({ name, description: description ?? '' })),
  );
}

export async function readLabelNames(github: RepositoryClient): Promise<string[]> {
  return (await readLabels(github)).map(({ name }) => name);
}

const ROLES = ['none', 'read', 'triage', 'write', 'maintain', 'admin'] as const;
export type Role = (typeof ROLES)[number];

/**
 * A person's real role, team grants included. `author_association` proves nothing. GitHub tells only a caller
 * who can push, so with a read-only token, or with none, nobody is known to have a role.
 */
export async function readRole({ api, address, botLogin }: RepositoryClient, login: string): Promise<Role> {
  if (!botLogin) return 'none';
  try {
    const { data } = await api.request('GET /repos/{owner}/{repo}/collaborators/{username}/permission', {
      ...address,
      username: login,
    });
    // A custom role has a name of its own, and then its base permission decides.
    const named = (name: string) => ROLES.find((role) => role === name);
    return named(data.role_name) ?? named(data.permission) ?? 'none';
  } catch (error) {
    if (error instanceof PermanentError || (isRefusal(error) && statusOf(error) === 404)) return 'none';
    throw error;
  }
}

export function canTriage(role: Role): boolean {
  return ROLES.indexOf(role) >= ROLES.indexOf('triage');
}

/** `NO_COMMIT` for a repository that nothing was ever pushed to. */
export async function readHeadCommit({ api, address, defaultBranch }: Repository): Promise<string> {
  const branch = await orUndefinedIfMissing(
    api.request('GET /repos/{owner}/{repo}/branches/{branch}', { ...address, branch: defaultBranch }),
  );
  if (branch) return branch.data.commit.sha;
  // A 404 has many causes. Only this list says that the repository is empty, with a 409.
  try {
    const { data } = await api.request('GET /repos/{owner}/{repo}/commits', { ...address, per_page: 1 });
    return data[0]?.sha ?? NO_COMMIT;
  } catch (error) {
    if (statusOf(error) === 409) return NO_COMMIT;
    throw error;
  }
}
