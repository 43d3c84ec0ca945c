/** Timelines for the stale rules: with review threads and the item's status, and many to a request. */
import * as v from 'valibot';
import { DeferredError, GoneError, ifError } from '../core/errors.ts';
import type { Conversation, Item, ItemEvent } from '../core/subject.ts';
import { readConversation } from './conversation.ts';
import { isRefusal } from './errors.ts';
import {
  datedEntries,
  STATUS_FRAGMENT,
  toRestUser,
  withConflictAndChecks,
  WORDS_FRAGMENTS,
  type GraphActor,
  type GraphStatus,
} from './item-status.ts';
import { readWriteLog, type LoggedWrite } from './own-actions.ts';
import type { RepositoryClient } from './repository.ts';
import { RestTimelineSchema, toConversation } from './rest-shapes.ts';
import { requestAll } from './rest.ts';

/** Small enough for GitHub's ten seconds a query. */
const ITEMS_A_QUERY = 25;

const COMMON_EVENTS = {
  LabeledEvent: 'labeled',
  UnlabeledEvent: 'unlabeled',
  MilestonedEvent: 'milestoned',
  ClosedEvent: 'closed',
  ReopenedEvent: 'reopened',
  RenamedTitleEvent: 'renamed',
};
const ISSUE_EVENTS = {
  ...COMMON_EVENTS,
  CrossReferencedEvent: 'cross-referenced',
  ConnectedEvent: 'connected',
  DisconnectedEvent: 'disconnected',
};
const PULL_EVENTS = {
  ...COMMON_EVENTS,
  HeadRefForcePushedEvent: 'head_ref_force_pushed',
  ReadyForReviewEvent: 'ready_for_review',
  ReviewRequestedEvent: 'review_requested',
};
const REST_NAMES: Record<string, string> = {
  ...ISSUE_EVENTS,
  ...PULL_EVENTS,
  IssueComment: 'commented',
  PullRequestReview: 'reviewed',
  PullRequestCommit: 'committed',
};

function timeline(events: object, otherTypes: string[], fields: string): string {
  const names = Object.keys(events);
  const itemTypes = [...names, 'IssueComment', ...otherTypes].map((name) =>
    name.replace(/\B[A-Z]/g, '_$&').toUpperCase(),
  );
  return `timelineItems(last: 100, itemTypes: [${itemTypes.join(' ')}]) {
    pageInfo { hasPreviousPage }
    nodes {
      __typename
      ${names.map((name) => `... on ${name} { created_at: createdAt actor { ...Who } }`).join('\n')}
      ... on LabeledEvent { label { name } }
      ... on UnlabeledEvent { label { name } }
      ... on IssueComment { created_at: createdAt ...Words }
      ${fields}
    }
  }`;
}

/** Fields take their REST names, so that one translation serves both. */
const FRAGMENTS = `${WORDS_FRAGMENTS} ${STATUS_FRAGMENT}
  fragment Review on PullRequestReview { submitted_at: submittedAt state reviewed: commit { oid } ...Words }
  fragment Timeline on IssueOrPullRequest {
    ... on Issue {
      ${timeline(ISSUE_EVENTS, [], '... on CrossReferencedEvent { source { ... on PullRequest { number body closed repository { full_name: nameWithOwner } } } }')}
    }
    ... on PullRequest {
      ${timeline(PULL_EVENTS, ['PullRequestReview', 'PullRequestCommit'], '...Review ... on PullRequestCommit { commit { sha: oid author { name } committer { date } } }')}
      reviews(last: 100) { nodes { ...Review } }
    }
  }`;

function timelinesQuery(numbers: number[]): string {
  const items = numbers.map(
    (number) => `item${number}: issueOrPullRequest(number: ${number}) { ...Timeline ...Status }`,
  );
  return `query Timelines($owner: String!, $repo: String!) {
    repository(owner: $owner, name: $repo) { ${items.join('\n')} }
  } ${FRAGMENTS}`;
}

interface GraphNode {
  __typename?: string;
  actor?: GraphActor;
  author?: GraphActor;
  commit?: object;
  reviewed?: { oid: string } | null;
  source?: { closed?: boolean };
}

interface GraphItem extends GraphStatus {
  timelineItems: { pageInfo: { hasPreviousPage: boolean }; nodes: (GraphNode | null)[] };
  reviews?: { nodes: (GraphNode | null)[] };
}

function toRestEvent(node: GraphNode) {
  const { __typename = 'PullRequestReview', actor, author, commit, reviewed, source, ...fields } = node;
  return {
    ...fields,
    ...commit,
    event: REST_NAMES[__typename],
    user: toRestUser(actor ?? author),
    commit_id: reviewed?.oid,
    source: source?.closed === false ? { issue: { ...source, pull_request: {} } } : undefined,
  };
}

function toEvents(
  { botLogin }: RepositoryClient,
  item: Item,
  restEvents: unknown[],
  log?: LoggedWrite[],
): ItemEvent[] {
  const issue = { number: item.number, created_at: new Date(item.createdAtMs).toISOString() };
  return toConversation(issue, v.parse(RestTimelineSchema, restEvents), botLogin, log).events;
}

/**
 * GitHub wraps each comment in a thread in a review with no text, and leaves those of replies out of the timeline.
 * The comment itself is kept where we have it, and its review otherwise. The result is out of order.
 */
function merged(
  github: RepositoryClient,
  { item, events }: Conversation,
  reviews: ItemEvent[],
  status: GraphStatus,
): ItemEvent[] {
  const keyOf = ({ actor, atMs }: ItemEvent) => `${actor?.login} ${atMs}`;
  const added = toEvents(github, item, datedEntries(status));
  const listed = new Set(events.filter(({ kind }) => kind === 'reviewed').map(keyOf));
  const unwrapped = new Set(added.filter(({ kind }) => kind !== 'edited').map(keyOf));
  const replies = reviews.filter(
    (review) => review.reviewState === 'commented' && !listed.has(keyOf(review)),
  );
  const isWrapper = (event: ItemEvent) =>
    event.kind === 'line-commented' || (event.reviewState === 'commented' && !event.body);
  const kept = [...events, ...replies].filter((event) => !isWrapper(event) || !unwrapped.has(keyOf(event)));
  return withConflictAndChecks(status, [...kept, ...added]);
}

/** By alias. A refused part, such as checks that we may not read, leaves the rest of the answer usable. */
async function queryItems<Node>(
  github: RepositoryClient,
  query: string,
): Promise<Record<string, Node | null>> {
  type Answer = { repository?: Record<string, Node | null> | null };
  // GraphQL takes no request without a token.
  if (!github.botLogin) return {};
  const answer = await github.api.graphql<Answer>(query, { ...github.address }).catch((error: unknown) => {
    if (!isRefusal(error)) throw error;
    return (error as { data?: Answer | null }).data;
  });
  return answer?.repository ?? {};
}

async function readReviews(github: RepositoryClient, item: Item): Promise<ItemEvent[]> {
  const reviews = await requestAll(github, 'GET /pulls/{pull_number}/reviews', { pull_number: item.number });
  const entries = reviews.map((review) => ({ ...review, event: 'reviewed' }));
  return toEvents(github, item, entries);
}

export async function withStatus(
  github: RepositoryClient,
  conversation: Conversation,
): Promise<Conversation> {
  const { item } = conversation;
  if (!item.isOpen) return conversation;
  const query = `query ItemStatus($owner: String!, $repo: String!) {
    repository(owner: $owner, name: $repo) { status: issueOrPullRequest(number: ${item.number}) { ...Status } }
  } ${WORDS_FRAGMENTS} ${STATUS_FRAGMENT}`;
  const [reviews, { status }] = await Promise.all([
    item.isPullRequest ? readReviews(github, item) : [],
    queryItems<GraphStatus>(github, query),
  ]);
  return { item, events: merged(github, conversation, reviews, status ?? {}) };
}

/** Empty for an item that has just been deleted or moved. */
export async function readWholeTimeline(github: RepositoryClient, number: number): Promise<ItemEvent[]> {
  const reading = readConversation(github, number).then((conversation) => withStatus(github, conversation));
  return (await reading.catch(ifError(GoneError, undefined)))?.events ?? [];
}

function queryTimelines(github: RepositoryClient, items: Item[]) {
  const query = timelinesQuery(items.map(({ number }) => number));
  return queryItems<GraphItem>(github, query).catch((error: unknown) => {
    if (error instanceof DeferredError && error.reason === 'rate-limit') throw error;
    // One huge thread times a whole query out, and would do so again. REST reads them singly.
    return undefined;
  });
}

/** The events that the stale rules read, without ids or reactions, and roughly how many requests that took. */
export async function readTimelines(
  github: RepositoryClient,
  items: Item[],
): Promise<{ timelines: Map<number, ItemEvent[]>; requests: number }> {
  const timelines = new Map<number, ItemEvent[]>();
  let requests = 0;
  for (let start = 0; start < items.length; start += ITEMS_A_QUERY) {
    const batch = items.slice(start, start + ITEMS_A_QUERY);
    const answers = await queryTimelines(github, batch);
    requests++;
    for (const item of batch) {
      const answer = answers?.[`item${item.number}`];
      if (answer && !answer.timelineItems.pageInfo.hasPreviousPage) {
        const log = await readWriteLog(github, item.number);
        const read = (nodes: (GraphNode | null)[] = []) =>
          toEvents(github, item, nodes.filter((node) => node !== null).map(toRestEvent), log);
        const conversation = { item, events: read(answer.timelineItems.nodes) };
        timelines.set(item.number, merged(github, conversation, read(answer.reviews?.nodes), answer));
      } else {
        const events = await readWholeTimeline(github, item.number);
        timelines.set(item.number, events);
        requests += 3 + Math.ceil(events.length / 100);
      }
    }
  }
  return { timelines, requests };
}
