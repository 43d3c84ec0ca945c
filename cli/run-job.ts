import { readDocument } from '../shared/core/documents.ts';
import { itemId, ITEMS } from '../shared/core/item-record.ts';
import { NEEDS_HUMAN } from '../shared/core/plan.ts';
import type { JobKind, JobTask } from '../shared/core/task.ts';
import type { Skip } from '../shared/job.ts';
import { writesOf } from '../shared/runner/apply.ts';
import type { RunOptions } from '../shared/runner/context.ts';
import { throwIfUnfinished } from '../shared/runner/finish.ts';
import { runWithFollowUps } from '../shared/runner/run-tasks.ts';
import type { Services } from '../shared/runner/services.ts';
import { connect, requireCredentials } from '../shared/runner/connect.ts';
import { outputOf, withhold, type JobOutput } from './effects.ts';
import { EXIT } from './failure.ts';
import type { ItemReference } from './item-reference.ts';
import { openLocalCheckout, type RepoOptions } from './local-checkout.ts';
import { withLocalServices } from './local.ts';
import type { Terminal } from './terminal.ts';

async function runOnce(services: Services, task: JobTask, options: RunOptions) {
  const report = (await runWithFollowUps(services, task, { ...options, only: task.job })).at(-1)!;
  throwIfUnfinished(report);
  return { report, output: outputOf(report) };
}

async function apply(terminal: Terminal, services: Services, task: JobTask, force?: boolean) {
  const { report, output } = await runOnce(services, task, { force });
  const record = await readDocument(services.store, ITEMS, itemId(task.repositoryId, task.number));
  const { result, state } = record?.jobs[task.job] ?? {};
  if (report.outcome === 'needs-human' || state === NEEDS_HUMAN) terminal.exitCode = EXIT.needsPerson;
  if (output.plan.result !== undefined) return output;
  if (report.isSkipped || (result === undefined && !report.plan)) return { skip: report.summary };
  return { ...output, plan: { ...output.plan, result, state } };
}

/** Where `--apply` would judge nothing, the person still gets the judgement they asked for, and is told so. */
async function preview(services: Services, task: JobTask, force?: boolean) {
  const { report, output } = await runOnce(services, task, { write: false, force });
  if (output.plan.result !== undefined || writesOf(output.plan.effects).length > 0) return output;
  const forced = force ? { report, output } : await runOnce(services, task, { write: false, force: true });
  return forced.report.plan ? withhold(forced.output, report.summary) : { skip: report.summary };
}

/** Runs one job on a GitHub item. */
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
      // Checked now: inside the job, a wrong folder would cost the item an attempt and in the end a label.
      await openLocalCheckout(terminal, options);
      services.checkout = ({ commit, signal }) =>
        openLocalCheckout(terminal, { repo: options.repo, rev: commit ?? options.rev }, signal);
    }
    const task = (await connect(services, repository)).task(job, number);
    return options.apply
      ? apply(terminal, services, task, options.force)
      : preview(services, task, options.force);
  }) as Promise<JobOutput<Result> | Skip>;
}
