/** Issues and pull requests as plain data, free of GitHub's wire shapes. */
import { markersIn, THREAD_KEY } from './marker.ts';

export interface Actor {
  login: string;
  isBot: boolean;
  /** Our own account. */
  isUs: boolean;
  /** GitHub's `author_association`, where the answer has one. It hides private members, and proves no rights. */
  association?: string;
}

export interface Item {
  id: number;
  number: number;
  url: string;
  isPullRequest: boolean;
  title: string;
  body: string;
  author: Actor;
  isOpen: boolean;
  stateReason?: string;
  isMerged: boolean;
  isDraft: boolean;
  isLocked: boolean;
  labels: string[];
  assignees: string[];
  milestone?: string;
  thumbsUp: number;
  commentCount: number;
  createdAtMs: number;
  updatedAtMs: number;
  closedAtMs?: number;
}

/** One entry of the timeline. `kind` is GitHub's event name; which other fields are set depends on it. */
export interface ItemEvent {
  kind: string;
  atMs: number;
  /** Missing for commits, which GitHub ties to no account. */
  actor?: Actor;
  /** Of a comment or review. */
  id?: number;
  body?: string;
  editedAtMs?: number;
  thumbsDown?: number;
  eyes?: number;
  /** The keys of its markers. Empty unless we wrote it, so nobody can forge one. */
  markers: string[];
  label?: string;
  previousTitle?: string;
  assignee?: string;
  /** In lower case: `approved`, `changes_requested`, `commented`, `dismissed`. */
  reviewState?: string;
  commit?: string;
  /** The name in a commit, which is free text. */
  commitAuthor?: string;
  /** The item that mentioned this one, and its repository's `owner/name`. */
  source?: Item & { repository?: string };
}

/** An item and its whole timeline, oldest first. */
export interface Conversation {
  item: Item;
  events: ItemEvent[];
}

export function isPerson(actor: Actor | undefined): actor is Actor {
  return actor !== undefined && !actor.isBot && !actor.isUs;
}

export function isPersonsCommit({ kind, commitAuthor }: ItemEvent): boolean {
  return kind === 'committed' && !commitAuthor?.endsWith('[bot]');
}

/** Done by the person who opened the item. */
export function isByReporter({ item }: Conversation, { actor }: ItemEvent): boolean {
  return isPerson(actor) && sameName(actor.login, item.author.login);
}

export function isMaintainer(actor: Pick<Actor, 'association'> | undefined): boolean {
  return ['OWNER', 'MEMBER', 'COLLABORATOR'].includes(actor?.association ?? '');
}

/** A comment in which a maintainer says something, beyond the commands that they give to bots. */
export function isMaintainersReply({ actor, body = '' }: ItemEvent): boolean {
  return isPerson(actor) && isMaintainer(actor) && body.split('\n').some((line) => /^\s*[^\s/]/.test(line));
}

/** GitHub compares logins and label names without regard to case. */
export function sameName(first: string | undefined, second: string | undefined): boolean {
  return first !== undefined && first.toLowerCase() === second?.toLowerCase();
}

export function hasName(names: readonly string[], name: string): boolean {
  return names.some((candidate) => sameName(candidate, name));
}

export const INBOX_KEY = 'inbox';

/** The issue in which we keep the inbox. Its author is the App, or the maintainer whose token we use. */
export function isInboxIssue({ author, body }: Item): boolean {
  return (author.isBot || isMaintainer(author)) && markersIn(body).includes(INBOX_KEY);
}

/** Whether the configuration's `ignore` section covers the item. Our own inbox is always left alone. */
export function isIgnored(item: Item, ignore: { authors: string[]; labels: string[] }): boolean {
  return (
    isInboxIssue(item) ||
    hasName(ignore.authors, item.author.login) ||
    item.labels.some((name) => hasName(ignore.labels, name))
  );
}

const SECURITY_WORD = /(?<!\bno[nt]? (?:an? )?)\b(?:security|vulnerabilit(?:y|ies)|cve)\b/i;

/** A label with such a word, as in `type-security` or `security: high`. It counts whoever set it, and whenever. */
export function hasSecurityLabel(labels: readonly string[]): boolean {
  return labels.some((label) => SECURITY_WORD.test(label.replace(/[\W_]+/g, ' ')));
}

/** The item may report a vulnerability, so nothing we know of it may be posted. The label holds with an empty store too. */
export function isConfidential(
  item: Pick<Item, 'labels'>,
  record: { confidential?: boolean } | undefined,
): boolean {
  return record?.confidential === true || hasSecurityLabel(item.labels);
}

export function commentsIn({ events }: Conversation): ItemEvent[] {
  return events.filter((event) => event.kind === 'commented');
}

export function reporterComments(conversation: Conversation): ItemEvent[] {
  return commentsIn(conversation).filter((event) => isByReporter(conversation, event));
}

/** Comments that the item counts but the timeline does not list, other than those we know we posted. */
export function unlistedComments(conversation: Conversation, posted: Record<string, number>): number {
  const listed = new Set(conversation.events.map(({ id }) => id));
  const ours = Object.entries(posted).filter(([key, id]) => !listed.has(id) && !key.startsWith(THREAD_KEY));
  return Math.max(0, conversation.item.commentCount - commentsIn(conversation).length - ours.length);
}

export function lastLabelEvent({ events }: Conversation, label: string): ItemEvent | undefined {
  return events.findLast((event) => sameName(event.label, label));
}

/** Someone else removed the label, so we must not add it again. */
export function wasRemovedByOthers(conversation: Conversation, label: string): boolean {
  const last = lastLabelEvent(conversation, label);
  return last?.kind === 'unlabeled' && !last.actor?.isUs;
}

/** We added the label, so we may remove it. */
export function isOurLabel(conversation: Conversation, label: string): boolean {
  return (
    hasName(conversation.item.labels, label) && lastLabelEvent(conversation, label)?.actor?.isUs === true
  );
}

export function wasClosedByUs({ item, events }: Conversation): boolean {
  return !item.isOpen && events.findLast((event) => event.kind === 'closed')?.actor?.isUs === true;
}
