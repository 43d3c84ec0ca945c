import { Command, CommanderError } from 'commander';
import { readPackageJson } from '../infra/package-files.ts';
import { registerItemCommands } from './arguments/items.ts';
import { registerRecordCommands } from './arguments/records.ts';
import { registerInstallCommands } from './arguments/install.ts';
import { registerScoringCommands } from './arguments/scoring.ts';
import type { Terminal, LazyAction } from './terminal.ts';
import { registerBacklogCommands } from './arguments/backlog.ts';

const AREAS = [
  registerItemCommands,
  registerBacklogCommands,
  registerScoringCommands,
  registerRecordCommands,
  registerInstallCommands,
];

/** Runs one command line and gives its exit code. */
export async function runProgram(args: string[], terminal: Terminal): Promise<number> {
  const program = new Command('repokeeper')
    .description("Does a maintainer's chores. Commands write to GitHub only with --apply.")
    .version(readPackageJson<{ version: string }>('package.json').version)
    .exitOverride()
    .configureOutput({
      writeOut: (text) => void terminal.stdout.write(text),
      writeErr: (text) => void terminal.stderr.write(text),
    });
  const run: LazyAction =
    (load, name) =>
    async (...given) => {
      await (await load())[name](terminal, ...(given as never[]));
    };
  for (const register of AREAS) register({ program, run, terminal });

  try {
    await program.parseAsync(args, { from: 'user' });
    return terminal.exitCode ?? 0;
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
    return (await import('./failure.ts')).reportFailure(terminal, error);
  }
}
