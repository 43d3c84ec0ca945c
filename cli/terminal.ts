import type { Command } from 'commander';
import type { Environment } from '../shared/core/ports.ts';

export interface Output {
  write(text: string): unknown;
  isTTY?: boolean;
}

/** Everything a command takes from its process, so that tests can run it in theirs. */
export interface Terminal {
  env: Environment;
  cwd: string;
  stdin: NodeJS.ReadableStream & { isTTY?: boolean };
  /** Results. With `--json`, one JSON value and nothing else. */
  stdout: Output;
  /** Progress and errors. */
  stderr: Output;
  /** For a command that ends without an error but not well. Thrown errors set it by their class. */
  exitCode?: number;
}

/** The flags that several commands share. `arguments/` says which of them a command takes. */
export interface Flags {
  json?: boolean;
  apply?: boolean;
  force?: boolean;
  project?: string;
  repo?: string;
  rev?: string;
  config?: string;
}

/** Gives an action that loads a module, and calls one of its functions with the terminal, arguments and options. */
export type LazyAction = <Name extends string>(
  load: () => Promise<Record<NoInfer<Name>, (terminal: Terminal, ...args: never[]) => unknown>>,
  name: Name,
) => (...args: unknown[]) => Promise<void>;

/** Declares an area's commands. Every declaration is loaded for `--help`, so it imports nothing heavy. */
export type Register = (commands: { program: Command; run: LazyAction; terminal: Terminal }) => void;
