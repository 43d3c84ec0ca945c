/** Whether something that only a person can mend is holding up a repository's work. */
import type { Attention } from '../core/attention.ts';
import type { DeferralReason } from '../core/errors.ts';
import { hasEnded, jobsOf, type ItemRecord, type JobRecord } from '../core/item-record.ts';
import { NEEDS_HUMAN } from '../core/plan.ts';
import { WHOLE_REPOSITORY } from '../core/task.ts';
import { HOUR_MS } from '../core/time.ts';

export type Block = Attention & { action: string };

const SEE_DOCTOR = 'fix the cause; `repokeeper doctor` checks the setup';
/** An outage that lasts this long is more likely a wrong address. */
const LONG_OUTAGE_MS = 3 * HOUR_MS;
/** GitHub's words for a permission that the App or the token lacks. */
const NO_PERMISSION = /not accessible by/i;

const DEFERRALS: Partial<Record<DeferralReason, { fallback: string; action: string }>> = {
  configuration: { fallback: 'a setting, key or permission is wrong', action: SEE_DOCTOR },
  budget: { fallback: 'a daily model budget is spent', action: 'raise the limit, or wait for 00:00 UTC' },
  outage: { fallback: 'GitHub or the model is down', action: SEE_DOCTOR },
};

function blockOf(record: ItemRecord, job: JobRecord, nowMs: number): Block | undefined {
  const { deferred, obstacle, state, summary = '', finished } = job;
  const deferral = deferred && DEFERRALS[deferred];
  const sinceMs = obstacle?.sinceMs ?? finished?.atMs ?? record.updatedAtMs;
  if (deferral && (deferred !== 'outage' || nowMs - sinceMs > LONG_OUTAGE_MS))
    return {
      kind: 'blocked',
      reason: obstacle?.message ?? deferral.fallback,
      sinceMs,
      action: deferral.action,
    };
  if (state !== NEEDS_HUMAN) return undefined;
  if (record.number === WHOLE_REPOSITORY)
    return { kind: 'blocked', reason: summary, sinceMs, action: SEE_DOCTOR };
  const isRefused = NO_PERMISSION.test(summary) && !hasEnded(record);
  const action = 'grant the permission, then `repokeeper retry` each stuck item';
  return isRefused ? { kind: 'blocked', reason: summary, sinceMs, action } : undefined;
}

/** One line for the repository, however many of its items wait: the latest cause, since the earliest of them. */
export function blockIn(records: ItemRecord[], nowMs: number): Block | undefined {
  const blocks = records
    .toSorted((first, second) => second.updatedAtMs - first.updatedAtMs)
    .flatMap((record) => jobsOf(record).flatMap(([, job]) => blockOf(record, job, nowMs) ?? []));
  const sinceMs = blocks.reduce((earliest, block) => Math.min(earliest, block.sinceMs), Infinity);
  return blocks[0] && { ...blocks[0], reason: `blocked: ${blocks[0].reason}`, sinceMs };
}
