/** Timelines for the stale rules: with replies in review threads, and many to a request. */
import * as v from 'valibot';
import { DeferredError, GoneError } from '../core/errors.ts';
import type { Conversation, Item, ItemEvent } from '../core/subject.ts';
import { readConversation } from './conversation.ts';
import { readWriteLog, type LoggedWrite } from './own-actions.ts';
import type { RepositoryClient } from './repository.ts';
import { RestTimelineSchema, toConversation } from './rest-shapes.ts';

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
const FRAGMENTS = `
  fragment Who on Actor { login type: __typename }
  fragment Words on Comment { author { ...Who } author_association: authorAssociation body }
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

export function timelinesQuery(numbers: number[]): string {
  const items = numbers.map(
    (number) => `item${number}: issueOrPullRequest(number: ${number}) { ...Timeline }`,
  );
  return `query Timelines($owner: String!, $repo: String!) {
    repository(owner: $owner, name: $repo) { ${items.join('\n')} }
  } ${FRAGMENTS}`;
}

interface GraphNode {
  __typename?: string;
  actor?: { login: string; type: string } | null;
  author?: GraphNode['actor'];
  commit?: object;
  reviewed?: { oid: string } | null;
  source?: { closed?: boolean };
}

interface GraphItem {
  timelineItems: { pageInfo: { hasPreviousPage: boolean }; nodes: (GraphNode | null)[] };
  reviews?: { nodes: (GraphNode | null)[] };
}

function toRestEvent({
  __typename = 'PullRequestReview',
  actor,
  author,
  commit,
  reviewed,
  source,
  ...fields
}: GraphNode) {
  const user = actor ?? author;
  return {
    ...fields,
    ...commit,
    event: REST_NAMES[__typename],
    // Unlike REST, GraphQL gives a bot's login without its suffix.
    user: user?.type === 'Bot' ? { ...user, login: `${user.login}[bot]` } : user,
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

/** GitHub wraps a reply in a thread in a review, which the list of reviews has and the timeline lacks. */
function withReplies(events: ItemEvent[], reviews: ItemEvent[]): ItemEvent[] {
  const keyOf = ({ kind, actor, atMs }: ItemEvent) => `${kind} ${actor?.login} ${atMs}`;
  const listed = new Set(events.map(keyOf));
  return [
    ...events,
    ...reviews.filter((review) => review.reviewState === 'commented' && !listed.has(keyOf(review))),
  ];
}

/** The replies are put at the end, out of order. */
export async function withThreadReplies(
  github: RepositoryClient,
  { item, events }: Conversation,
): Promise<Conversation> {
  if (!item.isPullRequest || !item.isOpen) return { item, events };
  const reviews = await github.api.paginate('GET /repos/{owner}/{repo}/pulls/{pull_number}/reviews', {
    ...github.address,
    pull_number: item.number,
    per_page: 100,
  });
  const restEvents = reviews.map((review) => ({ ...review, event: 'reviewed' }));
  return { item, events: withReplies(events, toEvents(github, item, restEvents)) };
}

/** Empty for an item that has just been deleted or moved. */
export async function readWholeTimeline(github: RepositoryClient, number: number): Promise<ItemEvent[]> {
  try {
    return (await withThreadReplies(github, await readConversation(github, number))).events;
  } catch (error) {
    if (error instanceof GoneError) return [];
    throw error;
  }
}

async function queryTimelines(
  github: RepositoryClient,
  items: Item[],
): Promise<Record<string, GraphItem | null>> {
  // GraphQL takes no request without a token.
  if (!github.botLogin) return {};
  try {
    const query = timelinesQuery(items.map(({ number }) => number));
    return (
      await github.api.graphql<{ repository: Record<string, GraphItem | null> }>(query, { ...github.address })
    ).repository;
  } catch (error) {
    if (error instanceof DeferredError && error.reason === 'rate-limit') throw error;
    // One deleted item or one huge thread fails a whole query, and would fail it again. REST reads them singly.
    return {};
  }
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
      const answer = answers[`item${item.number}`];
      if (answer && !answer.timelineItems.pageInfo.hasPreviousPage) {
        const log = await readWriteLog(github, item.number);
        const read = (nodes: (GraphNode | null)[] = []) =>
          toEvents(
            github,
            item,
            nodes.flatMap((node) => (node ? toRestEvent(node) : [])),
            log,
          );
        timelines.set(
          item.number,
          withReplies(read(answer.timelineItems.nodes), read(answer.reviews?.nodes)),
        );
      } else {
        const events = await readWholeTimeline(github, item.number);
        timelines.set(item.number, events);
        requests += 2 + Math.ceil(events.length / 100);
      }
    }
  }
  return { timelines, requests };
}
