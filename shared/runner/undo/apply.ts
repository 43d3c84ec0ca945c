/**
 * Applies steps with the runner's lease and writer. It is not a job: a maintainer who reaches for `undo` has often
 * switched to shadow mode first, in which the runner writes nothing.
 */
import type { JobRecord } from '../../core/item-record.ts';
import { type RunRecord, newRunId, saveRun } from '../../core/run-record.ts';
import type { Conversation } from '../../core/subject.ts';
import { NO_USAGE } from '../../core/usage.ts';
import { itemReader } from '../../github/conversation.ts';
import { applyWrites } from '../apply.ts';
import { claim, readSnapshot } from '../lease.ts';
import { withoutPendingWork } from '../rules.ts';
import type { Connected } from '../connect.ts';
import type { UndoStep } from './plan.ts';

/** Cancels a half-applied plan and the job's next scheduled run, either of which would build on what was undone. */
function withPlansCancelled({ wakeAtMs, ...job }: JobRecord, nowMs: number): JobRecord {
  if (!job.attempt?.applied) return { ...job, dueAtMs: job.dueAtMs === wakeAtMs ? undefined : job.dueAtMs };
  const finished = { ...job.finished, fingerprint: job.attempt.fingerprint, atMs: nowMs };
  return withoutPendingWork({ ...job, finished }, nowMs);
}

/** `runs` are one item's. What is reversed is worked out from a read made under the lease. */
export async function applyUndo(
  { services, github, ...connected }: Connected,
  runs: [RunRecord, ...RunRecord[]],
  planSteps: (conversation: Conversation) => UndoStep[],
): Promise<UndoStep[]> {
  const { store, clock, log } = services;
  const [{ job, number, title, installationId }] = runs;
  const task = { ...connected.task(job, number, 'undo'), installationId };
  const startedAtMs = clock.now();
  const snapshot = await readSnapshot(store, task);
  const finishedAtRead = snapshot.record.jobs[job]?.finished?.fingerprint;
  const request = { job, fingerprint: `undo ${startedAtMs}`, forced: true, finishedAtRead };
  const claimed = await claim(services, task, snapshot, request, title);
  if (claimed.outcome === 'unchanged') return [];

  const { lease } = claimed;
  const { posted, unlogged } = lease.record;
  const summary = `Undid ${runs.map(({ id }) => id).join(', ')}.`;
  try {
    const reader = itemReader(github, number);
    const steps = planSteps(await reader.conversation());
    const plan = { summary, effects: steps.flatMap(({ effect }) => effect ?? []) };
    await lease.updateAttempt(() => ({ plan, plannedAtMs: clock.now() }));
    await applyWrites({ services, task, log, signal: new AbortController().signal }, lease, {
      github,
      ...reader,
    });
    return steps;
  } finally {
    const finishedAtMs = clock.now();
    const changes = lease.record.unlogged?.slice(unlogged?.length) ?? [];
    const jobs = { ...lease.record.jobs };
    for (const run of runs)
      jobs[run.job] = withPlansCancelled(snapshot.record.jobs[run.job] ?? {}, finishedAtMs);
    // The ids of deleted comments stay in `posted`, so that no job posts them again.
    await lease.update((record) => ({ ...record, jobs, posted, unlogged, lease: undefined }));
    const times = { firstSeenAtMs: startedAtMs, startedAtMs, finishedAtMs, stageMs: {} };
    const undo = { id: newRunId(), cause: task.cause, isUndo: true, attempt: 1, outcome: 'done' } as const;
    if (changes.length > 0)
      await saveRun(store, {
        ...runs[0],
        ...undo,
        ...times,
        summary,
        plan: undefined,
        changes,
        usage: NO_USAGE,
      });
  }
}
