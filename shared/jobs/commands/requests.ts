import type { Comment } from '../../answering/comments.ts';
import { isPerson, sameName, type Conversation, type ItemEvent } from '../../core/subject.ts';
import { MINUTE_MS } from '../../core/time.ts';
import { readCommands, type WrittenCommand } from '../../text/commands.ts';

/** A comment that asks something of us. */
export interface Request {
  comment: Comment;
  commands: WrittenCommand[];
  isFromAuthor: boolean;
  /** It was written after our last close, which nobody else has closed over. */
  followsOurClose: boolean;
}

/** GitHub can be slow to list a comment, so one written this soon before a close may have gone unseen. */
const UNSEEN_MS = MINUTE_MS;
/** Each may get a reply. */
const MAX_COMMANDS_A_COMMENT = 30;

const CLOSING_MARKER = /^(closing|duplicate-closed|stale|auto-close)\//;

/** Our account may be a person's token, and what that person closed by hand follows no notice of ours. */
function ourLastClose({ events }: Conversation): ItemEvent | undefined {
  const index = events.findLastIndex((event) => event.kind === 'closed');
  const wasAnnounced = events
    .slice(0, index)
    .some(({ markers }) => markers.some((key) => CLOSING_MARKER.test(key)));
  return events[index]?.actor?.isUs && wasAnnounced ? events[index] : undefined;
}

/**
 * Every request among the comments. The author's reply to our close, a question too, asks to reopen.
 * Nothing here depends on whether the item is open now, so reopening it does not change the answer.
 */
export function requestsIn(
  conversation: Conversation,
  comments: Comment[],
  { servedMs, recentMs }: { servedMs: number; recentMs: number },
): Request[] {
  const { item, events } = conversation;
  const close = ourLastClose(conversation);
  const reopenedAt = events.findLastIndex((event) => event.kind === 'reopened');
  const reopening = close && reopenedAt > events.indexOf(close) ? events[reopenedAt] : undefined;
  const afterReopening = new Set(reopening && events.slice(reopenedAt).map(({ id }) => id));
  return comments.flatMap((comment) => {
    const { id, actor, body, atMs, threadId } = comment;
    if (!isPerson(actor) || (threadId && atMs < recentMs)) return [];
    const isFromAuthor = sameName(actor.login, item.author.login);
    const isAfterReopening = threadId ? atMs > (reopening?.atMs ?? Infinity) : afterReopening.has(id);
    const followsOurClose = close !== undefined && atMs >= close.atMs - UNSEEN_MS && !isAfterReopening;
    const written = readCommands(body).slice(0, MAX_COMMANDS_A_COMMENT);
    if (isFromAuthor && followsOurClose && !threadId && written.every(({ command }) => command === 'ask'))
      written.push({ command: 'reopen', text: '' });
    // We promised the way back, so an answer to our close is never too old.
    const commands = written.filter(
      ({ command }) => atMs >= servedMs || (command === 'reopen' && followsOurClose),
    );
    return commands.length > 0 ? { comment, commands, isFromAuthor, followsOurClose } : [];
  });
}
