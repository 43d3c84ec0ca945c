/** What a verdict needs of a maintainer, for the inbox. */
import type { Attention } from '../../core/attention.ts';
import { NEEDS_HUMAN, REFERRED, type Plan } from '../../core/plan.ts';
import { commentsIn, isByReporter, isMaintainersReply } from '../../core/subject.ts';
import { attentionToMatches } from '../../similar/announce.ts';
import { postedAnswer } from './history.ts';
import type { Situation } from './outcome.ts';
import type { TriageResult } from './result.ts';

export function attentionTo(
  result: TriageResult,
  plan: Pick<Plan, 'state' | 'summary'>,
  situation: Situation,
): Attention | null {
  const { conversation, nowMs } = situation;
  if (result.vulnerability)
    return {
      kind: 'vulnerability',
      reason: 'it may report a vulnerability',
      sinceMs: conversation.item.createdAtMs,
    };
  const needs = (kind: Attention['kind'], reason: string) => ({ kind, reason, sinceMs: nowMs });
  const match = result.similar && attentionToMatches(result.similar, nowMs);
  if (match) return match;
  if (plan.state === NEEDS_HUMAN) return needs('stuck', plan.summary);
  if (plan.state === 'TRIAGED' && result.triage_metadata.quality === 'QUESTION')
    return attentionToReply(situation) ?? null;
  if (plan.state !== REFERRED) return null;
  const { outcome, decision } = result.exploration ?? {};
  if (outcome === 'already_fixed') return needs('confirm', 'it seems to be fixed already');
  if (outcome === 'by_design') return needs('confirm', 'it seems to work as designed');
  if (decision) return needs('stuck', 'the fix needs a decision');
  if (outcome === 'cause_found') return needs('confirm', 'the cause is only a guess');
  return needs('unanswered', outcome ? 'we found no cause' : 'a question that we could not answer');
}

/** Our answer tells the reporter that a maintainer will follow up if it did not help. */
export function attentionToReply({ conversation, comments }: Situation): Attention | undefined {
  const answer = postedAnswer(comments);
  if (!answer) return undefined;
  const reply = commentsIn(conversation)
    .filter(({ id = 0 }) => id > answer.id)
    .find((event) => isByReporter(conversation, event) || isMaintainersReply(event));
  if (!reply || !isByReporter(conversation, reply)) return undefined;
  return { kind: 'unanswered', reason: 'the reporter replied to our answer', sinceMs: reply.atMs };
}
