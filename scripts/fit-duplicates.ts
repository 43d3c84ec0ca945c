/**
 * Fits the duplicate ranker's weights, and reports recall with each repository held out in turn.
 *
 *     npx tsx scripts/fit-duplicates.ts FOLDER [--write] [--all-earlier]
 *
 * FOLDER is as for `repokeeper eval duplicates`. `--write` saves the weights fitted on all of it.
 * `--all-earlier` scores the held-out cases against every earlier item instead of their candidates.
 */
import { readFileSync, writeFileSync } from 'node:fs';
import { parseArgs } from 'node:util';
import {
  readCaseSet,
  RECALL_DEPTHS,
  type DuplicateCase,
  depthsByRepository,
} from '../cli/duplicates/cases.ts';
import { describeDepths } from '../cli/eval/scores.ts';
import { print } from '../cli/output.ts';
import { SIGNALS } from '../shared/similar/ranking/ranker.ts';
import {
  fitWeights,
  heldOutWeights,
  namedWeights,
  scoreRow,
  type Example,
  type FitSettings,
} from './fitter.ts';

const WEIGHTS_FILE = new URL('../shared/similar/ranking/weights.json', import.meta.url);
const SETTINGS: FitSettings = {
  // More likeness, or less time between two items, may never count against a match.
  ranges: SIGNALS.map((name) => (name === 'timeApart' ? [-Infinity, 0] : [0, Infinity])),
  regularisation: 0.25,
};

function positionOfDuplicate({ rows, targets }: Example, weights: number[]): number {
  const scores = rows.map((row) => scoreRow(row, weights));
  return [...rows.keys()]
    .sort((first, second) => scores[second]! - scores[first]!)
    .findIndex((row) => targets.includes(row));
}

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { write: { type: 'boolean' }, 'all-earlier': { type: 'boolean' } },
});
const [folder] = positionals;
if (!folder) throw new Error('Name the folder that holds cases.jsonl and items.jsonl.');
const { env, stdin, stdout, stderr } = process;
const set = await readCaseSet({ env, stdin, stdout, stderr, cwd: process.cwd() }, folder);

function toExample(testCase: DuplicateCase, allEarlier?: boolean): Example {
  const finalists = set
    .rank(testCase, allEarlier)
    // Ties must not be settled by the weights now in use, which have seen these cases.
    .sort((first, second) => first.candidate.number - second.candidate.number);
  return {
    repository: testCase.repo,
    rows: finalists.map(({ signals }) => SIGNALS.map((name) => signals[name])),
    targets: finalists.flatMap(({ candidate }, row) =>
      testCase.duplicate_of.includes(candidate.number) ? row : [],
    ),
    targetCount: testCase.duplicate_of.length,
  };
}

const labelled = set.cases.filter((testCase) => testCase.duplicate_of.length > 0);
const training = labelled.map((testCase) => toExample(testCase));
const testing = values['all-earlier'] ? labelled.map((testCase) => toExample(testCase, true)) : training;
const repositories = labelled.map(({ repo }) => repo);
const positions = heldOutWeights(training, repositories, SETTINGS).map((weights, at) => ({
  repo: repositories[at]!,
  position: positionOfDuplicate(testing[at]!, weights),
}));
const weights = namedWeights(SIGNALS, fitWeights(training, SETTINGS));
print(stdout, 'Held out:', ...describeDepths(depthsByRepository(positions), 'recall', RECALL_DEPTHS));
print(stdout, `Fitted on all: ${JSON.stringify(weights)}`);

if (values.write) {
  const saved = JSON.parse(readFileSync(WEIGHTS_FILE, 'utf8')) as object;
  writeFileSync(WEIGHTS_FILE, `${JSON.stringify({ ...saved, [set.kind]: weights }, null, 2)}\n`);
}
