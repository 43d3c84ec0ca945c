/** GitHub's REST shapes, cut down to what we use, and their translation into ours. */
import * as v from 'valibot';
import { markersIn } from '../core/marker.ts';
import { sameName, type Actor, type Conversation, type Item, type ItemEvent } from '../core/subject.ts';
import { isProvenByAccount, withOwnActions, type LoggedWrite } from './own-actions.ts';

const Text = v.nullish(v.string());
const Count = v.nullish(v.number());
const Time = v.pipe(
  v.string(),
  // `Date.parse` alone would guess at 01/02/2027.
  v.check((text) => /^\d{4}-\d\d-\d\d/.test(text) && !Number.isNaN(Date.parse(text)), 'Expected an ISO date'),
);
const User = v.nullish(v.object({ login: Text, type: Text }));
const Reactions = v.nullish(v.object({ '+1': Count, '-1': Count, eyes: Count }));

export const RestIssueSchema = v.object({
  id: Count,
  number: v.number(),
  html_url: Text,
  repository_url: Text,
  title: Text,
  body: Text,
  user: User,
  author_association: Text,
  state: Text,
  state_reason: Text,
  draft: v.nullish(v.boolean()),
  locked: v.nullish(v.boolean()),
  pull_request: v.nullish(v.object({ merged_at: Text })),
  labels: v.nullish(v.array(v.union([v.string(), v.object({ name: Text })]))),
  assignee: User,
  assignees: v.nullish(v.array(User)),
  milestone: v.nullish(v.object({ title: Text })),
  reactions: Reactions,
  comments: Count,
  created_at: Time,
  updated_at: v.nullish(Time),
  closed_at: v.nullish(Time),
});
export type RestIssue = v.InferOutput<typeof RestIssueSchema>;

const commentEntries = {
  id: Count,
  user: User,
  actor: User,
  author_association: Text,
  body: Text,
  reactions: Reactions,
  commit_id: Text,
  created_at: v.nullish(Time),
  updated_at: v.nullish(Time),
};
const GitPerson = v.nullish(v.object({ name: Text, date: v.nullish(Time) }));

const RestEventSchema = v.object({
  ...commentEntries,
  // Ids of other events can pass 2^53, and then arrive as bigints. We use none of those.
  id: v.fallback(Count, undefined),
  event: Text,
  submitted_at: v.nullish(Time),
  state: Text,
  sha: Text,
  author: GitPerson,
  committer: GitPerson,
  label: v.nullish(v.object({ name: v.string() })),
  assignee: User,
  rename: v.nullish(v.object({ from: Text })),
  comments: v.nullish(v.array(v.object(commentEntries))),
  source: v.nullish(
    v.object({
      issue: v.nullish(
        v.object({
          ...RestIssueSchema.entries,
          number: Count,
          created_at: v.nullish(Time),
          repository: v.nullish(v.object({ full_name: Text })),
        }),
      ),
    }),
  ),
});
type RestEvent = v.InferOutput<typeof RestEventSchema>;

export const RestTimelineSchema = v.array(RestEventSchema);

function timeOf(text: string | null | undefined): number | undefined {
  return text ? Date.parse(text) : undefined;
}

export function toActor(
  user: RestIssue['user'],
  association: string | null | undefined,
  isUs: boolean,
): Actor {
  // GitHub shows a deleted account as `ghost`.
  const login = user?.login ?? 'ghost';
  return {
    login,
    isBot: user?.type === 'Bot' || login.endsWith('[bot]'),
    isUs,
    association: association?.toUpperCase(),
  };
}

export function toItem(issue: RestIssue): Item {
  const createdAtMs = Date.parse(issue.created_at);
  return {
    id: issue.id ?? 0,
    number: issue.number,
    url: issue.html_url ?? '',
    isPullRequest: Boolean(issue.pull_request),
    title: issue.title ?? '',
    body: issue.body ?? '',
    author: toActor(issue.user, issue.author_association, false),
    isOpen: !sameName(issue.state ?? undefined, 'closed'),
    stateReason: issue.state_reason ?? undefined,
    isMerged: Boolean(issue.pull_request?.merged_at),
    isDraft: issue.draft ?? false,
    isLocked: issue.locked ?? false,
    labels: (issue.labels ?? []).flatMap((label) => (typeof label === 'string' ? label : (label.name ?? []))),
    assignees: (issue.assignees ?? [issue.assignee]).flatMap((user) => user?.login ?? []),
    milestone: issue.milestone ? (issue.milestone.title ?? '') : undefined,
    thumbsUp: issue.reactions?.['+1'] ?? 0,
    commentCount: issue.comments ?? 0,
    createdAtMs,
    updatedAtMs: timeOf(issue.updated_at) ?? createdAtMs,
    closedAtMs: timeOf(issue.closed_at),
  };
}

export function toItems(rows: unknown): Item[] {
  return v.parse(v.array(RestIssueSchema), rows).map(toItem);
}

/** The `owner/name` that an issue belongs to. */
export function repositoryOf(issue: Pick<RestIssue, 'repository_url'>): string | undefined {
  return issue.repository_url?.match(/\/repos\/([^/]+\/[^/]+)$/)?.[1];
}

function toSource(source: RestEvent['source'], atMs: number): ItemEvent['source'] {
  const issue = source?.issue;
  if (!issue) return undefined;
  const created_at = issue.created_at ?? new Date(atMs).toISOString();
  const item = toItem({ ...issue, number: issue.number ?? 0, created_at });
  return { ...item, repository: issue.repository?.full_name ?? repositoryOf(issue) };
}

function toEvent(event: RestEvent, botLogin: string, fallbackMs: number): ItemEvent {
  const user = event.user ?? event.actor;
  const kind = event.event ?? 'commented';
  const atMs =
    timeOf(event.created_at ?? event.submitted_at ?? event.committer?.date ?? event.author?.date) ??
    fallbackMs;
  const isOurAccount = sameName(user?.login ?? undefined, botLogin);
  const markers = isOurAccount ? markersIn(event.body ?? '') : [];
  // What neither a marker nor the account proves, `withOwnActions` decides.
  const isUs = markers.length > 0 || (isOurAccount && isProvenByAccount(botLogin, kind, event.label?.name));
  return {
    kind,
    atMs,
    actor: kind === 'committed' ? undefined : toActor(user, event.author_association, isUs),
    id: event.id ?? undefined,
    body: event.body ?? undefined,
    editedAtMs: event.updated_at === event.created_at ? undefined : timeOf(event.updated_at),
    thumbsDown: event.reactions?.['-1'] ?? undefined,
    eyes: event.reactions?.eyes ?? undefined,
    markers,
    label: event.label?.name,
    previousTitle: event.rename?.from ?? undefined,
    assignee: event.assignee?.login ?? undefined,
    reviewState: kind === 'reviewed' ? event.state?.toLowerCase() : undefined,
    commit: event.sha ?? event.commit_id ?? undefined,
    commitAuthor: event.author?.name ?? undefined,
    source: toSource(event.source, atMs),
  };
}

/** Their actor is the person who was mentioned, and who did nothing. */
const NOTIFICATIONS = new Set<RestEvent['event']>(['mentioned', 'subscribed', 'unsubscribed']);

export function toConversation(
  issue: RestIssue,
  timeline: RestEvent[],
  botLogin: string,
  log: LoggedWrite[] = [],
): Conversation {
  const item = toItem(issue);
  // A thread on the diff arrives as one entry that holds its comments.
  const entries = timeline
    .filter(({ event }) => !NOTIFICATIONS.has(event))
    .flatMap<RestEvent>((entry) => entry.comments?.map((comment) => ({ ...entry, ...comment })) ?? entry);
  const events: ItemEvent[] = [];
  // An entry with no date came no earlier than the one listed before it.
  for (const entry of entries) events.push(toEvent(entry, botLogin, events.at(-1)?.atMs ?? item.createdAtMs));
  return { item, events: withOwnActions(events, botLogin, log) };
}
