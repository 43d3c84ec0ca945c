import { Argument, InvalidArgumentError, Option } from 'commander';
import type { EvalKind } from '../eval/compare.ts';
import { withModelOptions } from '../eval/model-options.ts';
import { positiveInteger } from '../options.ts';
import type { Register } from '../terminal.ts';
import { REPLAYED_JOBS } from '../../shared/replay/case.ts';
import type { ReplayOptions } from './replay.ts';

function dollars(text: string): number {
  if (!/^\d{1,9}(\.\d+)?$/.test(text)) throw new InvalidArgumentError('Write it as 10 or 2.50.');
  return Number(text);
}

export const registerReplay: Register = ({ program, evaluate, terminal }) => {
  withModelOptions(program.command('replay'), terminal)
    .description("try the jobs on a repository's past, writing nothing, and compare with what happened")
    .argument('<repository>', 'owner/name')
    .option('--last <n>', 'how many of the newest issues and pull requests', positiveInteger, 50)
    .addOption(new Option('--jobs <job...>', 'run only these (default: all)').choices(REPLAYED_JOBS))
    .option('--config <file>', "try this configuration instead of the repository's")
    .option('--repo <dir>', 'read commits from this clone instead of fetching each')
    .option('--estimate', 'show the cost estimate and stop')
    .option('--max-dollars <n>', 'start no further item once this run has spent that much', dollars, 10)
    .option('--fresh', 'do again what an earlier replay has finished')
    .option('--export <dir>', 'write the cases, for `eval`')
    .option('--report <file>', 'write the result as an HTML page')
    .option('--json', 'print one JSON value')
    .action(async (repository: string, options: ReplayOptions) => {
      const { runReplay } = await import('./replay.ts');
      await runReplay(terminal, repository, options);
    });

  evaluate
    .command('compare')
    .description('compare two runs over the same cases, from the files that --out wrote')
    .addArgument(new Argument('<kind>').choices(['locate', 'triage', 'duplicates', 'review']))
    .argument('<cases>', 'the cases that both runs were given')
    .argument('<first>', "the earlier run's --out file")
    .argument('<second>', "the later run's --out file")
    .option('--json', 'print one JSON value')
    .action(
      async (kind: EvalKind, cases: string, first: string, second: string, options: { json?: boolean }) => {
        const { compareRuns } = await import('../eval/compare.ts');
        await compareRuns(terminal, kind, { cases, first, second }, options);
      },
    );
};
