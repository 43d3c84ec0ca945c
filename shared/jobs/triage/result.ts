/** What a triage gives. `schemas/triage-result.json` is generated from it. */
import * as v from 'valibot';
import type { Answer } from '../../answering/answer.ts';
import type { Citation } from '../../code/citations.ts';
import type { DuplicatesResult } from '../../similar/find.ts';
import { ResultSchema } from './definition.ts';

export const QUALITIES = ['SPAM', 'EMPTY', 'NEEDS_INFO', 'FEATURE', 'QUESTION', 'OK'] as const;
export type Quality = (typeof QUALITIES)[number];
export const EFFORTS = ['SMALL', 'MEDIUM', 'LARGE'] as const;
export type Effort = (typeof EFFORTS)[number];

export const OUTCOMES = ['cause_found', 'needs_info', 'already_fixed', 'by_design', 'not_found'] as const;
export const CONFIDENCES = ['high', 'medium', 'low'] as const;

export const NOT_APPLICABLE = 'N/A';

const described = (description: string) => v.pipe(v.string(), v.description(description));
const Nothing = v.literal('');

const WorkableSpecSchema = v.strictObject({
  issue_id: v.pipe(v.string(), v.regex(/^[^/]+\/.+#\d+$/), v.description('`owner/repo#N`')),
  summary: v.strictObject({ problem: v.string(), root_cause: v.string(), context: v.string() }),
  implementation_plan: v.strictObject({
    files_to_modify: v.pipe(
      v.array(v.string()),
      v.description('Each exists at the commit that was read, and none is a test.'),
    ),
    steps: v.array(v.string()),
  }),
  testing_strategy: v.strictObject({
    test_file: described('The test to extend or add, or "N/A".'),
    expected_behavior: v.string(),
    verification_steps: v.array(v.string()),
    framework: described('The test framework that the repository uses, or "N/A".'),
  }),
});
export type WorkableSpec = v.InferOutput<typeof WorkableSpecSchema>;

const NoSpec = v.strictObject({});

export const TriageResultSchema = v.pipe(
  v.union([
    v.object({
      triage_metadata: v.strictObject({
        quality: v.picklist(['OK', 'FEATURE']),
        reasoning: v.string(),
        comment: Nothing,
        effort_estimate: v.pipe(
          v.picklist([...EFFORTS, '']),
          v.description('Empty unless a model found the cause.'),
        ),
        effort_reasoning: v.string(),
      }),
      workable_spec: v.pipe(
        v.union([WorkableSpecSchema, NoSpec]),
        v.description(
          'Empty when no cause was found outside the tests, and for a duplicate, a vulnerability, or a feature that nobody asked to have planned.',
        ),
      ),
    }),
    v.object({
      triage_metadata: v.strictObject({
        quality: v.literal('NEEDS_INFO'),
        reasoning: v.string(),
        comment: v.pipe(v.string(), v.minLength(1), v.description('The question for the reporter.')),
        effort_estimate: Nothing,
        effort_reasoning: Nothing,
      }),
      workable_spec: NoSpec,
    }),
    v.object({
      triage_metadata: v.strictObject({
        quality: v.picklist(['SPAM', 'EMPTY', 'QUESTION']),
        reasoning: v.string(),
        comment: Nothing,
        effort_estimate: Nothing,
        effort_reasoning: Nothing,
      }),
      workable_spec: NoSpec,
    }),
  ]),
  v.title('Repokeeper triage result'),
);

export interface Exploration {
  outcome: (typeof OUTCOMES)[number];
  confidence: (typeof CONFIDENCES)[number];
  /** Empty when no cause was found. */
  primary_source_files: string[];
  related_files: string[];
  test_file: string;
  exploration_notes: string;
  citations: Citation[];
  /** For the reporter, in their language: what was found, or for `needs_info` the question. */
  comment: string;
  /** The commit that fixed it. It is in the history. */
  fixed_in?: string;
  /** What a maintainer must decide before anyone can fix it. */
  decision?: string;
}

/** What a coding agent needs beside the spec. */
const HandoffSchema = v.object({
  reproduction: v.array(v.string()),
  locations: v.array(
    v.object({ path: v.string(), line: v.number(), end_line: v.number(), url: v.optional(v.string()) }),
  ),
  related_files: v.array(v.string()),
  test_command: v.nullable(v.string()),
  /** Paths of the files in which the repository states its rules. */
  conventions: v.array(v.string()),
});
export type Handoff = v.InferOutput<typeof HandoffSchema>;

/** What every release has stored, and so what a command can show of an earlier triage. */
export const StoredTriageSchema = v.object({
  ...ResultSchema.entries,
  triage_metadata: v.object({
    quality: v.picklist(QUALITIES),
    reasoning: v.string(),
    comment: v.string(),
    effort_estimate: v.picklist([...EFFORTS, '']),
    effort_reasoning: v.string(),
  }),
  workable_spec: v.union([WorkableSpecSchema, v.record(v.string(), v.never())]),
  handoff: v.optional(HandoffSchema),
});
export type StoredTriage = v.InferOutput<typeof StoredTriageSchema>;

/** The published result, and what it rests on. */
export interface TriageResult extends StoredTriage {
  evidence: { commit: string | null; files: { path: string; score: number; reasons: string[] }[] };
  exploration?: Exploration;
  /** To a QUESTION. Null if we looked and found none. */
  answer?: Answer | null;
  /** What the search for duplicates found. */
  similar?: DuplicatesResult;
  vulnerability: boolean;
}

/** The verdicts that pass the first stage. */
export function isAcceptable(quality: Quality): boolean {
  return quality === 'OK' || quality === 'FEATURE' || quality === 'QUESTION';
}

/** It is the same as an issue that is still open, or as one that was turned down and never fixed. */
export function isDuplicate({ similar }: TriageResult): boolean {
  const relations = [...(similar?.duplicates ?? []), ...(similar?.related ?? [])].map(
    ({ relation }) => relation,
  );
  return (
    relations.includes('duplicate') || (relations.includes('refiled') && !relations.includes('regression'))
  );
}

export function specOf({ workable_spec: spec }: StoredTriage): WorkableSpec | undefined {
  return 'issue_id' in spec ? (spec as WorkableSpec) : undefined;
}

/** The files that the result points at, best first. */
export function likelyFiles(result: TriageResult): string[] {
  return (
    specOf(result)?.implementation_plan.files_to_modify ?? result.exploration?.primary_source_files ?? []
  );
}
