/** Two runs over the same cases, from their `--out` files: did a change of prompt or model help? */
import { join } from 'node:path';
import { InputError } from '../../shared/core/errors.ts';
import { print, printJson } from '../output.ts';
import type { Terminal } from '../terminal.ts';
import { readJsonLines } from './harness.ts';
import {
  EVAL_KINDS,
  type EvalKind,
  type Known,
  KnownSchema,
  type Row,
  RowSchema,
  caseName,
  measureCase,
} from './kinds.ts';
import { compareScores, describeComparisons } from './scores.ts';
import { whether, type Measures } from '../../shared/eval/statistics.ts';

async function readRun(terminal: Terminal, kind: EvalKind, path: string): Promise<Map<string, Row>> {
  const rows = await readJsonLines(terminal, path, RowSchema);
  const { field } = EVAL_KINDS[kind];
  if (rows.some((row) => row.error === undefined && row[field] === undefined)) {
    throw new InputError(`${path} was not written by \`eval ${kind} --out\`: a row has no "${field}".`);
  }
  const byName = new Map(rows.map((row) => [caseName(kind, row), row]));
  if (byName.size < rows.length)
    throw new InputError(`${path} names a case twice, so the runs cannot be paired.`);
  return byName;
}

export async function compareRuns(
  terminal: Terminal,
  kind: EvalKind,
  casesArgument: string,
  firstPath: string,
  secondPath: string,
  options: { json?: boolean },
): Promise<void> {
  const casesPath = kind === 'duplicates' ? join(casesArgument, 'cases.jsonl') : casesArgument;
  const cases = await readJsonLines(terminal, casesPath, KnownSchema);
  const first = await readRun(terminal, kind, firstPath);
  const second = await readRun(terminal, kind, secondPath);
  const measure = (known: Known, row: Row) => ({
    ...measureCase(kind, known, row),
    failed: whether(row.error !== undefined),
  });
  const pairs = cases.flatMap((known): [Measures, Measures][] => {
    const [before, after] = [first, second].map((run) => run.get(caseName(kind, known)));
    return before && after ? [[measure(known, before), measure(known, after)]] : [];
  });
  if (pairs.length === 0) throw new InputError(`No case of ${casesArgument} is in both runs.`);

  const comparisons = compareScores(pairs);
  if (options.json) return printJson(terminal, { cases: cases.length, paired: pairs.length, comparisons });
  print(
    terminal.stdout,
    `${pairs.length} of ${cases.length} cases are in both runs.`,
    '',
    ...describeComparisons(comparisons),
  );
}
