import type { Change, GitHubEffect } from '../core/effect.ts';
import { ifRefused } from './errors.ts';
import { ensureCheckRun } from './write-check-run.ts';
import { ensureComment, ensureCommentDeleted, ensureReaction } from './write-comment.ts';
import { ensureAssigned, ensureLabels } from './write-labels.ts';
import { ensureReview, ensureReviewDismissed } from './write-review.ts';
import { ensureClosed, ensureReopened } from './write-state.ts';
import type { WriteTarget } from './write-target.ts';
import { ensureReply, ensureThreadNotes } from './write-thread.ts';

/** Brings GitHub to the state an effect asks for, and says what that took. */
export function ensureEffect(target: WriteTarget, effect: GitHubEffect): Promise<Change[]> {
  switch (effect.type) {
    case 'labels':
      return ensureLabels(target, effect);
    case 'assign':
      return ensureAssigned(target, effect);
    case 'comment':
      return ensureComment(target, effect);
    case 'reply':
      return ensureReply(target, effect);
    case 'delete-comment':
      return ensureCommentDeleted(target, effect);
    case 'react':
      return ensureReaction(target, effect);
    case 'review':
      return ensureReview(target, effect);
    case 'dismiss-review':
      return ensureReviewDismissed(target, effect);
    case 'thread-notes':
      return ensureThreadNotes(target, effect);
    case 'check-run':
      // An installation may lack `checks: write`, and a personal token never has it.
      return ensureCheckRun(target, effect).catch(ifRefused([]));
    case 'close':
      return ensureClosed(target, effect);
    case 'reopen':
      return ensureReopened(target);
  }
}
