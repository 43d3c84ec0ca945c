/** With a model, one cheap turn reads the last exchange of an item that is due. It decides whose turn it is, never when. */
import * as v from 'valibot';
import { digest } from '../../core/hash.ts';
import type { ItemRecord } from '../../core/item-record.ts';
import type { Model } from '../../core/ports.ts';
import type { Conversation, ItemEvent } from '../../core/subject.ts';
import { isAnswer, isFromPerson, isSpeech } from './history.ts';
import { maintainersOwe, rolesIn, type Turn } from './turn.ts';

const MAX_MESSAGES = 8;
const MAX_MESSAGE_CHARACTERS = 700;

const STAGE = {
  skill: new URL('SKILL.md', import.meta.url),
  schema: v.object({
    waiting_on: v.picklist(['author', 'maintainers', 'unclear']),
    waiting_for: v.optional(v.string()),
  }),
};

export interface Exchange {
  /** Stands for the state of the thread: the same key is never read twice. */
  key: string;
  text: string;
  facts: string;
}

const ReadingSchema = v.object({
  key: v.string(),
  waitsOnAuthor: v.boolean(),
  waitingFor: v.optional(v.string()),
});
export type Reading = v.InferOutput<typeof ReadingSchema>;

export const MemorySchema = v.object({ reading: v.optional(ReadingSchema) });
export type StaleMemory = v.InferOutput<typeof MemorySchema>;

export function storedReading(record: ItemRecord | undefined): Reading | undefined {
  const { memory, shadowMemory } = record?.jobs.stale ?? {};
  return v.parse(v.fallback(MemorySchema, {}), shadowMemory ?? memory).reading;
}

/** A request is as often at the end of a long comment as at its start. */
function shortened(text: string): string {
  const half = MAX_MESSAGE_CHARACTERS / 2;
  return text.length > MAX_MESSAGE_CHARACTERS ? `${text.slice(0, half)} […] ${text.slice(-half)}` : text;
}

const DEEDS: Record<string, string> = {
  approved: 'approves',
  changes_requested: 'requests changes',
  'line-commented': 'comments on the diff',
  'resolved-comment': 'comments in a thread that is now resolved',
};
const FACTS: Partial<Record<Turn['why'], string>> = {
  label: 'A label says that it waits on its author.',
  conflict: 'It has a merge conflict that the author has not resolved.',
  'failed-check': "Checks failed on the author's last push.",
};

/** Undefined where words cannot change whose turn it is. */
export function exchangeOf(conversation: Conversation, turn: Turn): Exchange | undefined {
  const { item, events } = conversation;
  if (['unanswered', 'approved', 'held', 'overruled'].includes(turn.why)) return undefined;
  if (turn.why === 'answered' && !(turn.event && isSpeech(turn.event))) return undefined;
  const roleOf = rolesIn(conversation);
  function lineOf(event: ItemEvent): string[] {
    if (!isSpeech(event)) return isAnswer(event, item) ? ['[author updates it]'] : [];
    const isOurQuestion = event.markers.some((key) => key.startsWith('needs-info/'));
    if (!isOurQuestion && !isAnswer(event, item) && !isFromPerson(event)) return [];
    const who = isOurQuestion ? 'maintainer' : `${roleOf(event)} ${event.actor?.login}`;
    const deed = DEEDS[event.reviewState ?? event.kind] ?? (event.body ? 'says' : DEEDS['line-commented']);
    return [`[${who} ${deed}] ${shortened(event.body?.trim() ?? '')}`];
  }
  const lines = events.flatMap(lineOf).filter((line, index, all) => line !== all[index - 1]);
  if (!events.some((event) => isSpeech(event) && isFromPerson(event) && event.body?.trim())) return undefined;
  const text = [`Title: ${item.title}`, ...lines.slice(-MAX_MESSAGES)].join('\n\n');
  const facts =
    `It is ${item.isPullRequest ? 'a pull request' : 'an issue'}. ${FACTS[turn.why] ?? ''}`.trim();
  return { key: digest(text, facts), text, facts };
}

export async function readExchange(model: Model, { key, text, facts }: Exchange): Promise<Reading> {
  const answer = await model.run(STAGE, { untrusted: { exchange: text }, facts });
  return { key, waitsOnAuthor: answer.waiting_on === 'author', waitingFor: answer.waiting_for || undefined };
}

export function turnAfter(byRules: Turn, { waitsOnAuthor, waitingFor }: Omit<Reading, 'key'>): Turn {
  if (!waitsOnAuthor)
    return byRules.of === 'maintainers' ? byRules : maintainersOwe('unclear', byRules.sinceMs);
  const fallback = byRules.of === 'author' ? byRules.reason : 'what was asked above';
  return { of: 'author', why: 'read', reason: waitingFor ?? fallback, sinceMs: byRules.sinceMs };
}
