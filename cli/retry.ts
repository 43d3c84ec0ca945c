import { updateDocument } from '../shared/core/documents.ts';
import { DeferredError, InputError } from '../shared/core/errors.ts';
import { itemId, ITEMS, jobsOf, type ItemRecord } from '../shared/core/item-record.ts';
import { NEEDS_HUMAN } from '../shared/core/plan.ts';
import type { JobKind } from '../shared/core/task.ts';
import { withJob } from '../shared/runner/lease.ts';
import { isLeased } from '../shared/runner/rules.ts';
import { print, printJson } from './output.ts';
import type { Terminal } from './terminal.ts';
import { formatItem } from './format.ts';
import { withInstallation, type InstallationOptions } from './installation.ts';
import { findRecord } from './records.ts';

function parkedJobs(record: ItemRecord): JobKind[] {
  return jobsOf(record).flatMap(([job, { state }]) => (state === NEEDS_HUMAN ? job : []));
}

/**
 * As if a maintainer had commented the command: the jobs run forced, with fresh attempts. They keep their state
 * until then, which is how the run knows to take the label off.
 */
function freed(record: ItemRecord, nowMs: number): ItemRecord {
  if (isLeased(record, nowMs))
    throw new DeferredError('busy', `A job is working on ${formatItem(record)}. Try again shortly.`);
  let next = { ...record, updatedAtMs: nowMs };
  for (const job of parkedJobs(record)) {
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

export async function retry(
  terminal: Terminal,
  item: string,
  options: InstallationOptions & { json?: boolean },
) {
  await withInstallation(terminal, options, async (installation) => {
    const record = await findRecord(installation.store, item);
    const { installationId, repositoryId, repository, number } = record;
    const jobs = parkedJobs(record);
    if (jobs.length === 0)
      throw new InputError(`${formatItem(record)} does not wait for a person, so there is nothing to retry.`);
    const nowMs = Date.now();
    await updateDocument(
      installation.store,
      ITEMS,
      itemId(repositoryId, number),
      (latest) => latest && freed(latest, nowMs),
    );

    const task = {
      installationId,
      repositoryId,
      repository,
      number,
      cause: 'retry',
      firstSeenAt: new Date(nowMs).toISOString(),
    };
    const next = await installation.start(jobs.map((job) => ({ ...task, job })));
    if (options.json) printJson(terminal, { repository, number, jobs });
    else print(terminal.stdout, `Freed ${jobs.join(' and ')} on ${formatItem(record)}. ${next}`);
  });
}
