import { followUp, type EffectOf } from '../core/effect.ts';
import { attentionOf, type ItemRecord } from '../core/item-record.ts';
import { WHOLE_REPOSITORY } from '../core/task.ts';

/** Changes this close together become one edit of the issue. */
const DELAY_SECONDS = 60;

/** `closed` counts by itself: it also tells that the record now overrides the daily run's list. */
function lineOf(record: ItemRecord): string {
  return JSON.stringify([attentionOf(record), record.closed, record.jobs.stale?.finished?.fingerprint]);
}

/** The task that brings the inbox's issue up to date, if a run may have changed the item's line in it. */
export function inboxUpdates(before: ItemRecord, after: ItemRecord): EffectOf<'enqueue'>[] {
  if (after.number === WHOLE_REPOSITORY || lineOf(before) === lineOf(after)) return [];
  const delaySeconds = attentionOf(after)?.kind === 'vulnerability' ? 0 : DELAY_SECONDS;
  return [followUp('inbox', WHOLE_REPOSITORY, 'inbox-changed', delaySeconds)];
}
