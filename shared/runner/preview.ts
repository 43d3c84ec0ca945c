import type { Config } from '../config/schema.ts';
import { readDocument } from '../core/documents.ts';
import { itemId, ITEMS } from '../core/item-record.ts';
import { JOB_ABORT_SECONDS } from '../core/limits.ts';
import type { Plan } from '../core/plan.ts';
import type { JobTask } from '../core/task.ts';
import { SECOND_MS } from '../core/time.ts';
import { NO_USAGE, type Usage } from '../core/usage.ts';
import { openRepository } from '../github/client.ts';
import { readConfig } from '../github/config.ts';
import type { ReadContext, Skip } from '../job.ts';
import { checkoutsFor, clientFor, readContext } from './context.ts';
import { isSkip } from './read-item.ts';
import type { Services } from './services.ts';
import { createStages } from './stages.ts';

export interface PreviewOptions {
  forced?: boolean;
  config?: Config;
  /** Replaces parts of what the job reads, such as the conversation as it stood on an earlier day. */
  amend?(context: ReadContext): ReadContext;
}

export interface Preview {
  subject: object;
  plan: Plan;
  usage: Usage;
  stageMs: Record<string, number>;
}

/** A dry run: the plan that a job would make now. It takes no lease and leaves no record, so it stops no later run. */
export async function previewJob(
  services: Services,
  task: JobTask,
  options: PreviewOptions = {},
): Promise<Preview | Skip> {
  const { log, clock, store } = services;
  const signal = AbortSignal.timeout(JOB_ABORT_SECONDS * SECOND_MS);
  const work = { services, task, forced: options.forced ?? false, signal, log };
  const job = await services.jobs[task.job]();
  const github = await openRepository(await clientFor(work), task.repositoryId);
  const record = await readDocument(store, ITEMS, itemId(task.repositoryId, task.number));
  const current = readContext(work, github, options.config ?? (await readConfig(github)), record);
  const context = options.amend?.(current) ?? current;

  const subject = await job.read(context);
  if (isSkip(subject)) return subject;
  const model = services.model?.open({ signal, log });
  const { stage, stageMs } = createStages(clock, log);
  const plan = await job.decide(subject, {
    ...context,
    signal,
    log,
    model,
    stage,
    checkout: checkoutsFor(work, github),
  });
  return { subject, plan, usage: model?.usage() ?? NO_USAGE, stageMs };
}
