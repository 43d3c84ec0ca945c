/** What a timeline says about activity and our notices. */
import type { Config } from '../../config/schema.ts';
import { OPEN_QUESTION_KEY } from '../../core/marker.ts';
import { parseNoticeKey, type Notice } from '../../countdown.ts';
import {
  hasName,
  isPerson,
  isPersonsCommit,
  sameName,
  type Conversation,
  type Item,
  type ItemEvent,
} from '../../core/subject.ts';

const SPEECH = new Set([
  'commented',
  'reviewed',
  'line-commented',
  'thread-reply',
  'resolved-comment',
  'commit-commented',
]);
const STEPS_BY_AUTHOR = new Set(['ready_for_review', 'review_requested', 'renamed', 'edited']);
/** GitHub takes a robot on a user account for a person. Its name says what it is, as a word of its own. */
const ROBOT_WORDS = new Set(['bot', 'robot', 'ci', 'automation', 'commenter', 'assistant', 'jenkins']);

export interface PostedNotice extends Notice {
  event: ItemEvent;
  /** Its place in the timeline. Times have whole seconds, so they cannot order a quick reply. */
  index: number;
}

export function lastNotice({ events }: Conversation, kind: Notice['kind']): PostedNotice | undefined {
  let last: PostedNotice | undefined;
  events.forEach((event, index) => {
    const notice = event.markers.map(parseNoticeKey).find((candidate) => candidate?.kind === kind);
    if (notice) last = { ...notice, event, index };
    // A later question takes the place of the earlier one, whose countdown ends with it.
    if (kind === 'needs-info' && event.markers.some((key) => key.startsWith(OPEN_QUESTION_KEY)))
      last = undefined;
  });
  return last;
}

/** An issue with no comment and no mark was never answered, which the item alone shows. */
export function needsTimeline(item: Item, { labels, stale }: Config): boolean {
  if (item.isLocked) return false;
  const marks = [labels.stale, labels.autoClose, labels.needsInfo, stale.closedLabel];
  if (marks.some((name) => name && hasName(item.labels, name))) return true;
  return (
    item.isOpen && (item.isPullRequest || item.commentCount > 0 || stale.waitingOnMaintainers === 'close')
  );
}

/** The start of the last commit by a person. A warning records it, since commit dates do not date a push. */
export function headOf({ events }: Conversation): string {
  return events.findLast(isPersonsCommit)?.commit?.slice(0, 7) ?? 'none';
}

/** Puts the events in order of time, with each commit moved up to the earliest moment it can have been pushed. */
export function inOrder({ item, events }: Conversation): Conversation {
  let latestMs = item.createdAtMs;
  // A token shows its holder's unsent reviews, which nobody else has seen.
  const sent = events.filter(({ reviewState }) => reviewState !== 'pending');
  const dated = sent.map((event) => {
    if (event.kind === 'committed' || event.kind === 'check-failed')
      return { ...event, atMs: Math.max(event.atMs, latestMs) };
    latestMs = Math.max(latestMs, event.atMs);
    return event;
  });
  // An answer is often added to an earlier comment.
  for (const event of sent) {
    const { editedAtMs, actor } = event;
    if (editedAtMs && isByAuthor(event, item) && !actor?.isUs)
      dated.push({ kind: 'edited', atMs: editedAtMs, actor, markers: [] });
  }
  const warning = lastNotice({ item, events: dated }, 'stale');
  const warnedHead = warning?.id.split('.')[1];
  if (warning && warnedHead && warnedHead !== headOf({ item, events })) {
    const later = dated.slice(warning.index);
    if (!later.some((event) => isPersonsCommit(event) || event.kind === 'head_ref_force_pushed')) {
      dated.push({ kind: 'pushed', atMs: warning.event.atMs, markers: [] });
    }
  }
  return { item, events: dated.sort((first, second) => first.atMs - second.atMs) };
}

export function isRemoval(event: ItemEvent, label: string): boolean {
  return event.kind === 'unlabeled' && sameName(event.label, label);
}

export function isSpeech({ kind }: ItemEvent): boolean {
  return SPEECH.has(kind);
}

/** Programs open their comments with a hidden marker, to find them again. */
export function isFromPerson({ actor, body = '' }: ItemEvent): boolean {
  if (!isPerson(actor) || /^\s*<!--/.test(body)) return false;
  const lastWord = /[A-Z]?[a-z]+(?=\d*$)|[A-Z]+$/.exec(actor.login)?.[0] ?? '';
  return !ROBOT_WORDS.has(lastWord.toLowerCase());
}

/** Someone has overruled a mark or a close. `undo` reopens under our own account, so any reopening counts. */
export function isVeto(event: ItemEvent, staleLabel: string): boolean {
  return event.kind === 'reopened' || (isRemoval(event, staleLabel) && isPerson(event.actor));
}

function isByAuthor(event: ItemEvent, { author }: Item): boolean {
  return (isSpeech(event) || STEPS_BY_AUTHOR.has(event.kind)) && sameName(event.actor?.login, author.login);
}

function isPersonsPush(event: ItemEvent): boolean {
  if (event.kind === 'head_ref_force_pushed') return isFromPerson(event);
  return isPersonsCommit(event) || event.kind === 'pushed';
}

/** A bot's work is no activity, but on its own pull request it is the answer. */
export function isAnswer(event: ItemEvent, item: Item): boolean {
  if (item.author.isBot && ['committed', 'head_ref_force_pushed'].includes(event.kind)) return true;
  return isPersonsPush(event) || (isByAuthor(event, item) && !event.actor?.isUs);
}

export function isActivity(event: ItemEvent, item: Item, staleLabel: string): boolean {
  return (
    (isSpeech(event) && isFromPerson(event)) ||
    (isByAuthor(event, item) && isPerson(event.actor)) ||
    isPersonsPush(event) ||
    isVeto(event, staleLabel) ||
    event.kind === 'retriaged' ||
    // While it was locked, its author could not answer.
    event.kind === 'unlocked'
  );
}
