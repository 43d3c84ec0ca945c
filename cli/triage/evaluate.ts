import * as v from 'valibot';
import { DEFAULT_CONFIG } from '../../shared/config/schema.ts';
import type { ModelSource } from '../../shared/core/ports.ts';
import { NO_USAGE } from '../../shared/core/usage.ts';
import { median } from '../../shared/eval/statistics.ts';
import { JOBS } from '../../shared/jobs/table.ts';
import { decideTriage } from '../../shared/jobs/triage/decide.ts';
import { projectInCheckout, UNKNOWN_PROJECT } from '../../shared/jobs/triage/project.ts';
import { runOffline } from '../../shared/runner/offline.ts';
import { caseRepository, readJsonLines, runCases, type EvalOptions } from '../eval/harness.ts';
import { triageDetailsOf, triageRowOf, TriageTruthSchema } from '../../shared/eval/measures.ts';
import { countingSerialTurns } from '../eval/meters.ts';
import { confusionOf, describeConfusion, describeScores, describeSpend } from '../eval/scores.ts';
import { openLocalCheckout } from '../local-checkout.ts';
import { print, printJson } from '../output.ts';
import type { Terminal } from '../terminal.ts';
import { EarlierIssueSchema, earlierIssuesOf } from './earlier.ts';
import { subjectOf } from './subject.ts';

const TriageCaseSchema = v.object({
  id: v.union([v.string(), v.number()]),
  repo: v.nullish(v.string(), 'local/case'),
  number: v.nullish(v.number(), 0),
  base_commit: v.nullish(v.string()),
  title: v.nullish(v.string(), ''),
  body: v.nullish(v.string(), ''),
  /** Those it was filed with. Unlike `label`, the triage sees them. */
  filed_labels: v.nullish(v.array(v.string()), []),
  earlier_issues: v.nullish(v.array(EarlierIssueSchema)),
  ...TriageTruthSchema.entries,
});
type TriageCase = v.InferOutput<typeof TriageCaseSchema>;

async function runCase(terminal: Terminal, options: EvalOptions, testCase: TriageCase, source?: ModelSource) {
  const { repo, base_commit: commit, title, body, number, filed_labels: labels } = testCase;
  const at = commit ? { repo: caseRepository(terminal, options, repo), rev: commit } : {};
  const model = source && countingSerialTurns(source);
  const subject = subjectOf({ title, body, number, labels, comments: [] }, repo);
  const { plan, summary, usage } = await runOffline(
    {
      jobs: JOBS,
      model,
      config: DEFAULT_CONFIG,
      checkout: ({ signal }) => openLocalCheckout(terminal, at, signal),
    },
    {
      job: 'triage',
      conversation: subject.conversation,
      decide: (tools) =>
        decideTriage(subject, tools, {
          readProject: async () => (commit ? projectInCheckout(await tools.checkout()) : UNKNOWN_PROJECT),
          readEarlier: async () => earlierIssuesOf(subject, testCase.earlier_issues ?? []),
          qualityOnly: !commit,
        }),
    },
  );
  if (!plan) throw new Error(summary);
  const cost = model && { serial_turns: model.serialTurns(), usage };
  return { ...triageRowOf(plan), ...triageDetailsOf(plan), ...cost };
}

/** The median cost of the cases in which a model went on to explore the code. */
function costOfAcceptedBug(rows: Awaited<ReturnType<typeof runCase>>[]) {
  const bugs = rows.filter(({ outcome }) => outcome !== undefined);
  return {
    cases: bugs.length,
    median_input_tokens: median(bugs.map(({ usage }) => usage?.inputTokens ?? 0)),
    median_serial_turns: median(bugs.map(({ serial_turns: turns = 0 }) => turns)),
  };
}

export async function evaluateTriage(terminal: Terminal, path: string, options: EvalOptions): Promise<void> {
  const { outcomes, rows, counts, scores, usage } = await runCases(terminal, options, {
    kind: 'triage',
    cases: await readJsonLines(terminal, path, TriageCaseSchema),
    run: (testCase, model) => runCase(terminal, options, testCase, model),
  });
  const confusion = confusionOf(
    outcomes.flatMap(({ testCase, row }) =>
      row ? [{ truth: testCase.quality ?? testCase.label ?? 'unknown', quality: row.quality }] : [],
    ),
  );
  const engine = usage ? 'model' : 'evidence';
  const bug = costOfAcceptedBug(rows);
  if (options.json)
    return printJson(terminal, {
      ...counts,
      engine,
      scores,
      confusion,
      accepted_bug: bug,
      usage: usage ?? NO_USAGE,
    });
  const how = usage ? describeSpend(usage) : 'no model: rules alone';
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
