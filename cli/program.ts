import { Command, CommanderError } from 'commander';
import { readPackageJson } from '../infra/package-files.ts';
import { registerAsk } from './arguments/ask.ts';
import { registerDuplicates } from './duplicates/commands.ts';
import { registerRecordCommands } from './arguments/records.ts';
import { registerLocate } from './locate/commands.ts';
import { registerReview } from './review/commands.ts';
import { registerServe } from './serve/commands.ts';
import { registerInstallCommands } from './arguments/install.ts';
import { registerReplay } from './replay/commands.ts';
import type { Register, Terminal } from './terminal.ts';
import { registerTriage } from './triage/commands.ts';
import { registerBacklogCommands } from './arguments/backlog.ts';

const AREAS: Register[] = [
  registerTriage,
  registerLocate,
  registerAsk,
  registerReview,
  registerDuplicates,
  registerBacklogCommands,
  registerReplay,
  registerRecordCommands,
  registerServe,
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
  const evaluate = program
    .createCommand('eval')
    .copyInheritedSettings(program)
    .description('score a job on recorded cases');
  for (const register of AREAS) register({ program, evaluate, terminal });
  program.addCommand(evaluate);

  try {
    await program.parseAsync(args, { from: 'user' });
    return terminal.exitCode ?? 0;
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
    return (await import('./failure.ts')).reportFailure(terminal, error);
  }
}
