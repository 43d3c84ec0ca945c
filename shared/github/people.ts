import type { People } from '../config/audit.ts';
import { orUndefinedIfMissing } from './errors.ts';
import type { RepositoryClient } from './repository.ts';
import { request } from './rest.ts';

const isFound = async (answer: Promise<unknown>) => (await orUndefinedIfMissing(answer)) !== undefined;

export function peopleOnGitHub(github: RepositoryClient): People {
  return {
    exists: (username) => isFound(github.api.request('GET /users/{username}', { username })),
    canBeAssigned: (assignee) => isFound(request(github, 'GET /assignees/{assignee}', { assignee })),
  };
}
