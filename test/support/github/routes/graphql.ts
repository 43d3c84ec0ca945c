import type { GraphQLSchema } from 'graphql';
import * as v from 'valibot';
import { canSee, holds } from '../auth.ts';
import { filesOf } from '../diffs.ts';
import { HttpError, ok, parseBody, type Answer } from '../http.ts';
import {
  isPullRequest,
  reviewCommentsOf,
  type Json,
  type PullRequest,
  type ReviewComment,
} from '../model.ts';
import { route, type Call } from '../router.ts';
import { answerTimelines } from './timelines-query.ts';

/** Answers one named query with its `data` and `errors`, for what the schema below does not cover. */
export type Operation = (call: Call, variables: Json, query: string) => unknown;

const OPERATIONS: Record<string, Operation> = { Timelines: answerTimelines, ItemStatus: answerTimelines };

const SCHEMA = `
  type Query { viewer: Actor! repository(owner: String!, name: String!): Repository }
  type Repository { pullRequest(number: Int!): PullRequest }
  type PullRequest {
    id: ID!
    number: Int!
    headRefOid: String!
    files(first: Int, last: Int, after: String): PullRequestChangedFileConnection
    reviewThreads(first: Int, last: Int, after: String): PullRequestReviewThreadConnection!
  }
  type PullRequestReviewThread {
    id: ID!
    path: String!
    line: Int
    originalLine: Int
    isResolved: Boolean!
    isOutdated: Boolean!
    viewerCanResolve: Boolean!
    resolvedBy: Actor
    comments(first: Int, last: Int, after: String): PullRequestReviewCommentConnection!
  }
  type PullRequestReviewComment {
    id: ID!
    fullDatabaseId: String
    body: String!
    createdAt: String!
    author: Actor
    viewerDidAuthor: Boolean!
  }
  type PullRequestChangedFile { path: String! }
  type PullRequestChangedFileConnection { nodes: [PullRequestChangedFile] pageInfo: PageInfo! totalCount: Int! }
  type Actor { login: String! }
  type PageInfo { hasNextPage: Boolean! hasPreviousPage: Boolean! endCursor: String }
  type PullRequestReviewThreadConnection { nodes: [PullRequestReviewThread] pageInfo: PageInfo! totalCount: Int! }
  type PullRequestReviewCommentConnection { nodes: [PullRequestReviewComment] pageInfo: PageInfo! totalCount: Int! }
`;

const GraphqlRequest = v.strictObject({
  query: v.string(),
  variables: v.optional(v.record(v.string(), v.unknown()), {}),
  operationName: v.optional(v.string()),
});

let schema: GraphQLSchema | undefined;

function typedError(type: string, message: string): Error {
  return Object.assign(new Error(message), { extensions: { type } });
}

function connection<T>(rows: T[], render: (row: T) => Json) {
  return ({ first, last, after }: { first?: number; last?: number; after?: string | null }) => {
    const size = first ?? last;
    if (size === undefined)
      throw typedError('MISSING_PAGINATION_BOUNDARIES', 'You must provide `first` or `last`.');
    if (size > 100)
      throw typedError('EXCESSIVE_PAGINATION', `Requesting ${size} records exceeds the limit of 100.`);
    const start = first === undefined ? Math.max(rows.length - size, 0) : Number(after ? atob(after) : 0);
    const end = Math.min(start + size, rows.length);
    const endCursor = end > start ? btoa(String(end)) : null;
    const pageInfo = { hasNextPage: end < rows.length, hasPreviousPage: start > 0, endCursor };
    return { nodes: rows.slice(start, end).map(render), pageInfo, totalCount: rows.length };
  };
}

/** Unlike REST, GraphQL gives a bot's login without `[bot]`. */
function actor(login: string | undefined): Json | null {
  return login === undefined ? null : { login: login.replace(/\[bot\]$/, '') };
}

function pullRequestNode(call: Call, item: PullRequest): Json {
  const comments = call.listed(reviewCommentsOf(item));
  const commentNode = ({ id, body, createdAt, author }: ReviewComment) => ({
    id: `PRRC_${id}`,
    fullDatabaseId: String(id),
    body,
    createdAt,
    author: actor(author),
    viewerDidAuthor: author === call.caller.login,
  });
  const threadNode = (first: ReviewComment) => ({
    id: `PRRT_${first.id}`,
    path: first.path,
    line: first.currentLine,
    originalLine: first.line,
    isResolved: first.resolvedBy !== undefined,
    isOutdated: first.currentLine === null,
    viewerCanResolve: call.caller.kind === 'user',
    resolvedBy: actor(first.resolvedBy),
    comments: connection([first, ...comments.filter(({ inReplyTo }) => inReplyTo === first)], commentNode),
  });
  const reviewThreads = connection(
    comments.filter(({ inReplyTo }) => !inReplyTo),
    threadNode,
  );
  const files = (page: object) => connection(filesOf(item), ({ filename }) => ({ path: filename }))(page);
  return { id: `PR_${item.id}`, number: item.number, headRefOid: item.pull.headSha, reviewThreads, files };
}

function repositoryNode(call: Call, fullName: string): Json {
  const { github, caller } = call;
  const repository = github.findRepository(fullName);
  if (!repository || !canSee(github, caller, repository)) {
    throw typedError('NOT_FOUND', `Could not resolve to a Repository with the name '${fullName}'.`);
  }
  return {
    pullRequest({ number }: { number: number }) {
      if (caller.kind === 'installation' && !holds(caller.permissions, 'pull_requests', 'read')) {
        throw typedError('FORBIDDEN', 'Resource not accessible by integration');
      }
      const item = repository.items.get(number);
      if (item && isPullRequest(item)) return pullRequestNode(call, item);
      throw typedError('NOT_FOUND', `Could not resolve to a PullRequest with the number of ${number}.`);
    },
  };
}

async function answerQuery(call: Call): Promise<Answer> {
  if (call.caller.kind === 'anonymous' || call.caller.kind === 'app')
    throw new HttpError(401, 'Bad credentials');
  const { query, variables, operationName } = parseBody(GraphqlRequest, call.body);
  const operation = OPERATIONS[operationName ?? /\b(?:query|mutation)\s+(\w+)/.exec(query)?.[1] ?? ''];
  if (operation) return ok(await operation(call, variables, query));
  const { buildSchema, graphql } = await import('graphql');
  schema ??= buildSchema(SCHEMA);
  const rootValue = {
    // Here alone, GraphQL keeps a bot's suffix.
    viewer: { login: call.caller.login },
    repository: ({ owner, name }: { owner: string; name: string }) =>
      repositoryNode(call, `${owner}/${name}`),
  };
  const { data, errors } = await graphql({
    schema,
    source: query,
    rootValue,
    variableValues: variables,
    operationName,
  });
  return ok({
    data,
    errors: errors?.map(({ message, path, extensions }) => ({ message, path, ...extensions })),
  });
}

export const GRAPHQL_ROUTES = [route('graphql', 'POST /graphql', 'anyone', answerQuery)];
