/** From an outcome to all that is written: its own effects, what it outdates, and what follows from it. Pure. */
import { followUp, type Effect } from '../../core/effect.ts';
import { parseNoticeKey } from '../../countdown.ts';
import { NEEDS_HUMAN } from '../../core/plan.ts';
import { planNotice, postedNotices, sameThingsIn } from '../../similar/announce.ts';
import { ANALYSIS_KEY } from '../../spec.ts';
import type { Findings } from './chain.ts';
import { isClosingNoticeKey } from './history.ts';
import { labelEffects, triageLabels } from './labels.ts';
import { ANALYSIS_WITHDRAWN, NOTICE_WITHDRAWN } from './messages.ts';
import type { Outcome, Past, Situation } from './outcome.ts';
import { chosenLabels, needsTriageRemoval } from './own-labels.ts';
import { isAcceptable, type TriageResult } from './result.ts';

/** Takes back what we said earlier and no longer mean. An edit notifies nobody. */
function withdrawals(outcome: Outcome, { comments }: Situation): Effect[] {
  const keepsAnalysis = outcome.effects.some(
    (effect) => effect.type === 'comment' && effect.key === ANALYSIS_KEY,
  );
  return comments.flatMap(({ key, body = '' }): Effect[] => {
    const replaceWith = (text: string): Effect[] =>
      body.startsWith(text) ? [] : [{ type: 'comment', key, body: text, mode: 'edit' }];
    if (isClosingNoticeKey(key) && outcome.state !== 'AUTO_CLOSE') return replaceWith(NOTICE_WITHDRAWN);
    return key === ANALYSIS_KEY && !keepsAnalysis ? replaceWith(ANALYSIS_WITHDRAWN) : [];
  });
}

/**
 * Every comment of ours but the notices, which say nothing about the code. They are deleted, since anyone can
 * read an edited comment's history.
 */
function confidentialWithdrawals(outcome: Outcome, situation: Situation): Effect[] {
  const notices = situation.comments.filter(({ key }) => parseNoticeKey(key));
  const others = new Set(situation.comments.map(({ id }) => id));
  for (const { id } of notices) others.delete(id);
  const deletions = [...others].map((commentId): Effect => ({ type: 'delete-comment', commentId }));
  return [...deletions, ...withdrawals(outcome, { ...situation, comments: notices })];
}

export function effectsOf(
  outcome: Outcome,
  situation: Situation,
  past: Past,
  isConfidential = false,
): Effect[] {
  const { conversation, config } = situation;
  const isParkedElsewhere = Object.entries(past.record?.jobs ?? {}).some(
    ([job, { state }]) => job !== 'triage' && state === NEEDS_HUMAN,
  );
  const managed = triageLabels(config).filter(
    (label) => !isParkedElsewhere || label !== config.labels.needsHuman,
  );
  return [
    ...labelEffects(conversation, outcome.labels, [...managed, ...(outcome.replaces ?? [])]),
    ...(isConfidential ? confidentialWithdrawals : withdrawals)(outcome, situation),
    ...outcome.effects,
  ];
}

/** It has no title, and no address that a chat would unfold into a preview. */
function vulnerabilityAlert({ repository, conversation: { item } }: Situation): Effect {
  const { number } = item;
  const text = `${repository}#${number} may report a vulnerability, and needs a maintainer now.`;
  return {
    type: 'dispatch',
    channel: 'chat',
    id: `vulnerability-${item.id}`,
    payload: { text, repository, number },
  };
}

function isAccepted(
  { triage_metadata: { quality }, vulnerability }: TriageResult,
  { state }: Outcome,
): boolean {
  return isAcceptable(quality) && !vulnerability && state !== 'AUTO_CLOSE';
}

/** It was accepted in a full triage, so it is checked for duplicates and is never marked for closing. */
export function hasPassed(result: TriageResult, outcome: Outcome): boolean {
  const wasGivenUp = outcome.state === NEEDS_HUMAN && !result.exploration;
  return isAccepted(result, outcome) && outcome.state !== 'LABELLED' && !wasGivenUp;
}

export function effectsOfVerdict(
  { result, proposedLabels }: Findings,
  outcome: Outcome,
  situation: Situation,
  past: Past,
): Effect[] {
  const { conversation, config, nowMs, existingLabels } = situation;
  const { record, previous } = past;
  if (result.vulnerability) {
    const effects = effectsOf(outcome, situation, past, true);
    // With no record, having nothing left to change shows that an earlier run has sent the alert.
    const isNews = !record?.confidential && (previous?.finished !== undefined || effects.length > 0);
    return isNews ? [...effects, vulnerabilityAlert(situation)] : effects;
  }
  if (!isAccepted(result, outcome)) return effectsOf(outcome, situation, past);

  const { wanted, replaced } = chosenLabels(proposedLabels, existingLabels, conversation, config);
  const effects = effectsOf(
    { ...outcome, labels: [...outcome.labels, ...wanted], replaces: replaced },
    situation,
    past,
  );
  if (result.engine === 'model' && (outcome.state === 'TRIAGED' || outcome.state === 'LABELLED')) {
    effects.push(...needsTriageRemoval(conversation, config));
  }
  if (!hasPassed(result, outcome)) return effects;

  const same = result.similar ? sameThingsIn(result.similar) : [];
  if (same.length > 0 && postedNotices(conversation, record).length === 0) {
    effects.push(planNotice(conversation, same, { config, nowMs, mayClose: true }).comment);
  }
  // That job reuses our search, and keeps the date if the notice names one.
  return [...effects, followUp('duplicates', conversation.item.number, 'triage')];
}
