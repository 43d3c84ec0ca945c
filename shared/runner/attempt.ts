/** The work done under the lease: decide, save the plan, read again, apply. */
import { mayWrite } from '../admit.ts';
import type { Effect } from '../core/effect.ts';
import { DeferredError, GoneError, messageOf, PermanentError, SupersededError } from '../core/errors.ts';
import type { JobRecord } from '../core/item-record.ts';
import { MAX_ATTEMPTS } from '../core/limits.ts';
import { NEEDS_HUMAN, type Plan } from '../core/plan.ts';
import type { Model } from '../core/ports.ts';
import { maskSecrets } from '../text/secrets.ts';
import { WHOLE_REPOSITORY } from '../core/task.ts';
import { isSkip } from '../job.ts';
import { applyWrites, enqueueFollowUps, followUpsOf, writesOf, type WriteState } from './apply.ts';
import { checkoutsFor, readContext, type RunContext } from './context.ts';
import type { Lease } from './lease.ts';
import { readItem, type ItemReading } from './read-item.ts';
import type { Stages } from './stages.ts';

const MAX_REASON_CHARACTERS = 1000;

export interface Attempt {
  work: RunContext;
  lease: Lease;
  seen: ItemReading;
  model: Model | undefined;
  stages: Stages;
  writes: WriteState;
  /** Set once the runner has given up on the item. */
  gaveUp?: Error;
}

/** An error's message, fit to be stored and shown. */
export function reasonOf(error: unknown): string {
  return maskSecrets(messageOf(error)).slice(0, MAX_REASON_CHARACTERS);
}

/** Gives up on work that ignores the signal. The lease keeps it from writing afterwards. */
function untilAborted<Value>(work: Promise<Value>, signal: AbortSignal): Promise<Value> {
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener('abort', abort, { once: true });
    work.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort));
  });
}

function isWithdrawal(effect: Effect): boolean {
  if (effect.type === 'comment') return effect.mode === 'edit';
  return effect.type === 'delete-comment' || effect.type === 'dismiss-review' || effect.type === 'labels';
}

/** The part of a plan that takes back what we posted. The job's state stays as it was. */
function withdrawalsOf({ summary, effects, flags }: Plan, { state }: JobRecord): Plan {
  const kept = effects
    .filter(isWithdrawal)
    .map((effect) => (effect.type === 'labels' ? { ...effect, add: [] } : effect));
  return { summary, state, flags, effects: kept };
}

async function decide({ work, lease, seen, model, stages }: Attempt): Promise<Plan> {
  if (!seen.subject) throw seen.failure;
  const { github, config } = seen.context;
  const { job, signal, log } = work;
  const context = { ...seen.context, record: lease.record };
  const tools = { ...context, signal, log, model, stage: stages.stage, checkout: checkoutsFor(work, github) };
  const plan = await untilAborted(job.decide(seen.subject, tools), signal);
  if (seen.scope === 'withdraw') return withdrawalsOf(plan, context.previous);

  const parked = Object.entries(lease.record.jobs).filter(([, { state }]) => state === NEEDS_HUMAN);
  const wasTheLastParked = parked.length === 1 && parked[0]?.[0] === work.task.job;
  if (!wasTheLastParked || plan.state === NEEDS_HUMAN || work.task.number === WHOLE_REPOSITORY) return plan;
  const isUnlabelled = plan.effects.some(
    (effect) => effect.type === 'labels' && effect.remove.includes(config.labels.needsHuman),
  );
  return isUnlabelled
    ? plan
    : {
        ...plan,
        effects: [...plan.effects, { type: 'labels', add: [], remove: [config.labels.needsHuman] }],
      };
}

/** Reads the item again, and throws if the plan was made for something that is no longer there. */
async function readAgain({ work, lease, seen }: Attempt) {
  const context = readContext(work, seen.context.github, seen.context.config, lease.record);
  if (!seen.subject) return context;
  const latest = await readItem(work.job, context);
  if (!isSkip(latest) && !latest.subject) throw latest.failure;
  if (isSkip(latest) || latest.fingerprint !== seen.fingerprint)
    throw new SupersededError('The item changed while we decided.');
  return context;
}

async function carryOut(attempt: Attempt, plan: Plan): Promise<Plan> {
  const { work, lease, seen } = attempt;
  if (mayWrite(seen.context.config) && !work.services.isDry && writesOf(plan.effects).length > 0) {
    const resumed = lease.attempt.plan === plan;
    if (!resumed)
      await lease.updateAttempt(() => ({
        plan,
        plannedAtMs: work.services.clock.now(),
        applied: 0,
        stages: {},
      }));
    await applyWrites(work, lease, await readAgain(attempt), resumed, attempt.writes);
  }
  await enqueueFollowUps(work, followUpsOf(work.task, plan.effects).others);
  return plan;
}

async function park(attempt: Attempt, reason: string): Promise<Plan> {
  const { work, seen } = attempt;
  attempt.gaveUp = new PermanentError(reason);
  const plan: Plan = { summary: reason, state: NEEDS_HUMAN, effects: [] };
  if (work.task.number !== WHOLE_REPOSITORY && seen.scope === 'full') {
    plan.effects.push({ type: 'labels', add: [seen.context.config.labels.needsHuman], remove: [] });
    if (seen.subject) plan.effects.push(...(work.job.onGiveUp?.(seen.subject, reason) ?? []));
  }
  try {
    return await carryOut(attempt, plan);
  } catch (error) {
    if (!isOurFailure(error)) throw error;
    // Whatever stopped the job may stop the label too. The record and the alert still tell a person.
    work.log.warn({ stage: 'apply', reason: reasonOf(error) }, 'could not mark the item');
    return plan;
  }
}

function isOurFailure(error: unknown): boolean {
  return !(error instanceof DeferredError || error instanceof GoneError || error instanceof SupersededError);
}

/** Gives the plan that was carried out: the job's, or the one that parks it. */
export async function makeAttempt(attempt: Attempt, exhausted: boolean): Promise<Plan> {
  const { lease, work } = attempt;
  if (exhausted)
    return park(
      attempt,
      `Gave up after ${MAX_ATTEMPTS} attempts: ${lease.attempt.error ?? 'the worker died'}`,
    );
  try {
    return await carryOut(attempt, lease.attempt.plan ?? (await decide(attempt)));
  } catch (error) {
    // After a time-out there is no time left to park it; the next claim will.
    if (!isOurFailure(error) || work.signal.aborted) throw error;
    if (error instanceof PermanentError) return park(attempt, reasonOf(error));
    if (lease.attempt.count < MAX_ATTEMPTS) throw error;
    return park(attempt, `Gave up after ${MAX_ATTEMPTS} attempts: ${reasonOf(error)}`);
  }
}
