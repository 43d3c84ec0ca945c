/** How each kind of case is scored from its row. `eval` and `eval compare` both score with this. */
import * as v from 'valibot';
import { UsageSchema } from '../../shared/core/usage.ts';
import {
  TriageTruthSchema,
  duplicateMeasures,
  locateMeasures,
  noticeMeasures,
  reviewMeasures,
  triageMeasures,
  usageMeasures,
} from '../../shared/eval/measures.ts';
import type { Measures } from '../../shared/eval/statistics.ts';
import { QUALITIES } from '../../shared/jobs/triage/result.ts';

const Naming = {
  id: v.nullish(v.union([v.string(), v.number()])),
  repo: v.nullish(v.string()),
  number: v.nullish(v.number()),
};

/** The fields of a case that name it or hold its known answer. */
export const KnownSchema = v.object({
  ...Naming,
  ...TriageTruthSchema.entries,
  base_commit: v.nullish(v.string()),
  duplicate_of: v.nullish(v.array(v.number())),
  findings: v.nullish(v.array(v.unknown())),
});
export type Known = v.InferOutput<typeof KnownSchema>;

/** The fields of a row that are scored. A failed case has none of them, and so misses. */
export const RowSchema = v.object({
  ...Naming,
  error: v.optional(v.string()),
  quality: v.optional(v.picklist(QUALITIES)),
  effort: v.optional(v.string()),
  closes: v.optional(v.boolean()),
  files: v.optional(v.array(v.string())),
  ranked: v.optional(v.array(v.number())),
  notice: v.optional(v.array(v.number())),
  review_comments: v.optional(v.array(v.unknown())),
  matched: v.optional(v.number()),
  usage: v.optional(UsageSchema),
});
export type Row = v.InferOutput<typeof RowSchema>;

/** `field` is one that every finished row of the kind has. */
export const EVAL_KINDS = {
  locate: { field: 'files', measure: (known, row) => locateMeasures(known.files ?? [], row.files ?? []) },
  triage: {
    field: 'quality',
    measure: (known, { quality, effort = '', closes = false, files = [] }) =>
      triageMeasures(known, quality && { quality, effort, closes, files }, Boolean(known.base_commit)),
  },
  duplicates: {
    field: 'ranked',
    measure: ({ duplicate_of: originals }, { ranked = [], notice }) => ({
      ...duplicateMeasures(originals ?? [], ranked),
      ...(notice && noticeMeasures(originals ?? [], notice)),
    }),
  },
  review: {
    field: 'review_comments',
    measure: (known, { review_comments: ours = [], matched = 0 }) =>
      reviewMeasures(known.findings, { comments: ours.length, matched }),
  },
} satisfies Record<string, { field: keyof Row; measure(known: Known, row: Row): Measures }>;
export type EvalKind = keyof typeof EVAL_KINDS;

export function measureCase(kind: EvalKind, known: Known, row: Row = {}): Measures {
  return { ...EVAL_KINDS[kind].measure(known, row), ...usageMeasures(row.usage) };
}

export function caseName(kind: EvalKind, { id, repo, number }: Known | Row): string {
  return kind === 'duplicates' ? `${repo}#${number}` : String(id);
}
