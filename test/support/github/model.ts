import type { History } from './history.ts';

/** The records the stand-in holds. They are live: a test reads `issue.state` after the bot has acted. */

export type Json = Record<string, unknown>;
export type Role = 'admin' | 'maintain' | 'write' | 'triage' | 'read' | 'none';
export type Permissions = Record<string, 'read' | 'write'>;
export type Side = 'LEFT' | 'RIGHT';
export type StateReason = 'completed' | 'not_planned' | 'duplicate' | 'reopened';
export type ReviewState = 'COMMENTED' | 'APPROVED' | 'CHANGES_REQUESTED' | 'DISMISSED' | 'PENDING';

export const REACTIONS = ['+1', '-1', 'laugh', 'confused', 'heart', 'hooray', 'rocket', 'eyes'] as const;
export type ReactionContent = (typeof REACTIONS)[number];

export interface Installation {
  id: number;
  owner: string;
  permissions: Permissions;
  createdAt: string;
  suspended: boolean;
}

export interface Label {
  id: number;
  name: string;
  color: string;
  description: string | null;
}

export interface Repository {
  id: number;
  owner: string;
  name: string;
  fullName: string;
  defaultBranch: string;
  private: boolean;
  archived: boolean;
  hasIssues: boolean;
  hasPullRequests: boolean;
  /** False once the repository is taken out of its owner's installation. */
  installed: boolean;
  createdAt: string;
  history: History;
  labels: Label[];
  roles: Map<string, Role>;
  items: Map<number, Item>;
  lastNumber: number;
  checkRuns: CheckRun[];
}

export interface Reaction {
  id: number;
  content: ReactionContent;
  author: string;
  createdAt: string;
}

export interface Comment {
  id: number;
  item: Item;
  author: string;
  body: string;
  createdAt: string;
  updatedAt: string;
  /** Lists leave the comment out until this moment. */
  listedAtMs: number;
  reactions: Reaction[];
}

export interface ReviewComment extends Comment {
  review: Review;
  path: string;
  line: number;
  side: Side;
  startLine: number | undefined;
  startSide: Side | undefined;
  commitId: string;
  diffHunk: string;
  inReplyTo: ReviewComment | undefined;
  /** Set on the first comment of a thread. */
  resolvedBy: string | undefined;
  /** Where later pushes have moved the line; null once they have changed it. */
  currentLine: number | null;
}

export interface Review {
  id: number;
  item: PullRequest;
  author: string;
  body: string;
  state: ReviewState;
  commitId: string;
  submittedAt: string;
  listedAtMs: number;
  comments: ReviewComment[];
}

export interface ChangedFile {
  filename: string;
  status: string;
  additions: number;
  deletions: number;
  sha: string;
  patch?: string;
  previous_filename?: string;
}

export interface Commit {
  sha: string;
  tree: string;
  parents: string[];
  author: string;
  authoredAt: string;
  committedAt: string;
  message: string;
}

export interface Pull {
  headSha: string;
  headRef: string;
  baseSha: string;
  baseRef: string;
  /** The owner of the fork that holds the head branch. */
  forkOwner: string | undefined;
  draft: boolean;
  hasConflict?: boolean;
  mergedAt: string | null;
  mergeCommitSha: string | null;
  requestedReviewers: string[];
  /** The diff of each head the pull request has had, worked out when first asked for. */
  diffs: Map<string, ChangedFile[]>;
  reviews: Review[];
}

export type TimelineEntry =
  | { kind: 'comment'; comment: Comment }
  | { kind: 'review'; review: Review }
  | { kind: 'commit'; commit: Commit }
  | { kind: 'reference'; source: Item; actor: string; createdAt: string }
  | { kind: 'event'; id: number; event: string; actor: string; createdAt: string; details: Json };

export interface Item {
  id: number;
  number: number;
  repository: Repository;
  title: string;
  body: string | null;
  author: string;
  state: 'open' | 'closed';
  stateReason: StateReason | null;
  closedBy: string | null;
  duplicateOf: Item | undefined;
  labels: Label[];
  assignees: string[];
  milestone: string | null;
  locked: boolean;
  deleted: boolean;
  transferredTo: Item | undefined;
  createdAt: string;
  updatedAt: string;
  closedAt: string | null;
  lastEdit: { by: string; at: string } | undefined;
  comments: Comment[];
  reactions: Reaction[];
  timeline: TimelineEntry[];
  pull: Pull | undefined;
}

export interface PullRequest extends Item {
  pull: Pull;
}

export interface Annotation {
  path: string;
  line: number;
  endLine?: number;
  level?: 'notice' | 'warning' | 'failure';
  title?: string;
  message: string;
}

export interface CheckRun {
  id: number;
  name: string;
  headSha: string;
  conclusion: string | null;
  startedAt: string;
  annotations: Annotation[];
  /** Set on those made through the API. */
  ours?: { externalId?: string; output?: { title: string; summary: string } };
}

export interface WebhookEvent {
  name: string;
  payload: Json & { action?: string };
}

export function isPullRequest(item: Item): item is PullRequest {
  return item.pull !== undefined;
}

export function sameName(a: string, b: string): boolean {
  return a.toLowerCase() === b.toLowerCase();
}

/** GitHub's timestamps have whole seconds, so two events in one second cannot be ordered by time. */
export function timestamp(ms: number): string {
  return `${new Date(ms).toISOString().slice(0, 19)}Z`;
}

export function reviewCommentsOf(item: Item): ReviewComment[] {
  return (item.pull?.reviews ?? []).flatMap((review) => review.comments);
}
