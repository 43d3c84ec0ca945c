import * as v from 'valibot';
import { DEFAULT_CONFIG } from '../../shared/config/schema.ts';
import type { ModelSource } from '../../shared/core/ports.ts';
import { addUsage, NO_USAGE, type Usage } from '../../shared/core/usage.ts';
import { decideTriage } from '../../shared/jobs/triage/decide.ts';
import { projectInCheckout, UNKNOWN_PROJECT } from '../../shared/jobs/triage/project.ts';
import { modelFromEnvironment } from '../../shared/model/source.ts';
import { offlineTools } from '../../shared/runner/tools.ts';
import {
  caseRepository,
  MODEL_CONCURRENCY,
  readJsonLines,
  runCases,
  type EvalOptions,
} from '../eval/harness.ts';
import {
  triageDetailsOf,
  triageMeasures,
  triageRowOf,
  TriageTruthSchema,
  usageMeasures,
} from '../../shared/eval/measures.ts';
import { confusionOf, describeConfusion, describeScores, describeSpend, scoresOf } from '../eval/scores.ts';
import { countingSerialTurns } from '../eval/serial-turns.ts';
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

async function runCase(evaluation: Evaluation, testCase: TriageCase) {
  const { terminal, options, source } = evaluation;
  const { repo, base_commit: commit, title, body, number, filed_labels: labels } = testCase;
  const directory = commit ? caseRepository(terminal, options, repo) : undefined;
  let model: ReturnType<typeof countingSerialTurns> | undefined;
  const tools = await offlineTools(
    source && { open: (run) => (model = countingSerialTurns(() => source.open(run))) },
    (_, signal) => openLocalCheckout(terminal, { repo: directory, rev: commit ?? undefined }, signal),
    async () => DEFAULT_CONFIG,
  );
  try {
    const subject = subjectOf({ title, body, number, labels, comments: [] }, repo);
    const plan = await decideTriage(subject, tools, {
      readProject: async () => (commit ? projectInCheckout(await tools.checkout()) : UNKNOWN_PROJECT),
      qualityOnly: !commit,
    });
    return {
      ...triageRowOf(plan),
      ...triageDetailsOf(plan),
      serial_turns: model?.serialTurns(),
      usage: model?.usage(),
    };
  } finally {
    evaluation.spent = addUsage(evaluation.spent, model?.usage() ?? NO_USAGE);
  }
}

/** The median cost of the cases in which a model went on to explore the code. */
function costOfAcceptedBug(rows: Awaited<ReturnType<typeof runCase>>[]) {
  const bugs = rows.filter(({ outcome }) => outcome !== undefined);
  const median = (values: number[]) => values.sort((first, second) => first - second)[values.length >> 1];
  return {
    cases: bugs.length,
    median_input_tokens: median(bugs.map(({ usage }) => usage?.inputTokens ?? 0)),
    median_serial_turns: median(bugs.map(({ serial_turns: turns = 0 }) => turns)),
  };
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
  const bug = costOfAcceptedBug(outcomes.flatMap(({ row }) => row ?? []));
  if (options.json)
    return printJson(terminal, { ...counts, engine, scores, confusion, accepted_bug: bug, usage });
  const how = source ? describeSpend(usage) : 'no model: rules alone';
  print(
    terminal.stdout,
    `${counts.cases} cases, ${counts.failed} failed; ${how}.`,
    ...(bug.cases > 0
      ? [
          `An accepted bug took a median of ${bug.median_input_tokens} input tokens and ${bug.median_serial_turns} serial turns.`,
        ]
      : []),
    '',
    ...describeScores(scores),
    ...describeConfusion(confusion),
  );
}
