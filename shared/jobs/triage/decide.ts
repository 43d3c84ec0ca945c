/** Whether an issue needs judging at all, and the whole plan once it has been judged. */
import type { Effect } from '../../core/effect.ts';
import { NEEDS_HUMAN, type Plan } from '../../core/plan.ts';
import { isOurLabel, sameName, type Conversation } from '../../core/subject.ts';
import type { TaskContext, Tools } from '../../job.ts';
import { runChain, type ChainOptions } from './chain.ts';
import {
  ANALYSIS_KEY,
  exchangeOf,
  isClosingNoticeKey,
  lastPostedDecision,
  objectorOf,
  ourComments,
  versionOf,
  type Decision,
} from './history.ts';
import { effortLabels, labelEffects, triageLabels } from './labels.ts';
import { ANALYSIS_WITHDRAWN, NOTICE_WITHDRAWN } from './messages.ts';
import { needsHuman, outcomeOf, type Outcome, type Situation } from './outcome.ts';
import type { Report } from './report.ts';
import type { TriageResult } from './result.ts';

export interface TriageSubject {
  conversation: Conversation;
  /** `owner/name`, or `local/<folder>`. */
  repository: string;
  repositoryUrl: string | undefined;
  /** A maintainer opened it and chose its labels. */
  isSelfTriaged: boolean;
}

export interface TriageMemory {
  /** What was decided in shadow mode was never written, and so settles nothing once the mode is live. */
  mode: string;
  decision: Decision;
  modelRuns: number;
  wasTriaged: boolean;
}

export type TriagePlan = Plan<TriageResult, TriageMemory>;

/** An issue from a file has no past. */
export type Past = Partial<Pick<TaskContext<TriageResult, TriageMemory>, 'record' | 'previous' | 'forced'>>;

function wasAccepted({ events }: Conversation, { config }: Tools): boolean {
  const { readyForCode, feature } = config.labels;
  const signs = [readyForCode, ...Object.values(effortLabels(config))];
  if (config.triage.featureRequests === 'label') signs.push(feature);
  return events.some(
    ({ kind, actor, label, markers }) =>
      markers.includes(ANALYSIS_KEY) ||
      (kind === 'labeled' && actor?.isUs && signs.some((sign) => sameName(sign, label))),
  );
}

/** Whether judging again could only say the same. Once an issue is accepted, talk under it changes nothing. */
function stillHolds(decision: Decision, { version }: Situation, hasModel: boolean): boolean {
  if (hasModel && decision.engine === 'evidence') return false;
  return decision.state === 'TRIAGED'
    ? decision.issueId === version.issueId
    : decision.reportId === version.reportId;
}

/** Takes back what we said earlier and no longer mean. An edit notifies nobody. */
function withdrawals(outcome: Outcome, { comments }: Situation, isConfidential: boolean): Effect[] {
  const keepsAnalysis = outcome.effects.some(
    (effect) => effect.type === 'comment' && effect.key === ANALYSIS_KEY,
  );
  return comments.flatMap(({ key, id, body = '' }): Effect[] => {
    const replaceWith = (text: string): Effect[] =>
      body.startsWith(text) ? [] : [{ type: 'comment', key, body: text, mode: 'edit' }];
    if (isClosingNoticeKey(key) && outcome.state !== 'AUTO_CLOSE') return replaceWith(NOTICE_WITHDRAWN);
    if (key !== ANALYSIS_KEY || keepsAnalysis) return [];
    // An edited comment keeps its history, which anyone can read.
    return isConfidential ? [{ type: 'delete-comment', commentId: id }] : replaceWith(ANALYSIS_WITHDRAWN);
  });
}

function effectsOf(outcome: Outcome, situation: Situation, past: Past, isConfidential = false): Effect[] {
  const { conversation, config } = situation;
  const isParkedElsewhere = Object.entries(past.record?.jobs ?? {}).some(
    ([job, { state }]) => job !== 'triage' && state === NEEDS_HUMAN,
  );
  const managed = triageLabels(config).filter(
    (label) => !isParkedElsewhere || label !== config.labels.needsHuman,
  );
  return [
    ...labelEffects(conversation, outcome.labels, managed),
    ...withdrawals(outcome, situation, isConfidential),
    ...outcome.effects,
  ];
}

const LOOK_FOR_DUPLICATES = { type: 'enqueue', job: 'duplicates', cause: 'triage' } as const;

/** The plan when no stage has to run, or undefined. */
function planWithoutJudging(
  subject: TriageSubject,
  situation: Situation,
  past: Past,
  { memory, hasModel }: { memory: TriageMemory | undefined; hasModel: boolean },
): TriagePlan | undefined {
  const { conversation, config, objector, forced } = situation;
  const planFor = (outcome: Outcome, isConfidential = false): TriagePlan => ({
    summary: outcome.note,
    state: outcome.state,
    effects: effectsOf(outcome, situation, past, isConfidential),
  });

  // Only a model can clear the flag, and only where a rule had set it.
  if (past.record?.confidential && !(hasModel && past.previous?.result?.engine === 'evidence')) {
    return planFor(needsHuman(situation, 'It may report a vulnerability, so it is not analysed.'), true);
  }
  if (forced) return undefined;

  // The timeline speaks only for a store that knows nothing: after our own comment, a plan may be unfinished.
  const isNewToUs = !past.previous?.state && Object.keys(past.record?.posted ?? {}).length === 0;
  if (isNewToUs && isOurLabel(conversation, config.labels.needsHuman)) {
    return { summary: 'It already waits for a maintainer.', state: NEEDS_HUMAN, effects: [] };
  }
  const decision = memory?.decision ?? (isNewToUs ? lastPostedDecision(conversation) : undefined);
  if (!decision) {
    if (!subject.isSelfTriaged || situation.comments.length > 0) return undefined;
    return {
      summary: 'A maintainer opened it with its labels set.',
      state: 'TRIAGED',
      effects: [{ ...LOOK_FOR_DUPLICATES, number: conversation.item.number }],
    };
  }

  if (stillHolds(decision, situation, hasModel)) {
    if (decision.state !== 'AUTO_CLOSE' || !objector) {
      return { summary: 'The last verdict stands.', state: decision.state, effects: [] };
    }
    const labels = isOurLabel(conversation, config.labels.feature) ? [config.labels.feature] : [];
    if (objector === 'maintainer') {
      return planFor({ state: 'UNTRIAGED', note: 'A maintainer has taken it over.', labels, effects: [] });
    }
    const outcome = needsHuman(situation, 'Someone objected to closing it.');
    return planFor({ ...outcome, labels: [...labels, ...outcome.labels] });
  }
  if ((memory?.modelRuns ?? 0) < config.triage.maxRuns) return undefined;
  const note = `It has been judged ${config.triage.maxRuns} times, which is the limit.`;
  return decision.state === 'TRIAGED' ? { summary: note, effects: [] } : planFor(needsHuman(situation, note));
}

export async function decideTriage(
  subject: TriageSubject,
  tools: Tools & Past,
  { readTemplates, qualityOnly }: Pick<Report, 'readTemplates'> & ChainOptions = {},
): Promise<TriagePlan> {
  const { conversation, repository, repositoryUrl } = subject;
  const { item } = conversation;
  const { config, nowMs, previous, record, forced = false } = tools;
  const memory = previous?.memory?.mode === config.mode ? previous.memory : undefined;
  const situation: Situation = {
    conversation,
    version: versionOf(conversation),
    comments: ourComments(conversation, record?.posted ?? {}),
    objector: objectorOf(conversation, config),
    wasTriaged: memory?.wasTriaged === true || wasAccepted(conversation, tools),
    forced,
    repositoryUrl,
    config,
    nowMs,
  };
  const shortcut = planWithoutJudging(subject, situation, tools, { memory, hasModel: !!tools.model });
  if (shortcut) return shortcut;

  const findings = await runChain(
    {
      repository,
      number: item.number,
      title: item.title,
      body: item.body,
      labels: item.labels.filter((label) => !isOurLabel(conversation, label)),
      exchange: exchangeOf(conversation),
      readTemplates,
    },
    tools,
    { qualityOnly },
  );
  const { result } = findings;
  const { engine, vulnerability } = result;
  const outcome = outcomeOf(findings, situation);
  const { state } = outcome;
  const effects = effectsOf(outcome, situation, tools, vulnerability);
  if (state === 'TRIAGED') effects.push({ ...LOOK_FOR_DUPLICATES, number: item.number });
  const verdict = vulnerability ? 'VULNERABILITY' : result.triage_metadata.quality;
  return {
    summary: `${verdict}: ${outcome.note}.`,
    result,
    effects,
    state,
    verdict,
    engine,
    memory: {
      mode: config.mode,
      decision: { ...situation.version, state, engine },
      modelRuns: (memory?.modelRuns ?? 0) + (engine === 'model' ? 1 : 0),
      wasTriaged: situation.wasTriaged || state === 'TRIAGED',
    },
    ...((vulnerability || record?.confidential) && { flags: { confidential: vulnerability } }),
  };
}
