/** Two runs over the same cases, from their `--out` files: did a change of prompt or model help? */
import { join } from 'node:path';
import * as v from 'valibot';
import { InputError } from '../../shared/core/errors.ts';
import { QUALITIES } from '../../shared/jobs/triage/result.ts';
import { print, printJson } from '../output.ts';
import type { Terminal } from '../terminal.ts';
import { readJsonLines } from './harness.ts';
import {
  duplicateMeasures,
  locateMeasures,
  reviewMeasures,
  triageMeasures,
  TriageTruthSchema,
  usageMeasures,
} from '../../shared/eval/measures.ts';
import { compareScores, describeComparisons } from './scores.ts';
import { whether, type Measures } from '../../shared/eval/statistics.ts';

const naming = {
  id: v.nullish(v.union([v.string(), v.number()])),
  repo: v.nullish(v.string()),
  number: v.nullish(v.number()),
};

const CaseSchema = v.object({
  ...naming,
  ...TriageTruthSchema.entries,
  base_commit: v.nullish(v.string()),
  duplicate_of: v.nullish(v.array(v.number()), []),
  findings: v.nullish(v.array(v.unknown())),
});
type Case = v.InferOutput<typeof CaseSchema>;

const Count = v.number();
const RowSchema = v.object({
  ...naming,
  error: v.optional(v.string()),
  quality: v.optional(v.picklist(QUALITIES)),
  effort: v.optional(v.string(), ''),
  closes: v.optional(v.boolean(), false),
  files: v.optional(v.array(v.string())),
  ranked: v.optional(v.array(v.number())),
  review_comments: v.optional(v.array(v.unknown())),
  matched: v.optional(Count, 0),
  usage: v.optional(
    v.object({
      turns: Count,
      inputTokens: Count,
      cachedTokens: Count,
      outputTokens: Count,
      thinkingTokens: Count,
      dollars: Count,
    }),
  ),
});
type Row = v.InferOutput<typeof RowSchema>;

/** `field` is one that every finished row of the kind has. A failed row has none, and so misses. */
const KINDS = {
  locate: { field: 'files', measure: (known, row) => locateMeasures(known.files ?? [], row.files ?? []) },
  triage: {
    field: 'quality',
    measure: (known, { quality, effort, closes, files = [] }) =>
      triageMeasures(known, quality && { quality, effort, closes, files }, Boolean(known.base_commit)),
  },
  duplicates: {
    field: 'ranked',
    measure: (known, row) => duplicateMeasures(known.duplicate_of, row.ranked ?? []),
  },
  review: {
    field: 'review_comments',
    measure: (known, { review_comments: ours = [], matched }) =>
      reviewMeasures(known.findings, { comments: ours.length, matched }),
  },
} satisfies Record<string, { field: keyof Row; measure(known: Case, row: Row): Measures }>;

export type EvalKind = keyof typeof KINDS;

function nameOf(kind: EvalKind, { id, repo, number }: Case | Row): string {
  return kind === 'duplicates' ? `${repo}#${number}` : String(id);
}

async function readRun(terminal: Terminal, kind: EvalKind, path: string): Promise<Map<string, Row>> {
  const rows = await readJsonLines(terminal, path, RowSchema);
  const { field } = KINDS[kind];
  if (rows.some((row) => row.error === undefined && row[field] === undefined)) {
    throw new InputError(`${path} was not written by \`eval ${kind} --out\`: a row has no "${field}".`);
  }
  const byName = new Map(rows.map((row) => [nameOf(kind, row), row]));
  if (byName.size < rows.length)
    throw new InputError(`${path} names a case twice, so the runs cannot be paired.`);
  return byName;
}

export async function compareRuns(
  terminal: Terminal,
  kind: EvalKind,
  casesArgument: string,
  firstPath: string,
  secondPath: string,
  options: { json?: boolean },
): Promise<void> {
  const casesPath = kind === 'duplicates' ? join(casesArgument, 'cases.jsonl') : casesArgument;
  const cases = await readJsonLines(terminal, casesPath, CaseSchema);
  const first = await readRun(terminal, kind, firstPath);
  const second = await readRun(terminal, kind, secondPath);
  const measure = (known: Case, row: Row): Measures => ({
    ...KINDS[kind].measure(known, row),
    failed: whether(row.error !== undefined),
    ...usageMeasures(row.usage),
  });
  const pairs = cases.flatMap((known): [Measures, Measures][] => {
    const [before, after] = [first, second].map((run) => run.get(nameOf(kind, known)));
    return before && after ? [[measure(known, before), measure(known, after)]] : [];
  });
  if (pairs.length === 0) throw new InputError(`No case of ${casesArgument} is in both runs.`);

  const comparisons = compareScores(pairs);
  if (options.json) return printJson(terminal, { cases: cases.length, paired: pairs.length, comparisons });
  print(
    terminal.stdout,
    `${pairs.length} of ${cases.length} cases are in both runs.`,
    '',
    ...describeComparisons(comparisons),
  );
}
