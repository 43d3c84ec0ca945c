import type { MemoryChange } from './memory.ts';
import type { Intent, JobKind } from './task.ts';

export interface InlineComment {
  path: string;
  line: number;
  side: 'LEFT' | 'RIGHT';
  startLine?: number;
  body: string;
}

/** An end state to reach. Applying one twice changes nothing the second time. */
export type Effect =
  /** Leaves alone a label that a person removed or added, unless `whoeverAdded` is set. */
  | { type: 'labels'; add: string[]; remove: string[]; whoeverAdded?: boolean }
  | { type: 'assign'; logins: string[] }
  /**
   * `once` posts unless a comment with this key exists. `status` posts, or edits that comment in place.
   * `edit` only edits it. The marker is added to `body` when it is written.
   */
  | { type: 'comment'; key: string; body: string; mode: 'once' | 'status' | 'edit' }
  /** In the review thread that starts with that comment, unless a reply with this key exists. */
  | { type: 'reply'; threadId: number; key: string; body: string }
  | { type: 'delete-comment'; commentId: number }
  | { type: 'react'; commentId: number; content: 'eyes' | '+1' | 'confused'; inThread?: boolean }
  | {
      type: 'review';
      key: string;
      commit: string;
      event: 'COMMENT' | 'REQUEST_CHANGES';
      body: string;
      comments: InlineComment[];
      /** The body to post, without inline comments, if GitHub refuses an anchor. */
      fallbackBody: string;
    }
  | { type: 'dismiss-review'; reviewId: number; message: string }
  /** A line to put above each of our inline comments, by its marker key. An empty one takes the line away. */
  | { type: 'thread-notes'; notes: Record<string, string> }
  /** One for each name and commit, edited in place. */
  | {
      type: 'check-run';
      name: string;
      commit: string;
      conclusion: 'success' | 'neutral' | 'failure';
      title: string;
      summary: string;
    }
  /**
   * Skipped if a person has reopened the item since we last closed it, unless a newer notice of ours followed,
   * or has done anything to it since it was read. `duplicateOfId` is the original's id, not its number.
   */
  | { type: 'close'; reason: 'not_planned' | 'duplicate'; duplicateOfId?: number }
  /** Reopens only what we closed. */
  | { type: 'reopen' }
  /** An issue of our own, found by its marker and edited in place. One that a person closed or deleted stays so. */
  | { type: 'issue'; key: string; title: string; body: string; closedBody: string }
  | ({ type: 'remember' } & MemoryChange)
  /** A signed POST to the operator's URL for this channel, if there is one. `id` lets the receiver drop repeats. */
  | { type: 'dispatch'; channel: 'event' | 'chat'; id: string; payload: Record<string, unknown> }
  | { type: 'enqueue'; job: JobKind; number: number; cause: string; intent?: Intent; delaySeconds?: number };

export type EffectOf<Type extends Effect['type']> = Extract<Effect, { type: Type }>;
/** The effect that runs a job afterwards. */
export function followUp(
  job: JobKind,
  number: number,
  cause: string,
  delaySeconds?: number,
): EffectOf<'enqueue'> {
  return { type: 'enqueue', job, number, cause, delaySeconds };
}

/** The part of a plan that runs a job afterwards although nothing has changed, because this comment asked for it. */
export function forcedRun(job: JobKind, number: number, cause: string, commentId: number) {
  return { effects: [followUp(job, number, cause)], flags: { requests: { [job]: commentId } } };
}

/** An effect on the task's own item. */
export type GitHubEffect = Exclude<Effect, { type: 'dispatch' | 'enqueue' | 'issue' | 'remember' }>;

export function isGitHubEffect(effect: Effect): effect is GitHubEffect {
  return !['dispatch', 'enqueue', 'issue', 'remember'].includes(effect.type);
}

/** What applying an effect really changed, with enough detail to undo it. */
export type Change =
  | { type: 'label-added' | 'label-removed'; label: string }
  | { type: 'assigned'; login: string }
  | { type: 'comment-posted'; key: string; commentId: number }
  | { type: 'comment-edited'; key: string; commentId: number; previousBody: string }
  | { type: 'comment-deleted' | 'reacted'; commentId: number }
  | { type: 'review-posted'; key: string; reviewId: number; inline: boolean }
  | { type: 'issue-opened'; key: string; number: number }
  | { type: 'review-dismissed'; reviewId: number }
  | { type: 'thread-noted'; key: string }
  | { type: 'check-run-set'; conclusion: string }
  | { type: 'closed' | 'reopened' }
  | { type: 'dispatched'; channel: 'event' | 'chat' };
