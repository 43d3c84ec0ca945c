/** What we have already told an author, and what they said to it. All of it is read from the item itself. */
import { ownWords } from '../text/markdown.ts';
import { stripForm } from '../text/issue-form.ts';
import {
  commentsIn,
  reporterComments,
  isByReporter,
  type Conversation,
  type ItemEvent,
} from '../core/subject.ts';
import { mentionsIn } from './ranking/terms.ts';

export interface DuplicateNotice {
  /** The items it named. */
  numbers: number[];
  /** Set if it said that the issue would be closed. `report` stands for the issue's text at the time. */
  closing?: { original: number; day: string; report: string };
}

const KEY = /^duplicates\/(\d+(?:-\d+)*)(?:\/(\d+)\/(\d{4}-\d\d-\d\d)\/(\w+))?$/;
const DENIAL =
  /(?:\bnot|\bno|n['’]?t)(?: \w{1,12}){0,4} (?:dup(?:e|licate)?s?|the same)\b|\b(?:differs?|different|distinct|separate)(?: \w{1,12}){0,2} (?:from|than|to)\b|\b(?:different|separate) (?:issue|bug|problem)|\bunlike\b|\bunrelated\b|\bnot related\b/i;

export function keyOf({ numbers, closing }: DuplicateNotice): string {
  return [
    'duplicates',
    numbers.join('-'),
    ...(closing ? [closing.original, closing.day, closing.report] : []),
  ].join('/');
}

export function parseKey(key: string): DuplicateNotice | undefined {
  const [, numbers, original, day, report] = KEY.exec(key) ?? [];
  if (!numbers) return undefined;
  const closing = day && report ? { original: Number(original), day, report } : undefined;
  return { numbers: numbers.split('-').map(Number), closing };
}

export function noticesIn(conversation: Conversation): (DuplicateNotice & { comment: ItemEvent })[] {
  return commentsIn(conversation).flatMap((comment) =>
    comment.markers.flatMap((key) => parseKey(key) ?? []).map((notice) => ({ ...notice, comment })),
  );
}

/** The paragraphs that say "this is not a duplicate" in so many words. A form's checklist does not count. */
function denialsIn(text: string): string[] {
  return ownWords(stripForm(text))
    .split(/\n\s*\n/)
    .filter((paragraph) => DENIAL.test(paragraph));
}

/** Everything the author wrote on the item. */
export function authorsTexts(conversation: Conversation): string[] {
  const { title, body } = conversation.item;
  return [`${title}\n\n${body}`, ...reporterComments(conversation).map((reply) => reply.body ?? '')];
}

export function deniesBeingDuplicate(conversation: Conversation): boolean {
  return authorsTexts(conversation).some((text) => denialsIn(text).length > 0);
}

/** The author's last word on our notice. */
export function replyToNotice(conversation: Conversation): string | undefined {
  const [notice] = noticesIn(conversation);
  return reporterComments(conversation).findLast(({ id = 0 }) => id > (notice?.comment.id ?? Infinity))?.body;
}

/** The items that the author has said are something else: by number, or in answer to a notice that named them. */
export function rejectedNumbers(conversation: Conversation): number[] {
  const { events } = conversation;
  const refused = noticesIn(conversation).filter(
    ({ comment }) =>
      comment.thumbsDown ||
      events
        .slice(events.indexOf(comment))
        .some((event) => isByReporter(conversation, event) && denialsIn(event.body ?? '').length > 0),
  );
  const named = authorsTexts(conversation).flatMap(denialsIn).flatMap(mentionsIn);
  return [...new Set([...named, ...refused.flatMap(({ numbers }) => numbers)])];
}
