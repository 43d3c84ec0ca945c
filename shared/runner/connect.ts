import { InputError } from '../core/errors.ts';
import { newTask, requireRepositoryName, type JobKind, type TaskFor } from '../core/task.ts';
import { openRepository, repositoryClient, type Repository } from '../github/repository.ts';
import { orUndefinedIfMissing } from '../github/errors.ts';
import type { Services } from './services.ts';

/** A token belongs to no installation, but a task must name one. */
const NO_INSTALLATION = 1;

export interface Connected {
  services: Services;
  github: Repository;
  installationId: number;
  task: <Kind extends JobKind>(job: Kind, number: number, cause?: string) => TaskFor<Kind>;
}

async function installationOf({ github: { app } }: Services, fullName: string): Promise<number> {
  if (!app) return NO_INSTALLATION;
  const { address } = repositoryClient(app, fullName, '');
  const answer = await orUndefinedIfMissing(app.request('GET /repos/{owner}/{repo}/installation', address));
  if (!answer) throw new InputError(`The App is not installed on ${fullName}.`);
  return Number(answer.data.id);
}

/** Finds the repository that a person named. */
export async function connect(services: Services, fullName: string): Promise<Connected> {
  requireRepositoryName(fullName);
  const [installationId, { botLogin }] = await Promise.all([
    installationOf(services, fullName),
    services.github.identity(),
  ]);
  const github = await openRepository({
    ...repositoryClient(services.github.api(installationId), fullName, botLogin),
    store: services.store,
  });
  const address = { installationId, repositoryId: github.id, repository: github.fullName };
  const task: Connected['task'] = (job, number, cause = 'cli') =>
    newTask({ ...address, number }, job, cause, services.clock.now());
  return { services, github, installationId, task };
}

export function requireCredentials({ settings }: Services): void {
  if (!settings.token && !settings.app) {
    throw new InputError('Writing to GitHub needs GITHUB_TOKEN, or GITHUB_APP_ID and GITHUB_PRIVATE_KEY.');
  }
}
