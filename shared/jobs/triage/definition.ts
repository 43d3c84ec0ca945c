import * as v from 'valibot';
import { textDigest } from '../../core/item-record.ts';
import { NEEDS_HUMAN } from '../../core/plan.ts';
import { hasName, isPerson, hasSecurityLabel } from '../../core/subject.ts';
import type { Candidate, JobDefinition, LastRun, Trigger } from '../../job.ts';
import type { TriageResult } from './result.ts';

declare module '../../core/plan.ts' {
  interface ItemFlags {
    /** A backlog sweep asked that the next triage only sets labels. It is stored, so that a retry posts nothing either. */
    labelOnly?: boolean;
  }
}

export const ResultSchema = v.object({
  triage_metadata: v.object({
    reasoning: v.string(),
    effort_estimate: v.string(),
    effort_reasoning: v.string(),
  }),
  exploration: v.optional(v.object({ exploration_notes: v.string(), decision: v.optional(v.string()) })),
  answer: v.nullish(v.object({ text: v.string() })),
  engine: v.picklist(['model', 'evidence']),
  evidence: v.object({
    /** Null when the chain ended before any code was read. */
    commit: v.nullable(v.string()),
    files: v.array(v.object({ path: v.string(), reasons: v.array(v.string()) })),
  }),
});

const ON_COMMENT: Trigger = { when: ({ issue }) => !issue?.pull_request, intent: 'reply' };

/** Nothing has happened since triage ended, and nobody edited the issue while it ran. */
function isUnchanged({ item, config }: Candidate, { finished, state }: LastRun): boolean {
  // A label that was removed between our label and our notice shows in no timestamp.
  if (state === 'AUTO_CLOSE' && !hasName(item.labels, config.labels.autoClose)) return false;
  // Nor does one that was added while we ran.
  if (state === 'TRIAGED' && hasName(item.labels, config.triage.needsTriageLabel)) return false;
  return finished !== undefined && item.updatedAtMs <= finished.atMs && finished.text === textDigest(item);
}

export const triage: JobDefinition<v.InferOutput<typeof ResultSchema>, TriageResult> = {
  load: async () => (await import('./job.ts')).triageJob,

  runsOn: {
    closed: 'when-forced',
    ignored: 'when-forced',
    needingPerson: 'when-forced',
    confidential: 'to-withdraw',
    refusal({ item, config, forced }) {
      if (item.isPullRequest)
        return { skip: 'Only issues are triaged. For a pull request, comment `/repokeeper review`.' };
      if (!config.triage.enabled) return { skip: 'Triage is turned off.' };
      return forced || isPerson(item.author) ? undefined : { skip: 'A bot opened it.' };
    },
  },

  events: {
    'issues.opened': {},
    'issues.reopened': {},
    'issues.edited': {},
    'issues.labeled': { when: ({ label }) => hasSecurityLabel([label?.name ?? '']), fromBots: true },
    'issue_comment.created': ON_COMMENT,
    'issue_comment.edited': ON_COMMENT,
  },

  missed: {
    firstRun: () => 'not triaged',
    change: (candidate, last) =>
      !isUnchanged(candidate, last) &&
      !last.hasSeen(candidate.item.updatedAtMs) &&
      'it may have an answer or an edit',
    // Only a comment written during the run. A later one moves the item's update time, and counts as a change.
    comment: ({ createdAtMs }, last) =>
      last.state !== NEEDS_HUMAN &&
      createdAtMs <= (last.finished?.atMs ?? 0) &&
      !last.hasSeen(createdAtMs) &&
      'it may have an answer',
  },

  resultSchema: ResultSchema,

  explain({ triage_metadata: metadata, exploration, answer, evidence, engine }) {
    const effort = metadata.effort_estimate && `${metadata.effort_estimate}: ${metadata.effort_reasoning}`;
    const reasoning = [metadata.reasoning, exploration?.exploration_notes, effort, answer?.text];
    return [
      { title: 'Reasoning', lines: reasoning.flatMap((text) => (text ? { text } : [])) },
      {
        title: `Evidence at ${evidence.commit?.slice(0, 7)}`,
        lines: evidence.files.map(({ path, reasons }) => ({ path, text: reasons.join('; ') })),
        // With no model, nothing has ruled out that the issue reports a vulnerability in these files.
        isPrivate: engine === 'evidence',
      },
    ];
  },

  likelyTokens: [
    { tier: 'cheap', inputTokens: 6000, outputTokens: 1500 },
    { tier: 'strong', inputTokens: 15_000, outputTokens: 5000 },
  ],

  states: { running: 'TRIAGING', initial: 'UNTRIAGED' },
};
