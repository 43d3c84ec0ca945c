import { readDocument } from '../shared/core/documents.ts';
import type { Change } from '../shared/core/effect.ts';
import { GoneError, PermanentError } from '../shared/core/errors.ts';
import { itemId, ITEMS } from '../shared/core/item-record.ts';
import { NEEDS_HUMAN, type Plan } from '../shared/core/plan.ts';
import type { JobKind, JobTask } from '../shared/core/task.ts';
import type { Usage } from '../shared/core/usage.ts';
import type { Skip } from '../shared/job.ts';
import { isSkip } from '../shared/runner/read-item.ts';
import { previewJob } from '../shared/runner/preview.ts';
import { runJob, type RunReport } from '../shared/runner/run.ts';
import type { Services } from '../shared/runner/services.ts';
import { connect, requireCredentials } from './connect.ts';
import { EXIT } from './failure.ts';
import type { ItemReference } from './item-reference.ts';
import { openLocalCheckout, type RepoOptions } from './local-checkout.ts';
import { withLocalServices } from './local.ts';
import type { Terminal } from './terminal.ts';

export interface JobOutput<Result> {
  plan: Plan<Result>;
  usage: Usage;
  /** Empty on a dry run. */
  changes: Change[];
  runId?: string;
}

/** Turns the outcomes that are no result into the errors that give their exit codes. */
export function throwIfUnfinished({ outcome, summary, deferral }: RunReport): void {
  if (deferral) throw deferral;
  if (outcome === 'gone') throw new GoneError(summary);
  if (outcome === 'failed' || outcome === 'superseded') throw new Error(summary);
}

/** A command does one job and ends, so nothing would work on what it enqueued. Its exit code says when to run it again. */
export function withoutQueue(services: Services): Services {
  return { ...services, queue: { enqueue: async () => {} } };
}

async function apply(
  terminal: Terminal,
  services: Services,
  task: JobTask,
  forced: boolean,
): Promise<JobOutput<unknown> | Skip> {
  const report = await runJob(withoutQueue(services), task, { forced });
  throwIfUnfinished(report);
  if (report.outcome === 'needs-human') {
    if (report.plan?.result === undefined) throw new PermanentError(report.summary);
    terminal.exitCode = EXIT.needsPerson;
  }
  if (report.plan?.result !== undefined) return { ...report, plan: report.plan };

  const record = await readDocument(services.store, ITEMS, itemId(task.repositoryId, task.number));
  const { result, state } = record?.jobs[task.job] ?? {};
  if (state === NEEDS_HUMAN) terminal.exitCode = EXIT.needsPerson;
  if (result === undefined && !report.plan) return { skip: report.summary };
  return { ...report, plan: { summary: report.summary, effects: [], ...report.plan, result, state } };
}

/** Runs a job on a GitHub item. Without `apply` it is a dry run, which decides afresh whatever was done before. */
export function runItemJob<Result = unknown>(
  terminal: Terminal,
  job: JobKind,
  { repository, number }: ItemReference,
  options: RepoOptions & { apply?: boolean; force?: boolean },
): Promise<JobOutput<Result> | Skip> {
  return withLocalServices(terminal, async (local) => {
    if (options.apply) requireCredentials(local);
    const services: Services = { ...local };
    if (options.repo !== undefined || options.rev !== undefined) {
      // Found wrong inside the job, they would cost the item an attempt and in the end a label.
      await openLocalCheckout(terminal, options);
      services.checkout = ({ commit, signal }) =>
        openLocalCheckout(terminal, { repo: options.repo, rev: commit ?? options.rev }, signal);
    }
    const task = (await connect(services, repository)).task(job, number);
    if (options.apply) return apply(terminal, services, task, options.force ?? false);
    const preview = await previewJob(services, task, { forced: true });
    return isSkip(preview) ? preview : { plan: preview.plan, usage: preview.usage, changes: [] };
  }) as Promise<JobOutput<Result> | Skip>;
}
