/** What a verdict needs of a maintainer, for the inbox. */
import type { Attention } from '../../core/attention.ts';
import { NEEDS_HUMAN, REFERRED, type Plan } from '../../core/plan.ts';
import type { Item } from '../../core/subject.ts';
import { attentionToMatches } from '../../similar/announce.ts';
import type { TriageResult } from './result.ts';

export function attentionTo(
  result: TriageResult,
  plan: Pick<Plan, 'state' | 'summary'>,
  item: Item,
  nowMs: number,
): Attention | null {
  if (result.vulnerability)
    return { kind: 'vulnerability', reason: 'it may report a vulnerability', sinceMs: item.createdAtMs };
  const needs = (kind: Attention['kind'], reason: string) => ({ kind, reason, sinceMs: nowMs });
  const match = result.similar && attentionToMatches(result.similar, nowMs);
  if (match) return match;
  if (plan.state === NEEDS_HUMAN) return needs('stuck', plan.summary);
  if (plan.state !== REFERRED) return null;
  const { outcome, decision } = result.exploration ?? {};
  if (outcome === 'already_fixed') return needs('confirm', 'it seems to be fixed already');
  if (outcome === 'by_design') return needs('confirm', 'it seems to work as designed');
  if (decision) return needs('stuck', 'the fix needs a decision');
  return needs('unanswered', outcome ? 'we found no cause' : 'a question that we could not answer');
}
