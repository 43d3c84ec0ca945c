import type { Change, GitHubEffect } from '../core/effect.ts';
import { hasName, type Conversation } from '../core/subject.ts';
import { SECOND_MS } from '../core/time.ts';

/**
 * Reads from the timeline the changes that an interrupted attempt made but did not record.
 * Without this, `undo` would miss exactly the writes whose answers were lost.
 */
export function changesAlreadyMade(
  { events }: Conversation,
  effect: GitHubEffect,
  plannedAtMs: number,
): Change[] {
  // GitHub's times are whole seconds.
  const ours = events.filter((event) => event.actor?.isUs && event.atMs > plannedAtMs - SECOND_MS);
  return ours.flatMap<Change>(({ kind, label, assignee, id, markers }) => {
    if (
      effect.type === 'labels' &&
      label &&
      hasName(kind === 'labeled' ? effect.add : effect.remove, label)
    ) {
      return { type: kind === 'labeled' ? 'label-added' : 'label-removed', label };
    }
    if (effect.type === 'assign' && kind === 'assigned' && assignee)
      return { type: 'assigned', login: assignee };
    if (effect.type === 'comment' && id && markers.includes(effect.key))
      return { type: 'comment-posted', key: effect.key, commentId: id };
    if (effect.type === 'review' && id && markers.includes(effect.key))
      return { type: 'review-posted', key: effect.key, reviewId: id, inline: true };
    if (effect.type === 'close' && kind === 'closed') return { type: 'closed' };
    if (effect.type === 'reopen' && kind === 'reopened') return { type: 'reopened' };
    return [];
  });
}
