/** Why we did what we did on one item, as plain text in sections. The terminal and the comment each dress it. */
import * as v from 'valibot';
import type { Change, Effect } from './effect.ts';
import { hasFinished, type RunRecord } from './run-record.ts';
import type { ItemRecord } from './item-record.ts';
import { ITEM_JOBS, type JobKind } from './task.ts';

export interface ExplainedLine {
  /** A file, or a file and line. */
  path?: string;
  /** Untrusted. */
  text: string;
}

export interface ExplainedJob {
  job: JobKind;
  state: string | undefined;
  /** The last decision, or undefined when every run failed. Holds no error text. */
  summary: string | undefined;
  engine: 'model' | 'evidence' | undefined;
  isShadow: boolean;
  stages: string[];
  sections: { title: string; lines: ExplainedLine[] }[];
}

const Text = v.fallback(v.string(), '');
const Line = v.fallback(v.optional(v.number()), undefined);
const listOf = <Entries extends v.ObjectEntries>(entries: Entries) =>
  v.optional(v.array(v.object(entries)), []);
const Matches = listOf({ number: v.number(), title: v.optional(Text, ''), reason: v.optional(Text, '') });

/** The parts of the jobs' results that explain them. A log may be older than the job that reads it. */
const ResultSchema = v.object({
  triage_metadata: v.optional(v.object({ reasoning: Text, effort_estimate: Text, effort_reasoning: Text })),
  exploration: v.optional(v.object({ exploration_notes: Text })),
  evidence: v.optional(
    v.object({ commit: v.nullish(v.string()), files: listOf({ path: Text, reasons: v.array(v.string()) }) }),
  ),
  review_comments: listOf({ severity: Text, file: Text, line: Line, message: Text }),
  dropped: listOf({ file: Text, line: Line, message: Text, reason: Text }),
  skipped: listOf({ file: Text, reason: Text }),
  duplicates: Matches,
  related: Matches,
});

function sectionsOf(stored: unknown): ExplainedJob['sections'] {
  const parsed = v.safeParse(ResultSchema, stored ?? {});
  if (!parsed.success) return [];
  const { triage_metadata: triage, exploration, evidence, ...result } = parsed.output;
  const place = ({ file, line }: { file: string; line?: number }) => (line ? `${file}:${line}` : file);
  const match = ({ number, title, reason }: (typeof result.related)[number]) => ({
    text: [`#${number} ${title}`.trim(), reason].filter(Boolean).join(': '),
  });
  const effort = triage?.effort_estimate && `${triage.effort_estimate}: ${triage.effort_reasoning}`;
  const reasoning = [triage?.reasoning, exploration?.exploration_notes, effort];
  return [
    { title: 'Reasoning', lines: reasoning.flatMap((text) => (text ? { text } : [])) },
    {
      title: `Evidence at ${evidence?.commit?.slice(0, 7)}`,
      lines: evidence?.files.map(({ path, reasons }) => ({ path, text: reasons.join('; ') })) ?? [],
    },
    {
      title: 'Findings',
      lines: result.review_comments.map((one) => ({
        path: place(one),
        text: `${one.severity}: ${one.message}`,
      })),
    },
    {
      title: 'Dropped findings',
      lines: result.dropped.map((one) => ({ path: place(one), text: `(${one.reason}) ${one.message}` })),
    },
    {
      title: 'Files not read',
      lines: result.skipped.map(({ file, reason }) => ({ path: file, text: reason })),
    },
    { title: 'Duplicates', lines: result.duplicates.map(match) },
    { title: 'Related', lines: result.related.map(match) },
  ];
}

const CHANGE_PHRASES: Record<Change['type'], string | undefined> = {
  'label-added': 'added the label',
  'label-removed': 'removed the label',
  assigned: 'assigned',
  'comment-posted': 'commented',
  'comment-edited': 'edited its comment',
  'comment-deleted': 'deleted its comment',
  'review-posted': 'posted a review',
  'review-dismissed': 'dismissed its review',
  'thread-noted': 'marked a thread',
  'check-run-set': 'set its check',
  closed: 'closed it',
  reopened: 'reopened it',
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
export function describeActions({
  shadow,
  plan,
  changes,
}: Pick<RunRecord, 'shadow' | 'plan' | 'changes'>): string[] {
  return shadow ? (plan?.effects.flatMap(describeIntent) ?? []) : changes.flatMap(describeChange);
}

/** A stage that runs once for each part of a diff has that part's digest in its name. */
const withoutDigest = (stage: string) => stage.replace(/-[\da-f]{8,}$/, '');

/** `runs` are the item's, oldest first. The record's result stands in once they have expired. */
export function explainItem(record: ItemRecord, runs: RunRecord[]): ExplainedJob[] {
  return ITEM_JOBS.filter((job) => job !== 'commands').flatMap((job) => {
    const kept = record.jobs[job];
    if (!kept) return [];
    const own = runs.filter((run) => run.job === job);
    // The plan of an unfinished run is no decision: it may have been dropped.
    const decision = own.findLast((run) => hasFinished(run) && run.plan?.result !== undefined);
    const asLines = (texts: string[]) => [...new Set(texts)].map((text) => ({ text }));
    const sections = [
      ...sectionsOf(decision?.plan?.result ?? kept.result),
      { title: 'Effects', lines: asLines(own.flatMap(describeActions)) },
      { title: 'Reversed', lines: asLines(own.flatMap((run) => run.reversals ?? [])) },
    ];
    // A decision can be spread over attempts, each of which ran some of its stages.
    const attempts = decision ? own.filter((run) => run.firstSeenAtMs === decision.firstSeenAtMs) : [];
    return {
      job,
      state: kept.state,
      summary: decision?.plan?.summary,
      engine: decision?.plan?.engine,
      isShadow: decision?.shadow ?? false,
      stages: [...new Set(attempts.flatMap(({ stageMs }) => Object.keys(stageMs).map(withoutDigest)))],
      sections: sections.filter(({ lines }) => lines.length > 0),
    };
  });
}
