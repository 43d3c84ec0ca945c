import type { Collection } from './documents.ts';
import type { Change } from './effect.ts';
import type { DeferralReason } from './errors.ts';
import { digest } from './hash.ts';
import { NEEDS_HUMAN, REFERRED, type ItemFlags, type Plan } from './plan.ts';
import type { Item } from './subject.ts';
import type { JobKind } from './task.ts';

/** Unfinished work on one fingerprint. */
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
  /** Why it is in that state: the last plan's summary, or the error that parked it. */
  summary?: string;
  result?: Result;
  memory?: Memory;
  /** What shadow runs remember. Nothing they planned has happened, so a live run never sees it. */
  shadowMemory?: Memory;
  /** The last finished run: its fingerprint, the command it had seen, and whether it was the real thing. */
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
  /** From this time on, the sweep enqueues the job. Unset when nothing is owed. */
  dueAtMs?: number;
  /** The last plan's wish to run again. */
  wakeAtMs?: number;
  /** Why the work was put off. */
  deferred?: DeferralReason;
}

/** Everything we know about one issue or pull request. It never expires. */
export interface ItemRecord extends ItemFlags {
  installationId: number;
  repositoryId: number;
  repository: string;
  number: number;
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

/** Lets the sweep tell an edit from our own writes, which move an item's update time just the same. */
export function textDigest({ title, body }: Item): string {
  return digest(title, body);
}

export function jobsOf({ jobs }: ItemRecord): [JobKind, JobRecord][] {
  return Object.entries(jobs) as [JobKind, JobRecord][];
}

/** The tag of records that owe work. Their `atMs` is when the earliest of it is due. */
export const DUE_TAG = 'due';

export const ITEMS: Collection<ItemRecord> = {
  name: 'items',
  formatVersion: 1,
  keys({ repositoryId, jobs, updatedAtMs }) {
    const all = Object.values(jobs);
    const dueAtMs = Math.min(...all.map((job) => job.dueAtMs ?? Infinity));
    if (dueAtMs < Infinity) return { repositoryId, tag: DUE_TAG, atMs: dueAtMs };
    const tag = all.some(({ state }) => state === NEEDS_HUMAN || state === REFERRED)
      ? NEEDS_HUMAN
      : 'settled';
    return { repositoryId, tag, atMs: updatedAtMs };
  },
};
