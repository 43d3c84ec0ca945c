/** What a job is given: what it may read, and the tools to decide with. */
import * as v from 'valibot';
import { mayWrite } from '../admit.ts';
import { isAllowedOwner } from '../config/environment.ts';
import type { Config } from '../config/schema.ts';
import { DeferredError, messageOf } from '../core/errors.ts';
import { reversalsIn, recordReversals } from '../feedback.ts';
import { LISTING_LAG_MS } from '../core/limits.ts';
import { getOrInsert } from '../core/lists.ts';
import { unlistedComments, type Conversation } from '../core/subject.ts';
import { isRequested, type ItemRecord, type JobRecord } from '../core/item-record.ts';
import type { Log } from '../core/ports.ts';
import type { JobTask } from '../core/task.ts';
import { describeIssues } from '../core/validate.ts';
import { repositoryClient, type Repository, type RepositoryClient } from '../github/repository.ts';
import { itemReader } from '../github/conversation.ts';
import type { TaskContext, ReadContext, Tools, AsOf, Job } from '../job.ts';
import type { Services } from './services.ts';

export interface RunOptions {
  /** False makes a dry run: it goes through the same checks, and nothing is posted or stored. */
  write?: boolean;
  /** Run although nothing has changed, as a maintainer's command does. */
  force?: boolean;
  /** Implies a dry run. `config`, `job` and `repository` replace those that would be loaded or read. */
  asOf?: AsOf & { config?: Config; job?: Job; repository?: Repository };
}

/** One task being worked on. */
export interface RunContext extends Omit<RunOptions, 'write'> {
  services: Services;
  task: JobTask;
  job: Job;
  signal: AbortSignal;
  log: Log;
}

/** A token reaches only what its holder chose. An App can be installed by strangers, so it serves its owner by default. */
export async function servesRepository({ settings, github }: Services, fullName: string): Promise<boolean> {
  if (!github.app) return true;
  return isAllowedOwner(settings.allowedOwners ?? [(await github.identity()).owner ?? ''], fullName);
}

export async function clientFor({ services, task, signal }: RunContext): Promise<RepositoryClient> {
  const { botLogin } = await services.github.identity();
  const api = services.github.api(task.installationId, signal);
  return { ...repositoryClient(api, task.repository, botLogin), store: services.store };
}

/** Memory that fails the job's schema is dropped. Nothing is posted twice, since jobs read their posts from GitHub. */
function withMemory({ job, log }: RunContext, previous: JobRecord, stored: unknown): JobRecord {
  const parsed = stored === undefined ? undefined : v.safeParse(job.memorySchema, stored);
  if (parsed?.issues) log.warn({ reason: describeIssues(parsed.issues) }, 'stored memory is not readable');
  return { ...previous, memory: parsed?.success ? parsed.output : undefined };
}

export function taskContext(
  work: RunContext,
  github: RepositoryClient,
  record: ItemRecord | undefined,
): TaskContext {
  const { services, task, force = false, asOf } = work;
  const previous = record?.jobs[task.job] ?? {};
  return {
    task,
    jobs: services.jobs,
    github,
    store: services.store,
    record,
    previous: withMemory(work, previous, previous.memory),
    forced: force || isRequested(record, task.job),
    hasModel: services.model !== undefined,
    isStoreKept: !services.settings.isWorkflow,
    nowMs: services.clock.now(),
    asOf,
  };
}

/** Reads afresh: nothing that an earlier context read is reused. */
export function readContext(
  work: RunContext,
  github: Repository,
  config: Config,
  record: ItemRecord | undefined,
): ReadContext {
  const base = taskContext(work, github, record);
  const { shadowMemory } = base.previous;
  const previous =
    shadowMemory && !mayWrite(config) ? withMemory(work, base.previous, shadowMemory) : base.previous;
  const context = { ...base, previous, github, config };
  const given = work.asOf?.conversation;
  if (given) return { ...context, item: async () => given.item, conversation: async () => given };

  const reader = itemReader(github, work.task.number);
  async function conversation() {
    const read = await reader.conversation();
    // Wait only if the item has just changed: GitHub's count also includes comments that it will never list.
    const mayCatchUp = base.nowMs - read.item.updatedAtMs < LISTING_LAG_MS;
    if (mayCatchUp && unlistedComments(read, record?.posted ?? {}) > 0) {
      throw new DeferredError('busy', 'GitHub does not list the newest comment yet.');
    }
    return read;
  }
  return { ...context, item: reader.item, conversation };
}

/** Records reversals from a timeline that the job reads anyway. A failure to do so does not fail the job. */
export function recordingFeedback(context: ReadContext, log: Log): ReadContext {
  async function readAndRecord(): Promise<Conversation> {
    const conversation = await context.conversation();
    const reversals = reversalsIn(conversation, context.config.labels);
    await recordReversals(context.store, context.task, reversals).catch((error: unknown) =>
      log.warn({ reason: messageOf(error) }, 'could not record feedback'),
    );
    return conversation;
  }
  let noted: Promise<Conversation> | undefined;
  return { ...context, conversation: () => (noted ??= readAndRecord()) };
}

/** Opens each commit once in a run. */
export function checkoutsFor({ services, task, signal }: RunContext, repository: Repository) {
  const { installationId } = task;
  const opened = new Map<string | undefined, ReturnType<Tools['checkout']>>();
  return (commit?: string) =>
    getOrInsert(opened, commit, () => services.checkout({ installationId, repository, commit, signal }));
}
