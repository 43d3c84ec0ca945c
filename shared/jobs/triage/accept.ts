/** What follows when an issue has passed the first stage: labels, the comment, and the hand-off. Pure. */

import { namesKind } from '../../config/labels.ts';
import type { Effect } from '../../core/effect.ts';
import { digest } from '../../core/hash.ts';
import { withoutMarkers } from '../../core/marker.ts';
import {
  hasName,
  isByReporter,
  lastLabelEvent,
  sameName,
  wasRemovedByOthers,
  type Conversation,
} from '../../core/subject.ts';
import { ANALYSIS_KEY } from '../../spec.ts';
import { claimedFixes } from '../../text/closing-references.ts';
import type { Findings } from './chain.ts';
import { isClosingNoticeKey, hasMaintainerActed, postedAnswer, type TriageState } from './history.ts';
import { effortLabels, isChosenByOthers } from './labels.ts';
import { analysisComment, answerComment, type Hold } from './messages.ts';
import { ask, markForClosing, needsHuman, signed, type Outcome, type Situation } from './outcome.ts';
import { chosenLabels, inGroupOf } from './own-labels.ts';
import { isAcceptable, isDuplicate, specOf, type Quality, type TriageResult } from './result.ts';

function accept({ route }: Findings, { conversation, config }: Situation, note: string): Outcome {
  const { item, events } = conversation;
  const areas = config.triage.teams.map(({ label }) => label);
  // Whoever moved the issue to another area also knows better who should take it.
  const isRouted = isChosenByOthers(conversation, areas);
  const wasAssigned = item.assignees.length > 0 || events.some(({ kind }) => kind === 'unassigned');
  const owners = !isRouted && !wasAssigned && route.unassignable?.join(', ');
  return {
    state: 'TRIAGED',
    note: owners ? `${note}; not assigned, since CODEOWNERS names only ${owners}` : note,
    labels: isRouted ? [] : route.labels,
    effects:
      route.assignee && !isRouted && !wasAssigned ? [{ type: 'assign', logins: [route.assignee] }] : [],
  };
}

function withMore(outcome: Outcome, labels: string[], effects: Effect[] = []): Outcome {
  return { ...outcome, labels: [...labels, ...outcome.labels], effects: [...outcome.effects, ...effects] };
}

/** Routed like any accepted issue, and listed for maintainers. A reply or an edit is still judged. */
function referToMaintainer(findings: Findings, situation: Situation, note: string): Outcome {
  const outcome = withMore(accept(findings, situation, note), [situation.config.labels.needsHuman]);
  return { ...outcome, state: 'REFERRED' };
}

/** Our one comment on an accepted issue. If a person deleted it, it stays deleted until someone asks again. */
function post(text: string, state: TriageState, findings: Findings, situation: Situation): Effect {
  const wasPosted = situation.comments.some(({ key }) => key === ANALYSIS_KEY);
  const mode = wasPosted && !situation.forced ? 'edit' : 'status';
  return { type: 'comment', key: ANALYSIS_KEY, body: signed(text, state, findings, situation), mode };
}

/** Someone else is already at work on it. An assignee whom we chose has yet to start. */
export function workUnderWay({ item, events }: Conversation, repository: string): Hold | undefined {
  const fix = events.find(
    ({ source }) =>
      source?.isPullRequest &&
      source.isOpen &&
      sameName(source.repository ?? repository, repository) &&
      claimedFixes(`${source.title}\n${source.body}`, repository).includes(item.number),
  )?.source;
  if (fix) return { reason: 'open fix', number: fix.number };
  const isOurChoice = (login: string) =>
    events.findLast(({ kind, assignee }) => kind === 'assigned' && sameName(assignee, login))?.actor?.isUs;
  return item.assignees.every(isOurChoice) ? undefined : { reason: 'assigned' };
}

/** Why a spec does not go to a coding agent. */
function holdOn({ result, hasComparisonFailed }: Findings, situation: Situation): Hold | undefined {
  const underWay = workUnderWay(situation.conversation, situation.repository);
  if (underWay) return underWay;
  if (result.exploration?.decision) return { reason: 'needs a decision' };
  if (result.exploration?.confidence === 'low') return { reason: 'uncertain' };
  return hasComparisonFailed && !situation.forced ? { reason: 'not compared' } : undefined;
}

/** An edit rewords the spec. Only a fix in other files, or a maintainer, starts the coding agent again. */
function wasHandedOff(files: string[], { handedOff, forced }: Situation): boolean {
  if (!handedOff || forced) return false;
  return handedOff.length === 0 || handedOff.some((path) => files.includes(path));
}

function handOff(result: TriageResult, { conversation, version }: Situation): Effect {
  return {
    type: 'dispatch',
    channel: 'event',
    id: digest(conversation.item.id, version.issueId, result.workable_spec),
    payload: {
      event: 'issue.ready_for_code',
      issue_url: conversation.item.url,
      commit: result.evidence.commit,
      effort_estimate: result.triage_metadata.effort_estimate,
      workable_spec: result.workable_spec,
      handoff: result.handoff,
    },
  };
}

const REFERRALS = {
  already_fixed: 'it seems to be fixed already',
  by_design: 'it seems to work as designed',
  not_found: 'no cause was found',
};

function acceptExplored(findings: Findings, situation: Situation): Outcome {
  const { result } = findings;
  const { exploration, triage_metadata: metadata } = result;
  const { conversation, config, repositoryUrl } = situation;
  // Without a model the likely files are a guess, about a report that may be a vulnerability. They are not posted.
  if (!exploration) return accept(findings, situation, isDuplicate(result) ? 'a duplicate' : 'not explored');
  if (exploration.outcome === 'needs_info') return ask(findings, situation, exploration.comment);

  const hold = holdOn(findings, situation);
  const explain = (outcome: Outcome) => {
    const text = analysisComment({ ...result, exploration }, hold, repositoryUrl);
    return withMore(
      outcome,
      [],
      config.triage.postAnalysis ? [post(text, outcome.state, findings, situation)] : [],
    );
  };
  if (exploration.outcome !== 'cause_found') {
    return explain(referToMaintainer(findings, situation, REFERRALS[exploration.outcome]));
  }

  const spec = specOf(result);
  const effort = metadata.effort_estimate;
  const note = `${effort}, ${spec ? 'with a' : 'no'} fix spec${spec && hold ? `, not handed off (${hold.reason})` : ''}`;
  const efforts = effortLabels(config);
  const needsMaintainer = hold?.reason === 'needs a decision' || hold?.reason === 'uncertain';
  const outcome = withMore(
    explain((needsMaintainer ? referToMaintainer : accept)(findings, situation, note)),
    effort && !isChosenByOthers(conversation, Object.values(efforts)) ? [efforts[effort]] : [],
  );
  const { readyForCode } = config.labels;
  if (!spec || hold || wasRemovedByOthers(conversation, readyForCode)) return outcome;
  const files = spec.implementation_plan.files_to_modify;
  const event = wasHandedOff(files, situation) ? [] : [handOff(result, situation)];
  return { ...withMore(outcome, [readyForCode], event), handedOff: files };
}

function acceptFeature(findings: Findings, situation: Situation): Outcome {
  if (findings.result.exploration) return acceptExplored(findings, situation);
  const { config, conversation, comments } = situation;
  const wasMarked = comments.some(({ key }) => isClosingNoticeKey(key));
  const closes =
    config.triage.featureRequests === 'close' &&
    findings.result.engine === 'model' &&
    !situation.wasTriaged &&
    (wasMarked || !hasMaintainerActed(conversation));
  return closes
    ? markForClosing(findings, situation, config.triage.messages.feature)
    : accept(findings, situation, 'a feature request');
}

function acceptQuestion(findings: Findings, situation: Situation): Outcome {
  const { result } = findings;
  const answered = (text: string) =>
    withMore(accept(findings, situation, 'answered'), [], [post(text, 'TRIAGED', findings, situation)]);
  if (result.answer) return answered(answerComment(result.answer, situation.repositoryUrl));
  // Null means that we looked and found no answer.
  if (result.answer === null) return referToMaintainer(findings, situation, 'we found no answer');
  // We did not look again, so what we said stands.
  const earlier = postedAnswer(situation.comments)?.body;
  if (earlier) return answered(withoutMarkers(earlier));
  return accept(findings, situation, isDuplicate(result) ? 'a duplicate' : 'left to the maintainers');
}

/** Never set against a kind that someone else chose, or that the model picked from the repository's own. */
function kindLabel({ result, proposedLabels }: Findings, situation: Situation): string[] {
  const { conversation, config, existingLabels } = situation;
  const { bug, feature, question } = config.labels;
  const existing = existingLabels.map(({ name }) => name);
  // The bug label alone is never created.
  const isBug =
    result.engine === 'model' && result.exploration?.outcome !== 'by_design' && hasName(existing, bug);
  const byQuality: Partial<Record<Quality, string>> = {
    OK: isBug ? bug : '',
    FEATURE: feature,
    QUESTION: question,
  };
  const label = byQuality[result.triage_metadata.quality];
  if (!label) return [];
  const { wanted } = chosenLabels(proposedLabels, existingLabels, conversation, config);
  const kinds = [bug, feature, question, ...existing.filter(namesKind), ...inGroupOf(label, existing)];
  // A form sets its kind in the reporter's name. That settles "bug", but many a question comes on a bug form.
  const isMaintainersChoice = (name: string) => {
    const event = lastLabelEvent(conversation, name);
    return event?.kind === 'labeled' && !event.actor?.isUs && !isByReporter(conversation, event);
  };
  const isSettled = label === bug ? isChosenByOthers(conversation, kinds) : kinds.some(isMaintainersChoice);
  return isSettled || wanted.some((name) => hasName(kinds, name)) ? [] : [label];
}

/** For a backlog: the kind and the team, with no comment, no assignee and no mark that starts a clock. */
export function labelsOnly(findings: Findings, situation: Situation): Outcome {
  const labels = isAcceptable(findings.result.triage_metadata.quality)
    ? [...kindLabel(findings, situation), ...accept(findings, situation, '').labels]
    : [];
  return { state: 'LABELLED', note: 'labels only', labels, effects: [] };
}

export function outcomeOf(findings: Findings, situation: Situation): Outcome {
  const { triage_metadata: metadata, engine, vulnerability } = findings.result;
  const { triage } = situation.config;
  if (vulnerability) return needsHuman(situation, 'it may report a vulnerability');
  switch (metadata.quality) {
    case 'SPAM':
      return markForClosing(findings, situation, triage.messages.spam);
    case 'EMPTY':
      return engine === 'model'
        ? markForClosing(findings, situation, triage.messages.empty)
        : ask(findings, situation, triage.messages.question);
    case 'NEEDS_INFO':
      return ask(findings, situation, metadata.comment);
    case 'FEATURE':
      return withMore(acceptFeature(findings, situation), kindLabel(findings, situation));
    case 'QUESTION':
      return withMore(acceptQuestion(findings, situation), kindLabel(findings, situation));
    case 'OK':
      return withMore(acceptExplored(findings, situation), kindLabel(findings, situation));
  }
}
