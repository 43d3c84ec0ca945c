/** What a job is given: a look at GitHub, and the tools to decide with. */
import type { Checkout } from '../code/checkout.ts';
import type { Config } from '../config/schema.ts';
import { DeferredError } from '../core/errors.ts';
import { LISTING_LAG_MS } from '../core/limits.ts';
import { unlistedComments } from '../core/subject.ts';
import type { ItemRecord } from '../core/item-record.ts';
import type { Log } from '../core/ports.ts';
import type { JobTask } from '../core/task.ts';
import { repositoryClient } from '../github/client.ts';
import { itemReader } from '../github/conversation.ts';
import type { Repository, RepositoryClient } from '../github/repository.ts';
import type { TaskContext, ReadContext, Tools } from '../job.ts';
import { isRequested } from './rules.ts';
import type { Services } from './services.ts';

/** One task being worked on. */
export interface RunContext {
  services: Services;
  task: JobTask;
  /** A person at the terminal asked for it. */
  forced: boolean;
  signal: AbortSignal;
  log: Log;
}

export async function clientFor({ services, task, signal }: RunContext): Promise<RepositoryClient> {
  const { botLogin } = await services.github.identity();
  const api = services.github.api(task.installationId, signal);
  return { ...repositoryClient(api, task.repository, botLogin), store: services.store };
}

export function taskContext(
  work: RunContext,
  github: RepositoryClient,
  record: ItemRecord | undefined,
): TaskContext {
  const { services, task } = work;
  return {
    task,
    github,
    store: services.store,
    record,
    previous: record?.jobs[task.job] ?? {},
    forced: work.forced || isRequested(record, task.job),
    hasModel: services.model !== undefined,
    nowMs: services.clock.now(),
  };
}

/** A fresh look: nothing that an earlier context read is reused. */
export function readContext(
  work: RunContext,
  github: Repository,
  config: Config,
  record: ItemRecord | undefined,
): ReadContext {
  const glance = taskContext(work, github, record);
  const reader = itemReader(github, work.task.number);
  async function conversation() {
    const read = await reader.conversation();
    // Only while the item is fresh: GitHub also counts comments that it hides for good.
    const mayCatchUp = glance.nowMs - read.item.updatedAtMs < LISTING_LAG_MS;
    if (mayCatchUp && unlistedComments(read, record?.posted ?? {}) > 0) {
      throw new DeferredError('busy', 'GitHub does not list the newest comment yet.');
    }
    return read;
  }
  const { shadowMemory, memory } = glance.previous;
  const previous = {
    ...glance.previous,
    memory: (config.mode === 'shadow' ? shadowMemory : undefined) ?? memory,
  };
  return { ...glance, previous, item: reader.item, conversation, github, config };
}

export function checkoutsFor(
  { services, task, signal }: RunContext,
  repository: Repository,
): Tools['checkout'] {
  const checkouts = new Map<string | undefined, Promise<Checkout>>();
  return (commit) => {
    const checkout =
      checkouts.get(commit) ??
      services.checkout({ installationId: task.installationId, repository, commit, signal });
    checkouts.set(commit, checkout);
    return checkout;
  };
}
