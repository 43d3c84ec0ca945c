/** The one way to run a job on an item: admit, read, lease, decide, save the plan, apply, release. */
import { ConfigError } from '../config/problems.ts';
import type { Config } from '../config/schema.ts';
import { DeferredError, GoneError, InputError, PermanentError } from '../core/errors.ts';
import { JOB_ABORT_SECONDS, MAX_TASK_AGE_MS } from '../core/limits.ts';
import { type JobKind, type JobResults, type JobTask, type TaskFor, addressOf } from '../core/task.ts';
import { SECOND_MS, HOUR_MS } from '../core/time.ts';
import { NO_USAGE } from '../core/usage.ts';
import { openRepository, type Repository } from '../github/repository.ts';
import { readConfig, withRepositoryLabels } from '../github/config.ts';
import { isRefusal } from '../github/errors.ts';
import { isSkip } from '../job.ts';
import { cleanText } from '../text/visible.ts';
import { makeAttempt, reasonOf, type Attempt } from './attempt.ts';
import { reportBrokenConfig } from './broken-config.ts';
import { dryServices } from './dry-run.ts';
import { finishAttempt, type RunReport } from './finish.ts';
import {
  clientFor,
  taskContext,
  readContext,
  servesRepository,
  recordingFeedback,
  type RunContext,
  type RunOptions,
} from './context.ts';
import {
  updateJobRecord,
  claim,
  readSnapshot,
  clearPendingWork,
  type Lease,
  type Snapshot,
} from './lease.ts';
import { readItem, type ItemReading } from './read-item.ts';
import { afterDeferral, afterGone } from './release.ts';
import { countPosts, deferIfQuotaLow } from './quota.ts';
import { ageOf, deferralDelayMs, isLeased, hasPendingWork } from './rules.ts';
import type { Services } from './services.ts';

function report(outcome: RunReport['outcome'], summary: string): RunReport {
  return { outcome, summary, usage: NO_USAGE, changes: [] };
}

/** An invalid configuration pauses the repository, since the defaults might do what the file forbids. */
async function configOrPause(work: RunContext, github: Repository): Promise<Config> {
  if (work.asOf?.repository && work.asOf.config) return work.asOf.config;
  try {
    const config = work.asOf?.config ?? (await readConfig(work.services, github));
    return await withRepositoryLabels(work.services, github, config);
  } catch (error) {
    if (error instanceof ConfigError && !work.services.isDry) await reportBrokenConfig(work, github, error);
    throw error;
  }
}

async function runUnderLease(parent: RunContext, lease: Lease, reading: ItemReading, exhausted: boolean) {
  const work = { ...parent, log: parent.log.child({ attempt: lease.attempt.count }) };
  const { services, task, signal, log } = work;
  const { store, clock } = services;
  const author = reading.item?.author.login;
  const account = services.isDry ? undefined : { store, clock, ...addressOf(task), author };
  const model = services.model?.open({ signal, log, clock, nowMs: work.asOf?.timeMs, account });
  const attempt: Attempt = { work, lease, reading, model, stageMs: {} };
  const result = await makeAttempt(attempt, exhausted).then(
    (plan) => ({ plan }),
    (error: unknown) => ({ error }),
  );
  await model?.close();
  return finishAttempt(attempt, result);
}

async function readAndRun(work: RunContext, snapshot: Snapshot): Promise<RunReport> {
  const { services, job } = work;
  const record = snapshot.revision === undefined ? undefined : snapshot.record;
  const known = taskContext(work, await clientFor(work), record);
  const skip = async (reason: string) => {
    await clearPendingWork(services, snapshot, work.task.job);
    return { ...report('unchanged', reason), isSkipped: true };
  };

  if (!(await servesRepository(services, work.task.repository)))
    return skip('Its owner is not among the allowed owners.');
  if (isLeased(record, known.nowMs)) throw new DeferredError('busy', 'Another worker holds the item.');
  if (!known.forced) {
    if (!hasPendingWork(known.previous, known.nowMs) && (await job.hasNothingToDo?.(known)))
      return skip('Nothing has happened.');
    await deferIfQuotaLow(work);
  }

  const github = work.asOf?.repository ?? (await openRepository(known.github, work.task.repositoryId));
  if (!(await servesRepository(services, github.fullName)))
    return skip('It has moved to an owner that is not allowed.');
  const current = { ...work, task: { ...work.task, repository: github.fullName } };
  const context = readContext(current, github, await configOrPause(current, github), record);
  const reading = await readItem(job, recordingFeedback(context, work.log));
  if (isSkip(reading)) return skip(reading.skip);

  const request = {
    job: work.task.job,
    fingerprint: reading.fingerprint,
    forced: known.forced || work.asOf !== undefined,
    finishedAtRead: known.previous.finished?.fingerprint,
  };
  const claimed = await claim(
    services,
    current.task,
    snapshot,
    request,
    cleanText(reading.item?.title ?? ''),
  );
  if (claimed.outcome === 'unchanged') return report('unchanged', 'Nothing has changed since the last run.');
  return runUnderLease(current, claimed.lease, reading, claimed.outcome === 'exhausted');
}

/** Handles an error from before the lease was taken. It is noted in the record, for the sweep and `status`. */
async function endWithoutLease({ services, task }: RunContext, error: unknown): Promise<RunReport> {
  const nowMs = services.clock.now();
  const summary = reasonOf(error);
  if (error instanceof GoneError) {
    await updateJobRecord(services, task, (job) => afterGone(job, error, summary, nowMs));
    return report('gone', summary);
  }
  // An error before the lease, such as a missing permission, is a setup problem and costs the item no attempt.
  const isSetup = error instanceof InputError || error instanceof PermanentError || isRefusal(error);
  const deferral = isSetup ? new DeferredError('configuration', summary) : error;
  if (!(deferral instanceof DeferredError)) throw error;
  const delayMs = requeueDelayMs(deferral, task, nowMs);
  const obstacle = { reason: deferral.reason, message: summary };
  if (deferral.reason !== 'busy' || delayMs === undefined)
    await updateJobRecord(services, task, (job) =>
      afterDeferral(job, obstacle, nowMs, nowMs + (delayMs ?? 0)),
    );
  return { ...report('deferred', summary), deferral, error };
}

/** When a copy of the task is to run. Undefined: none is enqueued, and the work stays due for the sweep. */
function requeueDelayMs(deferral: DeferredError, task: JobTask, nowMs: number): number | undefined {
  const isRequeued = deferral.reason !== 'configuration' && ageOf(task, nowMs) < MAX_TASK_AGE_MS;
  return isRequeued ? deferralDelayMs(deferral, task, nowMs) : undefined;
}

function logOutcome({ log }: RunContext, { outcome, summary, usage, run, deferral }: RunReport): void {
  const fields = {
    stage: 'release',
    outcome,
    summary,
    attempt: run?.attempt,
    run: run?.id,
    deferred: deferral?.reason,
    ...(usage.turns > 0 && { usage }),
  };
  if (outcome === 'needs-human') log.error(fields, 'item needs a person');
  else if (outcome === 'failed' || deferral?.reason === 'configuration') log.warn(fields, 'job failed');
  else log.info(fields, 'job ended');
}

/** Throws only when the store or the queue fails, and then the task must be delivered again. */
export async function runJob<Kind extends JobKind>(
  given: Services,
  task: TaskFor<Kind>,
  { write = true, ...options }: RunOptions = {},
): Promise<RunReport<JobResults[Kind]>> {
  const services = write && !options.asOf ? given : dryServices(given);
  const { delivery, repository, number, job, cause } = task;
  const log = services.log.child({ delivery, repository, number, job, cause });
  const timeLimit = new AbortController();
  // An offline run gets longer: it has no lease to expire, and a local model runs one stage at a time.
  const seconds = options.asOf?.repository ? HOUR_MS / SECOND_MS : JOB_ABORT_SECONDS;
  const timer = setTimeout(
    () => timeLimit.abort(new Error(`The job ran past ${seconds} s.`)),
    seconds * SECOND_MS,
  );
  const signal = AbortSignal.any([timeLimit.signal, services.shutdown ?? []].flat());
  try {
    const loaded = options.asOf?.job ?? (await services.jobs[job].load());
    const work = { ...options, services, task, job: loaded, log, signal };
    const snapshot = await readSnapshot(services.store, task);
    const ended = await readAndRun(work, snapshot).catch((error: unknown) => endWithoutLease(work, error));
    const delayMs = ended.deferral && requeueDelayMs(ended.deferral, task, services.clock.now());
    if (delayMs !== undefined) await services.queue.enqueue({ ...task, next: undefined }, { delayMs });
    logOutcome(work, ended);
    // The job has succeeded, so a failure to count its posts is only logged.
    await countPosts(work, ended.changes).catch((error: unknown) =>
      log.warn({ reason: reasonOf(error) }, 'could not count the posts'),
    );
    // Its plan came from the job that the task names.
    return ended as RunReport<JobResults[Kind]>;
  } finally {
    clearTimeout(timer);
    // Aborts whatever the job left running, such as a parallel stage.
    timeLimit.abort(new Error('The job has ended.'));
  }
}
