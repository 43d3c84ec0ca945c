import * as v from 'valibot';
import { openCheckout, type Checkout } from '../../shared/code/checkout.ts';
import { caseRepository, type EvalOptions } from '../eval/harness.ts';
import type { Terminal } from '../terminal.ts';

export const LocateCaseSchema = v.object({
  id: v.union([v.string(), v.number()]),
  repo: v.string(),
  base_commit: v.string(),
  title: v.string(),
  body: v.nullish(v.string(), ''),
  /** The files that the fix changed. A case without them is run but not scored. */
  files: v.nullish(v.array(v.string()), []),
});
export type LocateCase = v.InferOutput<typeof LocateCaseSchema>;

/** The case's repository as it was before the fix. Nothing after that commit can be reached from it. */
export function openCase(terminal: Terminal, options: EvalOptions, testCase: LocateCase): Promise<Checkout> {
  return openCheckout({
    directory: caseRepository(terminal, options, testCase.repo),
    revision: testCase.base_commit,
  });
}

/** `values` has one entry for each case. Most public cases are in Python, so those are also scored apart. */
export function byLanguage<Value>(cases: LocateCase[], values: Value[]) {
  const isPython = (index: number) => cases[index]?.files.some((path) => /\.pyx?$/.test(path));
  const python = values.filter((_, index) => isPython(index));
  return { all: values, python, other: values.filter((_, index) => !isPython(index)) };
}
