/** Whether an issue needs judging at all, and the whole plan once it has been judged. */
import { followUp } from '../../core/effect.ts';
import { NEEDS_HUMAN, type Plan } from '../../core/plan.ts';
import {
  isOurLabel,
  lastLabelEvent,
  sameName,
  hasSecurityLabel,
  type Conversation,
  type ItemEvent,
} from '../../core/subject.ts';
import type { Tools } from '../../job.ts';
import { ANALYSIS_KEY } from '../../spec.ts';
import { labelsOnly, outcomeOf } from './accept.ts';
import { attentionTo, attentionToReply } from './attention.ts';
import { runChain, type ChainOptions } from './chain.ts';
import { effectsOf, effectsOfVerdict, hasPassed } from './effects.ts';
import {
  exchangeOf,
  hasMaintainerActed,
  lastPostedDecision,
  objectorOf,
  ourComments,
  versionOf,
  wasHandedOffElsewhere,
  type Decision,
  type TriageMemory,
} from './history.ts';
import { effortLabels } from './labels.ts';
import { needsHuman, type Outcome, type Past, type Situation } from './outcome.ts';
import { lateNeedsTriageRemoval } from './own-labels.ts';
import type { Project } from './project.ts';
import { requestsIn } from './requests.ts';
import { isDuplicate, type TriageResult } from './result.ts';

export interface TriageSubject {
  conversation: Conversation;
  /** `owner/name`, or `local/<folder>`. */
  repository: string;
  repositoryUrl: string | undefined;
  /** A maintainer opened it and chose its labels. */
  isSelfTriaged: boolean;
  /** The account that we write as. */
  botLogin?: string;
}

export type TriagePlan = Plan<TriageResult, TriageMemory>;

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
  // No proof is asked that we set it: with a personal token and no store, it is all that marks a vulnerability.
  const parking = lastLabelEvent(conversation, config.labels.needsHuman);
  const isParked = parking?.kind === 'labeled' && sameName(parking.actor?.login, subject.botLogin);
  if (isNewToUs && !wasReferred && isParked) {
    return { summary: 'It already waits for a maintainer.', state: NEEDS_HUMAN, effects: [] };
  }
  const decision = memory?.decision ?? (isNewToUs ? lastPostedDecision(conversation) : undefined);
  if (!decision) {
    if (!subject.isSelfTriaged || situation.comments.length > 0) return undefined;
    return {
      summary: 'A maintainer opened it with its labels set.',
      state: 'TRIAGED',
      effects: [followUp('duplicates', conversation.item.number, 'triage')],
    };
  }

  if (stillHolds(decision, situation, past, hasModel)) {
    if (decision.state !== 'AUTO_CLOSE' || !objector) {
      return {
        summary: 'The last verdict stands.',
        state: decision.state,
        attention: attentionToReply(situation),
        effects: lateNeedsTriageRemoval(decision, conversation, config),
      };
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

export interface TriageOptions extends Omit<ChainOptions, 'despiteDuplicate' | 'plansFeature' | 'forced'> {
  readProject: () => Promise<Project>;
  /** Left out for an issue that comes from a file. */
  readCommands?: () => Promise<ItemEvent[]>;
}

export async function decideTriage(
  subject: TriageSubject,
  tools: Tools & Past,
  { readProject, readCommands, ...options }: TriageOptions,
): Promise<TriagePlan> {
  const { conversation, repository, repositoryUrl } = subject;
  const { item } = conversation;
  const { config, nowMs, previous, record, forced = false } = tools;
  const memory = previous?.memory?.mode === config.mode ? previous.memory : undefined;
  const posted = record?.posted ?? {};
  const comments = ourComments(conversation, posted);
  const situation: Situation = {
    conversation,
    version: versionOf(conversation),
    comments,
    objector: objectorOf(conversation, config),
    wasTriaged: memory?.wasTriaged === true || wasAccepted(conversation, tools),
    forced,
    repository,
    repositoryUrl,
    existingLabels: [],
    handedOff: memory?.handedOff ?? (wasHandedOffElsewhere(comments, posted) ? [] : undefined),
    config,
    nowMs,
  };
  const shortcut = planWithoutJudging(subject, situation, tools, { memory, hasModel: !!tools.model });
  const labelOnlySpent = record?.labelOnly && { labelOnly: false };
  if (shortcut) return { ...shortcut, ...(labelOnlySpent && { flags: labelOnlySpent }) };

  const project = await readProject();
  const isLabelOnly = record?.labelOnly === true && !forced;
  const requests = requestsIn(conversation, (await readCommands?.()) ?? [], tools);
  const findings = await runChain(
    {
      repository,
      repositoryUrl,
      number: item.number,
      title: item.title,
      body: item.body,
      labels: item.labels.filter((label) => hasSecurityLabel([label]) || !isOurLabel(conversation, label)),
      exchange: exchangeOf(conversation, requests),
      project,
    },
    tools,
    {
      ...options,
      qualityOnly: options.qualityOnly || isLabelOnly,
      forced,
      despiteDuplicate: requests.despiteDuplicate,
      plansFeature: requests.plansFeature,
    },
  );
  const { result } = findings;
  const { engine, vulnerability } = result;
  const decideOutcome = isLabelOnly && !vulnerability ? labelsOnly : outcomeOf;
  const judged = { ...situation, existingLabels: project.labels };
  const outcome = decideOutcome(findings, judged);
  const { state } = outcome;
  const verdict = vulnerability ? 'VULNERABILITY' : result.triage_metadata.quality;
  const summary = `${verdict}: ${outcome.note}.`;
  return {
    summary,
    attention: attentionTo(result, { state, summary }, situation),
    result,
    effects: effectsOfVerdict(findings, outcome, judged, tools),
    state,
    verdict,
    engine,
    memory: {
      mode: config.mode,
      decision: { ...situation.version, state, engine },
      modelRuns: (memory?.modelRuns ?? 0) + (engine === 'model' ? 1 : 0),
      wasTriaged: situation.wasTriaged || hasPassed(result, outcome),
      handedOff: outcome.handedOff ?? situation.handedOff,
    },
    flags: {
      ...((vulnerability || record?.confidential) && { confidential: vulnerability }),
      ...labelOnlySpent,
    },
  };
}
