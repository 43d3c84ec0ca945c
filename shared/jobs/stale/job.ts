import { wasClosedByUs, type Conversation } from '../../core/subject.ts';
import { dayOf } from '../../core/time.ts';
import { withStatus } from '../../github/timelines.ts';
import { readResult, type Job } from '../../job.ts';
import { assess, type Assessment } from './assess.ts';
import { stale, type StaleResult } from './definition.ts';
import { MemorySchema, readExchange, storedReading, type StaleMemory } from './reading.ts';

interface StaleSubject extends StaleResult, Pick<Assessment, 'effects' | 'toRead'> {
  conversation: Conversation;
}

function hasLanded({ action, key }: StaleResult, conversation: Conversation): boolean {
  if (action === 'close') return wasClosedByUs(conversation);
  return key !== undefined && conversation.events.some(({ markers }) => markers.includes(key));
}

export const staleJob: Job<StaleSubject, StaleResult, StaleMemory> = {
  memorySchema: MemorySchema,

  async read(context) {
    const { config, github, nowMs, record, previous, task, forced, hasModel } = context;
    const conversation = await withStatus(github, await context.conversation());
    // The last write went through but its answer was lost. Seeing the plan to its end logs it for `undo`.
    const begun = readResult(stale, previous.attempt?.plan?.result);
    if (begun && hasLanded(begun, conversation)) return { ...begun, effects: [], conversation };

    // Only the daily run's steps may warn, close or call the model, which keeps its cap.
    const due = assess(conversation, config, nowMs, { record, reading: storedReading(record), hasModel });
    const isResumed =
      begun && (begun.exchange ? begun.exchange === due.toRead?.key : begun.action === due.action);
    if ((due.key || due.toRead) && !(forced || task.intent === 'step' || isResumed))
      return { skip: `Left to the daily run: ${due.reason}.` };
    if (due.effects.length === 0 && !due.toRead) return { skip: `Nothing is due: ${due.reason}.` };
    return { ...due, day: dayOf(nowMs), exchange: due.toRead?.key, conversation };
  },

  // With the day in it, a saved warning never announces yesterday's date, and a refused close is tried again.
  fingerprint: ({ action, key, day, exchange }) =>
    exchange ? [exchange, day] : [action, key, day, undefined],

  async decide({ conversation, toRead, day, exchange, ...byRules }, { config, nowMs, record, model, stage }) {
    const reading = toRead && model && (await stage('whose_turn', () => readExchange(model, toRead)));
    const { action, reason, key, effects } = reading
      ? assess(conversation, config, nowMs, { record, reading })
      : byRules;
    const plan = {
      summary: `${action}: ${reason}`,
      effects,
      memory: { reading: reading ?? storedReading(record) },
    };
    return effects.length === 0
      ? plan
      : { ...plan, verdict: action, result: { action, reason, key, day, exchange } };
  },
};
