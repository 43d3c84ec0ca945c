/** When a lease may be taken, and when work is retried. Pure: time is an argument. */
import type { DeferredError } from '../core/errors.ts';
import type { ItemRecord, JobRecord } from '../core/item-record.ts';
import { MAX_ATTEMPTS } from '../core/limits.ts';
import type { JobKind, JobTask } from '../core/task.ts';
import { endOfWait, MINUTE_MS, SECOND_MS } from '../core/time.ts';

export function isLeased(record: ItemRecord | undefined, nowMs: number): boolean {
  return endOfWait(record?.lease?.expiresAtMs, nowMs) > nowMs;
}

export interface ClaimRequest {
  job: JobKind;
  fingerprint: string;
  /** Run even though the last finished run had this fingerprint. */
  forced: boolean;
  /** The fingerprint that had last finished when the subject was read. */
  finishedAtRead: string | undefined;
}

export type ClaimOutcome = 'busy' | 'unchanged' | 'claim' | 'exhausted';

export function claimOutcome(record: ItemRecord, request: ClaimRequest, nowMs: number): ClaimOutcome {
  // Checked first: the holder may be on its last attempt and still succeed.
  if (isLeased(record, nowMs)) return 'busy';
  const { finished, attempt } = record.jobs[request.job] ?? {};
  if (!request.forced && finished?.fingerprint === request.fingerprint) return 'unchanged';
  // Another run finished after our read, so it may know more than we do.
  if (finished?.fingerprint !== request.finishedAtRead)
    return finished?.fingerprint === request.fingerprint ? 'unchanged' : 'busy';
  return attempt?.fingerprint === request.fingerprint && attempt.count >= MAX_ATTEMPTS
    ? 'exhausted'
    : 'claim';
}

/** Clears pending work, and keeps the job's next scheduled run. */
export function withoutPendingWork(job: JobRecord, nowMs: number): JobRecord {
  const wakeAtMs = job.wakeAtMs !== undefined && job.wakeAtMs > nowMs ? job.wakeAtMs : undefined;
  return {
    ...job,
    attempt: undefined,
    deferred: undefined,
    obstacle: undefined,
    wakeAtMs,
    dueAtMs: wakeAtMs,
  };
}

export function hasPendingWork(job: JobRecord, nowMs: number): boolean {
  return job.attempt !== undefined || job.dueAtMs !== withoutPendingWork(job, nowMs).dueAtMs;
}

const LONGEST_BACK_OFF_MS = { busy: MINUTE_MS, other: 30 * MINUTE_MS };
const SHORTEST_BACK_OFF_MS = { busy: SECOND_MS, other: 5 * SECOND_MS };

export function ageOf(task: JobTask, nowMs: number): number {
  return nowMs - Date.parse(task.firstSeenAt);
}

/** The server's Retry-After, or else half the task's age: an exponential back-off that needs no counter. */
export function deferralDelayMs(error: DeferredError, task: JobTask, nowMs: number): number {
  const kind = error.reason === 'busy' ? 'busy' : 'other';
  const backOffMs = Math.min(
    Math.max(ageOf(task, nowMs) / 2, SHORTEST_BACK_OFF_MS[kind]),
    LONGEST_BACK_OFF_MS[kind],
  );
  return Math.round(error.retryAfterMs ?? backOffMs);
}
