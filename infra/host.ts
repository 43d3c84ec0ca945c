import type { Environment, Store } from '../shared/core/ports.ts';
import type { Clock } from '../shared/core/time.ts';

export interface ProgramResult {
  exitCode: number;
  stdout: string;
  stderr: string;
}

/** Gives a token of the operator's login that is good for five minutes at least. */
export type TokenSource = () => Promise<string>;

/** Everything that a deploy takes from the operator's machine. */
export interface Host {
  env: Environment;
  clock: Clock;
  /** Progress, a line at a time. */
  say: (line: string) => void;
  /** Undefined when the input has ended. */
  ask(question: string): Promise<string | undefined>;
  openBrowser(url: string): void;
  /** `input` goes to its standard input, the only way that a secret may reach it. */
  runGcloud(args: string[], input?: string): Promise<ProgramResult>;
  /** Calls `use` with the folder that `npm run build` makes. */
  withCompiledCode(use: (dist: string) => Promise<void>): Promise<void>;
  openFirestore(database: {
    projectId: string;
    databaseId: string;
    accessToken: TokenSource;
  }): Promise<Store>;
}
