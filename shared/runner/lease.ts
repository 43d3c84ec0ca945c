import { randomUUID } from 'node:crypto';
import { createMutex } from '../core/concurrency.ts';
import { decode, encode, updateDocument } from '../core/documents.ts';
import { DeferredError } from '../core/errors.ts';
import { itemId, ITEMS, type Attempt, type ItemRecord, type JobRecord } from '../core/item-record.ts';
import { GITHUB_REQUEST_SECONDS, LEASE_SECONDS } from '../core/limits.ts';
import type { Store } from '../core/ports.ts';
import { THIS_PROCESS } from '../core/process-name.ts';
import { type JobKind, type JobTask, type ItemAddress, addressOf } from '../core/task.ts';
import { SECOND_MS } from '../core/time.ts';
import { claimOutcome, isLeased, hasPendingWork, withoutPendingWork, type ClaimRequest } from './rules.ts';
import type { Services } from './services.ts';

const MAX_RACES = 8;

type StoreAndClock = Pick<Services, 'store' | 'clock'>;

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

function emptyRecord(item: ItemAddress): ItemRecord {
  return { ...addressOf(item), title: '', jobs: {}, posted: {}, updatedAtMs: 0 };
}

export async function readSnapshot(store: Store, task: JobTask): Promise<Snapshot> {
  const [document] = await store.get(ITEMS.name, [itemId(task.repositoryId, task.number)]);
  return { record: document ? decode(ITEMS, document) : emptyRecord(task), revision: document?.revision };
}

async function write({ store, clock }: StoreAndClock, over: Snapshot, changed: ItemRecord) {
  const record = { ...changed, updatedAtMs: clock.now() };
  const id = itemId(record.repositoryId, record.number);
  const revision = await store.put(ITEMS.name, id, encode(ITEMS, record), over.revision);
  return revision === undefined ? undefined : { record, revision };
}

export type JobChange = (job: JobRecord) => JobRecord;

export function withJob(record: ItemRecord, kind: JobKind, change: JobChange): ItemRecord {
  return { ...record, jobs: { ...record.jobs, [kind]: change(record.jobs[kind] ?? {}) } };
}

/** Changes a record without taking the lease. `change` returns undefined to leave it alone. */
export async function updateRecord(
  { store, clock }: StoreAndClock,
  item: ItemAddress,
  change: (record: ItemRecord, nowMs: number) => ItemRecord | undefined,
): Promise<void> {
  await updateDocument(store, ITEMS, itemId(item.repositoryId, item.number), (record = emptyRecord(item)) => {
    const changed = change(record, clock.now());
    return changed && { ...changed, updatedAtMs: clock.now() };
  });
}

/** Changes a job's part of the record, unless a worker on that job holds the lease. */
export function updateJobRecord(services: StoreAndClock, task: JobTask, change: JobChange): Promise<void> {
  return updateRecord(services, task, (record, nowMs) =>
    isLeased(record, nowMs) && record.lease?.job === task.job ? undefined : withJob(record, task.job, change),
  );
}

/** For a command that changes what the next run does. Throws a `DeferredError` while a job holds the item. */
export function updateIdleRecord(
  services: StoreAndClock,
  item: ItemAddress,
  change: Parameters<typeof updateRecord>[2],
) {
  return updateRecord(services, item, (record, nowMs) => {
    if (!isLeased(record, nowMs)) return change(record, nowMs);
    throw new DeferredError(
      'busy',
      `A job is working on ${item.repository}#${item.number}. Try again shortly.`,
    );
  });
}

/** Clears a job's pending work, so that the sweep stops enqueueing it. Does nothing if the record has changed. */
export async function clearPendingWork(services: StoreAndClock, snapshot: Snapshot, kind: JobKind) {
  const nowMs = services.clock.now();
  const { record } = snapshot;
  if (!hasPendingWork(record.jobs[kind] ?? {}, nowMs) || isLeased(record, nowMs)) return;
  const cleared = withJob(record, kind, (job) => withoutPendingWork(job, nowMs));
  await write(services, snapshot, { ...cleared, lease: undefined });
}

/** One attempt's lock on an item. Every write carries its token, so a worker that outlived it can change nothing. */
export class Lease {
  readonly #services: StoreAndClock;
  readonly #task: JobTask;
  readonly #token: string;
  #snapshot: Snapshot;
  /** A write to GitHub went out and we have not seen its result, so it may have been applied. */
  isWriteInDoubt = false;
  /** Parallel stages finish at the same time, so their writes are serialised. */
  readonly #serially = createMutex();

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
    return this.#serially(async () => {
      for (let race = 0; race < MAX_RACES; race++) {
        const written = await write(this.#services, this.#snapshot, change(this.record));
        if (written) return void (this.#snapshot = written);
        await this.#reload();
      }
      throw new DeferredError('busy', 'Too many writers on the record.');
    });
  }

  updateAttempt(change: (attempt: Attempt) => Partial<Attempt>, rest: Partial<ItemRecord> = {}) {
    const changeJob: JobChange = (job) => ({ ...job, attempt: { ...this.attempt, ...change(this.attempt) } });
    return this.update((record) => ({ ...withJob(record, this.#task.job, changeJob), ...rest }));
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
      const counted = { ...attempt, count: attempt.count + 1 };
      // Due when the lease ends: that is how the sweep finds the work of a worker that died.
      return { ...job, attempt: counted, dueAtMs: expiresAtMs, deferred: undefined };
    });
    const lease = { token, job: task.job, expiresAtMs };
    const leased = { ...claimed, ...addressOf(task), title: title || claimed.title, lease };
    snapshot = (await write(services, snapshot, leased)) ?? (await readSnapshot(services.store, task));
    // Checks the token and not the write's result: a retried write can conflict with its own first try.
    if (snapshot.record.lease?.token === token)
      return { outcome, lease: new Lease(services, task, token, snapshot) };
  }
  throw new DeferredError('busy', 'Another worker holds the item.');
}
