/** Why we did what we did on one item, as sections of plain text that the terminal and the comment both format. */
import type { Change, Effect } from './core/effect.ts';
import { hasFinished, type RunRecord } from './core/run-record.ts';
import type { ItemRecord } from './core/item-record.ts';
import { definitionsIn, readResult, type JobTable, type Section } from './job.ts';

export type ExplainedJob = ReturnType<typeof explainItem>[number];

const CHANGE_PHRASES: Record<Change['type'], string | undefined> = {
  'label-added': 'added the label',
  'label-removed': 'removed the label',
  assigned: 'assigned',
  'comment-posted': 'commented',
  'comment-edited': 'edited its comment',
  'comment-deleted': 'deleted its comment',
  'review-posted': 'posted a review',
  'review-dismissed': 'dismissed its review',
  closed: 'closed it',
  reopened: 'reopened it',
  'thread-noted': 'marked a thread',
  'check-run-set': 'set its check',
  'issue-opened': 'opened an issue',
  reacted: undefined,
  dispatched: undefined,
};

function describeChange(change: Change): string[] {
  const phrase = CHANGE_PHRASES[change.type];
  if ('label' in change) return [`${phrase} "${change.label}"`];
  if ('login' in change) return [`${phrase} ${change.login}`];
  return phrase ? [phrase] : [];
}

/** Removals are left out: a plan removes every label of ours that does not apply, whether it is there or not. */
function describeIntent(effect: Effect): string[] {
  if (effect.type === 'labels') return effect.add.map((label) => `would add the label "${label}"`);
  if (effect.type === 'assign') return effect.logins.map((login) => `would assign ${login}`);
  if (effect.type === 'comment' && effect.mode !== 'edit') return ['would comment'];
  return ['review', 'close', 'reopen'].includes(effect.type) ? [`would ${effect.type}`] : [];
}

/** What a run did on GitHub, or in shadow mode would have done. */
export function describeActions({ shadow, plan, changes }: RunRecord): string[] {
  return shadow ? (plan?.effects.flatMap(describeIntent) ?? []) : changes.flatMap(describeChange);
}

/** A stage that runs once for each part of a diff has that part's digest in its name. */
const withoutDigest = (stage: string) => stage.replace(/-[\da-f]{8,}$/, '');

/** `runs` are the item's, oldest first. The record's result stands in once they have expired. */
export function explainItem(jobs: JobTable, record: ItemRecord, runs: RunRecord[]) {
  return definitionsIn(jobs).flatMap(([job, definition]) => {
    const kept = record.jobs[job];
    if (!kept || !definition.explain) return [];
    const own = runs.filter((run) => run.job === job);
    // The plan of an unfinished run is no decision: it may have been dropped.
    const decision = own.findLast((run) => hasFinished(run) && run.plan?.result !== undefined);
    const asLines = (texts: string[]) => [...new Set(texts)].map((text) => ({ text }));
    const result = readResult(definition, decision?.plan?.result ?? kept.result);
    const sections: Section[] = [
      ...(result === undefined ? [] : definition.explain(result)),
      { title: 'Effects', lines: asLines(own.flatMap(describeActions)) },
      { title: 'Reversed', lines: asLines(own.flatMap((run) => run.reversals ?? [])) },
    ];
    // A decision can be spread over attempts, each of which ran some of its stages.
    const attempts = decision ? own.filter((run) => run.firstSeenAtMs === decision.firstSeenAtMs) : [];
    return {
      job,
      state: kept.state,
      /** The last decision, or undefined when every run failed. Holds no error text. */
      summary: decision?.plan?.summary,
      engine: decision?.plan?.engine,
      isShadow: decision?.shadow ?? false,
      stages: [...new Set(attempts.flatMap(({ stageMs }) => Object.keys(stageMs).map(withoutDigest)))],
      sections: sections.filter(({ lines }) => lines.length > 0),
    };
  });
}

/** How many of our findings on the item had been fixed by the time of this run. */
export function findingsFixedBy(jobs: JobTable, { job, outcome, plan }: RunRecord): number {
  const result = outcome === 'done' && jobs[job].findingsFixed && readResult(jobs[job], plan?.result);
  return (result ? jobs[job].findingsFixed?.(result) : 0) ?? 0;
}
