import { packEvidence } from '../../shared/code/evidence.ts';
import { rankFiles } from '../../shared/code/ranking/rank.ts';
import { InputError } from '../../shared/core/errors.ts';
import { estimateTokens } from '../../shared/core/usage.ts';
import { median } from '../../shared/eval/statistics.ts';
import { readJsonLines, runCases, type EvalOptions } from '../eval/harness.ts';
import { describeScores, describeDepths } from '../eval/scores.ts';
import { print, printJson } from '../output.ts';
import type { Terminal } from '../terminal.ts';
import { LocateCaseSchema, openCase, type LocateCase, byLanguage } from './cases.ts';
import { CUTOFFS, depthOfFix, percentage, percentWithin } from '../../shared/eval/locate-score.ts';

export interface EvaluateLocateOptions extends EvalOptions {
  evidence?: boolean;
  titles?: boolean;
}

const RANKED_FILES = 50;

async function runCase(terminal: Terminal, options: EvaluateLocateOptions, testCase: LocateCase) {
  const { title } = testCase;
  const body = options.titles ? '' : testCase.body;
  const ranking = await rankFiles(await openCase(terminal, options, testCase), { title, body });
  const files = ranking.order.slice(0, RANKED_FILES).map((file) => ranking.search.index.files[file]!.path);
  if (!options.evidence) return { files };
  const { text, listed, quoted } = await packEvidence(ranking);
  return { files, evidence: { tokens: estimateTokens(text), listed, quoted } };
}

function scoreEvidence(outcomes: { testCase: LocateCase; row?: Awaited<ReturnType<typeof runCase>> }[]) {
  const share = (part: 'listed' | 'quoted') => {
    const hits = outcomes.filter(({ testCase, row }) =>
      testCase.files.every((path) => row?.evidence?.[part].includes(path)),
    );
    return percentage(hits.length, outcomes.length);
  };
  const medianTokens = median(outcomes.flatMap(({ row }) => row?.evidence?.tokens ?? [])) ?? null;
  return { listed: share('listed'), quoted: share('quoted'), medianTokens };
}

export async function evaluateLocate(terminal: Terminal, path: string, options: EvaluateLocateOptions) {
  const cases = await readJsonLines(terminal, path, LocateCaseSchema);
  if (!options.repos) throw new InputError('Pass --repos DIR, with each repository at DIR/<owner>/<name>.');
  const { outcomes, counts, scores } = await runCases(terminal, options, {
    kind: 'locate',
    cases,
    run: (testCase) => runCase(terminal, options, testCase),
    // One case's git runs while another's ranking does.
    concurrency: 2,
  });
  const scored = outcomes.filter(({ testCase }) => testCase.files.length > 0);
  // A case that failed counts as a miss.
  const groups = byLanguage(
    scored.map(({ testCase }) => testCase),
    scored.map(({ testCase, row }) => depthOfFix(row?.files ?? [], testCase.files)),
  );
  const evidence = options.evidence ? scoreEvidence(scored) : undefined;
  if (options.json) {
    const accuracies = Object.entries(groups).map(([name, depths]) => [
      name,
      { cases: depths.length, accuracy: percentWithin(depths, CUTOFFS) },
    ]);
    return printJson(terminal, {
      ...counts,
      scored: scored.length,
      ...Object.fromEntries(accuracies),
      scores,
      evidence,
    });
  }
  print(terminal.stdout, ...describeDepths(groups, 'Acc', CUTOFFS), '', ...describeScores(scores));
  if (evidence && evidence.medianTokens !== null) {
    const { listed, quoted, medianTokens } = evidence;
    print(
      terminal.stdout,
      `The evidence pack lists every fixed file in ${listed}% of cases and quotes each in ${quoted}%, at a median of ${medianTokens} tokens.`,
    );
  }
}
