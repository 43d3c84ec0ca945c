/** The daily run. It walks every open item over several tasks, then hands out at most `maxActions` steps. */
import * as v from 'valibot';
import type { Config } from '../../config/schema.ts';
import { followUp, type Effect } from '../../core/effect.ts';
import type { JobRecord } from '../../core/item-record.ts';
import { NEEDS_HUMAN, type Plan } from '../../core/plan.ts';
import { INBOX_KEY } from '../../core/subject.ts';
import { WHOLE_REPOSITORY } from '../../core/task.ts';
import { dayOf } from '../../core/time.ts';
import { readLabelNames } from '../../github/reads.ts';
import type { Job } from '../../job.ts';
import type { Scanned } from '../../inbox/scanned.ts';
import { cleanText } from '../../text/visible.ts';
import type { Waiting } from './definition.ts';
import { stepOf, withinCap, type Finding } from './finding.ts';
import { checkExemptLabels } from './label-check.ts';
import { confirm, listing, readUnconfirmed, rechecksOf, type Unconfirmed } from './listing.ts';
import { surveyPage } from './survey.ts';

interface ScanResult extends Scanned, Waiting {
  open: number;
  /** Warnings and closes that are due and were left to later runs. */
  remaining: number;
}

type Step = Pick<Finding, 'number' | 'isStuck'> & { action: ReturnType<typeof stepOf> };

/** Every list in it is capped, so its size does not grow with the repository. */
interface Walk extends Omit<ScanResult, 'remaining'> {
  day: string;
  unconfirmed?: Unconfirmed;
  next?: string;
  due: number;
  steps: Step[];
  unmarks: Step[];
}

const MemorySchema = v.object({
  walk: v.optional(
    v.custom<Walk>((walk) => v.is(v.object({ day: v.string(), steps: v.array(v.unknown()) }), walk)),
  ),
  /** The day on which the last finished walk began. */
  lastDay: v.optional(v.string()),
});
type ScanMemory = v.InferOutput<typeof MemorySchema>;

const MAX_WAITING_LISTED = 200;
const MAX_UNMARKS = 100;
/** A task stops after the page on which it passes this many requests. */
const REQUESTS_A_TASK = 25;
/** A walk uses at most 1,800 of an installation's 5,000 requests an hour. */
const SECONDS_A_REQUEST = 2;
/** GitHub allows 80 new comments a minute. */
const SECONDS_A_STEP = 5;

function newWalk(day: string, nowMs: number, unconfirmed: Unconfirmed): Walk {
  const inbox = { atMs: nowMs, count: 0, items: [] };
  return { day, open: 0, due: 0, steps: [], unmarks: [], waitingCount: 0, waiting: [], inbox, unconfirmed };
}

function extend(walk: Walk, findings: Finding[], cap: number): Walk {
  const steps = findings.map((one) => ({ number: one.number, action: stepOf(one), isStuck: one.isStuck }));
  const waiting = findings.flatMap(({ number, title, waiting: turn }) =>
    turn ? { number, title: cleanText(title), reason: turn.reason, sinceMs: turn.sinceMs } : [],
  );
  return {
    ...walk,
    inbox: walk.inbox && listing(walk.inbox, findings),
    unconfirmed: walk.unconfirmed && confirm(walk.unconfirmed, findings),
    open: walk.open + findings.length,
    due: walk.due + withinCap(steps, Infinity).length,
    steps: withinCap([...walk.steps, ...steps], cap),
    unmarks: [...walk.unmarks, ...steps.filter(({ action }) => action === 'unmark')].slice(0, MAX_UNMARKS),
    waitingCount: walk.waitingCount + waiting.length,
    waiting: [...walk.waiting, ...waiting]
      .sort((first, second) => (first.sinceMs ?? 0) - (second.sinceMs ?? 0))
      .slice(0, MAX_WAITING_LISTED),
  };
}

function handOut(walk: Walk, config: Config, hasIssue: boolean): Plan<ScanResult, ScanMemory> {
  const { day, open, due, unmarks, waitingCount, waiting, inbox } = walk;
  const steps = withinCap(walk.steps, config.stale.maxActions);
  const count = (kind: Step['action']) => steps.filter(({ action }) => action === kind).length;
  const remaining = due - steps.length;
  const toRead = count('read') > 0 ? ` ${count('read')} for the model to read,` : '';
  const stepped = new Set(steps.map(({ number }) => number));
  const rechecks = [...unmarks.map(({ number }) => number), ...rechecksOf(walk.unconfirmed ?? {})];
  // A recheck is no step, so under it the item's job cannot warn or close.
  const effects = [...new Set([...stepped, ...rechecks])].map((number, index): Effect => {
    const intent = stepped.has(number) ? 'step' : 'recheck';
    return { ...followUp('stale', number, 'stale-scan', index * SECONDS_A_STEP), intent };
  });
  if (hasIssue) effects.push(followUp('inbox', WHOLE_REPOSITORY, 'stale-scan'));
  const left = remaining > 0 ? ` ${remaining} more are due and wait for later runs.` : '';
  return {
    summary: `${open} open: ${count('warn')} to warn, ${count('close')} to close,${toRead} ${unmarks.length} to unmark, ${waitingCount} waiting on maintainers.${left}`,
    state: 'SCANNED',
    result: { open, remaining, waitingCount, waiting, inbox },
    effects,
    memory: { lastDay: day },
  };
}

/** A walk that failed for good starts over, since its link may be what GitHub refuses. */
function walkOf({ state, memory }: JobRecord<ScanResult, ScanMemory>): Walk | undefined {
  return state === NEEDS_HUMAN ? undefined : memory?.walk;
}

export const staleScanJob: Job<{ day: string; next: string | undefined }, ScanResult, ScanMemory> = {
  memorySchema: MemorySchema,

  // The scheduler may deliver twice, and a second run would double the cap.
  hasNothingToDo: ({ previous, nowMs }) => previous.memory?.lastDay === dayOf(nowMs),

  async read({ previous, nowMs }) {
    const day = dayOf(nowMs);
    if (previous.memory?.lastDay === day) return { skip: "Today's run is done." };
    return { day, next: walkOf(previous)?.next };
  },

  fingerprint: (subject) => subject,

  async decide({ day }, tools) {
    const { config, github, store, record, previous, log, nowMs } = tools;
    const hasIssue = config.inbox.issue || record?.posted[INBOX_KEY] !== undefined;
    let walk = walkOf(previous) ?? newWalk(day, nowMs, await readUnconfirmed(store, github.id));
    let requests = 0;
    do {
      const page = await surveyPage(tools, walk.next);
      walk = { ...extend(walk, page.rows, config.stale.maxActions), next: page.next };
      requests += page.requests;
    } while (walk.next && requests < REQUESTS_A_TASK);

    if (walk.next) {
      const delaySeconds = requests * SECONDS_A_REQUEST;
      return {
        summary: `Read ${walk.open} open items so far.`,
        effects: [followUp('stale-scan', WHOLE_REPOSITORY, 'next-page', delaySeconds)],
        memory: { walk },
      };
    }
    const { mismatches, absent } = checkExemptLabels(
      config,
      walk.due > 0 ? await readLabelNames(github) : [],
    );
    if (walk.due > 0 && absent.length > 0) log.warn({ absent }, 'An exempt label does not exist');
    if (mismatches.length === 0) return handOut(walk, config, hasIssue);
    log.error({ mismatches }, 'An exempt label is misspelt, so nothing is warned or closed');
    const held = handOut({ ...walk, steps: [] }, config, hasIssue);
    return { ...held, state: NEEDS_HUMAN, summary: `Nothing was warned or closed: ${mismatches.join(' ')}` };
  },
};
