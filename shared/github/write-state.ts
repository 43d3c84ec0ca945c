import type { Change, EffectOf } from '../core/effect.ts';
import { SupersededError } from '../core/errors.ts';
import { isPerson, unlistedComments, wasClosedByUs, type Conversation } from '../core/subject.ts';
import { readConversation, readItem } from './conversation.ts';
import { request } from './rest.ts';
import { type WriteTarget, write } from './write-target.ts';

/** A person reopened it, and we have given no new notice since. */
function wasReopenedAgainstUs({ events }: Conversation): boolean {
  const reopened = events.findLastIndex((event) => event.kind === 'reopened' && !event.actor?.isUs);
  return (
    reopened >= 0 && !events.slice(reopened).some((event) => event.kind === 'commented' && event.actor?.isUs)
  );
}

function whatPeopleDid({ item, events }: Conversation): string {
  const actions = events.filter((event) => event.kind === 'committed' || isPerson(event.actor));
  return JSON.stringify([
    item.title,
    item.body,
    actions.map((event) => [event.kind, event.id, event.atMs, event.body]),
  ]);
}

export async function ensureClosed(target: WriteTarget, effect: EffectOf<'close'>): Promise<Change[]> {
  const { github, conversation } = target;
  if (!conversation.item.isOpen || wasReopenedAgainstUs(conversation)) return [];
  // The wait for our turn to write comes first, so that this last read is as late as it can be.
  await target.beforeWrite();
  const latest = await readConversation(github, conversation.item.number);
  // The timeline can list a comment late. The item's count is exact, so it is read last.
  const { isOpen, commentCount } = await readItem(github, conversation.item.number);
  if (!isOpen) return [];
  const hasNewComment =
    commentCount > latest.item.commentCount ||
    unlistedComments(latest, target.posted) > unlistedComments(conversation, target.posted);
  if (hasNewComment || whatPeopleDid(latest) !== whatPeopleDid(conversation)) {
    throw new SupersededError('A person acted just before the close.');
  }

  const reason = latest.item.isPullRequest
    ? {}
    : { state_reason: effect.reason, duplicate_issue_id: effect.duplicateOfId };
  await request(github, 'PATCH /issues/{issue_number}', {
    issue_number: conversation.item.number,
    state: 'closed',
    ...reason,
  });
  return [{ type: 'closed' }];
}

export async function ensureReopened(target: WriteTarget): Promise<Change[]> {
  if (!wasClosedByUs(target.conversation)) return [];
  await write(target, 'PATCH /issues/{issue_number}', { state: 'open' });
  return [{ type: 'reopened' }];
}
