/** When a duplicate issue may be closed. Anything that looks like doubt keeps it open. */
import type { Config } from '../config/schema.ts';
import { textDigest } from '../core/item-record.ts';
import {
  hasName,
  isMaintainer,
  isPerson,
  wasRemovedByOthers,
  type Conversation,
  type Item,
} from '../core/subject.ts';
import { DAY_MS, dayOf } from '../core/time.ts';
import type { Match } from './matches.ts';
import { authorsTexts, deniesBeingDuplicate, noticesIn, type DuplicateNotice } from './notices.ts';
import { mentionsIn } from './ranking/terms.ts';

/** A notice that was not acted on in this time has lapsed. */
const CLOSING_WINDOW_MS = 7 * DAY_MS;

function mayClose(conversation: Conversation, original: number, config: Config): boolean {
  const { item, events } = conversation;
  return (
    config.duplicates.closeIssues &&
    !item.isPullRequest &&
    !isMaintainer(item.author) &&
    item.assignees.length === 0 &&
    item.milestone === undefined &&
    !events.some((event) => event.kind === 'reopened') &&
    !wasRemovedByOthers(conversation, config.labels.duplicate) &&
    !deniesBeingDuplicate(conversation) &&
    // An author who names the other issue knew of it, and filed their own all the same.
    !authorsTexts(conversation).flatMap(mentionsIn).includes(original)
  );
}

/** What a new notice may announce. The day is the first that starts after the whole grace period. */
export function proposeClosing(
  conversation: Conversation,
  matches: Match[],
  config: Config,
  nowMs: number,
): DuplicateNotice['closing'] {
  const original = matches.find(({ relation }) => relation === 'duplicate')?.number;
  if (original === undefined || !mayClose(conversation, original, config)) return undefined;
  // If it was fixed once already, a person should see that it is back.
  if (matches.some(({ relation }) => relation === 'regression')) return undefined;
  const day = dayOf(nowMs + (config.duplicates.graceDays + 1) * DAY_MS);
  return { original, day, report: textDigest(conversation.item) };
}

/** The announced closing, if nothing has called it off. Any person's reply does, in whatever language. */
export function pendingClosing(
  conversation: Conversation,
  config: Config,
  nowMs: number,
): { original: number; dueAtMs: number } | undefined {
  const { item, events } = conversation;
  const { closing, comment } = noticesIn(conversation).find((notice) => notice.closing) ?? {};
  if (!closing || !comment || !mayClose(conversation, closing.original, config)) return undefined;
  const dueAtMs = Date.parse(closing.day);
  const wasAnswered = events
    .slice(events.indexOf(comment))
    // A maintainer's association can be hidden, so a bystander's comment cannot be told from theirs.
    .some((event) => event.kind === 'commented' && isPerson(event.actor));
  const stands = !wasAnswered && !comment.thumbsDown && closing.report === textDigest(item);
  return stands && nowMs < dueAtMs + CLOSING_WINDOW_MS ? { original: closing.original, dueAtMs } : undefined;
}

/** Closing in favour of an issue that is itself closed, or on its way there, would lose the report. */
export function isStillOriginal(original: Item, { labels }: Config): boolean {
  const leaving = [labels.duplicate, labels.autoClose, labels.stale, labels.needsInfo];
  return original.isOpen && !original.isLocked && !leaving.some((label) => hasName(original.labels, label));
}
