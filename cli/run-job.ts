import * as v from 'valibot';
import { readRecord } from '../shared/core/item-record.ts';
import { CHECKED, NEEDS_HUMAN } from '../shared/core/plan.ts';
import type { JobKind, JobResults } from '../shared/core/task.ts';
import { writesOf } from '../shared/runner/apply.ts';
import { type RunReport, finished } from '../shared/runner/finish.ts';
import { runWithFollowUps } from '../shared/runner/run-tasks.ts';
import { type JobOutput, outputOf, withhold } from './effects.ts';
import { EXIT } from './failure.ts';
import { withRepository } from './installation.ts';
import type { ItemReference } from './item-reference.ts';
import { localCheckouts } from './local-checkout.ts';
import type { Terminal, Flags } from './terminal.ts';

/**
 * A dry run. Where `--apply` would judge nothing, `run` is asked to insist: the person still gets the judgement
 * that they asked for, and is told that nothing would be written.
 */
export async function preview<Result>(run: (insist: boolean) => Promise<RunReport<Result>>) {
  const report = await run(false);
  const output = outputOf(report);
  const { result, state, effects } = output.plan;
  if (result !== undefined || (writesOf(effects).length > 0 && state !== CHECKED)) return output;
  const forced = await run(true);
  return forced.plan ? withhold(outputOf(forced), report.summary) : { ...output, isSkipped: true };
}

/** Runs one job on a GitHub item. If it judges nothing anew, its last result is given, provided that it fits `schema`. */
export async function runItemJob<Kind extends JobKind, Stored>(
  terminal: Terminal,
  job: Kind,
  schema: v.GenericSchema<Stored>,
  { repository, number }: ItemReference,
  options: Flags,
): Promise<JobOutput<JobResults[Kind] | Stored>> {
  const local = await localCheckouts(terminal, options);
  return withRepository(terminal, repository, options, async (connected) => {
    const services = { ...connected.services, ...local };
    async function run(insist: boolean) {
      const how = { write: options.apply ?? false, force: insist || options.force, only: job };
      const reports = await runWithFollowUps(services, connected.task(job, number), how);
      return finished(reports.at(-1)!);
    }
    if (!options.apply) return preview(run);

    const report = await run(false);
    const output = outputOf(report);
    const record = await readRecord(services.store, connected.github.id, number);
    const { result: stored, state } = record?.jobs[job] ?? {};
    const result = state !== CHECKED && v.is(schema, stored) ? stored : undefined;
    if (report.outcome === 'needs-human' || state === NEEDS_HUMAN) terminal.exitCode = EXIT.needsPerson;
    if (output.plan.result !== undefined) return output;
    if (report.isSkipped || (result === undefined && !report.plan)) return { ...output, isSkipped: true };
    return { ...output, plan: { ...output.plan, result, state } };
  });
}
