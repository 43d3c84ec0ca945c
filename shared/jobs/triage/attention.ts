/** What a verdict needs of a maintainer, for the inbox. */
import type { Attention } from '../../core/attention.ts';
import { NEEDS_HUMAN, REFERRED } from '../../core/plan.ts';
import type { Item } from '../../core/subject.ts';
import { attentionToMatches } from '../../similar/announce.ts';
import type { TriagePlan } from './decide.ts';
import type { TriageResult } from './result.ts';

function attentionTo(result: TriageResult, plan: TriagePlan, item: Item, nowMs: number): Attention | null {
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

export function withAttention(plan: TriagePlan, item: Item, nowMs: number): TriagePlan {
  return plan.result ? { ...plan, attention: attentionTo(plan.result, plan, item, nowMs) } : plan;
}
