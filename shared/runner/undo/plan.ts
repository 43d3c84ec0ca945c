/** Works out how to take back what some runs changed on one item. */
import type { Config } from '../../config/schema.ts';
import type { Change, GitHubEffect } from '../../core/effect.ts';
import { CLOCK_SLACK_MS } from '../../core/limits.ts';
import { marker, THREAD_KEY } from '../../core/marker.ts';
import type { RunRecord } from '../../core/run-record.ts';
import { hasName, isPerson, lastLabelEvent, type Conversation, type ItemEvent } from '../../core/subject.ts';

/** Has either an effect, or the reason why the change stays. */
export interface UndoStep {
  what: string;
  effect?: GitHubEffect;
  left?: string;
}

/** Changes with the same target add up to one. */
function targetOf(change: Change): string {
  if ('label' in change) return `label ${change.label.toLowerCase()}`;
  if (change.type === 'closed' || change.type === 'reopened') return 'state';
  if ('key' in change && 'commentId' in change) return `comment ${change.commentId}`;
  return JSON.stringify(change);
}

interface History {
  /** The earliest change, which shows the state to restore. */
  first: Change;
  wasEdited: boolean;
  untilMs: number;
}

function whyChangedSince(last: ItemEvent | undefined, { untilMs }: History): string | undefined {
  if (last?.actor?.isBot && !last.actor.isUs)
    return `${last.actor.login} changed it last; if that is Repokeeper, set REPOKEEPER_BOT_LOGIN`;
  if (!last?.actor?.isUs) return `${last?.actor?.login ?? 'someone'} has changed it since`;
  return last.atMs > untilMs ? 'it has been changed again since' : undefined;
}

function reverse(history: History, conversation: Conversation, config: Config): UndoStep | undefined {
  const { first: change, wasEdited, untilMs } = history;
  const { item, events } = conversation;
  const unless = (left: string | undefined, what: string, effect: GitHubEffect) =>
    left ? { what, left } : { what, effect };

  switch (change.type) {
    case 'label-added': {
      const { label } = change;
      if (!hasName(item.labels, label)) return undefined;
      const left = whyChangedSince(lastLabelEvent(conversation, label), history);
      return unless(left, `remove the label "${label}"`, { type: 'labels', add: [], remove: [label] });
    }
    case 'label-removed': {
      const { label } = change;
      if (hasName(item.labels, label)) return undefined;
      const isMark = hasName([config.labels.stale, config.labels.autoClose], label);
      const left = isMark
        ? 'a mark for closing is never put back'
        : whyChangedSince(lastLabelEvent(conversation, label), history);
      return unless(left, `put back the label "${label}"`, { type: 'labels', add: [label], remove: [] });
    }
    case 'closed': {
      if (item.isOpen) return undefined;
      const close = events.findLast(({ kind }) => kind === 'closed');
      return unless(whyChangedSince(close, history), 'reopen', { type: 'reopen' });
    }
    case 'comment-posted':
    case 'comment-edited': {
      const { commentId, key } = change;
      if (key.startsWith(THREAD_KEY))
        return { what: `delete reply ${commentId}`, left: 'it is part of a review thread' };
      const index = events.findIndex(({ kind, id }) => kind === 'commented' && id === commentId);
      const comment = events[index];
      if (!comment) return undefined;
      const isEditedSince = comment.editedAtMs !== undefined && (!wasEdited || comment.editedAtMs > untilMs);
      const edited = isEditedSince ? 'it has been edited since' : whyChangedSince(comment, history);
      if (change.type === 'comment-edited') {
        if (comment.body === change.previousBody) return undefined;
        const body = change.previousBody.replace(`\n\n${marker(key)}`, '');
        return unless(edited, `restore comment ${commentId}`, { type: 'comment', key, body, mode: 'edit' });
      }
      const reply = events.slice(index).find(({ kind, actor }) => kind === 'commented' && isPerson(actor));
      const left = edited ?? (reply && `${reply.actor?.login} has replied since`);
      return unless(left, `delete comment ${commentId}`, { type: 'delete-comment', commentId });
    }
    case 'review-posted': {
      const { reviewId } = change;
      const blocks = events.some(
        ({ id, reviewState }) => id === reviewId && reviewState === 'changes_requested',
      );
      const left = blocks ? undefined : 'GitHub cannot delete a review';
      const message = 'A maintainer has withdrawn this review.';
      return unless(left, `withdraw review ${reviewId}`, { type: 'dismiss-review', reviewId, message });
    }
    case 'assigned':
      if (!hasName(item.assignees, change.login)) return undefined;
      return { what: `unassign ${change.login}`, left: 'they may have begun the work' };
    case 'reopened':
      return item.isOpen ? { what: 'close again', left: 'nothing is closed without a notice' } : undefined;
    default:
      return undefined;
  }
}

/** `runs` come oldest first. The steps come newest first, so an item is open again before its notices go. */
export function planUndo(
  runs: Pick<RunRecord, 'changes' | 'finishedAtMs'>[],
  conversation: Conversation,
  config: Config,
): UndoStep[] {
  const histories = new Map<string, History>();
  for (const { changes, finishedAtMs } of runs) {
    for (const change of changes) {
      const { first = change, wasEdited = false } = histories.get(targetOf(change)) ?? {};
      histories.set(targetOf(change), {
        first,
        wasEdited: wasEdited || change.type === 'comment-edited',
        untilMs: finishedAtMs + CLOCK_SLACK_MS,
      });
    }
  }
  return [...histories.values()].reverse().flatMap((history) => reverse(history, conversation, config) ?? []);
}
