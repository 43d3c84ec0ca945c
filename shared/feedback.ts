/** What people did about our decisions. It is kept in the log of the run that made each one. */
import type { Config } from './config/schema.ts';
import { updateDocument } from './core/documents.ts';
import type { Change } from './core/effect.ts';
import { CLOCK_SLACK_MS } from './core/limits.ts';
import type { Store } from './core/ports.ts';
import { RUNS, type RunRecord, readRunsOf } from './core/run-record.ts';
import { hasName, isPerson, sameName, type Conversation, type ItemEvent } from './core/subject.ts';
import { MINUTE_MS } from './core/time.ts';

export interface Reversal {
  reason: string;
  reverses(change: Change): boolean;
  /** When we made the change, by GitHub's clock. */
  madeAtMs: number;
}

/** People often remove the label first and act just afterwards, so an action this much later still counts. */
const LATE_ACTION_MS = 5 * MINUTE_MS;

/** Some labels wait for someone to act. Removing one after they have acted is no disagreement. */
function endsWait({ item }: Conversation, labels: Config['labels'], label: string) {
  return ({ kind, actor, source }: ItemEvent): boolean => {
    if (hasName([labels.needsInfo, labels.stale], label)) {
      const isAnswer = kind === 'commented' && sameName(actor?.login, item.author.login);
      return isAnswer || kind === 'committed' || kind === 'closed';
    }
    if (!sameName(labels.readyForCode, label)) return false;
    if (kind === 'closed') return item.stateReason !== 'not_planned';
    return kind === 'connected' || (kind === 'assigned' && !actor?.isUs) || source?.isPullRequest === true;
  };
}

/** A reopening counts whoever made it: we reopen only when a person objects. */
export function reversalsIn(conversation: Conversation, labels: Config['labels']): Reversal[] {
  const { events } = conversation;
  const reversals: Reversal[] = [];
  const ourLabels = new Map<string, number>();
  let ourCloseAtMs: number | undefined;
  for (const { kind, actor, atMs, id, label = '', thumbsDown } of events) {
    const labelledAtMs = ourLabels.get(label.toLowerCase());
    if (kind === 'labeled' && actor?.isUs) ourLabels.set(label.toLowerCase(), atMs);
    if (kind === 'unlabeled') ourLabels.delete(label.toLowerCase());
    if (kind === 'unlabeled' && labelledAtMs !== undefined && isPerson(actor)) {
      const reverses = (change: Change) => change.type === 'label-added' && sameName(change.label, label);
      const wasActedOn = events
        .filter((event) => event.atMs > labelledAtMs && event.atMs <= atMs + LATE_ACTION_MS)
        .some(endsWait(conversation, labels, label));
      if (!wasActedOn)
        reversals.push({ reason: `the label "${label}" was removed`, reverses, madeAtMs: labelledAtMs });
    }
    if (kind === 'closed') ourCloseAtMs = actor?.isUs ? atMs : undefined;
    if (kind === 'reopened' && ourCloseAtMs !== undefined) {
      const reverses = (change: Change) => change.type === 'closed';
      reversals.push({ reason: 'it was reopened', reverses, madeAtMs: ourCloseAtMs });
    }
    if (kind === 'commented' && actor?.isUs && thumbsDown) {
      const reverses = (change: Change) => change.type === 'comment-posted' && change.commentId === id;
      reversals.push({ reason: 'the comment got a thumbs-down', reverses, madeAtMs: Infinity });
    }
  }
  return reversals;
}

/** A run that changed an item on its own judgement, and so can be reversed. Giving up does not count. */
export function isAction({ plan, isUndo, outcome, changes }: RunRecord): boolean {
  if (plan?.isRequested || isUndo || outcome === 'needs-human') return false;
  return changes.some(({ type }) =>
    ['label-added', 'comment-posted', 'review-posted', 'closed'].includes(type),
  );
}

/** Matches each reversal to the run that it reverses, and gives the new reasons by run id. `runs` are one item's, oldest first. */
export function attribute(reversals: Reversal[], runs: RunRecord[]): Map<string, string[]> {
  const reasons = new Map<string, string[]>();
  for (const { reason, madeAtMs, ...reversal } of reversals) {
    const run = runs.findLast(
      ({ startedAtMs, changes }) =>
        startedAtMs <= madeAtMs + CLOCK_SLACK_MS && changes.some((change) => reversal.reverses(change)),
    );
    if (!run || !isAction(run) || run.reversals?.includes(reason)) continue;
    reasons.set(run.id, [...(reasons.get(run.id) ?? []), reason]);
  }
  return reasons;
}

function takesBack(later: Change, change: Change): boolean {
  if (change.type === 'label-added')
    return later.type === 'label-removed' && sameName(later.label, change.label);
  if (change.type === 'comment-posted')
    return later.type === 'comment-deleted' && later.commentId === change.commentId;
  if (change.type === 'review-posted')
    return later.type === 'review-dismissed' && later.reviewId === change.reviewId;
  return change.type === 'closed' && later.type === 'reopened';
}

/** `undo` writes as our account, so these reversals are read from its run log and not from the timeline. */
export function reversalsByUndo({ isUndo, changes, startedAtMs }: RunRecord): Reversal[] {
  return (isUndo ? changes : []).map((later) => ({
    reason: 'it was undone',
    reverses: (change) => takesBack(later, change),
    madeAtMs: startedAtMs - CLOCK_SLACK_MS,
  }));
}

/** Makes no store call when there are no reversals. Safe to repeat. */
export async function recordReversals(
  store: Store,
  { repositoryId, number }: { repositoryId: number; number: number },
  reversals: Reversal[],
): Promise<void> {
  if (reversals.length === 0) return;
  const runs = await readRunsOf(store, repositoryId, number);
  for (const [runId, reasons] of attribute([...reversals, ...runs.flatMap(reversalsByUndo)], runs)) {
    await updateDocument(
      store,
      RUNS,
      runId,
      (run) => run && { ...run, reversals: [...new Set([...(run.reversals ?? []), ...reasons])] },
    );
  }
}
