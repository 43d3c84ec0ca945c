/** The work done under the lease: decide, save the plan, read again, apply. */
import { mayWrite } from '../admit.ts';
import { MAX_BODY_BYTES } from '../core/documents.ts';
import type { Effect } from '../core/effect.ts';
import { DeferredError, GoneError, messageOf, PermanentError, SupersededError } from '../core/errors.ts';
import type { JobRecord } from '../core/item-record.ts';
import { MAX_ATTEMPTS } from '../core/limits.ts';
import { NEEDS_HUMAN, type Plan } from '../core/plan.ts';
import type { Model } from '../core/ports.ts';
import { maskSecrets } from '../text/secrets.ts';
import { WHOLE_REPOSITORY } from '../core/task.ts';
import { isSkip } from '../job.ts';
import { applyWrites, enqueueFollowUps, followUpsOf, writesOf } from './apply.ts';
import { checkoutsFor, readContext, type RunContext } from './context.ts';
import type { Lease } from './lease.ts';
import { readItem, type ItemReading } from './read-item.ts';

const MAX_REASON_CHARACTERS = 1000;

export interface Attempt {
  work: RunContext;
  lease: Lease;
  reading: ItemReading;
  model: Model | undefined;
  /** How long each stage took. */
  stageMs: Record<string, number>;
  /** Set once the runner has given up on the item. */
  gaveUp?: Error;
}

/** An error's message, with secrets masked and cut to length. */
export function reasonOf(error: unknown): string {
  return maskSecrets(messageOf(error)).slice(0, MAX_REASON_CHARACTERS);
}

/** Stops waiting for work that ignores the signal. The lease keeps it from writing afterwards. */
function untilAborted<Value>(work: Promise<Value>, signal: AbortSignal): Promise<Value> {
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener('abort', abort, { once: true });
    work.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort));
  });
}

/** Answers past this size are not cached, so that the record stays under the store's limit. */
const MAX_KEPT_BYTES = MAX_BODY_BYTES / 3;

/** Gives `Tools.stage`: it notes each stage's duration in `stageMs`, and caches its answer for the next attempt. */
function stageRunner({ work: { services, log }, lease, stageMs }: Attempt) {
  return async <Answer>(name: string, compute: () => Promise<Answer>): Promise<Answer> => {
    if (Object.hasOwn(lease.attempt.stages, name)) return lease.attempt.stages[name] as Answer;
    const startedAtMs = services.clock.now();
    const answer = await compute()
      .finally(() => (stageMs[name] = services.clock.now() - startedAtMs))
      .catch((error: unknown) => {
        log.warn({ stage: name }, 'stage failed');
        throw error;
      });
    log.info({ stage: name, durationMs: stageMs[name] }, 'stage finished');
    if (Buffer.byteLength(JSON.stringify([lease.attempt.stages, answer])) < MAX_KEPT_BYTES)
      await lease.updateAttempt(({ stages }) => ({ stages: { ...stages, [name]: answer } }));
    return answer;
  };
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

async function decide(attempt: Attempt): Promise<Plan> {
  const { work, lease, reading, model } = attempt;
  if (!reading.subject) throw reading.failure;
  const { github, config } = reading.context;
  const { job, signal, log } = work;
  const context = { ...reading.context, record: lease.record, scope: reading.scope };
  const stage = stageRunner(attempt);
  const tools = { ...context, signal, log, model, stage, checkout: checkoutsFor(work, github) };
  const plan = await untilAborted(job.decide(reading.subject, tools), signal);
  if (reading.scope === 'withdraw') return withdrawalsOf(plan, context.previous);

  const waiting = Object.entries(lease.record.jobs).filter(([, { state }]) => state === NEEDS_HUMAN);
  const wasTheLastWaiting = waiting.length === 1 && waiting[0]?.[0] === work.task.job;
  if (!wasTheLastWaiting || plan.state === NEEDS_HUMAN || work.task.number === WHOLE_REPOSITORY) return plan;
  const { needsHuman } = config.labels;
  if (plan.effects.some((effect) => effect.type === 'labels' && effect.remove.includes(needsHuman)))
    return plan;
  return { ...plan, effects: [...plan.effects, { type: 'labels', add: [], remove: [needsHuman] }] };
}

/** Reads the item again, and throws if it has changed since the plan was made. */
async function readAgain({ work, lease, reading }: Attempt) {
  const context = readContext(work, reading.context.github, reading.context.config, lease.record);
  if (!reading.subject) return context;
  const latest = await readItem(work.job, context);
  if (!isSkip(latest) && !latest.subject) throw latest.failure;
  if (isSkip(latest) || latest.fingerprint !== reading.fingerprint)
    throw new SupersededError('The item changed while we decided.');
  return context;
}

/** A label that the configuration turns off has the empty name, and is dropped here. */
function withoutLabelsTurnedOff(effect: Effect): Effect[] {
  if (effect.type !== 'labels') return [effect];
  const [add, remove] = [effect.add.filter(Boolean), effect.remove.filter(Boolean)];
  return add.length + remove.length > 0 ? [{ ...effect, add, remove }] : [];
}

async function applyPlan(attempt: Attempt, given: Plan): Promise<Plan> {
  const { work, lease, reading } = attempt;
  const resumed = lease.attempt.plan === given;
  const plan = resumed ? given : { ...given, effects: given.effects.flatMap(withoutLabelsTurnedOff) };
  if (mayWrite(reading.context.config) && !work.services.isDry && writesOf(plan.effects).length > 0) {
    const plannedAtMs = work.services.clock.now();
    if (!resumed) await lease.updateAttempt(() => ({ plan, plannedAtMs, applied: 0, stages: {} }));
    await applyWrites(work, lease, await readAgain(attempt), resumed);
  }
  await enqueueFollowUps(work, followUpsOf(work.task, plan.effects).others);
  return plan;
}

async function giveUp(attempt: Attempt, reason: string): Promise<Plan> {
  const { work, reading } = attempt;
  attempt.gaveUp = new PermanentError(reason);
  const { config } = reading.context;
  const plan: Plan = { summary: reason, state: NEEDS_HUMAN, effects: [] };
  const own = (reading.subject && work.job.onGiveUp?.(reading.subject, { reason, config })) ?? [];
  if (reading.scope === 'check') plan.effects = own.filter(({ type }) => type === 'check-run');
  if (reading.scope === 'full' && work.task.number !== WHOLE_REPOSITORY)
    plan.effects = [{ type: 'labels', add: [config.labels.needsHuman], remove: [] }, ...own];
  try {
    return await applyPlan(attempt, plan);
  } catch (error) {
    if (!countsAsAttempt(error)) throw error;
    // Whatever stopped the job may stop the label too. The record and the alert still tell a person.
    work.log.warn({ stage: 'apply', reason: reasonOf(error) }, 'could not mark the item');
    return plan;
  }
}

function countsAsAttempt(error: unknown): boolean {
  return !(error instanceof DeferredError || error instanceof GoneError || error instanceof SupersededError);
}

/** Gives the plan that was carried out: the job's, or the one that hands the item to a person. */
export async function makeAttempt(attempt: Attempt, exhausted: boolean): Promise<Plan> {
  const { lease, work } = attempt;
  const afterLastAttempt = (reason: string) =>
    giveUp(attempt, `Gave up after ${MAX_ATTEMPTS} attempts: ${reason}`);
  if (exhausted) return afterLastAttempt(lease.attempt.error ?? 'the worker died');
  try {
    return await applyPlan(attempt, lease.attempt.plan ?? (await decide(attempt)));
  } catch (error) {
    // After a time-out nothing more can be written. The next attempt gives up, if it is the last.
    if (!countsAsAttempt(error) || work.signal.aborted) throw error;
    if (error instanceof PermanentError) return giveUp(attempt, reasonOf(error));
    if (lease.attempt.count < MAX_ATTEMPTS) throw error;
    return afterLastAttempt(reasonOf(error));
  }
}
