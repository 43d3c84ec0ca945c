import { byUrgency, type Attention } from './attention.ts';
import { type Collection, readDocument, readDocuments } from './documents.ts';
import type { Change } from './effect.ts';
import type { DeferralReason } from './errors.ts';
import { digest } from './hash.ts';
import { NEEDS_HUMAN, REFERRED, type ItemFlags, type Plan } from './plan.ts';
import type { Store } from './ports.ts';
import type { Item } from './subject.ts';
import { WHOLE_REPOSITORY, type JobKind, type ItemAddress } from './task.ts';
import { SECOND_MS } from './time.ts';

/** A job's unfinished work, valid while the item has this fingerprint. */
export interface Attempt {
  fingerprint: string;
  count: number;
  /** Answers of finished stages, so that a retry does not pay for them again. */
  stages: Record<string, unknown>;
  plan?: Plan;
  plannedAtMs?: number;
  /** How many of the plan's effects have been applied. */
  applied: number;
  /** Why the last try failed. */
  error?: string;
}

export interface JobRecord<Result = unknown, Memory = unknown> {
  state?: string;
  /** Why it is in that state: the last plan's summary, or the error that it gave up on. */
  summary?: string;
  result?: Result;
  memory?: Memory;
  /** What shadow runs remember. Nothing they planned has happened, so a live run never sees it. */
  shadowMemory?: Memory;
  /** The last finished run: its fingerprint, the id of the last command, its mode and whether it had a model. */
  finished?: {
    fingerprint: string;
    request?: number;
    atMs: number;
    shadow?: boolean;
    hadModel?: boolean;
    /** `textDigest` of the item as the run read it. */
    text?: string;
  };
  attempt?: Attempt;
  /** From this time on the work counts as lost, and is enqueued again. Unset when none is pending. */
  dueAtMs?: number;
  /** When the last plan asked to be run again. */
  wakeAtMs?: number;
  /** Why the work was deferred. */
  deferred?: DeferralReason;
  /** The last error that deferred it, and since when it has been waiting. */
  obstacle?: { message: string; sinceMs: number };
  attention?: Attention;
  /** When the job last found the item deleted, transferred or archived. */
  goneAtMs?: number;
}

/** Everything we know about one issue or pull request. It never expires. */
export interface ItemRecord extends ItemAddress, ItemFlags {
  title: string;
  lease?: { token: string; job: JobKind; expiresAtMs: number };
  jobs: Partial<Record<JobKind, JobRecord>>;
  /** Ids of our comments and reviews by marker key: GitHub can be slow to list a new one. */
  posted: Record<string, number>;
  /** Changes made since the last run log was written. A crashed run's changes are logged by the next. */
  unlogged?: Change[];
  updatedAtMs: number;
}

/** By number, not by name: names change, collide when flattened, and may not hold a slash in Firestore. */
export function itemId(repositoryId: number, number: number): string {
  return `${repositoryId}-${number}`;
}

/** Tells an edit from our own writes, since both change an item's update time. */
export function textDigest({ title, body }: Item): string {
  return digest(title, body);
}

export function jobsOf({ jobs }: ItemRecord): [JobKind, JobRecord][] {
  return Object.entries(jobs) as [JobKind, JobRecord][];
}

/** When the item was found to be gone, unless a job has worked on it since. */
export function goneAtMs({ jobs }: ItemRecord): number | undefined {
  const all = Object.values(jobs);
  const atMs = Math.max(...all.map((job) => job.goneAtMs ?? 0));
  return atMs > 0 && all.every(({ finished }) => (finished?.atMs ?? 0) <= atMs) ? atMs : undefined;
}

/** It is closed or gone, as far as we have seen. */
export function hasEnded(record: ItemRecord): boolean {
  return record.number !== WHOLE_REPOSITORY && (record.closed === true || goneAtMs(record) !== undefined);
}

/** An authorised command asked for this job, and no finished run has seen it. */
export function isRequested(record: ItemRecord | undefined, job: JobKind): boolean {
  return record?.requests?.[job] !== record?.jobs[job]?.finished?.request;
}

/** A parked job that someone has asked to run again no longer waits for a person. */
export function isParked(record: ItemRecord, job: JobKind): boolean {
  return record.jobs[job]?.state === NEEDS_HUMAN && !isRequested(record, job);
}

/** Attention derived from the job's state, for failures, which have no plan, and for records of 0.1.0. */
function impliedBy(record: ItemRecord, kind: JobKind, job: JobRecord): Attention[] {
  const { attention, state, summary: reason = '', finished } = job;
  const sinceMs = finished?.atMs ?? record.updatedAtMs;
  if (isParked(record, kind)) return [{ kind: 'stuck', reason, sinceMs }];
  return state === REFERRED && !attention ? [{ kind: 'unanswered', reason, sinceMs }] : [];
}

/** The one thing that the item most needs of a person. `scanned` replaces what was last read from its timeline. */
export function attentionOf(record: ItemRecord, scanned?: Attention): Attention | undefined {
  if (hasEnded(record)) return undefined;
  const stored = jobsOf(record).flatMap(([kind, job]) =>
    [job.attention ?? [], impliedBy(record, kind, job)].flat(),
  );
  if (record.confidential) {
    const sinceMs = Math.min(record.updatedAtMs, ...stored.map((one) => one.sinceMs));
    stored.push({ kind: 'vulnerability', reason: 'it may report a vulnerability', sinceMs });
  }
  // GitHub's times are whole seconds.
  const isUnhandled = ({ kind, sinceMs }: Attention) =>
    kind === 'vulnerability' || kind === 'regression' || (record.handledAtMs ?? 0) + SECOND_MS <= sinceMs;
  const verdicts = stored.filter((one) => !one.fromTimeline && isUnhandled(one));
  const followed = scanned ? [scanned] : stored.filter((one) => one.fromTimeline);
  // Most items are unanswered, so that kind is used only when no job has given a verdict.
  const all = [...verdicts, ...followed.filter(({ kind }) => kind !== 'unanswered' || verdicts.length === 0)];
  return all.filter(({ kind }) => kind === 'vulnerability' || !record.ignored).sort(byUrgency)[0];
}

/** The tag of a repository's own record, unless it has pending work or needs a person. */
export const REPOSITORY_TAG = 'repository';
/** The tag of records with pending work. Their `atMs` is when the earliest of it is due. */
export const DUE_TAG = 'due';

export const ITEMS: Collection<ItemRecord> = {
  name: 'items',
  formatVersion: 1,
  keys(record) {
    const { repositoryId, number, jobs, updatedAtMs } = record;
    const all = Object.values(jobs);
    const dueAtMs = Math.min(...all.map((job) => job.dueAtMs ?? Infinity));
    if (dueAtMs < Infinity) return { repositoryId, tag: DUE_TAG, atMs: dueAtMs };
    const isHandedOver = all.some(({ state }) => state === NEEDS_HUMAN || state === REFERRED);
    let tag = number === WHOLE_REPOSITORY ? REPOSITORY_TAG : 'settled';
    if ((isHandedOver && !hasEnded(record)) || attentionOf(record)) tag = NEEDS_HUMAN;
    return { repositoryId, tag, atMs: updatedAtMs };
  },
};

export function readRecord(store: Store, repositoryId: number, number: number) {
  return readDocument(store, ITEMS, itemId(repositoryId, number));
}

/** In the order of `items`. */
export function readRecordsOf(store: Store, repositoryId: number, items: { number: number }[]) {
  const ids = items.map(({ number }) => itemId(repositoryId, number));
  return readDocuments(store, ITEMS, ids);
}
