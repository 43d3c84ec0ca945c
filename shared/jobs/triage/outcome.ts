/** The outcomes that send an issue back or to a person: a state, its labels, and what to say. Pure. */
import type { Config } from '../../config/schema.ts';
import type { Effect } from '../../core/effect.ts';
import { marker, OPEN_QUESTION_KEY } from '../../core/marker.ts';
import { noticeKey } from '../../countdown.ts';
import { isPerson, lastLabelEvent, wasRemovedByOthers, reporterComments } from '../../core/subject.ts';
import { DAY_MS, dayOf } from '../../core/time.ts';
import type { Label } from '../../github/reads.ts';
import { paragraphs } from '../../github/safe-markdown.ts';
import type { TaskContext } from '../../job.ts';
import type { Findings } from './chain.ts';
import type { TriageSubject } from './decide.ts';
import {
  decisionKey,
  hasMaintainerActed,
  isClosingNoticeKey,
  isQuestionKey,
  type OurComment,
  type TriageState,
  type Version,
  type TriageMemory,
} from './history.ts';
import { closingNotice, questionText } from './messages.ts';
import type { TriageResult } from './result.ts';

/** An issue from a file has no past. */
export type Past = Partial<Pick<TaskContext<TriageResult, TriageMemory>, 'record' | 'previous' | 'forced'>>;

export interface Situation extends Pick<TriageSubject, 'conversation' | 'repository' | 'repositoryUrl'> {
  version: Version;
  comments: OurComment[];
  objector: 'maintainer' | 'bystander' | undefined;
  /** It has passed the first stage at some time, and so is never marked for closing. */
  wasTriaged: boolean;
  forced: boolean;
  /** The repository's. Empty until the issue is judged. */
  existingLabels: Label[];
  /** The files of the spec that a coding agent was given. Empty if only our comment tells of it. */
  handedOff: string[] | undefined;
  config: Config;
  nowMs: number;
}

export interface Outcome {
  state: TriageState;
  /** For the run's summary. */
  note: string;
  labels: string[];
  /** Labels to take off if we set them, beyond those that triage always manages. */
  replaces?: string[];
  /** The files of the spec, if it is ready for a coding agent. */
  handedOff?: string[];
  effects: Effect[];
}

export function needsHuman({ config }: Pick<Situation, 'config'>, note: string): Outcome {
  return { state: 'NEEDS_HUMAN', note, labels: [config.labels.needsHuman], effects: [] };
}

export function signed(
  body: string,
  state: TriageState,
  { result }: Findings,
  { version }: Situation,
): string {
  return `${body}\n\n${marker(decisionKey({ ...version, state, engine: result.engine }))}`;
}

export function markForClosing(findings: Findings, situation: Situation, reason: string): Outcome {
  const { conversation, comments, version, config, nowMs } = situation;
  const notice = comments.find(({ key }) => isClosingNoticeKey(key));
  if (situation.objector || (notice && !notice.key.includes(version.reportId))) {
    return needsHuman(situation, 'a second such verdict, after a reply or an edit');
  }
  if (
    situation.wasTriaged ||
    hasMaintainerActed(conversation) ||
    wasRemovedByOthers(conversation, config.labels.autoClose)
  ) {
    return needsHuman(situation, 'it was accepted earlier, so it is not marked for closing');
  }
  if (findings.isSensitive)
    return needsHuman(situation, 'it speaks of a vulnerability, so it is not marked for closing');
  // The stale job closes nothing without the label, so a notice would be untrue.
  if (!config.labels.autoClose)
    return { ...needsHuman(situation, 'marking is turned off'), state: 'REFERRED' };
  const marked = { state: 'AUTO_CLOSE' as const, labels: [config.labels.autoClose] };
  if (notice) return { ...marked, note: 'the closing notice stands', effects: [] };

  const closesOn = dayOf(nowMs + config.stale.autoCloseDays * DAY_MS);
  const key = noticeKey({ kind: 'auto-close', id: version.reportId, closesOn });
  const body = signed(closingNotice(reason, closesOn), 'AUTO_CLOSE', findings, situation);
  return {
    ...marked,
    note: `closes on ${closesOn}`,
    effects: [{ type: 'comment', key, body, mode: 'once' }],
  };
}

const SAME_QUESTION_SHARE = 0.9;

/** By runs of characters, which also works for scripts that have no spaces. */
function isContainedIn(question: string, earlier: string): boolean {
  const lettersOf = (text: string) => text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, '');
  const [letters, earlierLetters] = [lettersOf(question), lettersOf(earlier)];
  const runs = Array.from({ length: Math.max(1, letters.length - 3) }, (_, at) => letters.slice(at, at + 4));
  return runs.filter((run) => earlierLetters.includes(run)).length >= SAME_QUESTION_SHARE * runs.length;
}

export function ask(findings: Findings, situation: Situation, question: string): Outcome {
  const { conversation, version, config } = situation;
  const labelEvent = lastLabelEvent(conversation, config.labels.needsInfo);
  if (labelEvent?.kind === 'unlabeled' && isPerson(labelEvent.actor) && !situation.forced) {
    return { state: 'UNTRIAGED', note: 'a maintainer withdrew our question', labels: [], effects: [] };
  }

  const waiting = { state: 'NEEDS_INFO' as const, labels: [config.labels.needsInfo] };
  const asked = situation.comments.filter(({ key }) => isQuestionKey(key));
  const last = asked.at(-1);
  const text = questionText(question, situation.repositoryUrl);
  const isUnseen =
    last && last.body === undefined && !reporterComments(conversation).some(({ id = 0 }) => id > last.id);
  if (
    isUnseen ||
    (last && findings.alreadyAsked) ||
    asked.some(({ key, body = '' }) => key.endsWith(version.reportId) || isContainedIn(text, body))
  ) {
    return { ...waiting, note: 'our question stands', effects: [] };
  }
  if (asked.length >= config.triage.maxQuestions) {
    return needsHuman(situation, `still unclear after ${asked.length} questions`);
  }

  // An unanswered notice ends in closing, so only a model's NEEDS_INFO on an issue that nobody took up starts one.
  const { engine, exploration } = findings.result;
  const isTakenUp = situation.wasTriaged || hasMaintainerActed(conversation);
  const startsClock = engine === 'model' && !exploration && !findings.isSensitive && !isTakenUp;
  const key = startsClock
    ? noticeKey({ kind: 'needs-info', id: version.reportId })
    : OPEN_QUESTION_KEY + version.reportId;
  const body = signed(
    paragraphs(text, config.triage.messages.questionFooter),
    'NEEDS_INFO',
    findings,
    situation,
  );
  return { ...waiting, note: 'asked the reporter', effects: [{ type: 'comment', key, body, mode: 'once' }] };
}
