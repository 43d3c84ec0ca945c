import * as v from 'valibot';
import { DEFAULT_CONFIG } from '../../shared/config/schema.ts';
import { JOB_ABORT_SECONDS } from '../../shared/core/limits.ts';
import { silentLog, type ModelSource } from '../../shared/core/ports.ts';
import { SECOND_MS } from '../../shared/core/time.ts';
import { addUsage, NO_USAGE, type Usage } from '../../shared/core/usage.ts';
import type { Tools } from '../../shared/job.ts';
import { decideTriage } from '../../shared/jobs/triage/decide.ts';
import { modelFromEnvironment } from '../../shared/model/source.ts';
import {
  caseRepository,
  MODEL_CONCURRENCY,
  readJsonLines,
  runCases,
  type EvalOptions,
} from '../eval/harness.ts';
import {
  triageMeasures,
  triageRowOf,
  TriageTruthSchema,
  usageMeasures,
  type TriageRow,
} from '../eval/measures.ts';
import { confusionOf, describeConfusion, describeScores, describeSpend, scoresOf } from '../eval/scores.ts';
import { openLocalCheckout } from '../local-checkout.ts';
import { notifierFor } from '../local-tools.ts';
import { print, printJson } from '../output.ts';
import type { Terminal } from '../terminal.ts';
import { subjectOf } from './subject.ts';

export const TriageCaseSchema = v.object({
  id: v.union([v.string(), v.number()]),
  repo: v.nullish(v.string(), 'local/case'),
  number: v.nullish(v.number(), 0),
  base_commit: v.nullish(v.string()),
  title: v.nullish(v.string(), ''),
  body: v.nullish(v.string(), ''),
  /** Those it was filed with. Unlike `label`, the triage sees them. */
  filed_labels: v.nullish(v.array(v.string()), []),
  ...TriageTruthSchema.entries,
});
export type TriageCase = v.InferOutput<typeof TriageCaseSchema>;

interface Evaluation {
  terminal: Terminal;
  options: EvalOptions;
  source: ModelSource | undefined;
  /** Failed cases are paid for too. */
  spent: Usage;
}

async function runCase(evaluation: Evaluation, testCase: TriageCase): Promise<TriageRow & { usage?: Usage }> {
  const { terminal, options, source } = evaluation;
  const { repo, base_commit: commit, title, body, number, filed_labels: labels } = testCase;
  const directory = commit ? caseRepository(terminal, options, repo) : undefined;
  const signal = AbortSignal.timeout(JOB_ABORT_SECONDS * SECOND_MS);
  const model = source?.open({ signal, log: silentLog });
  const tools: Tools = {
    config: DEFAULT_CONFIG,
    nowMs: Date.now(),
    signal,
    log: silentLog,
    model,
    checkout: () => openLocalCheckout(terminal, { repo: directory, rev: commit ?? undefined }, signal),
    stage: (_name, compute) => compute(),
  };
  try {
    const subject = subjectOf({ title, body, number, labels, comments: [] }, repo);
    const plan = await decideTriage(subject, tools, { qualityOnly: !commit });
    return { ...triageRowOf(plan), usage: model?.usage() };
  } finally {
    evaluation.spent = addUsage(evaluation.spent, model?.usage() ?? NO_USAGE);
  }
}

export async function evaluateTriage(terminal: Terminal, path: string, options: EvalOptions): Promise<void> {
  const cases = await readJsonLines(terminal, path, TriageCaseSchema);
  const source = modelFromEnvironment(terminal.env, notifierFor(terminal));
  const evaluation: Evaluation = { terminal, options, source, spent: NO_USAGE };
  const outcomes = await runCases(terminal, options, cases, {
    identify: ({ id }) => ({ id }),
    run: (testCase) => runCase(evaluation, testCase),
    concurrency: source ? Math.min(MODEL_CONCURRENCY, source.parallelRequests ?? Infinity) : 1,
  });

  const scores = scoresOf(
    outcomes.map(({ testCase, row }) => ({
      ...triageMeasures(testCase, row, Boolean(testCase.base_commit)),
      ...usageMeasures(row?.usage),
    })),
  );
  const confusion = confusionOf(
    outcomes.flatMap(({ testCase, row }) =>
      row ? [{ truth: testCase.quality ?? testCase.label ?? 'unknown', quality: row.quality }] : [],
    ),
  );
  const failures = outcomes.filter(({ error }) => error !== undefined);
  const [first] = failures;
  if (first) print(terminal.stderr, `The first case to fail was ${first.testCase.id}: ${first.error}`);

  const { spent: usage } = evaluation;
  const engine = source ? 'model' : 'evidence';
  const counts = { cases: cases.length, failed: failures.length };
  if (options.json) return printJson(terminal, { ...counts, engine, scores, confusion, usage });
  const how = source ? describeSpend(usage) : 'no model: rules alone';
  print(
    terminal.stdout,
    `${counts.cases} cases, ${counts.failed} failed; ${how}.`,
    '',
    ...describeScores(scores),
    ...describeConfusion(confusion),
  );
}
