import type { Checkout } from '../../../code/checkout.ts';
import type { ChangedFile } from '../change-set.ts';

export interface Diagnostic {
  file: ChangedFile;
  rule: string;
  message: string;
  /** Every line that it points at. */
  lines: number[];
}

/** A linter that runs on text, with our configuration. */
export interface Checker {
  name: string;
  handles(path: string): boolean;
  check(files: ChangedFile[], signal: AbortSignal, head: Checkout): Promise<Diagnostic[]>;
}
