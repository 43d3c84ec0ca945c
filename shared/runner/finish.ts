/** Ends an attempt: turns its result into an outcome, logs the run and releases the lease. */
import { mayWrite } from '../admit.ts';
import type { Change } from '../core/effect.ts';
import { DeferredError, GoneError, SupersededError, PermanentError } from '../core/errors.ts';
import { textDigest, type ItemRecord } from '../core/item-record.ts';
import { LISTING_LAG_MS } from '../core/limits.ts';
import { NEEDS_HUMAN, type Plan } from '../core/plan.ts';
import { type RunOutcome, type RunRecord, newRunId, saveRun } from '../core/run-record.ts';
import { WHOLE_REPOSITORY, addressOf } from '../core/task.ts';
import { NO_USAGE, type Usage } from '../core/usage.ts';
import { inboxUpdates } from '../inbox/updates.ts';
import { enqueueFollowUps, followUpsOf } from './apply.ts';
import { reasonOf, type Attempt } from './attempt.ts';
import { LeaseLostError, withJob, type JobChange } from './lease.ts';
import { afterDeferral, afterGone, afterPlan, SWEEP_GRACE_MS } from './release.ts';
import { deferralDelayMs } from './rules.ts';

export interface RunReport<Result = unknown> {
  outcome: RunOutcome;
  summary: string;
  plan?: Plan<Result>;
  usage: Usage;
  changes: Change[];
  /** Set when an attempt was made. It is stored only if it decided, changed, spent or failed. */
  run?: RunRecord;
  /** The job does not apply, and `summary` says why. */
  isSkipped?: boolean;
  /** What made it fail, wait or give up. */
  error?: unknown;
  /** Set when the work was put off. */
  deferral?: DeferredError;
}

/** For a caller that waits for the result: throws what kept the run from giving one. */
export function finished<Report extends RunReport>(report: Report): Report {
  const { outcome, summary, deferral, error } = report;
  if (deferral) throw deferral;
  if (outcome === 'gone') throw new GoneError(summary);
  if (outcome === 'failed' || outcome === 'superseded') throw error;
  if (outcome === 'needs-human' && error) throw new PermanentError(summary);
  return report;
}

export type AttemptResult = { plan: Plan } | { error: unknown };

interface Ending extends Pick<RunReport, 'outcome' | 'summary' | 'plan' | 'deferral'> {
  release: (record: ItemRecord) => ItemRecord;
}

function outcomeOf({ work, reading, lease }: Attempt, result: AttemptResult, nowMs: number): Ending {
  const { task } = work;
  if ('plan' in result) {
    const { plan } = result;
    const { config, record, hasModel } = reading.context;
    const request = record?.requests?.[task.job];
    const last = {
      fingerprint: reading.fingerprint,
      request,
      atMs: nowMs,
      shadow: !mayWrite(config),
      hadModel: hasModel,
      text: reading.item && textDigest(reading.item),
    };
    const outcome = plan.state === NEEDS_HUMAN ? 'needs-human' : 'done';
    return { outcome, summary: plan.summary, plan, release: (held) => afterPlan(held, task, plan, last) };
  }
  const { error } = result;
  const summary = reasonOf(error);
  const ending = (outcome: RunOutcome, change: JobChange): Ending => ({
    outcome,
    summary,
    plan: lease.attempt.plan,
    release: (held) => withJob(held, task.job, change),
  });

  const dueAtMs = nowMs + SWEEP_GRACE_MS;
  if (error instanceof DeferredError) {
    const retryAtMs = nowMs + deferralDelayMs(error, task, nowMs);
    const obstacle = { reason: error.reason, message: summary };
    // A deferred attempt is not counted.
    const uncounted = () => ({ ...lease.attempt, count: lease.attempt.count - 1 });
    const defer: JobChange = (job) =>
      afterDeferral({ ...job, attempt: uncounted() }, obstacle, nowMs, retryAtMs);
    return { ...ending('deferred', defer), deferral: error };
  }
  if (error instanceof SupersededError)
    return ending('superseded', (job) => ({ ...job, attempt: undefined, dueAtMs }));
  if (error instanceof GoneError) return ending('gone', (job) => afterGone(job, error, summary, nowMs));
  return ending('failed', (job) => ({ ...job, attempt: { ...lease.attempt, error: summary }, dueAtMs }));
}

function isWorthLogging({ number, outcome, plan, changes, usage }: RunRecord): boolean {
  if (changes.length > 0 || usage.turns > 0) return true;
  if (outcome !== 'done') return outcome !== 'deferred' && outcome !== 'superseded';
  return number !== WHOLE_REPOSITORY && (plan?.result !== undefined || Boolean(plan?.effects.length));
}

function runRecord(
  { work, lease, reading, model, stageMs }: Attempt,
  { outcome, summary, plan }: Omit<Ending, 'release'>,
  finishedAtMs: number,
): RunRecord {
  const { job, cause, firstSeenAt } = work.task;
  return {
    id: newRunId(),
    ...addressOf(work.task),
    title: lease.record.title,
    job,
    cause,
    attempt: lease.attempt.count,
    firstSeenAtMs: Date.parse(firstSeenAt),
    startedAtMs: reading.context.nowMs,
    finishedAtMs,
    outcome,
    summary,
    shadow: !mayWrite(reading.context.config),
    plan: plan && ({ ...plan, memory: undefined } as Plan),
    changes: lease.record.unlogged ?? [],
    usage: model?.usage() ?? NO_USAGE,
    stageMs,
  };
}

export async function finishAttempt(attempt: Attempt, result: AttemptResult): Promise<RunReport> {
  const { work, lease } = attempt;
  const { store, clock, queue } = work.services;
  const nowMs = clock.now();
  const { release, ...ending } = outcomeOf(attempt, result, nowMs);
  const run = runRecord(attempt, ending, nowMs);
  const error = 'error' in result ? result.error : attempt.gaveUp;
  const report = { ...ending, run, usage: run.usage, changes: run.changes, error };
  // A run on a file, or a replay, stores nothing.
  if (work.asOf) return report;
  if (isWorthLogging(run)) await saveRun(store, run);
  if (error instanceof LeaseLostError) throw error;

  // GitHub may hold a write whose answer we missed. The item stays locked until its listing has caught up.
  const staysLocked =
    lease.isWriteInDoubt &&
    ['deferred', 'failed'].includes(ending.outcome) &&
    ending.deferral?.reason !== 'rate-limit';
  const cooldown = staysLocked
    ? { token: '', job: work.task.job, expiresAtMs: nowMs + LISTING_LAG_MS }
    : undefined;
  const before = lease.record;
  await lease.update((record) => ({ ...release(record), lease: cooldown, unlogged: undefined }));

  if ('plan' in result) await enqueueFollowUps(work, followUpsOf(work.task, result.plan.effects).own);
  if (attempt.reading.context.config.inbox.issue)
    await enqueueFollowUps(work, inboxUpdates(before, lease.record));
  if (ending.outcome === 'superseded') await queue.enqueue({ ...work.task, next: undefined });
  return report;
}
