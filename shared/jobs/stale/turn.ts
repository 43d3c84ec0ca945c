/** Whose turn it is. It is the author's only on evidence that something was asked of them and not given. */
import type { Config } from '../../config/schema.ts';
import {
  hasName,
  isMaintainer,
  isPersonsCommit,
  sameName,
  type Conversation,
  type ItemEvent,
} from '../../core/subject.ts';
import { DAY_MS, HOUR_MS, MINUTE_MS } from '../../core/time.ts';
import { isAnswer, isFromPerson, isSpeech, isVeto, lastNotice } from './history.ts';
import { asksAuthor, endorses, isAside, isFeedback, isPromise, mentions } from './requests.ts';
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
  | {
      of: 'maintainers';
      why: keyof typeof OWED_BY_MAINTAINERS;
      /** The author met a request with words and no push, so further feedback renews it. */
      isDisputed?: boolean;
    }
);

function authorOwes(why: keyof typeof OWED_BY_AUTHOR, event: ItemEvent): Turn {
  return { of: 'author', why, reason: OWED_BY_AUTHOR[why], sinceMs: event.atMs, event };
}

export function maintainersOwe(why: keyof typeof OWED_BY_MAINTAINERS, sinceMs: number, event?: ItemEvent) {
  return { of: 'maintainers', why, reason: OWED_BY_MAINTAINERS[why], sinceMs, event } satisfies Turn;
}

/** Only someone with triage rights can do these to another person's item. */
const PRIVILEGED = new Set(['labeled', 'unlabeled', 'milestoned']);

export type Role = 'author' | 'maintainer' | 'reviewer' | 'bystander';

/** GitHub shows a private member of an organization as an outsider, so what people did counts as well. */
export function rolesIn({ item, events }: Conversation): (event: ItemEvent) => Role {
  const loginsWho = (did: (event: ItemEvent) => boolean) =>
    new Set(events.filter(did).map(({ actor }) => actor?.login));
  const maintainers = loginsWho(({ kind, actor }) => isMaintainer(actor) || PRIVILEGED.has(kind));
  const reviewers = loginsWho(
    (event) =>
      isSpeech(event) &&
      (event.kind !== 'commented' ||
        event.actor?.association === 'CONTRIBUTOR' ||
        mentions(event.body ?? '', item.author.login)),
  );
  return ({ actor }) => {
    if (sameName(actor?.login, item.author.login)) return 'author';
    if (maintainers.has(actor?.login)) return 'maintainer';
    return item.isPullRequest && reviewers.has(actor?.login) ? 'reviewer' : 'bystander';
  };
}

/** One review is often several comments, and a label with the comment that explains it. */
function isSameSitting(earlier: ItemEvent | undefined, event: ItemEvent): boolean {
  return sameName(earlier?.actor?.login, event.actor?.login) && event.atMs - (earlier?.atMs ?? 0) < HOUR_MS;
}

/** Comments on the diff arrive as a review with no text. */
function opensThread(event: ItemEvent): boolean {
  if (event.kind !== 'reviewed') return event.kind === 'line-commented';
  return !event.body?.trim() || isFeedback(event);
}

function requestIn(event: ItemEvent, { item }: Conversation): Turn | undefined {
  if (opensThread(event)) return authorOwes('thread', event);
  return asksAuthor(event, item) ? authorOwes('question', event) : undefined;
}

function afterSpeech(turn: Turn, event: ItemEvent, role: Role, conversation: Conversation): Turn {
  const { item } = conversation;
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
  if (event.kind === 'commented' && isAside(event, item))
    return isAnswerable && mentions(event.body ?? '', asker) ? unclear : turn;
  if (turn.why === 'approved' && (!mayOverrule || isSameSitting(turn.event, event))) return turn;

  const request = requestIn(event, conversation);
  if (request) return turn.why === 'changes' ? { ...turn, event } : request;
  if (turn.why === 'approved' || isSameSitting(turn.event, event)) return turn;
  if (endorses(event) && (mayOverrule || turn.why !== 'changes'))
    return maintainersOwe('endorsed', event.atMs, event);
  if (turn.of === 'author') return mayOverrule && !isFeedback(event) ? unclear : turn;
  return turn.isDisputed && isFeedback(event) ? authorOwes('question', event) : unclear;
}

function afterAnswer(turn: Turn, event: ItemEvent): Turn {
  const isWords = isSpeech(event);
  if (turn.why === 'unanswered' || (isWords && turn.why === 'approved')) return turn;
  if (isWords && isPromise(event)) return authorOwes('promise', event);
  const isAfterthought = isWords && turn.why === 'promise' && isSameSitting(turn.event, event);
  if (isAfterthought || (isWords && turn.why === 'answered')) return turn;
  return { ...maintainersOwe('answered', event.atMs, event), isDisputed: isWords && turn.of === 'author' };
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

/** Follows the turn through the timeline. `statuses` holds the events that put on the item's status labels. */
function followTurn(conversation: Conversation, config: Config, statuses: Map<ItemEvent, Status>): Turn {
  const { item, events } = conversation;
  const ourQuestion = hasName(item.labels, config.labels.needsInfo)
    ? lastNotice(conversation, 'needs-info')?.event
    : undefined;
  const roleOf = rolesIn(conversation);
  let turn: Turn = maintainersOwe('unanswered', item.createdAtMs);
  let pushedAtMs = item.createdAtMs;
  for (const event of events) {
    const status = statuses.get(event);
    if (isVeto(event, config.labels.stale)) {
      turn = maintainersOwe('overruled', event.atMs);
    } else if (event === ourQuestion) {
      turn = authorOwes('question', event);
    } else if (isAnswer(event, item)) {
      if (!isSpeech(event)) pushedAtMs = event.atMs;
      turn = afterAnswer(turn, event);
    } else if (isSpeech(event) && isFromPerson(event)) {
      turn = afterSpeech(turn, event, roleOf(event), conversation);
    } else if (status === 'author') {
      turn = authorOwes('label', event);
    } else if (status === 'failed-check' || event.kind === 'check-failed') {
      turn = afterFailedCheck(turn, event, pushedAtMs);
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

export function whoseTurn(conversation: Conversation, config: Config): Turn {
  const { item, events } = conversation;
  const statuses = statusLabelsOn(conversation, config);
  const labelled = (wanted: Status) => [...statuses].find(([, status]) => status === wanted)?.[0];
  const hold = labelled('hold');
  if (hold) return { ...maintainersOwe('held', hold.atMs), reason: `labelled "${hold.label}"` };

  const turn = followTurn(conversation, config, statuses);
  if (turn.of === 'author' || turn.why === 'overruled') return turn;
  // Talk does not resolve a conflict. A push may have, though its label is still on.
  const conflict = events.find(({ kind }) => kind === 'conflicted') ?? labelled('conflict');
  const isStanding = (label: ItemEvent, undoneBy: (event: ItemEvent) => boolean) =>
    !events.some((event) => event.atMs > label.atMs && undoneBy(event));
  if (conflict && isStanding(conflict, (event) => isAnswer(event, item) && !isSpeech(event)))
    return authorOwes('conflict', conflict);
  const undated = labelled('author');
  return undated && !events.includes(undated) && turn.why !== 'answered'
    ? authorOwes('label', undated)
    : turn;
}
