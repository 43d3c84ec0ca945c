import type { GraphQLSchema } from 'graphql';
import { canSee, holds } from '../auth.ts';
import { found } from '../http.ts';
import {
  reviewCommentsOf,
  type Item,
  type Json,
  type Review,
  type ReviewComment,
  type TimelineEntry,
} from '../model.ts';
import type { Call } from '../router.ts';

const EVENT_TYPES: Record<string, string> = {
  labeled: 'LabeledEvent',
  unlabeled: 'UnlabeledEvent',
  milestoned: 'MilestonedEvent',
  closed: 'ClosedEvent',
  reopened: 'ReopenedEvent',
  renamed: 'RenamedTitleEvent',
  connected: 'ConnectedEvent',
  disconnected: 'DisconnectedEvent',
  head_ref_force_pushed: 'HeadRefForcePushedEvent',
  ready_for_review: 'ReadyForReviewEvent',
  review_requested: 'ReviewRequestedEvent',
};
const ENTRY_TYPES = [
  ...Object.values(EVENT_TYPES),
  'CrossReferencedEvent',
  'IssueComment',
  'PullRequestReview',
  'PullRequestCommit',
];
const enumName = (type: string) => type.replace(/(?<=[a-z])[A-Z]/g, '_$&').toUpperCase();

const WORDS = 'author: Actor authorAssociation: String! body: String!';
const TIMELINE = 'timelineItems(last: Int!, itemTypes: [EntryType!]!): Entries!';
const EDITS = 'lastEditedAt: String editor: Actor';
const SCHEMA = `
  type Query { repository(owner: String!, name: String!): Repository }
  type Repository { nameWithOwner: String! issueOrPullRequest(number: Int!): IssueOrPullRequest }
  union IssueOrPullRequest = Issue | PullRequest
  type Issue { ${TIMELINE} ${EDITS} }
  type PullRequest { ${TIMELINE} ${EDITS} mergeable: String! commits(last: Int!): Commits! reviewThreads(last: Int!): Threads! reviews(last: Int!): Reviews number: Int! body: String! closed: Boolean! repository: Repository! }
  type PageInfo { hasPreviousPage: Boolean! }
  type Entries { nodes: [Entry] pageInfo: PageInfo! }
  type Reviews { nodes: [PullRequestReview] }
  union Entry = ${ENTRY_TYPES.join(' | ')}
  enum EntryType { ${ENTRY_TYPES.map(enumName).join(' ')} }
  interface Actor { login: String! }
  type User implements Actor { login: String! }
  type Bot implements Actor { login: String! }
  interface Comment { ${WORDS} }
  type IssueComment implements Comment { ${WORDS} createdAt: String! }
  type PullRequestReview implements Comment { ${WORDS} submittedAt: String state: String! commit: Commit }
  type PullRequestCommit { commit: Commit! }
  type Commits { nodes: [PullRequestCommit] }
  type Commit { oid: String! author: GitActor committer: GitActor statusCheckRollup: StatusCheckRollup }
  type StatusCheckRollup { state: String! }
  type Threads { nodes: [PullRequestReviewThread] }
  type PullRequestReviewThread { isResolved: Boolean! comments(last: Int!): ThreadComments! }
  type ThreadComments { nodes: [PullRequestReviewComment] }
  type PullRequestReviewComment implements Comment { ${WORDS} id: ID! replyTo: PullRequestReviewComment pullRequestReview: PullRequestReview }
  type GitActor { name: String date: String }
  type Label { name: String! }
  type CrossReferencedEvent { actor: Actor createdAt: String! source: IssueOrPullRequest! }
  ${Object.values(EVENT_TYPES)
    .map((type) => `type ${type} { actor: Actor createdAt: String! label: Label }`)
    .join('\n')}
`;

let schema: GraphQLSchema | undefined;

function actor(login: string): Json {
  return { __typename: login.endsWith('[bot]') ? 'Bot' : 'User', login: login.replace(/\[bot\]$/, '') };
}

function itemNode(call: Call, item: Item): Json {
  const words = ({ author, body }: { author: string; body: string }) => ({
    author: actor(author),
    authorAssociation: call.github.associationOf(item.repository, author),
    body,
  });
  const reviewNodes = (reviews: Review[]) =>
    call.listed(reviews).map((review) => {
      const { submittedAt, state, commitId } = review;
      return {
        __typename: 'PullRequestReview',
        ...words(review),
        submittedAt,
        state,
        commit: { oid: commitId },
      };
    });
  function entryNodes(entry: TimelineEntry): Json[] {
    if (entry.kind === 'review') return reviewNodes([entry.review]);
    if (entry.kind === 'comment') {
      return call
        .listed([entry.comment])
        .map((one) => ({ __typename: 'IssueComment', ...words(one), createdAt: one.createdAt }));
    }
    if (entry.kind === 'commit') {
      const { sha, author, committedAt } = entry.commit;
      const person = { name: author, date: committedAt };
      return [{ __typename: 'PullRequestCommit', commit: { oid: sha, author: person, committer: person } }];
    }
    const common = { actor: actor(entry.actor), createdAt: entry.createdAt };
    if (entry.kind === 'event')
      return [{ __typename: EVENT_TYPES[entry.event] ?? '', ...common, ...entry.details }];
    return [{ __typename: 'CrossReferencedEvent', ...common, source: itemNode(call, entry.source) }];
  }
  const threadComment = (comment: ReviewComment): Json => ({
    ...words(comment),
    id: `PRRC_${comment.id}`,
    replyTo: comment.inReplyTo && threadComment(comment.inReplyTo),
    pullRequestReview: {
      submittedAt: comment.review.state === 'PENDING' ? null : comment.review.submittedAt,
    },
  });
  function reviewThreads({ last }: { last: number }) {
    const comments = item.pull ? call.listed(reviewCommentsOf({ ...item, pull: item.pull })) : [];
    const threads = comments
      .filter(({ inReplyTo }) => !inReplyTo)
      .map((first) => ({
        isResolved: first.resolvedBy !== undefined,
        comments: (page: { last: number }) => ({
          nodes: comments
            .filter((one) => (one.inReplyTo ?? one) === first)
            .slice(-page.last)
            .map(threadComment),
        }),
      }));
    return { nodes: threads.slice(-last) };
  }
  function statusCheckRollup() {
    if (call.caller.kind === 'installation' && !holds(call.caller.permissions, 'checks', 'read'))
      throw Object.assign(new Error('Resource not accessible by integration'), {
        extensions: { type: 'FORBIDDEN' },
      });
    const runs = item.repository.checkRuns.filter(({ headSha }) => headSha === item.pull?.headSha);
    if (runs.length === 0) return null;
    return { state: runs.some(({ conclusion }) => conclusion === 'failure') ? 'FAILURE' : 'SUCCESS' };
  }
  return {
    lastEditedAt: item.lastEdit?.at,
    editor: item.lastEdit && actor(item.lastEdit.by),
    mergeable: item.pull?.hasConflict ? 'CONFLICTING' : 'MERGEABLE',
    commits: { nodes: [{ commit: { oid: item.pull?.headSha, statusCheckRollup } }] },
    reviewThreads,
    __typename: item.pull ? 'PullRequest' : 'Issue',
    number: item.number,
    body: item.body ?? '',
    closed: item.state === 'closed',
    repository: { nameWithOwner: item.repository.fullName },
    reviews: ({ last }: { last: number }) => ({ nodes: reviewNodes(item.pull?.reviews ?? []).slice(-last) }),
    timelineItems({ last, itemTypes }: { last: number; itemTypes: string[] }) {
      const nodes = item.timeline
        .flatMap(entryNodes)
        .filter((node) => itemTypes.includes(enumName(String(node.__typename))));
      return { nodes: nodes.slice(-last), pageInfo: { hasPreviousPage: nodes.length > last } };
    },
  };
}

/** Runs the queries for timelines and statuses against the part of GitHub's schema that they use. */
export async function answerTimelines(call: Call, variables: Json, query: string): Promise<unknown> {
  const { buildSchema, graphql } = await import('graphql');
  schema ??= buildSchema(SCHEMA);
  const rootValue = {
    repository({ owner, name }: { owner: string; name: string }) {
      const repository = found(call.github.findRepository(`${owner}/${name}`));
      found(canSee(call.github, call.caller, repository));
      return {
        issueOrPullRequest: ({ number }: { number: number }) =>
          itemNode(call, found(repository.items.get(number))),
      };
    },
  };
  const { data, errors } = await graphql({ schema, source: query, rootValue, variableValues: variables });
  return { data, errors: errors?.map(({ message, path, extensions }) => ({ message, path, ...extensions })) };
}
