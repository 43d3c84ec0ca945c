/**
 * Applies reversals under the item's lease. It is no job: a maintainer who reaches for `undo` has often
 * switched to shadow mode first, in which the runner writes nothing.
 */
import { randomBytes } from 'node:crypto';
import { encode } from '../../core/documents.ts';
import type { Change } from '../../core/effect.ts';
import type { JobRecord } from '../../core/item-record.ts';
import { RUNS, type RunRecord } from '../../core/run-record.ts';
import type { Conversation } from '../../core/subject.ts';
import { NO_USAGE } from '../../core/usage.ts';
import { readConversation } from '../../github/conversation.ts';
import { ensureEffect } from '../../github/write-effect.ts';
import { claim, readSnapshot } from '../lease.ts';
import { withoutPendingWork } from '../rules.ts';
import type { Services } from '../services.ts';
import type { Connected } from '../connect.ts';
import type { Reversal } from './plan.ts';

const UNDO_CAUSE = 'undo';

/** Cancels a half-applied plan and the job's next scheduled run, either of which would build on what was undone. */
function withPlansCancelled(job: JobRecord, nowMs: number): JobRecord {
  const { attempt, finished, wakeAtMs } = job;
  if (attempt?.applied) {
    return withoutPendingWork(
      {
        ...job,
        wakeAtMs: undefined,
        finished: { ...finished, fingerprint: attempt.fingerprint, atMs: nowMs },
      },
      nowMs,
    );
  }
  return { ...job, wakeAtMs: undefined, dueAtMs: job.dueAtMs === wakeAtMs ? undefined : job.dueAtMs };
}

/** `runs` are one item's. What is reversed is worked out from a read made under the lease. */
export async function applyUndo(
  services: Services,
  connected: Connected,
  runs: [RunRecord, ...RunRecord[]],
  plan: (conversation: Conversation) => Reversal[],
): Promise<Reversal[]> {
  const { store, clock } = services;
  const { github } = connected;
  const [{ job, number, title, installationId }] = runs;
  const task = { ...connected.task(job, number, UNDO_CAUSE), installationId };
  const startedAtMs = clock.now();
  const snapshot = await readSnapshot(store, task);
  const before = snapshot.record.jobs;
  const request = {
    job,
    fingerprint: `${UNDO_CAUSE} ${startedAtMs}`,
    forced: true,
    finishedAtRead: before[job]?.finished?.fingerprint,
  };
  const claimed = await claim(services, task, snapshot, request, title);
  if (claimed.outcome === 'unchanged') return [];
  const { lease } = claimed;

  const changes: Change[] = [];
  try {
    const conversation = await readConversation(github, number);
    const reversals = plan(conversation);
    const beforeWrite = () => services.pacer(installationId).then(() => lease.confirm());
    for (const { effect } of reversals) {
      if (effect)
        changes.push(
          ...(await ensureEffect({ github, conversation, posted: lease.record.posted, beforeWrite }, effect)),
        );
    }
    return reversals;
  } finally {
    const finishedAtMs = clock.now();
    const jobs = Object.fromEntries(
      runs.map((run) => [run.job, withPlansCancelled(before[run.job] ?? {}, finishedAtMs)]),
    );
    await lease.update((record) => ({ ...record, jobs: { ...record.jobs, ...jobs }, lease: undefined }));
    if (changes.length > 0) {
      const run: RunRecord = {
        ...runs[0],
        id: randomBytes(8).toString('hex'),
        cause: UNDO_CAUSE,
        isUndo: true,
        attempt: 1,
        firstSeenAtMs: startedAtMs,
        startedAtMs,
        finishedAtMs,
        outcome: 'done',
        summary: `Undid ${runs.map(({ id }) => id).join(', ')}.`,
        plan: undefined,
        changes,
        usage: NO_USAGE,
        stageMs: {},
      };
      await store.put(RUNS.name, run.id, encode(RUNS, run), undefined);
    }
  }
}
