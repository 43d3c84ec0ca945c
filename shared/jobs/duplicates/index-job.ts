/** Builds a repository's indexes a batch at a time, and keeps them current, so that an event has little to read. */
import * as v from 'valibot';
import { followUp } from '../../core/effect.ts';
import { WHOLE_REPOSITORY } from '../../core/task.ts';
import { HOUR_MS, SECOND_MS } from '../../core/time.ts';
import type { Quota } from '../../github/repository.ts';
import type { Job, JobTools } from '../../job.ts';
import { withIndex, type ItemIndex } from '../../similar/index/item-index.ts';
import { hasCurrentChange, readChanges, topUp, walkOn } from '../../similar/index/sync.ts';
import { refreshTeam } from '../../similar/team.ts';

const REQUESTS_PER_BATCH = 100;
const PAGES_PER_BATCH = 30;
/** Keeps well under GitHub's secondary limit of 900 reads a minute. */
const PAUSE_MS = 20 * SECOND_MS;
/** The backlog never touches this share of the hourly allowance, which belongs to events. */
const RESERVED_SHARE = 0.5;
const CLOCK_SKEW_MS = 5 * SECOND_MS;

const MemorySchema = v.object({
  /** Counts finished runs, so that each has a fingerprint of its own. */
  batch: v.number(),
  /** Set while a backlog remains: a task for this time is on its way. */
  resumeAtMs: v.optional(v.number()),
});
type Memory = v.InferOutput<typeof MemorySchema>;

function spareRequests(allowance: Quota | undefined): number {
  if (!allowance) return REQUESTS_PER_BATCH;
  const spare = Math.floor(allowance.remaining - RESERVED_SHARE * allowance.limit);
  return Math.max(0, Math.min(REQUESTS_PER_BATCH, spare));
}

/** Those never read come before those that were pushed to, and the recently changed first. */
function pullsToRead({ kind, entries }: ItemIndex) {
  return (kind === 'pulls' ? [...entries.values()] : [])
    .filter((pull) => pull.state === 'open' && !hasCurrentChange(pull))
    .sort(
      (first, second) =>
        Number(!second.change) - Number(!first.change) || second.updatedAtMs - first.updatedAtMs,
    );
}

async function indexBatch(index: ItemIndex, { github, nowMs }: JobTools) {
  const allowance = await topUp(index, github, nowMs);
  if (nowMs - (index.team?.readAtMs ?? 0) >= HOUR_MS) await refreshTeam(index, github, nowMs);
  const spare = spareRequests(allowance);
  const pages = await walkOn(index, github, Math.min(PAGES_PER_BATCH, spare), true);
  await readChanges(index, github, pullsToRead(index).slice(0, spare - pages));
  const isComplete = index.walks.length === 0 && pullsToRead(index).length === 0;
  const resetAtMs = allowance && spare < REQUESTS_PER_BATCH ? allowance.resetAtMs : 0;
  return { items: index.entries.size, isComplete, resumeAtMs: Math.max(nowMs + PAUSE_MS, resetAtMs) };
}

export const indexJob: Job<{ batch: number }, undefined, Memory> = {
  memorySchema: MemorySchema,

  async read({ config, previous, nowMs }) {
    if (!config.duplicates.enabled) return { skip: 'Finding duplicates is turned off.' };
    // Otherwise each sweep during a long backlog would start one more chain of tasks.
    if (nowMs < (previous.memory?.resumeAtMs ?? 0) - CLOCK_SKEW_MS)
      return { skip: 'The next batch is not due yet.' };
    return { batch: (previous.memory?.batch ?? 0) + 1 };
  },

  fingerprint: (subject) => subject,

  async decide({ batch }, tools) {
    const { pullRequests, issues } = tools.config.duplicates;
    const indexed = { pulls: 0, issues: 0 };
    const resumeTimes: number[] = [];
    for (const kind of [pullRequests && ('pulls' as const), issues && ('issues' as const)]) {
      if (!kind) continue;
      const { items, isComplete, resumeAtMs } = await withIndex(kind, tools, (index) =>
        indexBatch(index, tools),
      );
      indexed[kind] = items;
      if (!isComplete) resumeTimes.push(resumeAtMs);
    }
    const counts = `${indexed.pulls} pull requests and ${indexed.issues} issues are indexed`;
    if (resumeTimes.length === 0) return { summary: `${counts}.`, effects: [], memory: { batch } };

    const resumeAtMs = Math.max(...resumeTimes);
    const delaySeconds = Math.ceil((resumeAtMs - tools.nowMs) / SECOND_MS);
    return {
      summary: `${counts}, and more remain.`,
      effects: [followUp('index', WHOLE_REPOSITORY, 'backlog', delaySeconds)],
      memory: { batch, resumeAtMs },
      // In case that task is lost.
      wakeAtMs: resumeAtMs + PAUSE_MS,
    };
  },
};
