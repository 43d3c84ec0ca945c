/** What has already happened on an issue, read from its timeline, so that an empty store repeats nothing. */
import * as v from 'valibot';
import type { Config } from '../../config/schema.ts';
import { digest } from '../../core/hash.ts';
import { textDigest } from '../../core/item-record.ts';
import { OPEN_QUESTION_KEY, withoutMarkers } from '../../core/marker.ts';
import { parseNoticeKey } from '../../countdown.ts';
import {
  commentsIn,
  isMaintainer,
  isMaintainersReply,
  isPerson,
  sameName,
  reporterComments,
  isByReporter,
  type Conversation,
} from '../../core/subject.ts';
import { ANALYSIS_KEY } from '../../spec.ts';
import { withoutCommandNames } from '../../text/commands.ts';
import { isAnswerComment, isReadyComment } from './messages.ts';
import type { Message } from './report.ts';
import type { Requests } from './requests.ts';

export const STATES = [
  'UNTRIAGED',
  'TRIAGED',
  'NEEDS_INFO',
  'AUTO_CLOSE',
  'REFERRED',
  'LABELLED',
  'NEEDS_HUMAN',
] as const;
export type TriageState = (typeof STATES)[number];

/** A verdict, and the version of the report that it was about. */
const DecisionSchema = v.looseObject({
  /** Of the title and the body. */
  issueId: v.string(),
  /** Of those and the reporter's comments. */
  reportId: v.string(),
  state: v.picklist(STATES),
  engine: v.picklist(['model', 'evidence']),
});
export type Decision = v.InferOutput<typeof DecisionSchema>;
export type Version = Pick<Decision, 'issueId' | 'reportId'>;

export const MemorySchema = v.looseObject({
  /** What was decided in shadow mode was never written, so it does not count once the mode is live. */
  mode: v.string(),
  decision: DecisionSchema,
  modelRuns: v.number(),
  wasTriaged: v.boolean(),
  handedOff: v.optional(v.array(v.string())),
});
export type TriageMemory = v.InferOutput<typeof MemorySchema>;

/** A second marker in each of our comments. */
export function decisionKey({ state, engine, issueId, reportId }: Decision): string {
  return `decided/${state}/${engine}/${issueId}/${reportId}`;
}

function parseDecisionKey(key: string): Decision | undefined {
  const [kind, name, engine, issueId, reportId] = key.split('/');
  const state = STATES.find((candidate) => candidate === name);
  if (kind !== 'decided' || !state || !issueId || !reportId) return undefined;
  return { state, engine: engine === 'model' ? 'model' : 'evidence', issueId, reportId };
}

export function lastPostedDecision(conversation: Conversation): Decision | undefined {
  return commentsIn(conversation)
    .toSorted((first, second) => (first.editedAtMs ?? first.atMs) - (second.editedAtMs ?? second.atMs))
    .flatMap(({ markers }) => markers.flatMap((key) => parseDecisionKey(key) ?? []))
    .at(-1);
}

export function isQuestionKey(key: string): boolean {
  return key.startsWith(OPEN_QUESTION_KEY) || parseNoticeKey(key)?.kind === 'needs-info';
}

export function isClosingNoticeKey(key: string): boolean {
  return parseNoticeKey(key)?.kind === 'auto-close';
}

export interface OurComment {
  key: string;
  id: number;
  /** Undefined while GitHub has yet to list the comment, or once someone has deleted it. */
  body: string | undefined;
}

/** Oldest first. `posted` is the record's own list, which is ahead of a slow timeline. */
export function ourComments(conversation: Conversation, posted: Record<string, number>): OurComment[] {
  const listed = commentsIn(conversation).flatMap(({ markers, id = 0, body = '' }) =>
    markers.map((key) => ({ key, id, body })),
  );
  const unlisted = Object.entries(posted)
    .filter(([key]) => !listed.some((comment) => comment.key === key))
    .map(([key, id]) => ({ key, id, body: undefined }));
  return [...listed, ...unlisted].sort((first, second) => first.id - second.id);
}

function findAnalysis(comments: OurComment[], says: (body: string) => boolean): OurComment | undefined {
  return comments.find(({ key, body = '' }) => key === ANALYSIS_KEY && says(body));
}

export function postedAnswer(comments: OurComment[]): OurComment | undefined {
  return findAnalysis(comments, isAnswerComment);
}

/** Our comment comes before the event, so it proves a hand-off only if the run that wrote it is not ours to finish. */
export function wasHandedOffElsewhere(comments: OurComment[], posted: Record<string, number>): boolean {
  return !(ANALYSIS_KEY in posted) && findAnalysis(comments, isReadyComment) !== undefined;
}

export function versionOf(conversation: Conversation): Version {
  const issueId = textDigest(conversation.item);
  const replies = reporterComments(conversation).map(({ body }) => body);
  return { issueId, reportId: digest(issueId, replies) };
}

/**
 * Bystanders are left out, or anyone could get a report judged spam by writing under it. An objection comes
 * with the analysis that it is about.
 */
export function exchangeOf(conversation: Conversation, { objection, commands }: Requests): Message[] {
  return commentsIn(conversation).flatMap((event): Message[] => {
    const text = event.body ?? '';
    const isShown = (key: string) =>
      isQuestionKey(key) || isClosingNoticeKey(key) || (objection && key === ANALYSIS_KEY);
    if (event.markers.some(isShown)) return [{ from: 'bot', text: withoutMarkers(text) }];
    if (isByReporter(conversation, event)) return [{ from: 'reporter', text }];
    if (commands.includes(event)) {
      const remark = withoutCommandNames(text);
      return remark ? [{ from: 'maintainer', text: remark }] : [];
    }
    return event === objection || isMaintainersReply(event) ? [{ from: 'maintainer', text }] : [];
  });
}

/**
 * Who first spoke against our plan to close, other than by the reporter's reply. It counts from our first
 * mark, and no issue is marked twice, so our own effects never change the answer.
 */
export function objectorOf(
  conversation: Conversation,
  config: Config,
): 'maintainer' | 'bystander' | undefined {
  const { autoClose } = config.labels;
  const markedAt = conversation.events.findIndex(
    ({ kind, actor, label, markers }) =>
      markers.some(isClosingNoticeKey) || (kind === 'labeled' && actor?.isUs && sameName(label, autoClose)),
  );
  if (markedAt < 0) return undefined;
  for (const event of conversation.events.slice(markedAt)) {
    if (!isPerson(event.actor)) continue;
    if (event.kind === 'unlabeled' && sameName(event.label, autoClose)) return 'maintainer';
    if (isByReporter(conversation, event)) continue;
    if (event.kind === 'reopened') return 'maintainer';
    if (event.kind === 'commented') return isMaintainer(event.actor) ? 'maintainer' : 'bystander';
  }
  return undefined;
}

/** A maintainer has answered, labelled, assigned or reopened it, and so has seen it and left it open. */
export function hasMaintainerActed(conversation: Conversation): boolean {
  return conversation.events.some(
    (event) =>
      isPerson(event.actor) &&
      !isByReporter(conversation, event) &&
      (['labeled', 'assigned', 'milestoned', 'reopened'].includes(event.kind) ||
        (event.kind === 'commented' && isMaintainer(event.actor))),
  );
}
