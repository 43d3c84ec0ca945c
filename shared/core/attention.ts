/** What an item needs of a person. Jobs say so in their plans, and the inbox lists it. */
import * as v from 'valibot';

/** Most urgent first. */
export const ATTENTION_KINDS = [
  'vulnerability',
  'blocked',
  'regression',
  'closing',
  'approved',
  'answered',
  'stuck',
  'unanswered',
  'confirm',
] as const;
export type AttentionKind = (typeof ATTENTION_KINDS)[number];

export const AttentionSchema = v.object({
  kind: v.picklist(ATTENTION_KINDS),
  reason: v.string(),
  sinceMs: v.number(),
  /** Recomputed from the timeline at every event, so `handledAtMs` does not apply to it. */
  fromTimeline: v.optional(v.boolean()),
});
export type Attention = v.InferOutput<typeof AttentionSchema>;

/** The most urgent kind first, and within a kind what has waited longest. */
export function byUrgency(first: Attention, second: Attention): number {
  const rank = ({ kind }: Attention) => ATTENTION_KINDS.indexOf(kind);
  return rank(first) - rank(second) || first.sinceMs - second.sinceMs;
}

/** The reason when `needs-human` is all that we know. A vulnerability shows no more than that. */
export const UNEXPLAINED_HANDOVER = 'it was handed to a person, and this store does not say why';
