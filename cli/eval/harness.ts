/** What every `eval` shares: reading cases, finding their repositories, and one row of output for each. */
import { existsSync, writeSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import type * as v from 'valibot';
import { mapConcurrently } from '../../shared/core/concurrency.ts';
import { InputError, messageOf, cannot } from '../../shared/core/errors.ts';
import type { ModelSource } from '../../shared/core/ports.ts';
import { RepositoryNameSchema } from '../../shared/core/task.ts';
import { parseInput, parseJsonLines } from '../../shared/core/validate.ts';
import { modelFromEnvironment } from '../../shared/model/source.ts';
import { progressBar, notifierFor, print } from '../output.ts';
import { MEGABYTE, readTextFile } from '../read-file.ts';
import type { Terminal, Flags } from '../terminal.ts';
import { type EvalKind, type Known, type Row, caseName, measureCase } from './kinds.ts';
import { metered } from './meters.ts';
import { scoresOf } from './scores.ts';

const MAX_CASE_FILE_BYTES = 256 * MEGABYTE;

/** A model's turns are mostly waiting. Without one the work is all CPU, and an index is best built once. */
export const MODEL_CONCURRENCY = 4;

export type EvalOptions = Flags & { repos?: string; out?: string };

export async function readJsonLines<Line>(
  terminal: Terminal,
  path: string,
  schema: v.GenericSchema<unknown, Line>,
): Promise<Line[]> {
  return parseJsonLines(schema, await readTextFile(terminal, path, MAX_CASE_FILE_BYTES), path);
}

/** The git repository of a case, at `<--repos>/<owner>/<name>`. */
export function caseRepository(terminal: Terminal, { repos }: EvalOptions, repository: string): string {
  if (!repos) throw new InputError(`Pass --repos DIR, with a clone of ${repository} at DIR/${repository}.`);
  const directory = join(resolve(terminal.cwd, repos), parseInput(RepositoryNameSchema, repository, 'repo'));
  if (!existsSync(directory)) throw new InputError(`There is no clone of ${repository} at ${directory}.`);
  return directory;
}

interface Evaluation<Case, Result> {
  kind: EvalKind;
  cases: Case[];
  run(testCase: Case, model: ModelSource | undefined): Promise<Result>;
  concurrency?: number;
}

/** Runs and scores every case, writing its row to `--out` as it ends. A failed case gets a row with `error`. */
export async function runCases<Case extends Known, Result extends Row>(
  terminal: Terminal,
  options: EvalOptions,
  evaluation: Evaluation<Case, Result>,
) {
  const { kind, cases, concurrency } = evaluation;
  const source = kind === 'locate' ? undefined : modelFromEnvironment(terminal.env, notifierFor(terminal));
  const model = source && metered(source);
  const atOnce = concurrency ?? (model ? Math.min(MODEL_CONCURRENCY, model.parallelRequests ?? Infinity) : 1);
  const out =
    options.out === undefined
      ? undefined
      : await open(resolve(terminal.cwd, options.out), 'w').catch(cannot(`write ${options.out}`));
  const advance = progressBar(terminal, 'Cases', cases.length);
  const outcomes = await mapConcurrently(cases, atOnce, async (testCase) => {
    const { id, repo, number } = testCase;
    const { row, error } = await evaluation.run(testCase, model).then(
      (result) => ({ row: result, error: undefined }),
      (failure: unknown) => ({ row: undefined, error: messageOf(failure) }),
    );
    const line = { ...(kind === 'duplicates' ? { repo, number } : { id }), ...row, error };
    if (out) writeSync(out.fd, `${JSON.stringify(line)}\n`);
    if (!row) print(terminal.stderr, `${caseName(kind, testCase)}: ${error}`);
    advance();
    return { testCase, row };
  }).finally(() => out?.close());
  const rows = outcomes.flatMap(({ row }) => (row ? [row] : []));
  return {
    outcomes,
    rows,
    counts: { cases: cases.length, failed: cases.length - rows.length },
    scores: scoresOf(outcomes.map(({ testCase, row }) => measureCase(kind, testCase, row))),
    /** Undefined with no model. */
    usage: model?.spent(),
  };
}
