import { DEFAULT_CONFIG } from '../../shared/config/schema.ts';
import { JOB_ABORT_SECONDS } from '../../shared/core/limits.ts';
import { silentLog, type ModelSource } from '../../shared/core/ports.ts';
import { SECOND_MS } from '../../shared/core/time.ts';
import { modelFromEnvironment } from '../../shared/model/source.ts';
import { judge, mostTelling, sharesAnything, SHORTLIST } from '../../shared/similar/find.ts';
import { certainFinding, isSameThing } from '../../shared/similar/matches.ts';
import { MODEL_CONCURRENCY, runCases, type EvalOptions } from '../eval/harness.ts';
import { duplicateMeasures, noticeMeasures, usageMeasures } from '../../shared/eval/measures.ts';
import { describeScores, scoresOf } from '../eval/scores.ts';
import { print, printJson, table } from '../output.ts';
import type { Terminal } from '../terminal.ts';
import { readCaseSet, RECALL_DEPTHS, recallAt, type CaseSet, type DuplicateCase } from './cases.ts';

export interface DuplicatesEvalOptions extends EvalOptions {
  allEarlier?: boolean;
}

/** The ranking, and the items that our comment would name. There is no GitHub for the model to search. */
async function runCase(
  set: CaseSet,
  testCase: DuplicateCase,
  source: ModelSource | undefined,
  allEarlier?: boolean,
) {
  const { kind } = set;
  const ranked = set.rank(testCase, allEarlier);
  const query = set.queryOf(testCase);
  const certain = ranked.flatMap(({ candidate }) => certainFinding(query, candidate) ?? []);
  const shortlist = ranked
    .filter((one) => kind === 'pulls' || sharesAnything(one))
    .filter(({ candidate }) => !certain.some(({ entry }) => entry === candidate))
    .slice(0, SHORTLIST);
  const model = source?.open({ signal: AbortSignal.timeout(JOB_ABORT_SECONDS * SECOND_MS), log: silentLog });
  const judged = await judge(
    shortlist,
    { kind, query },
    { model, config: DEFAULT_CONFIG, stage: (_name, compute) => compute() },
  );
  return {
    ranked: ranked.map(({ candidate }) => candidate.number),
    notice: mostTelling([...certain, ...judged])
      .filter(isSameThing)
      .map(({ entry }) => entry.number),
    usage: model?.usage(),
  };
}

export async function evaluateDuplicates(terminal: Terminal, folder: string, options: DuplicatesEvalOptions) {
  const set = await readCaseSet(terminal, folder);
  const source = modelFromEnvironment(terminal.env);
  const outcomes = await runCases(terminal, options, set.cases, {
    identify: ({ repo, number }) => ({ repo, number }),
    run: (testCase) => runCase(set, testCase, source, options.allEarlier),
    concurrency: source ? MODEL_CONCURRENCY : 1,
  });

  // A case that failed counts as a miss.
  const scored = outcomes
    .filter(({ testCase }) => testCase.duplicate_of.length > 0)
    .map(({ testCase, row }) => ({
      repo: testCase.repo,
      position: row?.ranked.findIndex((number) => testCase.duplicate_of.includes(number)) ?? -1,
    }));
  const recallOf = (rows: typeof scored) => ({
    scored: rows.length,
    recall: rows.length > 0 ? recallAt(rows.map((row) => row.position)) : undefined,
  });
  const repositories = [...new Set(scored.map((row) => row.repo))]
    .sort()
    .map((repo) => ({ repo, ...recallOf(scored.filter((row) => row.repo === repo)) }));
  const failed = outcomes.filter((outcome) => outcome.error !== undefined).length;
  const total = recallOf(scored);
  const scores = scoresOf(
    outcomes.map(({ testCase, row }) => ({
      ...duplicateMeasures(testCase.duplicate_of, row?.ranked ?? []),
      ...(row && noticeMeasures(testCase.duplicate_of, row.notice)),
      ...usageMeasures(row?.usage),
    })),
  );
  if (options.json)
    return printJson(terminal, { cases: outcomes.length, failed, ...total, repositories, scores });

  const rows = [...repositories, { repo: 'all', ...total }].map(({ repo, scored: count, recall }) => [
    repo,
    String(count),
    ...RECALL_DEPTHS.map((depth) => recall?.[depth]?.toFixed(1) ?? '-'),
  ]);
  print(
    terminal.stdout,
    `${outcomes.length} cases, ${scored.length} with a known duplicate, ${failed} failed.`,
    ...table([['repository', 'scored', ...RECALL_DEPTHS.map((depth) => `recall@${depth}`)], ...rows]),
    '',
    ...(source ? [] : ['With no model, a notice is posted only on certain evidence.']),
    ...describeScores(scores),
  );
}
