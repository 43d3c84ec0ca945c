import { packEvidence } from '../../shared/code/evidence.ts';
import { rankFiles } from '../../shared/code/ranking/rank.ts';
import { InputError } from '../../shared/core/errors.ts';
import { estimateTokens } from '../../shared/core/usage.ts';
import { readJsonLines, runCases, type CaseOutcome, type EvalOptions } from '../eval/harness.ts';
import { locateMeasures } from '../../shared/eval/measures.ts';
import { describeScores, scoresOf } from '../eval/scores.ts';
import { print, printJson, table } from '../output.ts';
import type { Terminal } from '../terminal.ts';
import { isPython, LocateCaseSchema, openCase, type LocateCase } from './cases.ts';
import { CUTOFFS, depthOfFix, percentage, scoreDepths } from '../../shared/eval/locate-score.ts';

export interface EvaluateLocateOptions extends EvalOptions {
  evidence?: boolean;
  titles?: boolean;
}

interface Row {
  files: string[];
  evidence?: { tokens: number; listed: string[]; quoted: string[] };
}

type Outcome = CaseOutcome<LocateCase, Row>;

const RANKED_FILES = 50;

async function runCase(
  terminal: Terminal,
  options: EvaluateLocateOptions,
  testCase: LocateCase,
): Promise<Row> {
  const { title } = testCase;
  const body = options.titles ? '' : testCase.body;
  const ranking = await rankFiles(await openCase(terminal, options, testCase), { title, body });
  const files = ranking.order.slice(0, RANKED_FILES).map((file) => ranking.search.index.files[file]!.path);
  if (!options.evidence) return { files };
  const { text, listed, quoted } = await packEvidence(ranking);
  return { files, evidence: { tokens: estimateTokens(text), listed, quoted } };
}

/** A case that failed counts as a miss. */
function scoreRanking(outcomes: Outcome[]) {
  return scoreDepths(outcomes.map(({ testCase, row }) => depthOfFix(row?.files ?? [], testCase.files)));
}

function scoreEvidence(outcomes: Outcome[]) {
  const share = (part: 'listed' | 'quoted') =>
    percentage(
      outcomes.filter(({ testCase, row }) =>
        testCase.files.every((path) => row?.evidence?.[part].includes(path)),
      ).length,
      outcomes.length,
    );
  const tokens = outcomes.flatMap(({ row }) => row?.evidence?.tokens ?? []).sort((a, b) => a - b);
  return {
    listed: share('listed'),
    quoted: share('quoted'),
    medianTokens: tokens[Math.floor(tokens.length / 2)] ?? null,
  };
}

export async function evaluateLocate(
  terminal: Terminal,
  path: string,
  options: EvaluateLocateOptions,
): Promise<void> {
  const cases = await readJsonLines(terminal, path, LocateCaseSchema);
  if (!options.repos) throw new InputError('Pass --repos DIR, with each repository at DIR/<owner>/<name>.');
  const outcomes = await runCases(terminal, options, cases, {
    identify: ({ id }) => ({ id }),
    run: (testCase) => runCase(terminal, options, testCase),
    // One case's git runs while another's ranking does.
    concurrency: 2,
  });
  const scored = outcomes.filter(({ testCase }) => testCase.files.length > 0);
  const failures = outcomes.filter(({ error }) => error !== undefined);
  const groups = {
    all: scoreRanking(scored),
    python: scoreRanking(scored.filter(({ testCase }) => isPython(testCase))),
    other: scoreRanking(scored.filter(({ testCase }) => !isPython(testCase))),
  };
  const scores = scoresOf(
    scored.map(({ testCase, row }) => locateMeasures(testCase.files, row?.files ?? [])),
  );
  const evidence = options.evidence ? scoreEvidence(scored) : undefined;
  if (failures[0])
    print(
      terminal.stderr,
      `${failures.length} failed. The first, ${failures[0].testCase.id}: ${failures[0].error}`,
    );
  if (options.json)
    return printJson(terminal, {
      cases: cases.length,
      scored: scored.length,
      failed: failures.length,
      ...groups,
      scores,
      evidence,
    });

  const rows = Object.entries(groups).map(([name, { cases: count, accuracy }]) => [
    name,
    String(count),
    ...CUTOFFS.map((cutoff) => accuracy[cutoff]?.toFixed(1) ?? '-'),
  ]);
  print(terminal.stdout, ...table([['', 'cases', ...CUTOFFS.map((cutoff) => `Acc@${cutoff}`)], ...rows]));
  print(terminal.stdout, '', ...describeScores(scores));
  if (evidence && evidence.medianTokens !== null) {
    const { listed, quoted, medianTokens } = evidence;
    print(
      terminal.stdout,
      `The evidence pack lists every fixed file in ${listed}% of cases and quotes each in ${quoted}%, at a median of ${medianTokens} tokens.`,
    );
  }
}
