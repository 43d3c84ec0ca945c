/** Asks each job whether an item may have lost one of its events. The job's fingerprint has the last word. */
import { admitListed, mayWrite } from './admit.ts';
import type { Config } from './config/schema.ts';
import { jobsOf, type ItemRecord } from './core/item-record.ts';
import { JOB_ABORT_SECONDS } from './core/limits.ts';
import { CHECKED, NEEDS_HUMAN } from './core/plan.ts';
import type { Item } from './core/subject.ts';
import type { JobKind } from './core/task.ts';
import { SECOND_MS } from './core/time.ts';
import type { ListedComment } from './github/lists.ts';
import { definitionsIn, type Candidate, type JobTable, type LastRun } from './job.ts';

export interface Owed {
  number: number;
  job: JobKind;
  reason: string;
  /** Likely to call the model and to write. A mere check costs a few reads. */
  isNew: boolean;
}

export interface Reach {
  jobs: JobTable;
  config: Config;
  /** Items opened earlier are left alone, unless we have worked on them. */
  openedSinceMs: number;
  hasModel: boolean;
}

function lastRunOf(record: ItemRecord | undefined, job: JobKind): LastRun {
  const last = record?.jobs[job] ?? {};
  const { finished } = last;
  // A run that finished later after a change than any run may last must have started after it.
  const hasSeen = (atMs: number) =>
    finished !== undefined && !finished.shadow && finished.atMs > atMs + JOB_ABORT_SECONDS * SECOND_MS;
  return { ...last, hasSeen };
}

export function missedForComment(
  jobs: JobTable,
  comment: ListedComment,
  record: ItemRecord | undefined,
): Owed[] {
  return definitionsIn(jobs).flatMap(([job, { missed }]) => {
    const reason = missed.comment?.(comment, lastRunOf(record, job));
    return reason ? { number: comment.number, job, reason, isNew: false } : [];
  });
}

export function dueWork(record: ItemRecord, nowMs: number): Owed[] {
  return jobsOf(record).flatMap(([job, { dueAtMs = Infinity, deferred, attempt }]) => {
    if (dueAtMs > nowMs) return [];
    let reason = attempt ? 'its lease expired' : 'its time has come';
    if (attempt?.plan) reason = 'its plan was not applied';
    if (deferred) reason = `it was put off (${deferred})`;
    return { number: record.number, job, reason, isNew: true };
  });
}

function missedBy(
  job: JobKind,
  candidate: Candidate,
  reach: Reach,
): { reason?: string | false; isNew: boolean } | undefined {
  const { item, record, config } = candidate;
  const { missed } = reach.jobs[job];
  const admission = admitListed(reach.jobs, job, candidate);
  const last = lastRunOf(record, job);
  // Unfinished work comes up among the due records if its task is dropped.
  if ('skip' in admission || (last.attempt && last.dueAtMs !== undefined)) return undefined;
  if (admission.scope === 'withdraw' && !last.finished) return undefined;

  const isOrdinary = admission.scope === 'full' && last.state !== NEEDS_HUMAN;
  const firstRun = isOrdinary && missed.firstRun?.(candidate);
  if (firstRun) {
    if (last.state === CHECKED) return { reason: firstRun, isNew: true };
    if (!last.finished) return { reason: item.createdAtMs >= reach.openedSinceMs && firstRun, isNew: true };
    if (last.finished.shadow && mayWrite(config))
      return { reason: 'its last run was in shadow mode', isNew: true };
    if (!last.finished.hadModel && reach.hasModel)
      return { reason: 'its last run had no model', isNew: true };
  }
  return { reason: missed.change?.(candidate, last), isNew: false };
}

export function missedWork(item: Item, record: ItemRecord | undefined, reach: Reach): Owed[] {
  const candidate = { item, record, config: reach.config, forced: false };
  return definitionsIn(reach.jobs).flatMap(([job]) => {
    const missed = missedBy(job, candidate, reach);
    return missed?.reason ? { number: item.number, job, reason: missed.reason, isNew: missed.isNew } : [];
  });
}
