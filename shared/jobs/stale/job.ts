import { mayWrite, wasToldToIgnore } from '../../admit.ts';
import { attentionOf, goneAtMs } from '../../core/item-record.ts';
import type { Plan } from '../../core/plan.ts';
import { isInboxIssue, wasClosedByUs, type Conversation } from '../../core/subject.ts';
import { dayOf } from '../../core/time.ts';
import { withStatus } from '../../github/timelines.ts';
import { readResult, type Job, type ReadContext } from '../../job.ts';
import { stale, type StaleResult } from './definition.ts';
import { closingOn, follow, lastHandledAtMs, type Followed } from './follow.ts';
import { needsTimeline } from './history.ts';
import { MemorySchema, readExchange, storedReading, type StaleMemory } from './reading.ts';

interface StaleSubject extends StaleResult, Pick<Followed, 'effects' | 'toRead' | 'attention' | 'closesOn'> {
  conversation: Conversation;
  /** Set when there is nothing to write, and the run only keeps the inbox current. */
  standing?: unknown;
}

function hasLanded({ action, key }: StaleResult, conversation: Conversation): boolean {
  if (action === 'close') return wasClosedByUs(conversation);
  return key !== undefined && conversation.events.some(({ markers }) => markers.includes(key));
}

/** A new issue, or one that has just been closed, costs one request. */
async function readAsNeeded(context: ReadContext): Promise<Conversation> {
  const { github, config, record, previous } = context;
  const item = await context.item();
  if (needsTimeline(item, config) || previous.attempt?.plan?.result)
    return withStatus(github, await context.conversation());
  // A maintainer can also deal with another job's verdict without a word, by a label.
  const listed = item.isOpen && record && attentionOf(record);
  return listed && listed !== previous.attention ? context.conversation() : { item, events: [] };
}

export const staleJob: Job<StaleSubject, StaleResult, StaleMemory> = {
  memorySchema: MemorySchema,

  // On a new item it would only write a record.
  hasNothingToDo: ({ task, isStoreKept }) => task.intent === 'new' && !isStoreKept,

  async read(context) {
    const { config, github, nowMs, record, previous, task, forced, hasModel } = context;
    if (isInboxIssue(await context.item())) return { skip: 'It is the inbox.' };
    const conversation = await readAsNeeded(context);
    // The last write went through but its answer was lost. Seeing the plan to its end logs it for `undo`.
    const begun = readResult(stale, previous.attempt?.plan?.result);
    if (begun && hasLanded(begun, conversation)) return { ...begun, effects: [], conversation };

    const isToldToIgnore = !forced && (await wasToldToIgnore(github, conversation));
    const known = { record, reading: storedReading(record), hasModel, forced, isToldToIgnore };
    const due = follow(conversation, config, nowMs, known);
    const subject = { ...due, day: dayOf(nowMs), exchange: due.toRead?.key, conversation };
    const onlyFollow = (reason: string): StaleSubject => {
      const { title, isOpen } = conversation.item;
      const standing = [
        title,
        isOpen,
        due.attention,
        lastHandledAtMs(conversation),
        record && goneAtMs(record),
      ];
      return { ...subject, action: 'none', reason, effects: [], toRead: undefined, standing };
    };
    if (due.effects.length === 0 && !due.toRead) return onlyFollow(due.reason);

    // Only the daily run's steps may warn, close or call the model, which keeps its cap.
    const isResumed =
      begun && (begun.exchange ? begun.exchange === due.toRead?.key : begun.action === due.action);
    if ((due.key || due.toRead) && !(forced || task.intent === 'step' || isResumed))
      return onlyFollow(`left to the daily run: ${due.reason}`);
    return subject;
  },

  // With the day in it, a saved warning never announces yesterday's date, and a refused close is tried again.
  fingerprint: ({ action, key, day, exchange, standing }) =>
    standing ?? (exchange ? [exchange, day] : [action, key, day, undefined]),

  async decide({ conversation, toRead, day, exchange, ...byRules }, tools) {
    const { config, nowMs, record, model, stage, forced } = tools;
    const reading = toRead && model && (await stage('whose_turn', () => readExchange(model, toRead)));
    const { action, reason, key, effects, attention, closesOn } = reading
      ? follow(conversation, config, nowMs, { record, reading, forced })
      : byRules;
    const willBe = (step: StaleResult['action']) => action === step && mayWrite(config);
    const needed = willBe('warn') && closesOn ? closingOn(closesOn, nowMs, attention) : attention;
    const plan: Plan<StaleResult, StaleMemory> = {
      summary: `${action}: ${reason}`,
      effects,
      memory: { reading: reading ?? storedReading(record) },
      attention: needed ? { ...needed, fromTimeline: true } : null,
      flags: {
        closed: !conversation.item.isOpen || willBe('close'),
        handledAtMs: lastHandledAtMs(conversation) ?? record?.handledAtMs,
      },
    };
    return effects.length === 0
      ? plan
      : { ...plan, verdict: action, result: { action, reason, key, day, exchange } };
  },
};
