import { commentsIn, isPerson, sameName, type Conversation, type ItemEvent } from '../../core/subject.ts';
import { MINUTE_MS } from '../../core/time.ts';
import { parseCommands, type Command } from '../../text/commands.ts';

/** A comment that asks something of us. */
export interface Request {
  commentId: number;
  sender: string;
  commands: Command[];
  isFromAuthor: boolean;
  /** It was written after our last close, which nobody else has closed over. */
  followsOurClose: boolean;
}

/** GitHub can be slow to list a comment, so one written this soon before a close may have gone unseen. */
const UNSEEN_MS = MINUTE_MS;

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
 * Every request in a conversation, oldest first. The author's plain reply to our close asks to reopen.
 * Nothing here depends on whether the item is open now, so reopening it does not change the answer.
 */
export function requestsIn(conversation: Conversation, sinceMs: number): Request[] {
  const { item, events } = conversation;
  const close = ourLastClose(conversation);
  const reopenedAt = events.findLastIndex((event) => event.kind === 'reopened');
  const afterReopening = new Set(close && reopenedAt > events.indexOf(close) ? events.slice(reopenedAt) : []);
  return commentsIn(conversation).flatMap((comment) => {
    const { id, actor, body = '', atMs } = comment;
    if (!id || !isPerson(actor)) return [];
    const isFromAuthor = sameName(actor.login, item.author.login);
    const followsOurClose =
      close !== undefined && atMs >= close.atMs - UNSEEN_MS && !afterReopening.has(comment);
    const written = parseCommands(body);
    if (written.length === 0 && isFromAuthor && followsOurClose) written.push('reopen');
    // We promised the way back, so an answer to our close is never too old.
    const commands = written.filter(
      (command) => atMs >= sinceMs || (command === 'reopen' && followsOurClose),
    );
    if (commands.length === 0) return [];
    return { commentId: id, sender: actor.login, commands, isFromAuthor, followsOurClose };
  });
}
