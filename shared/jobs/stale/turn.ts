/** Whose turn it is. It is the author's only on evidence that something was asked of them and not given. */
import type { Config } from '../../config/schema.ts';
import { getOrInsert } from '../../core/lists.ts';
import {
  hasName,
  isMaintainer,
  isPersonsCommit,
  sameName,
  type Conversation,
  type Item,
  type ItemEvent,
} from '../../core/subject.ts';
import { DAY_MS, HOUR_MS, MINUTE_MS } from '../../core/time.ts';
import { isAnswer, isFromPerson, isSpeech, isVeto, lastNotice } from './history.ts';
import {
  asksAuthor,
  criticises,
  defers,
  endorses,
  hasQuestion,
  isAside,
  isCourtesy,
  isFeedback,
  isNudge,
  isPromise,
  mentions,
} from './requests.ts';
import { statusLabelsOn, type Status } from './status-labels.ts';

const OWED_BY_AUTHOR = {
  changes: 'the changes that were requested',
  thread: 'a reply in an open review thread',
  question: 'an answer to what was asked above',
  promise: 'the update that its author announced',
  label: 'what its label asks for',
  conflict: 'its merge conflict to be resolved',
  'failed-check': 'its failed checks to be fixed',
};
const OWED_BY_MAINTAINERS = {
  unanswered: 'never answered by a maintainer',
  answered: 'its author has answered',
  approved: 'approved',
  endorsed: 'approved in words',
  unclear: 'nothing was clearly asked of its author',
  held: 'on hold',
  overruled: 'a person reopened it or took the mark off',
};

export type Turn = { reason: string; sinceMs: number; event?: ItemEvent } & (
  | { of: 'author'; why: keyof typeof OWED_BY_AUTHOR | 'read' }
  | { of: 'maintainers'; why: keyof typeof OWED_BY_MAINTAINERS }
);

function authorOwes(why: keyof typeof OWED_BY_AUTHOR, event: ItemEvent): Turn {
  return { of: 'author', why, reason: OWED_BY_AUTHOR[why], sinceMs: event.atMs, event };
}

export function maintainersOwe(why: keyof typeof OWED_BY_MAINTAINERS, sinceMs: number, event?: ItemEvent) {
  return { of: 'maintainers', why, reason: OWED_BY_MAINTAINERS[why], sinceMs, event } satisfies Turn;
}

/** Only someone with triage rights can do these to another person's item. */
export const PRIVILEGED = new Set(['labeled', 'unlabeled', 'milestoned', 'locked']);

export type Role = 'author' | 'maintainer' | 'reviewer' | 'bystander';

/** GitHub shows a private member of an organization as an outsider, so what people did counts as well. */
export function rolesIn({ item, events }: Conversation): (event: ItemEvent) => Role {
  const isReview = (event: ItemEvent) =>
    isSpeech(event) &&
    (event.kind !== 'commented' ||
      event.actor?.association === 'CONTRIBUTOR' ||
      mentions(event.body ?? '', item.author.login));
  const byLogin = new Map<string | undefined, Role>();
  function roleOf(login: string | undefined): Role {
    if (sameName(login, item.author.login)) return 'author';
    const own = events.filter(({ actor }) => actor?.login === login);
    if (own.some(({ kind, actor }) => isMaintainer(actor) || PRIVILEGED.has(kind))) return 'maintainer';
    return item.isPullRequest && own.some(isReview) ? 'reviewer' : 'bystander';
  }
  return ({ actor }) => getOrInsert(byLogin, actor?.login, () => roleOf(actor?.login));
}

/** One review is often several comments, and a label with the comment that explains it. */
function isSameSitting(earlier: ItemEvent | undefined, event: ItemEvent): boolean {
  return sameName(earlier?.actor?.login, event.actor?.login) && event.atMs - (earlier?.atMs ?? 0) < HOUR_MS;
}

/** Comments on the diff can arrive as a review: with no text, or with one that quotes or names code. */
function opensThread(event: ItemEvent): boolean {
  if (event.kind !== 'reviewed') return event.kind === 'line-commented' && !isCourtesy(event);
  return !event.body?.trim() || (isFeedback(event) && /[`>]/.test(event.body));
}

function requestIn(event: ItemEvent, { why }: Turn, item: Item): Turn | undefined {
  if (opensThread(event)) return authorOwes('thread', event);
  const heedsCriticism = item.isPullRequest && why !== 'approved' && why !== 'endorsed';
  return asksAuthor(event, item) || (heedsCriticism && criticises(event))
    ? authorOwes('question', event)
    : undefined;
}

function afterSpeech(turn: Turn, event: ItemEvent, role: Role, item: Item): Turn {
  const unclear = maintainersOwe('unclear', event.atMs, event);
  const asker = turn.event?.actor?.login ?? '';
  // Someone else may have given the answer in the author's place.
  const isAnswerable = turn.why === 'question' || (turn.why === 'label' && !item.isPullRequest);
  if (event.kind === 'resolved-comment') return turn.why === 'unanswered' ? unclear : turn;
  if (role === 'bystander') return isAnswerable ? unclear : turn;
  if (event.reviewState === 'changes_requested') return authorOwes('changes', event);
  // Only a maintainer, or whoever asked or approved, can take that back.
  const mayOverrule = role === 'maintainer' || sameName(asker, event.actor?.login);
  if (event.reviewState === 'approved') {
    const isStillOwed = (turn.why === 'changes' || turn.why === 'label') && !mayOverrule;
    return isStillOwed ? turn : maintainersOwe('approved', event.atMs, event);
  }
  // GitHub dismisses an approval when the branch changes, and that asks nothing of the author.
  if (event.reviewState === 'dismissed') return unclear;
  if (isAside(event, item)) return isAnswerable && mentions(event.body ?? '', asker) ? unclear : turn;
  const isLate = event.atMs - turn.sinceMs >= 7 * DAY_MS;
  if (role === 'reviewer' && event.kind === 'commented' && isNudge(event, isLate)) return turn;
  if (turn.why === 'approved' && (!mayOverrule || isSameSitting(turn.event, event))) return turn;

  const request = requestIn(event, turn, item);
  if (request) return turn.why === 'changes' ? { ...turn, event } : request;
  const takesBack =
    event.kind === 'commented' && turn.why === 'question' && (defers(event) || endorses(event));
  if (turn.why === 'approved' || (isSameSitting(turn.event, event) && !takesBack)) return turn;
  if (endorses(event) && (mayOverrule || turn.why !== 'changes'))
    return maintainersOwe('endorsed', event.atMs, event);
  // More feedback adds to a review. On an issue, it shows that the work goes on without the reporter.
  const addsToIt = item.isPullRequest && isFeedback(event);
  return turn.of === 'author' && (addsToIt || !mayOverrule) ? turn : unclear;
}

function afterAnswer(turn: Turn, event: ItemEvent, item: Item): Turn {
  const isWords = isSpeech(event);
  if (turn.why === 'unanswered' || (isWords && turn.why === 'approved')) return turn;
  if (isWords && item.isPullRequest && isPromise(event)) return authorOwes('promise', event);
  const isAfterthought = isWords && turn.why === 'promise' && isSameSitting(turn.event, event);
  if (isAfterthought || (isWords && turn.why === 'answered')) return turn;
  return maintainersOwe('answered', event.atMs, event);
}

/** A check that fails long after the push was run again on a newer base, and is not the author's doing. */
function afterFailedCheck(turn: Turn, event: ItemEvent, pushedAtMs: number): Turn {
  const isCausedByPush = event.atMs - pushedAtMs < DAY_MS;
  return isCausedByPush && turn.of === 'maintainers' && turn.why !== 'approved'
    ? authorOwes('failed-check', event)
    : turn;
}

/** A commit is dated when it was made, so one that was pushed after a review can be listed before it. */
function wasPushedSince({ commit }: ItemEvent, events: ItemEvent[]): boolean {
  const reviewed = events.findIndex((event) => event.kind === 'committed' && event.commit === commit);
  return commit !== undefined && reviewed >= 0 && events.findLastIndex(isPersonsCommit) > reviewed;
}

/** REST's timeline shows no edit of the description. An update that no event explains may be the one asked for. */
function mayBeEditedSince({ body = '' }: ItemEvent, { item, events }: Conversation): boolean {
  const isUnexplained = events.every(
    ({ atMs, editedAtMs = atMs }) => item.updatedAtMs > editedAtMs + MINUTE_MS,
  );
  return isUnexplained && /\b(description|template|edit)\b/i.test(body);
}

/** A push or an edit, as against words. */
function isUpdate(event: ItemEvent, item: Item): boolean {
  return isAnswer(event, item) && !isSpeech(event);
}

/** Follows the turn through the timeline. `statuses` holds the events that put on the item's status labels. */
function followTurn(conversation: Conversation, config: Config, statuses: Map<ItemEvent, Status>): Turn {
  const { item, events } = conversation;
  const ourQuestion = hasName(item.labels, config.labels.needsInfo)
    ? lastNotice(conversation, 'needs-info')?.event
    : undefined;
  const roleOf = rolesIn(conversation);
  let turn: Turn = maintainersOwe('unanswered', item.createdAtMs);
  let pushedAtMs = item.createdAtMs;
  const lastUpdate = events.findLastIndex((event) => isUpdate(event, item));
  for (const [index, event] of events.entries()) {
    // An update answers all that came before it, so that need not be read.
    if (index < lastUpdate && turn.why !== 'unanswered') continue;
    const status = statuses.get(event);
    if (isVeto(event, config.labels.stale)) {
      turn = maintainersOwe('overruled', event.atMs);
    } else if (event === ourQuestion) {
      turn = authorOwes('question', event);
    } else if (isAnswer(event, item)) {
      if (!isSpeech(event)) pushedAtMs = event.atMs;
      turn = afterAnswer(turn, event, item);
    } else if (isSpeech(event) && isFromPerson(event)) {
      turn = afterSpeech(turn, event, roleOf(event), item);
    } else if (status === 'author') {
      turn = authorOwes('label', event);
    } else if (status === 'failed-check' || event.kind === 'check-failed') {
      turn = afterFailedCheck(turn, event, pushedAtMs);
    } else if (event.kind === 'review_dismissed' && turn.why === 'changes') {
      turn = maintainersOwe('unclear', event.atMs);
    } else if (status === 'review' && turn.of === 'author') {
      turn = { ...maintainersOwe('unclear', event.atMs), reason: `labelled "${event.label}"` };
    }
  }
  const wasAnswered =
    turn.of === 'author' &&
    turn.event &&
    (wasPushedSince(turn.event, events) || mayBeEditedSince(turn.event, conversation));
  return wasAnswered ? maintainersOwe('answered', turn.sinceMs) : turn;
}

/** Nobody has to keep rebasing while their question is open, or after they were told to wait. */
function isExcused(conversation: Conversation): boolean {
  const { item, events } = conversation;
  const roleOf = rolesIn(conversation);
  const last = events.findLast(
    (event) =>
      isAnswer(event, item) || (isSpeech(event) && isFromPerson(event) && roleOf(event) === 'maintainer'),
  );
  return last !== undefined && (isAnswer(last, item) ? hasQuestion(last) : defers(last));
}

function turnByEvidence(conversation: Conversation, config: Config): Turn {
  const { item, events } = conversation;
  const statuses = statusLabelsOn(conversation, config);
  const labelled = (wanted: Status) => [...statuses].find(([, status]) => status === wanted)?.[0];
  const hold = labelled('hold');
  if (hold) return { ...maintainersOwe('held', hold.atMs), reason: `labelled "${hold.label}"` };

  const turn = followTurn(conversation, config, statuses);
  if (turn.of === 'author' || turn.why === 'overruled') return turn;
  // Talk does not resolve a conflict. A push may have, though its label is still on.
  const conflict = events.find(({ kind }) => kind === 'conflicted') ?? labelled('conflict');
  const isStanding = conflict && !events.some((event) => event.atMs > conflict.atMs && isUpdate(event, item));
  if (isStanding && !isExcused(conversation)) return authorOwes('conflict', conflict);
  const undated = labelled('author');
  return undated && !events.includes(undated) && turn.why !== 'answered'
    ? authorOwes('label', undated)
    : turn;
}

export function whoseTurn(conversation: Conversation, config: Config): Turn {
  const turn = turnByEvidence(conversation, config);
  // A bot mends no check and answers no question, and takes a close to mean that its update is unwanted.
  const isFutile =
    conversation.item.author.isBot && turn.of === 'author' && !['changes', 'label'].includes(turn.why);
  return isFutile
    ? { ...maintainersOwe('held', conversation.item.createdAtMs), reason: 'a bot opened it' }
    : turn;
}
