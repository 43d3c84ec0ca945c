/** The one comment that tells an author of earlier items. Triage and the duplicates job both plan it here. */
import type { Config } from '../config/schema.ts';
import type { Attention } from '../core/attention.ts';
import type { Effect } from '../core/effect.ts';
import type { ItemRecord } from '../core/item-record.ts';
import type { Conversation } from '../core/subject.ts';
import { proposeClosing } from './closing.ts';
import { kindOf } from './entry.ts';
import type { DuplicatesResult } from './find.ts';
import { isSameThing, type Match } from './matches.ts';
import { noticeText } from './messages.ts';
import { keyOf, noticesIn, parseKey, type DuplicateNotice } from './notices.ts';

/** The matches that are worth a comment. */
export function sameThingsIn({ duplicates, related }: DuplicatesResult): Match[] {
  return [...duplicates, ...related].filter(isSameThing);
}

/** What a maintainer should confirm, for the inbox. */
export function attentionToMatches(result: DuplicatesResult, sinceMs: number): Attention | null {
  const same = sameThingsIn(result);
  const fixed = same.find(({ relation }) => relation === 'regression');
  if (fixed)
    return { kind: 'regression', reason: `a possible regression: #${fixed.number} was fixed`, sinceMs };
  return same[0] ? { kind: 'confirm', reason: `it may be a duplicate of #${same[0].number}`, sinceMs } : null;
}

/** The record knows of a comment that GitHub does not list yet, or that someone deleted. */
export function postedNotices(conversation: Conversation, record: ItemRecord | undefined): DuplicateNotice[] {
  return [
    ...noticesIn(conversation),
    ...Object.keys(record?.posted ?? {}).flatMap((key) => parseKey(key) ?? []),
  ];
}

/** `conversation` must hold the whole timeline if `mayClose` is set. */
export function planNotice(
  conversation: Conversation,
  matches: Match[],
  { config, nowMs, mayClose }: { config: Config; nowMs: number; mayClose: boolean },
): { comment: Effect; closesAtMs: number | undefined } {
  const closing = mayClose ? proposeClosing(conversation, matches, config, nowMs) : undefined;
  const key = keyOf({ numbers: matches.map(({ number }) => number), closing });
  const body = noticeText(kindOf(conversation.item), matches, closing);
  return {
    comment: { type: 'comment', key, body, mode: 'once' },
    closesAtMs: closing && Date.parse(closing.day),
  };
}
