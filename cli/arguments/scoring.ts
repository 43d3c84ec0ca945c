/** Commands that measure the jobs: `replay` and `eval`. */
import { resolve } from 'node:path';
import { Argument, Option, type Command } from 'commander';
import { REPLAYED_JOBS } from '../../shared/replay/case.ts';
import type { Register, Terminal } from '../terminal.ts';
import { JSON_OUTPUT, matching, positiveInteger } from './options.ts';

const dollars = (text: string) => Number(matching(/^\d{1,9}(\.\d+)?$/, 'Write it as 10 or 2.50.')(text));

/** Gives a command that asks a model the flags that choose it, record its answers and replay them. */
function withModelOptions(command: Command, terminal: Terminal): Command {
  return command
    .addOption(
      new Option(
        '--project <id>',
        'use the models and prices of the deployment in this Google Cloud project',
      ).conflicts('replay'),
    )
    .option('--record <file>', "append the model's responses to a file")
    .option('--replay <file>', 'answer from a recording, with no model and no bill')
    .hook('preAction', async () => {
      const { project, record, replay } =
        command.opts<Partial<Record<'project' | 'record' | 'replay', string>>>();
      terminal.env = {
        ...terminal.env,
        ...(project && (await (await import('../eval/deployed-model.ts')).deployedModel(terminal, project))),
        ...(record && { REPOKEEPER_MODEL_RECORD: resolve(terminal.cwd, record) }),
        ...(replay && { REPOKEEPER_MODEL_REPLAY: resolve(terminal.cwd, replay) }),
      };
    });
}

export const registerScoringCommands: Register = ({ program, run, terminal }) => {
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
    .option(...JSON_OUTPUT)
    .action(run(() => import('../replay/replay.ts'), 'runReplay'));

  const evaluate = program.command('eval').description('score a job on recorded cases');
  const scoring = (kind: string, cases: string, repos = 'git repositories at <dir>/<owner>/<name>') =>
    evaluate
      .command(kind)
      .argument('<cases>', cases)
      .option('--repos <dir>', repos)
      .option('--out <file>', 'write one JSON line for each case')
      .option(...JSON_OUTPUT);

  const triageCases = 'JSON lines of {id, title, body}, each with label, quality, effort or files';
  const triageRepos = 'git repositories at <dir>/<owner>/<name>, for cases with a base_commit';
  withModelOptions(scoring('triage', triageCases, triageRepos), terminal)
    .description('score verdicts, effort and spec files on issues whose outcome is known')
    .action(run(() => import('../triage/evaluate.ts'), 'evaluateTriage'));

  scoring('locate', 'JSON lines of {id, repo, base_commit, title, body, files}')
    .description('score the file ranking on issues whose fixes are known')
    .option('--evidence', "also build and score the model's evidence pack")
    .option('--titles', 'cut each issue to its title')
    .action(run(() => import('../locate/evaluate.ts'), 'evaluateLocate'));

  const reviewCases = 'JSON lines of {id, repo, base_commit, head_commit, title, body, findings}';
  withModelOptions(scoring('review', reviewCases), terminal)
    .description('score reviews of pull requests whose faults are known')
    .action(run(() => import('../review/evaluate.ts'), 'evaluateReview'));

  const folder = 'a folder with items.jsonl and cases.jsonl';
  withModelOptions(scoring('duplicates', folder, 'not needed: the cases hold the changed files'), terminal)
    .description('score the ranking of duplicates, and our notices, on items whose originals are known')
    .option('--all-earlier', "rank every earlier item, not just each case's candidates")
    .action(run(() => import('../duplicates/evaluate.ts'), 'evaluateDuplicates'));

  evaluate
    .command('compare')
    .description('compare two runs over the same cases, from the files that --out wrote')
    .addArgument(new Argument('<kind>').choices(['locate', 'triage', 'duplicates', 'review']))
    .argument('<cases>', 'the cases that both runs were given')
    .argument('<first>', "the earlier run's --out file")
    .argument('<second>', "the later run's --out file")
    .option(...JSON_OUTPUT)
    .action(run(() => import('../eval/compare.ts'), 'compareRuns'));
};
