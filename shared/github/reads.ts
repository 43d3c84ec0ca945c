import { NO_COMMIT } from '../code/empty-checkout.ts';
import type { People } from '../config/audit.ts';
import { NOT_A_FILE, type FileSource } from '../config/load.ts';
import { DeferredError, InputError, PermanentError, ifError } from '../core/errors.ts';
import { orUndefinedIfMissing, ifRefused } from './errors.ts';
import type { Repository, RepositoryClient } from './repository.ts';
import { request, requestAll } from './rest.ts';

/** A folder of the default branch. Empty if there is none. */
export async function listFolder(github: RepositoryClient, path: string) {
  const listing = await orUndefinedIfMissing(request(github, 'GET /contents/{path}', { path }));
  return Array.isArray(listing?.data) ? listing.data : [];
}

/** The files of the default branch, where only maintainers can change them. */
export function filesOnGitHub(github: RepositoryClient): FileSource {
  return async (path) => {
    const answer = await orUndefinedIfMissing(request(github, 'GET /contents/{path}', { path }));
    if (!answer) return undefined;
    const file = answer.data;
    if (Array.isArray(file)) return NOT_A_FILE;
    // A gateway's own JSON must not pass for a broken configuration, which is reported in public.
    if (!file.type) throw new DeferredError('outage', `The answer for ${path} did not come from GitHub.`);
    if (file.type !== 'file') return NOT_A_FILE;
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

export async function readLabels(github: RepositoryClient): Promise<Label[]> {
  const labels = await requestAll(github, 'GET /labels', {});
  return labels.map(({ name, description }) => ({ name, description: description ?? '' }));
}

export async function readLabelNames(github: RepositoryClient): Promise<string[]> {
  return (await readLabels(github)).map(({ name }) => name);
}

const isFound = async (answer: Promise<unknown>) => (await orUndefinedIfMissing(answer)) !== undefined;

export function peopleOnGitHub(github: RepositoryClient): People {
  return {
    exists: (username) => isFound(github.api.request('GET /users/{username}', { username })),
    canBeAssigned: (assignee) => isFound(request(github, 'GET /assignees/{assignee}', { assignee })),
  };
}

const ROLES = ['none', 'read', 'triage', 'write', 'maintain', 'admin'] as const;
export type Role = (typeof ROLES)[number];

/**
 * A person's real role, team grants included. `author_association` proves nothing. GitHub tells only a caller
 * who can push, so with a read-only token, or with none, nobody is known to have a role.
 */
export async function readRole(github: RepositoryClient, username: string): Promise<Role> {
  if (!github.botLogin) return 'none';
  const asking = request(github, 'GET /collaborators/{username}/permission', { username });
  const answer = await orUndefinedIfMissing(asking).catch(ifError(PermanentError, undefined));
  // A custom role has a name of its own, and then its base permission decides.
  const named = (name?: string) => ROLES.find((role) => role === name);
  return named(answer?.data.role_name) ?? named(answer?.data.permission) ?? 'none';
}

export function canWrite(role: Role): boolean {
  return ROLES.indexOf(role) >= ROLES.indexOf('write');
}

export function canTriage(role: Role): boolean {
  return ROLES.indexOf(role) >= ROLES.indexOf('triage');
}

/** `NO_COMMIT` for a repository that nothing was ever pushed to. */
export async function readHeadCommit(github: Repository): Promise<string> {
  const branch = await orUndefinedIfMissing(
    request(github, 'GET /branches/{branch}', { branch: github.defaultBranch }),
  );
  if (branch) return branch.data.commit.sha;
  // A 404 has many causes. Only this list says that the repository is empty, with a 409.
  const commits = await request(github, 'GET /commits', { per_page: 1 }).catch(ifRefused(undefined, 409));
  return commits?.data[0]?.sha ?? NO_COMMIT;
}
