/** Runs a job where there is no GitHub: on a file, a local branch or a case of `eval`. */
import * as v from 'valibot';
import type { Config } from '../config/schema.ts';
import { readSettings } from '../config/settings.ts';
import type { Plan } from '../core/plan.ts';
import { type Store, silentLog } from '../core/ports.ts';
import type { Conversation } from '../core/subject.ts';
import { type JobKind, newTask } from '../core/task.ts';
import { systemClock } from '../core/time.ts';
import { type GitHubApi, type Repository, repositoryClient } from '../github/repository.ts';
import type { Job, Tools } from '../job.ts';
import { type RunReport, finished } from './finish.ts';
import { runJob } from './run.ts';
import type { Services } from './services.ts';

export interface Offline extends Pick<Services, 'jobs' | 'model' | 'checkout'> {
  config: Config;
}

/** The job decides on what it is given here, in place of what its `read` would ask of GitHub. */
export interface OfflineRun<Result> {
  job: JobKind;
  conversation: Conversation;
  force?: boolean;
  decide(tools: Tools): Promise<Plan<Result>>;
}

const nothing = async () => undefined;
const NO_STORE: Store = {
  get: async () => [],
  list: async () => [],
  put: nothing,
  delete: nothing,
  close: nothing,
};
const NO_API = {} as GitHubApi;
const NO_REPOSITORY: Repository = {
  ...repositoryClient(NO_API, 'local/local', ''),
  id: 0,
  fullName: 'local/local',
  url: '',
  description: '',
  defaultBranch: '',
  isArchived: false,
};

/** A dry run through `runJob`. Throws what kept it from giving a result. */
export async function runOffline<Result>(offline: Offline, run: OfflineRun<Result>) {
  const { job, conversation, force } = run;
  const services: Services = {
    ...offline,
    store: NO_STORE,
    queue: { enqueue: nothing },
    github: {
      identity: async () => ({ botLogin: '' }),
      api: () => NO_API,
      quota: () => undefined,
      gitToken: nothing,
    },
    clock: systemClock,
    log: silentLog,
    settings: readSettings({}),
    pacer: nothing,
  };
  const given: Job = {
    memorySchema: v.unknown(),
    read: async () => ({}),
    fingerprint: () => 0,
    decide: (_, tools) => run.decide(tools),
  };
  const address = {
    installationId: 0,
    repositoryId: 0,
    repository: NO_REPOSITORY.fullName,
    number: conversation.item.number,
  };
  const asOf = { conversation, config: offline.config, job: given, repository: NO_REPOSITORY };
  return finished(
    await runJob(services, newTask(address, job, 'cli', Date.now()), { force, asOf }),
  ) as RunReport<Result>;
}

/** Turning a job off stops the bot, and not a person who runs it on their own files. */
export function withJobOn(offline: Offline, job: 'triage' | 'review'): Offline {
  return { ...offline, config: { ...offline.config, [job]: { ...offline.config[job], enabled: true } } };
}
