/** What no timeline shows: an edited description, review threads, a merge conflict and failed checks. */
import type { ItemEvent } from '../core/subject.ts';

export const WORDS_FRAGMENTS = `
  fragment Who on Actor { login type: __typename }
  fragment Words on Comment { author { ...Who } author_association: authorAssociation body }`;

export const STATUS_FRAGMENT = `
  fragment Status on IssueOrPullRequest {
    ... on Issue { lastEditedAt editor { ...Who } }
    ... on PullRequest {
      lastEditedAt editor { ...Who } mergeable
      commits(last: 1) { nodes { commit { statusCheckRollup { state } } } }
      reviewThreads(last: 50) {
        nodes { isResolved comments(last: 5) { nodes { ...Words replyTo { id } pullRequestReview { submittedAt } } } }
      }
    }
  }`;

export type GraphActor = { login: string; type: string } | null;

interface ThreadComment {
  author: GraphActor;
  author_association: string;
  body: string;
  replyTo: object | null;
  pullRequestReview: { submittedAt: string | null } | null;
}

type Nodes<Node> = { nodes: (Node | null)[] } | null;

export interface GraphStatus {
  lastEditedAt?: string | null;
  editor?: GraphActor;
  mergeable?: string;
  commits?: Nodes<{ commit: { statusCheckRollup: { state: string } | null } }>;
  reviewThreads?: Nodes<{ isResolved: boolean; comments: Nodes<ThreadComment> }>;
}

/** Unlike REST, GraphQL gives a bot's login without its suffix. */
export function toRestUser(user: GraphActor | undefined) {
  return user?.type === 'Bot' ? { ...user, login: `${user.login}[bot]` } : user;
}

/** The last edit and the comments in review threads, in the shape of REST's timeline entries. */
export function datedEntries({ lastEditedAt, editor, reviewThreads }: GraphStatus): object[] {
  const edits = lastEditedAt ? [{ event: 'edited', user: toRestUser(editor), created_at: lastEditedAt }] : [];
  const comments = (reviewThreads?.nodes ?? []).flatMap((thread) =>
    (thread?.comments?.nodes ?? []).flatMap((comment) => {
      const created_at = comment?.pullRequestReview?.submittedAt;
      if (!comment || !created_at) return [];
      const { author, author_association, body, replyTo } = comment;
      const event = thread?.isResolved ? 'resolved-comment' : replyTo ? 'thread-reply' : 'line-commented';
      return { event, user: toRestUser(author), author_association, body, created_at };
    }),
  );
  return [...edits, ...comments];
}

/** GitHub dates neither. Checks follow the last push, and a conflict may be as new as this moment. */
export function withConflictAndChecks({ mergeable, commits }: GraphStatus, events: ItemEvent[]): ItemEvent[] {
  const checks = commits?.nodes[0]?.commit.statusCheckRollup?.state;
  const pushed = events.findLastIndex(({ kind }) => kind === 'committed' || kind === 'head_ref_force_pushed');
  const hasFailed = pushed >= 0 && (checks === 'FAILURE' || checks === 'ERROR');
  const all = hasFailed
    ? events.toSpliced(pushed + 1, 0, { kind: 'check-failed', atMs: events[pushed]?.atMs ?? 0, markers: [] })
    : events;
  return mergeable === 'CONFLICTING' ? [...all, { kind: 'conflicted', atMs: Infinity, markers: [] }] : all;
}
