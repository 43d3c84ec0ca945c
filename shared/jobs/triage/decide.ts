/** Whether an issue needs judging at all, and the whole plan once it has been judged. */
import { hasSecurityLabel } from '../../core/confidential.ts';
import type { Effect } from '../../core/effect.ts';
import { parseNoticeKey } from '../../core/marker.ts';
import { NEEDS_HUMAN, type Plan } from '../../core/plan.ts';
import { commentsIn, isOurLabel, sameName, type Conversation } from '../../core/subject.ts';
import type { TaskContext, Tools } from '../../job.ts';
import { planNotice, postedNotices, sameThingsIn } from '../../similar/announce.ts';
import { noticesIn } from '../../similar/notices.ts';
import { ANALYSIS_KEY } from '../../spec.ts';
import { parseCommands } from '../../text/commands.ts';
import { labelsOnly, outcomeOf } from './accept.ts';
import { runChain, type ChainOptions } from './chain.ts';
import {
  exchangeOf,
  hasMaintainerActed,
  isClosingNoticeKey,
  lastPostedDecision,
  objectorOf,
  ourComments,
  reporterComments,
  versionOf,
  type Decision,
} from './history.ts';
import { effortLabels, labelEffects, triageLabels } from './labels.ts';
import { ANALYSIS_WITHDRAWN, NOTICE_WITHDRAWN } from './messages.ts';
import { needsHuman, type Outcome, type Situation } from './outcome.ts';
import { chosenLabels, needsTriageRemoval } from './own-labels.ts';
import type { Project } from './project.ts';
import { isAcceptable, isDuplicate, type TriageResult } from './result.ts';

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
  const { readyForCode, feature, question } = config.labels;
  const signs = [readyForCode, question, ...Object.values(effortLabels(config))];
  if (config.triage.featureRequests === 'label') signs.push(feature);
  return events.some(
    ({ kind, actor, label, markers }) =>
      markers.includes(ANALYSIS_KEY) ||
      (kind === 'labeled' && actor?.isUs && signs.some((sign) => sameName(sign, label))),
  );
}

/** Whether judging again could only say the same. */
function stillHolds(
  decision: Decision,
  { version, conversation }: Situation,
  past: Past,
  hasModel: boolean,
): boolean {
  if (hasModel && decision.engine === 'evidence') return false;
  const last = past.previous?.result;
  const wasHeldAsDuplicate = last && isDuplicate(last) && !last.exploration && last.answer === undefined;
  // Once an issue is accepted, or a maintainer has taken it up, only an edit changes anything.
  const ignoresReplies =
    decision.state === 'LABELLED' ||
    (decision.state === 'TRIAGED' && !wasHeldAsDuplicate) ||
    (decision.state === 'REFERRED' && hasMaintainerActed(conversation));
  return ignoresReplies ? decision.issueId === version.issueId : decision.reportId === version.reportId;
}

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
  const others = situation.comments.filter(({ id }) => !notices.some((notice) => notice.id === id));
  return [
    ...[...new Set(others.map(({ id }) => id))].map((commentId): Effect => ({
      type: 'delete-comment',
      commentId,
    })),
    ...withdrawals(outcome, { ...situation, comments: notices }),
  ];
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
    ...labelEffects(conversation, outcome.labels, [...managed, ...(outcome.replaces ?? [])]),
    ...(isConfidential ? confidentialWithdrawals : withdrawals)(outcome, situation),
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

  const last = past.previous?.result;
  // Only a model can clear the flag, and only where a rule or a label had set it.
  if (past.record?.confidential && !(hasModel && last?.engine === 'evidence')) {
    return planFor(needsHuman(situation, 'It may report a vulnerability, so it is not analysed.'), true);
  }
  if (forced || hasSecurityLabel(conversation.item.labels)) return undefined;

  // The timeline speaks only for a store that knows nothing: after our own comment, a plan may be unfinished.
  const isNewToUs = !past.previous?.state && Object.keys(past.record?.posted ?? {}).length === 0;
  const wasReferred =
    lastPostedDecision(conversation)?.state === 'REFERRED' ||
    isOurLabel(conversation, config.labels.question);
  if (isNewToUs && !wasReferred && isOurLabel(conversation, config.labels.needsHuman)) {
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

  if (stillHolds(decision, situation, past, hasModel)) {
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
  const keepsResult = decision.state === 'TRIAGED' || decision.state === 'REFERRED';
  return keepsResult ? { summary: note, effects: [] } : planFor(needsHuman(situation, note));
}

/** It has no title, and no address that a chat would unfold into a preview. */
function vulnerabilityAlert({ repository, conversation: { item } }: TriageSubject): Effect {
  const { number } = item;
  const text = `${repository}#${number} may report a vulnerability, and needs a maintainer now.`;
  return {
    type: 'dispatch',
    channel: 'chat',
    id: `vulnerability-${item.id}`,
    payload: { text, repository, number },
  };
}

/** The comment that last asked for triage: a command, or else an objection to our analysis. An edit goes by it too. */
function lastRequest(conversation: Conversation, { record, previous }: Past) {
  const request = commentsIn(conversation).find(
    ({ id }) => id !== undefined && id === record?.requests?.triage,
  );
  const commands = parseCommands(request?.body ?? '');
  const objection = commands.includes('triage') || commands.includes('plan') ? undefined : request;
  const wasPlanned = previous?.result?.triage_metadata.quality === 'FEATURE';
  return { objection, plansFeature: objection ? wasPlanned : commands.includes('plan') };
}

function hasAnsweredNotice(conversation: Conversation): boolean {
  const [notice] = noticesIn(conversation);
  return reporterComments(conversation).some(({ id = 0 }) => id > (notice?.comment.id ?? Infinity));
}

export interface TriageOptions extends Omit<ChainOptions, 'despiteDuplicate' | 'plansFeature'> {
  readProject: () => Promise<Project>;
}

export async function decideTriage(
  subject: TriageSubject,
  tools: Tools & Past,
  { readProject, ...options }: TriageOptions,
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
    repository,
    repositoryUrl,
    existingLabels: [],
    config,
    nowMs,
  };
  const shortcut = planWithoutJudging(subject, situation, tools, { memory, hasModel: !!tools.model });
  if (shortcut) return shortcut;

  const project = await readProject();
  const wasTold = postedNotices(conversation, record).length > 0;
  const isLabelOnly = record?.labelOnly === true && !forced;
  const { objection, plansFeature } = lastRequest(conversation, tools);
  const findings = await runChain(
    {
      repository,
      repositoryUrl,
      number: item.number,
      title: item.title,
      body: item.body,
      labels: item.labels.filter((label) => hasSecurityLabel([label]) || !isOurLabel(conversation, label)),
      exchange: exchangeOf(conversation, objection),
      project,
    },
    tools,
    {
      ...options,
      qualityOnly: options.qualityOnly || isLabelOnly,
      despiteDuplicate: wasTold && (forced || hasAnsweredNotice(conversation)),
      plansFeature,
    },
  );
  const { result } = findings;
  const { engine, vulnerability } = result;
  const decideOutcome = isLabelOnly && !vulnerability ? labelsOnly : outcomeOf;
  const outcome = decideOutcome(findings, { ...situation, existingLabels: project.labels });
  const { state } = outcome;
  const isAccepted = isAcceptable(result.triage_metadata.quality) && !vulnerability && state !== 'AUTO_CLOSE';
  const own = chosenLabels(isAccepted ? findings.proposedLabels : [], project.labels, conversation, config);
  const labelled = { ...outcome, labels: [...outcome.labels, ...own.wanted], replaces: own.replaced };
  const effects = effectsOf(labelled, situation, tools, vulnerability);
  if (isAccepted && engine === 'model' && (state === 'TRIAGED' || state === 'LABELLED')) {
    effects.push(...needsTriageRemoval(conversation, config));
  }
  const hasPassed =
    isAccepted && state !== 'LABELLED' && (state !== NEEDS_HUMAN || result.exploration !== undefined);
  const same = result.similar && hasPassed && !wasTold ? sameThingsIn(result.similar) : [];
  if (same.length > 0)
    effects.push(planNotice(conversation, same, { config, nowMs, mayClose: true }).comment);
  // That job reuses our search, and keeps the date if the notice names one.
  if (hasPassed) effects.push({ ...LOOK_FOR_DUPLICATES, number: item.number });
  // With no record, having nothing left to change shows that an earlier run has sent it.
  const isNewlyConfidential =
    !record?.confidential && (previous?.finished !== undefined || effects.length > 0);
  if (vulnerability && isNewlyConfidential) effects.push(vulnerabilityAlert(subject));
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
      wasTriaged: situation.wasTriaged || hasPassed,
    },
    flags: {
      ...((vulnerability || record?.confidential) && { confidential: vulnerability }),
      ...(record?.labelOnly && { labelOnly: false }),
    },
  };
}
