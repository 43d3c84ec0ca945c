import * as v from 'valibot';
import type { ItemRecord } from '../../core/item-record.ts';
import { parseNoticeKey } from '../../core/marker.ts';
import { hasName, wasClosedByUs, type Conversation } from '../../core/subject.ts';
import { dayOf } from '../../core/time.ts';
import { withThreadReplies } from '../../github/timelines.ts';
import type { TaskContext, Job } from '../../job.ts';
import { assess, type Assessment } from './assess.ts';

export type StaleResult = Omit<Assessment, 'effects'> & { day: string };

const MemorySchema = v.object({
  /** Our notices that no longer mark the item. */
  lapsed: v.array(v.string()),
});
type StaleMemory = v.InferOutput<typeof MemorySchema>;

type StaleSubject = StaleResult & Pick<Assessment, 'effects'> & Partial<StaleMemory>;

function closingNotices(record: ItemRecord | undefined): string[] {
  return Object.keys(record?.posted ?? {}).filter((key) =>
    ['stale', 'auto-close'].includes(parseNoticeKey(key)?.kind ?? ''),
  );
}

function mayBeMarked({ record, previous }: TaskContext<StaleResult, StaleMemory>): boolean {
  return closingNotices(record).some((key) => !previous.memory?.lapsed.includes(key));
}

function hasLanded({ action, key }: StaleResult, conversation: Conversation): boolean {
  if (action === 'close') return wasClosedByUs(conversation);
  return key !== undefined && conversation.events.some(({ markers }) => markers.includes(key));
}

export const staleJob: Job<StaleSubject, StaleResult, StaleMemory> = {
  memorySchema: MemorySchema,

  hasNothingToDo: (context) =>
    context.task.intent !== 'step' && context.task.intent !== 'recheck' && !mayBeMarked(context),

  async read(context) {
    const { config, github, nowMs, record, previous, task, forced } = context;
    const conversation = await withThreadReplies(github, await context.conversation());
    // The last write went through but its answer was lost. Seeing the plan to its end logs it for `undo`.
    const begun = previous.attempt?.plan?.result as StaleResult | undefined;
    if (begun && hasLanded(begun, conversation)) return { ...begun, effects: [] };

    const due = { ...assess(conversation, config, nowMs, record), day: dayOf(nowMs) };
    if (due.key) {
      const isAllowed = forced || task.intent === 'step' || begun?.action === due.action;
      return isAllowed ? due : { skip: `Left to the daily run: ${due.reason}.` };
    }
    const marks = [config.labels.stale, config.labels.autoClose];
    const isMarked = marks.some((label) => hasName(conversation.item.labels, label));
    if (due.action !== 'unmark' && (isMarked || !mayBeMarked(context)))
      return { skip: `Nothing is due: ${due.reason}.` };
    return { ...due, lapsed: closingNotices(record) };
  },

  // With the day in it, a saved warning never announces yesterday's date, and a refused close is tried again.
  fingerprint: ({ action, key, day, lapsed }) => [action, key, day, lapsed],

  async decide({ effects, lapsed, ...result }) {
    const summary = `${result.action}: ${result.reason}`;
    if (effects.length === 0) return { summary, effects, memory: lapsed && { lapsed } };
    return { summary, verdict: result.action, result, effects, memory: lapsed && { lapsed } };
  },
};
