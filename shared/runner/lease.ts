import { randomUUID } from 'node:crypto';
import { oneAtATime } from '../core/concurrency.ts';
import { decode, encode, updateDocument } from '../core/documents.ts';
import { DeferredError } from '../core/errors.ts';
import { itemId, ITEMS, type Attempt, type ItemRecord, type JobRecord } from '../core/item-record.ts';
import { GITHUB_REQUEST_SECONDS, LEASE_SECONDS } from '../core/limits.ts';
import type { ItemFlags } from '../core/plan.ts';
import type { Store } from '../core/ports.ts';
import { THIS_PROCESS } from '../core/process-name.ts';
import type { JobKind, JobTask } from '../core/task.ts';
import { SECOND_MS, type Clock } from '../core/time.ts';
import { claimOutcome, isLeased, hasPendingWork, withoutPendingWork, type ClaimRequest } from './rules.ts';

const MAX_RACES = 8;

interface StoreAndClock {
  store: Store;
  clock: Clock;
}

/** A record and the revision that the next write must still find. */
export interface Snapshot {
  record: ItemRecord;
  revision: string | undefined;
}

/** Another worker has the item now. Whatever we were doing is theirs to finish. */
export class LeaseLostError extends DeferredError {
  override name = 'LeaseLostError';

  constructor() {
    super('busy', 'The lease ran out, or passed to another worker.');
  }
}

function emptyRecord({ installationId, repositoryId, repository, number }: JobTask): ItemRecord {
  return {
    installationId,
    repositoryId,
    repository,
    number,
    title: '',
    jobs: {},
    posted: {},
    updatedAtMs: 0,
  };
}

export async function readSnapshot(store: Store, task: JobTask): Promise<Snapshot> {
  const [document] = await store.get(ITEMS.name, [itemId(task.repositoryId, task.number)]);
  return { record: document ? decode(ITEMS, document) : emptyRecord(task), revision: document?.revision };
}

async function write(
  { store, clock }: StoreAndClock,
  over: Snapshot,
  changed: ItemRecord,
): Promise<Snapshot | undefined> {
  const record = { ...changed, updatedAtMs: clock.now() };
  const revision = await store.put(
    ITEMS.name,
    itemId(record.repositoryId, record.number),
    encode(ITEMS, record),
    over.revision,
  );
  return revision === undefined ? undefined : { record, revision };
}

export function withJob(
  record: ItemRecord,
  kind: JobKind,
  change: (job: JobRecord) => JobRecord,
): ItemRecord {
  return { ...record, jobs: { ...record.jobs, [kind]: change(record.jobs[kind] ?? {}) } };
}

/** Changes a job's part of the record without the lease, unless a worker on that job holds it. */
export async function updateJobRecord(
  { store, clock }: StoreAndClock,
  task: JobTask,
  change: (job: JobRecord) => JobRecord,
): Promise<void> {
  await updateDocument(store, ITEMS, itemId(task.repositoryId, task.number), (record = emptyRecord(task)) =>
    isLeased(record, clock.now()) && record.lease?.job === task.job
      ? undefined
      : { ...withJob(record, task.job, change), updatedAtMs: clock.now() },
  );
}

/** For a flag that has to be in place before the item's first run. */
export async function setFlags(
  { store, clock }: StoreAndClock,
  task: JobTask,
  flags: ItemFlags,
): Promise<void> {
  await updateDocument(store, ITEMS, itemId(task.repositoryId, task.number), (record = emptyRecord(task)) => {
    if (isLeased(record, clock.now())) throw new DeferredError('busy', 'Another worker holds the item.');
    return { ...record, ...flags, updatedAtMs: clock.now() };
  });
}

/** Clears a job's pending work, so that the sweep stops enqueueing it. Does nothing if the record has changed. */
export async function clearPendingWork(
  services: StoreAndClock,
  snapshot: Snapshot,
  kind: JobKind,
): Promise<void> {
  const nowMs = services.clock.now();
  const { record } = snapshot;
  if (!hasPendingWork(record.jobs[kind] ?? {}, nowMs) || isLeased(record, nowMs)) return;
  await write(services, snapshot, {
    ...withJob(record, kind, (job) => withoutPendingWork(job, nowMs)),
    lease: undefined,
  });
}

/** One attempt's lock on an item. Every write carries its token, so a worker that outlived it can change nothing. */
export class Lease {
  readonly #services: StoreAndClock;
  readonly #task: JobTask;
  readonly #token: string;
  #snapshot: Snapshot;
  /** Parallel stages finish at the same time, so their writes are serialised. */
  readonly #inTurn = oneAtATime();

  constructor(services: StoreAndClock, task: JobTask, token: string, snapshot: Snapshot) {
    this.#services = services;
    this.#task = task;
    this.#token = token;
    this.#snapshot = snapshot;
  }

  get record(): ItemRecord {
    return this.#snapshot.record;
  }

  get attempt(): Attempt {
    const attempt = this.record.jobs[this.#task.job]?.attempt;
    if (!attempt) throw new LeaseLostError();
    return attempt;
  }

  async #reload(): Promise<void> {
    const snapshot = await readSnapshot(this.#services.store, this.#task);
    if (snapshot.record.lease?.token !== this.#token) throw new LeaseLostError();
    this.#snapshot = snapshot;
  }

  /** Throws unless the lease is ours, and will be for as long as a request can take. */
  async confirm(): Promise<void> {
    await this.#reload();
    if (!isLeased(this.record, this.#services.clock.now() + GITHUB_REQUEST_SECONDS * SECOND_MS))
      throw new LeaseLostError();
  }

  /** `change` may be applied twice, when a write is stored but its answer lost. */
  update(change: (record: ItemRecord) => ItemRecord): Promise<void> {
    return this.#inTurn(async () => {
      for (let race = 0; race < MAX_RACES; race++) {
        const written = await write(this.#services, this.#snapshot, change(this.record));
        if (written) return void (this.#snapshot = written);
        await this.#reload();
      }
      throw new DeferredError('busy', 'Too many writers on the record.');
    });
  }

  updateAttempt(
    change: (attempt: Attempt) => Partial<Attempt>,
    rest: Partial<ItemRecord> = {},
  ): Promise<void> {
    return this.update((record) => ({
      ...withJob(record, this.#task.job, (job) => ({
        ...job,
        attempt: { ...this.attempt, ...change(this.attempt) },
      })),
      ...rest,
    }));
  }
}

export type Claim = { outcome: 'unchanged' } | { outcome: 'claim' | 'exhausted'; lease: Lease };

/** Takes the lease and counts the attempt in one write. Throws a `DeferredError` when the item is busy. */
export async function claim(
  services: StoreAndClock,
  task: JobTask,
  seen: Snapshot,
  request: ClaimRequest,
  title: string,
): Promise<Claim> {
  const token = `${THIS_PROCESS}/${randomUUID()}`;
  let snapshot = seen;
  for (let race = 0; race < MAX_RACES; race++) {
    const nowMs = services.clock.now();
    const outcome = claimOutcome(snapshot.record, request, nowMs);
    if (outcome === 'busy') break;
    if (outcome === 'unchanged') {
      await clearPendingWork(services, snapshot, task.job);
      return { outcome };
    }
    const expiresAtMs = nowMs + LEASE_SECONDS * SECOND_MS;
    const claimed = withJob(snapshot.record, task.job, (job) => {
      const earlier = job.attempt?.fingerprint === request.fingerprint ? job.attempt : undefined;
      const attempt = earlier ?? { fingerprint: request.fingerprint, count: 0, stages: {}, applied: 0 };
      // Due when the lease ends: that is how the sweep finds the work of a worker that died.
      return {
        ...job,
        attempt: { ...attempt, count: attempt.count + 1 },
        dueAtMs: expiresAtMs,
        deferred: undefined,
      };
    });
    const { installationId, repository } = task;
    const lease = { token, job: task.job, expiresAtMs };
    snapshot =
      (await write(services, snapshot, {
        ...claimed,
        installationId,
        repository,
        title: title || claimed.title,
        lease,
      })) ?? (await readSnapshot(services.store, task));
    // Checks the token and not the write's result: a retried write can conflict with its own first try.
    if (snapshot.record.lease?.token === token)
      return { outcome, lease: new Lease(services, task, token, snapshot) };
  }
  throw new DeferredError('busy', 'Another worker holds the item.');
}
