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
import { readCaseSet, RECALL_DEPTHS, recallAt, type DuplicateCase } from '../cli/duplicates/cases.ts';
import { print, table } from '../cli/output.ts';
import { scoreOf, SIGNALS, type Signals } from '../shared/similar/ranking/ranker.ts';

const WEIGHTS_FILE = new URL('../shared/similar/ranking/weights.json', import.meta.url);
const STEPS = 300;
const STEP_SIZE = 0.5;
const MOMENTUM = 0.9;
/** Spreads weight over signals that say much the same, which carries over better to other repositories. */
const SHRINKAGE = 0.001;

interface Example {
  repo: string;
  finalists: { signals: Signals; isDuplicate: boolean }[];
}

/** Maximises the probability, under a softmax over each case's finalists, of picking a true duplicate. */
function fit(examples: Example[]): Signals {
  const usable = examples
    .filter(({ finalists }) => finalists.some((finalist) => finalist.isDuplicate))
    .map(({ finalists }) =>
      finalists.map(({ signals, isDuplicate }) => ({
        row: SIGNALS.map((name) => signals[name]),
        isDuplicate,
      })),
    );
  const weights = new Float64Array(SIGNALS.length);
  const velocity = new Float64Array(SIGNALS.length);
  for (let step = 0; step < STEPS; step++) {
    const slope = weights.map((weight) => -SHRINKAGE * weight);
    for (const finalists of usable) {
      const odds = finalists.map(({ row }) =>
        Math.exp(row.reduce((sum, value, at) => sum + value * weights[at]!, 0)),
      );
      const allOdds = odds.reduce((sum, value) => sum + value, 0);
      const trueOdds = odds.reduce(
        (sum, value, index) => sum + (finalists[index]!.isDuplicate ? value : 0),
        0,
      );
      finalists.forEach(({ row, isDuplicate }, index) => {
        const pull = (odds[index]! * (Number(isDuplicate) / trueOdds - 1 / allOdds)) / usable.length;
        for (let at = 0; at < row.length; at++) slope[at]! += pull * row[at]!;
      });
    }
    SIGNALS.forEach((name, at) => {
      velocity[at] = MOMENTUM * velocity[at]! + STEP_SIZE * slope[at]!;
      // More likeness, or less time between two items, may never count against a match.
      weights[at] = (name === 'timeApart' ? Math.min : Math.max)(0, weights[at]! + velocity[at]);
    });
  }
  return Object.fromEntries(
    SIGNALS.map((name, at) => [name, Math.round(weights[at]! * 100) / 100]),
  ) as Signals;
}

function positionOfDuplicate({ finalists }: Example, weights: Signals): number {
  return finalists
    .toSorted((first, second) => scoreOf(second.signals, weights) - scoreOf(first.signals, weights))
    .findIndex((finalist) => finalist.isDuplicate);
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
    .sort((first, second) => first.candidate.number - second.candidate.number)
    .map(({ candidate, signals }) => ({
      signals,
      isDuplicate: testCase.duplicate_of.includes(candidate.number),
    }));
  return { repo: testCase.repo, finalists };
}

const labelled = set.cases.filter((testCase) => testCase.duplicate_of.length > 0);
const training = labelled.map((testCase) => toExample(testCase));
const testing = values['all-earlier'] ? labelled.map((testCase) => toExample(testCase, true)) : training;
const heldOut = [...new Set(labelled.map((testCase) => testCase.repo))].sort().map((repo) => {
  const weights = fit(training.filter((example) => example.repo !== repo));
  const examples = testing.filter((example) => example.repo === repo);
  return { repo, positions: examples.map((example) => positionOfDuplicate(example, weights)) };
});
const rows = [...heldOut, { repo: 'all', positions: heldOut.flatMap(({ positions }) => positions) }].map(
  ({ repo, positions }) => [
    repo,
    String(positions.length),
    ...Object.values(recallAt(positions)).map((share) => share.toFixed(1)),
  ],
);
const weights = fit(training);
print(stdout, ...table([['held out', 'cases', ...RECALL_DEPTHS.map((depth) => `recall@${depth}`)], ...rows]));
print(stdout, `Fitted on all: ${JSON.stringify(weights)}`);

if (values.write) {
  const saved = JSON.parse(readFileSync(WEIGHTS_FILE, 'utf8')) as object;
  writeFileSync(WEIGHTS_FILE, `${JSON.stringify({ ...saved, [set.kind]: weights }, null, 2)}\n`);
}
