import { DEFAULT_CONFIG } from '../../shared/config/schema.ts';
import { JOB_ABORT_SECONDS } from '../../shared/core/limits.ts';
import { silentLog, type ModelSource } from '../../shared/core/ports.ts';
import { SECOND_MS } from '../../shared/core/time.ts';
import { percentWithin } from '../../shared/eval/locate-score.ts';
import { judge, mostTelling, sharesAnything, SHORTLIST } from '../../shared/similar/find.ts';
import { certainFinding, isSameThing } from '../../shared/similar/matches.ts';
import { runCases, type EvalOptions } from '../eval/harness.ts';
import { describeScores, describeDepths } from '../eval/scores.ts';
import { print, printJson } from '../output.ts';
import type { Terminal } from '../terminal.ts';
import { readCaseSet, RECALL_DEPTHS, type CaseSet, type DuplicateCase, depthsByRepository } from './cases.ts';

type DuplicatesEvalOptions = EvalOptions & { allEarlier?: boolean };

/** The ranking, and the items that our comment would name. There is no GitHub for the model to search. */
async function runCase(set: CaseSet, testCase: DuplicateCase, source?: ModelSource, allEarlier?: boolean) {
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
  const { outcomes, counts, scores, usage } = await runCases(terminal, options, {
    kind: 'duplicates',
    cases: set.cases,
    run: (testCase, model) => runCase(set, testCase, model, options.allEarlier),
  });

  // A case that failed counts as a miss.
  const scored = outcomes
    .filter(({ testCase }) => testCase.duplicate_of.length > 0)
    .map(({ testCase, row }) => ({
      repo: testCase.repo,
      position: row?.ranked.findIndex((number) => testCase.duplicate_of.includes(number)) ?? -1,
    }));
  const groups = depthsByRepository(scored);
  if (options.json) {
    const { all = [], ...byRepository } = groups;
    const recallOf = (depths: number[]) => ({
      scored: depths.length,
      recall: depths.length > 0 ? percentWithin(depths, RECALL_DEPTHS) : undefined,
    });
    const repositories = Object.entries(byRepository).map(([repo, depths]) => ({
      repo,
      ...recallOf(depths),
    }));
    return printJson(terminal, { ...counts, ...recallOf(all), repositories, scores });
  }
  print(
    terminal.stdout,
    `${counts.cases} cases, ${scored.length} with a known duplicate, ${counts.failed} failed.`,
    ...describeDepths(groups, 'recall', RECALL_DEPTHS),
    '',
    ...(usage ? [] : ['With no model, a notice is posted only on certain evidence.']),
    ...describeScores(scores),
  );
}
