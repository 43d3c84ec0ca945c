import * as v from 'valibot';
import { estimateTokens } from '../../shared/core/usage.ts';
import type { Tools } from '../../shared/job.ts';
import { reviewRequest } from '../../shared/jobs/review/advice/prompts.ts';
import { toResult } from '../../shared/jobs/review/result.ts';
import { prepareReview, reviewChange, type ReviewRequest } from '../../shared/jobs/review/review.ts';
import { fenceSections } from '../../shared/model/fence.ts';
import { plainJsonSchema } from '../../shared/model/json-schema.ts';
import { loadSkill } from '../../shared/model/skill.ts';
import { caseRepository, readJsonLines, runCases, type EvalOptions } from '../eval/harness.ts';
import { describeScores, describeSpend } from '../eval/scores.ts';
import { total } from '../../shared/eval/statistics.ts';
import { openOffline } from '../local-tools.ts';
import { print, printJson, table } from '../output.ts';
import type { Terminal } from '../terminal.ts';
import { requestForRange } from '../../shared/jobs/review/range.ts';
import { countMatches, linesOf, type KnownFinding } from '../../shared/eval/review-score.ts';
import { runBranchReview } from './branch.ts';

const CaseSchema = v.object({
  id: v.union([v.string(), v.number()]),
  repo: v.string(),
  base_commit: v.string(),
  head_commit: v.string(),
  title: v.nullish(v.string(), ''),
  body: v.nullish(v.string(), ''),
  findings: v.nullish(
    v.array(
      v.object({
        path: v.string(),
        line: v.number(),
        end_line: v.nullish(v.number()),
        text: v.nullish(v.string()),
      }),
    ),
  ),
});
type Case = v.InferOutput<typeof CaseSchema>;

/** What the model's first turn would hold, and how many of the known findings have all their lines in it. */
async function measurePrompts(request: ReviewRequest, tools: Tools, known: KnownFinding[]) {
  const { plan, background } = await prepareReview(request, tools, true);
  let promptTokens = 0;
  for (const part of plan.parts) {
    const [{ skill, schema }, { untrusted, facts, guidance }] = reviewRequest(part, background);
    const fixed = [(await loadSkill(skill)).instructions, JSON.stringify(plainJsonSchema(schema))];
    promptTokens += estimateTokens([...fixed, guidance, ...fenceSections(untrusted), facts].join('\n\n'));
  }
  const shown = new Map(plan.parts.flat().map((one) => [one.file.path, [...one.shown]]));
  const isShown = (finding: KnownFinding) => {
    const [first, last] = linesOf(finding);
    return (
      shown.get(finding.path)?.filter((line) => first <= line && line <= last).length === last - first + 1
    );
  };
  return { units: plan.parts.length, promptTokens, shown: known.filter(isShown).length };
}

async function reviewCase(tools: Tools, testCase: Case) {
  const { base_commit: base, head_commit: head, title, body, findings } = testCase;
  const request = await requestForRange(tools, { base, head, isMergeBase: true, title, body });
  const result = toResult(await reviewChange(request, tools), tools.config.review);
  if (!result.complete) throw new Error(result.summary);
  const { review_comments, event, engine } = result;
  const matched = countMatches(review_comments, findings ?? []);
  return {
    review_comments,
    event,
    engine,
    matched,
    ...(await measurePrompts(request, tools, findings ?? [])),
  };
}

const ratio = (part: number, whole: number) => (whole > 0 ? Number((part / whole).toFixed(4)) : null);

export async function evaluateReview(terminal: Terminal, path: string, options: EvalOptions): Promise<void> {
  const cases = await readJsonLines(terminal, path, CaseSchema);
  if (cases[0] && !options.repos) caseRepository(terminal, options, cases[0].repo);
  const { outcomes, rows, counts, scores, usage } = await runCases(terminal, options, {
    kind: 'review',
    cases,
    concurrency: 1,
    async run(testCase, model) {
      const at = { repo: caseRepository(terminal, options, testCase.repo), rev: testCase.base_commit };
      const run = await runBranchReview(await openOffline(terminal, at, model), (tools) =>
        reviewCase(tools, testCase),
      );
      return { ...run.result, usage: model && run.usage };
    },
  });
  // A case that failed still counts its findings, as missed.
  const scored = outcomes.filter(({ testCase }) => testCase.findings);
  const known = total(scored.map(({ testCase }) => testCase.findings?.length ?? 0));
  const comments = total(scored.map(({ row }) => row?.review_comments.length ?? 0));
  const matched = total(scored.map(({ row }) => row?.matched ?? 0));
  const shown = total(rows.map((row) => row.shown));

  const mean = (numbers: number[]) => ratio(total(numbers), numbers.length);
  const figures = {
    ...counts,
    engine: rows[0]?.engine ?? null,
    findings: known,
    shown,
    shownShare: ratio(shown, known),
    promptTokensPerPullRequest: mean(rows.map(({ promptTokens }) => promptTokens)),
    unitsPerPullRequest: mean(rows.map(({ units }) => units)),
    comments,
    blocked: rows.filter(({ event }) => event === 'REQUEST_CHANGES').length,
    ...(usage && {
      precision: ratio(matched, comments),
      recall: ratio(matched, known),
      f1: ratio(2 * matched, comments + known),
    }),
  };

  if (options.json) return printJson(terminal, { ...figures, ...(usage && { scores, usage }) });
  const inWords = (name: string) => name.replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`);
  print(
    terminal.stdout,
    ...table(Object.entries(figures).map(([name, value]) => [inWords(name), String(value ?? '-')])),
  );
  if (usage) print(terminal.stdout, '', ...describeScores(scores), '', `${describeSpend(usage)}.`);
  if (figures.engine === 'evidence')
    print(terminal.stdout, 'No model is configured, so there is no precision, recall or F1.');
}
