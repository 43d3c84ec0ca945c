/** GitHub never retries a failed delivery. The sweep finds what was lost, and what was put off. */
import * as v from 'valibot';
import { mayWrite } from '../../admit.ts';
import { followUp, type Effect } from '../../core/effect.ts';
import { NEEDS_HUMAN } from '../../core/plan.ts';
import { readServedSince } from '../../core/served-since.ts';
import { WHOLE_REPOSITORY } from '../../core/task.ts';
import { DAY_MS, MINUTE_MS, SECOND_MS } from '../../core/time.ts';
import { readPulse, PulseSchema } from '../../github/lists.ts';
import type { TaskContext, Job } from '../../job.ts';
import { findDue, findPage, withoutRepeats, CursorSchema } from './find.ts';

const MemorySchema = v.object({
  /** The repository as it was when the last walk began. */
  pulse: PulseSchema,
  walk: v.optional(CursorSchema),
  wasLive: v.boolean(),
  hadModel: v.boolean(),
  /** When the work handed out so far will have been started. */
  bookedUntilMs: v.number(),
  runs: v.number(),
});
type SweepMemory = v.InferOutput<typeof MemorySchema>;

type SweepContext = TaskContext<undefined, SweepMemory>;

const MAX_DUE_RECORDS = 40;
/** A task stops after the page on which it passes this much work, or after this many pages. */
const WORK_A_TASK = 40;
const PAGES_A_TASK = 10;
/** New work posts about twice and GitHub allows 500 posts an hour. A check reads about five times. */
const NEW_WORK_MS = 20 * SECOND_MS;
const CHECK_MS = 5 * SECOND_MS;
/** So much work may start at once. */
const BURST_MS = 5 * MINUTE_MS;
const PAGE_GAP_MS = 30 * SECOND_MS;
/** GitHub's lists can show a change late. */
const OVERLAP_MS = MINUTE_MS;

/** One sweep books a few hours at most. A later time was written while the clock was ahead. */
function bookedUntil(memory: SweepMemory | undefined, nowMs: number): number {
  return memory && memory.bookedUntilMs < nowMs + DAY_MS ? memory.bookedUntilMs : 0;
}

async function nothingHappened({ github, store, task, previous: { memory }, nowMs, hasModel }: SweepContext) {
  if (!memory || memory.walk || hasModel !== memory.hadModel) return false;
  if ((await findDue(store, task.repositoryId, nowMs, 2)).length > 0) return false;
  return (await readPulse(github, memory.pulse)).digest === memory.pulse.digest;
}

export const sweepJob: Job<{ run: number; firstSeenAt: string }, undefined, SweepMemory> = {
  memorySchema: MemorySchema,

  // In shadow mode the configuration has to be read, to notice the switch to live.
  hasNothingToDo: (context) => context.previous.memory?.wasLive === true && nothingHappened(context),

  async read(context) {
    const { config, previous, task, nowMs } = context;
    const { memory } = previous;
    if (bookedUntil(memory, nowMs) > nowMs) return { skip: 'Work from the last sweep is still waiting.' };
    if (!mayWrite(config) && memory?.wasLive === false && (await nothingHappened(context))) {
      return { skip: 'Nothing has changed.' };
    }
    return { run: memory?.runs ?? 0, firstSeenAt: task.firstSeenAt };
  },

  fingerprint: (subject) => subject,

  async decide({ run }, { jobs, github, store, config, task, previous: { memory, state }, nowMs, hasModel }) {
    const servedSinceMs = (await readServedSince(store, task.repositoryId)) ?? nowMs;
    const isLive = mayWrite(config);
    // What was done in shadow mode or with no model is done again, so the walk starts over.
    const hasGained = memory !== undefined && ((isLive && !memory.wasLive) || (hasModel && !memory.hadModel));

    let walk = hasGained ? undefined : memory?.walk;
    // After a lasting failure it starts over, since its link may be what GitHub refuses.
    if (walk && state === NEEDS_HUMAN) walk = { list: 'items', changedSinceMs: walk.changedSinceMs };
    // Read before the walk, so that what changes during it is left for the next one.
    const pulse = memory && walk ? memory.pulse : await readPulse(github, memory?.pulse);
    const hasChanged = !walk && (hasGained || pulse.digest !== memory?.pulse.digest);
    if (hasChanged) {
      const lastChangeMs = hasGained ? 0 : (memory?.pulse.latestMs ?? 0);
      const changedSinceMs = Math.max(servedSinceMs, lastChangeMs - OVERLAP_MS);
      walk = { list: 'items', changedSinceMs };
    }

    const found = await findDue(store, task.repositoryId, nowMs, MAX_DUE_RECORDS);
    const finder = { jobs, github, store, config, hasModel, servedSinceMs, openedSinceMs: servedSinceMs };
    const enough = found.length + WORK_A_TASK;
    for (let pages = 0; walk && pages < PAGES_A_TASK && found.length < enough; pages++) {
      const { owed, next } = await findPage(finder, walk);
      found.push(...owed);
      walk = next;
    }

    const owed = withoutRepeats(found);
    const secondsUntil = (timeMs: number) => Math.max(0, Math.ceil((timeMs - nowMs) / SECOND_MS));
    const effects: Effect[] = [];
    if (hasChanged && config.duplicates.enabled) effects.push(followUp('index', WHOLE_REPOSITORY, 'sweep'));
    let bookedUntilMs = Math.max(bookedUntil(memory, nowMs), nowMs - BURST_MS);
    for (const { number, job, isNew } of owed) {
      effects.push(followUp(job, number, 'sweep', secondsUntil(bookedUntilMs)));
      bookedUntilMs += isNew ? NEW_WORK_MS : CHECK_MS;
    }
    if (walk) {
      const delaySeconds = secondsUntil(Math.max(bookedUntilMs, nowMs) + PAGE_GAP_MS);
      effects.push(followUp('sweep', WHOLE_REPOSITORY, 'next-page', delaySeconds));
    }
    return {
      summary: `Enqueued ${owed.length}${walk ? ', and more remains' : ''}.`,
      effects,
      memory: { pulse, walk, wasLive: isLive, hadModel: hasModel, bookedUntilMs, runs: run + 1 },
    };
  },
};
