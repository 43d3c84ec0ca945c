/**
 * `tsx scripts/fit-locate/main.ts CASES --repos DIR [--signals FILE] [--write]`
 *
 * Cross-validates the ranker's weights, and with --write saves those fitted to every case. Working out the signals
 * takes minutes and fitting takes seconds, so --signals keeps them in a file: delete it after changing a signal.
 */
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { readJsonLines } from '../../cli/eval/harness.ts';
import { describeDepths } from '../../cli/eval/scores.ts';
import { LocateCaseSchema, openCase, type LocateCase, byLanguage } from '../../cli/locate/cases.ts';
import { CUTOFFS } from '../../shared/eval/locate-score.ts';
import { print, progressBar } from '../../cli/output.ts';
import type { Terminal } from '../../cli/terminal.ts';
import { rankFiles } from '../../shared/code/ranking/rank.ts';
import { signal, SIGNAL_NAMES } from '../../shared/code/ranking/signals.ts';
import { mapConcurrently } from '../../shared/core/concurrency.ts';
import { fitWeights, foldsByRepository, heldOutWeights, namedWeights } from '../fitter.ts';
import { depthUnder, type LocateExample } from './depth.ts';

const FOLDS = 5;
const WEIGHTS_FILE = new URL('../../shared/code/ranking/weights.json', import.meta.url);

const { env, stdin, stdout, stderr } = process;
const terminal: Terminal = { env, cwd: process.cwd(), stdin, stdout, stderr };
const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: { repos: { type: 'string' }, signals: { type: 'string' }, write: { type: 'boolean' } },
});

async function exampleOf(testCase: LocateCase): Promise<LocateExample> {
  const { title, body, repo, files } = testCase;
  const checkout = await openCase(terminal, options, testCase);
  const { search, shortlist, signals, witnesses } = await rankFiles(checkout, { title, body });
  return {
    repository: repo,
    rows: shortlist.map((file) => SIGNAL_NAMES.map((name) => Math.round(1e4 * signals[name][file]!) / 1e4)),
    targets: shortlist.flatMap((file, row) => (files.includes(search.index.files[file]!.path) ? row : [])),
    witnesses: shortlist.flatMap((file, row) => (witnesses.has(file) ? row : [])),
    targetCount: files.length,
  };
}

async function loadExamples(cases: LocateCase[]): Promise<LocateExample[]> {
  if (options.signals && existsSync(options.signals))
    return JSON.parse(readFileSync(options.signals, 'utf8')) as LocateExample[];
  const advance = progressBar(terminal, 'Signals', cases.length);
  const examples = await mapConcurrently(cases, 2, (testCase) => exampleOf(testCase).finally(advance));
  if (options.signals) writeFileSync(options.signals, JSON.stringify(examples));
  return examples;
}

const cases = (await readJsonLines(terminal, positionals[0] ?? '', LocateCaseSchema)).filter(
  ({ files }) => files.length > 0,
);
const examples = await loadExamples(cases);
const ranges = SIGNAL_NAMES.map((name) => signal(name).range ?? ([0, Infinity] as const));
const settings = { ranges, regularisation: 1 };

const splits = {
  'folds of cases': examples.map((_, at) => at % FOLDS),
  'folds of repositories': foldsByRepository(examples, FOLDS),
};
for (const [split, folds] of Object.entries(splits)) {
  const depths = heldOutWeights(examples, folds, settings).map((weights, at) =>
    depthUnder(examples[at]!, weights),
  );
  print(stdout, split, ...describeDepths(byLanguage(cases, depths), 'Acc', CUTOFFS));
}

const json = JSON.stringify(namedWeights(SIGNAL_NAMES, fitWeights(examples, settings)), null, 2);
if (options.write) writeFileSync(WEIGHTS_FILE, `${json}\n`);
else print(stdout, json);
