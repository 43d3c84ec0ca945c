import type { Conversation } from '../../core/subject.ts';

/** Our reviews that still request changes. */
export function blockingReviewIds({ events }: Conversation): number[] {
  const ours = events.filter(({ markers }) => markers.some((key) => key.startsWith('review/')));
  return ours.flatMap(({ id, reviewState }) => (id && reviewState === 'changes_requested' ? [id] : []));
}
