import { updateDocument } from '../core/documents.ts';
import { DeferredError } from '../core/errors.ts';
import { itemId, ITEMS, jobsOf, type ItemRecord } from '../core/item-record.ts';
import { NEEDS_HUMAN } from '../core/plan.ts';
import type { Store } from '../core/ports.ts';
import type { JobKind, JobTask } from '../core/task.ts';
import { withJob } from './lease.ts';
import { isLeased } from './rules.ts';

function jobsNeedingPerson(record: ItemRecord): JobKind[] {
  return jobsOf(record).flatMap(([job, { state }]) => (state === NEEDS_HUMAN ? job : []));
}

/**
 * As if a maintainer had commented the command: the jobs run forced, with fresh attempts. They keep their state
 * until then, which is how the run knows to take the label off.
 */
function withRetryRequested(record: ItemRecord, nowMs: number): ItemRecord {
  if (isLeased(record, nowMs))
    throw new DeferredError(
      'busy',
      `A job is working on ${record.repository}#${record.number}. Try again shortly.`,
    );
  let next = { ...record, updatedAtMs: nowMs };
  for (const job of jobsNeedingPerson(record)) {
    next = withJob(next, job, (kept) => ({
      ...kept,
      attempt: undefined,
      deferred: undefined,
      dueAtMs: nowMs,
    }));
    // Negative, so that it is never the id of a comment.
    next.requests = { ...next.requests, [job]: -nowMs };
  }
  return next;
}

/** Marks the item's jobs that wait for a person as due again, and gives the tasks that start them. */
export async function requestRetry(store: Store, record: ItemRecord, nowMs: number): Promise<JobTask[]> {
  const { installationId, repositoryId, repository, number } = record;
  const jobs = jobsNeedingPerson(record);
  if (jobs.length > 0)
    await updateDocument(
      store,
      ITEMS,
      itemId(repositoryId, number),
      (latest) => latest && withRetryRequested(latest, nowMs),
    );
  const firstSeenAt = new Date(nowMs).toISOString();
  return jobs.map((job) => ({
    job,
    installationId,
    repositoryId,
    repository,
    number,
    cause: 'retry',
    firstSeenAt,
  }));
}
