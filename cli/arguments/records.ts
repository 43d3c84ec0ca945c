import { Option } from 'commander';
import type { Register } from '../terminal.ts';
import { isoTime, positiveInteger, JSON_OUTPUT, matching } from './options.ts';

const repositoryName = matching(/^[\w-]+\/[\w.-]+$/, 'Write it as owner/name.');

/** A day alone means all of that day. */
function endTime(text: string): number {
  return isoTime(/^\d{4}-\d\d-\d\d$/.test(text) ? `${text}T23:59:59.999Z` : text);
}

export const registerRecordCommands: Register = ({ program, run }) => {
  const command = (name: string, description: string) =>
    program
      .command(name)
      .description(description)
      .option('--project <id>', 'use the deployment in this Google Cloud project, not the local store')
      .option(...JSON_OUTPUT);

  command('inbox', 'list what needs a person, most urgent first')
    .argument('[owner or owner/name]', 'only these repositories')
    .option('--limit <lines>', 'the most items to print; --json has them all', positiveInteger, 30)
    .action(run(() => import('../inbox.ts'), 'showInbox'));

  command('status', "show the queue, states, today's spend and what waits on people")
    .argument('[owner/name]', 'only this repository', repositoryName)
    .action(run(() => import('../status.ts'), 'showStatus'));

  command('explain', 'show the evidence, stages, effects and cost behind the decisions on an item')
    .argument('<item>', 'owner/name#N or a GitHub address')
    .action(run(() => import('../explain.ts'), 'explain'));

  command('spec', "print an issue's fix spec, as a brief for a coding agent")
    .argument('<item>', 'owner/name#N or a GitHub address')
    .option(
      '--posted-by <login>',
      "with no record here: the account whose comment holds it (default: the token's)",
    )
    .action(run(() => import('../spec.ts'), 'printSpec'));

  command('retry', 'free an item that waits for a person, and run its job again')
    .argument('<item>', 'owner/name#N or a GitHub address')
    .action(run(() => import('../retry.ts'), 'retry'));

  command('report', 'write one HTML page on what was decided, spent and reversed')
    .argument('[owner/name]', 'only this repository', repositoryName)
    .option('--out <file>', 'where to write it', 'repokeeper-report.html')
    .addOption(
      new Option('--days <n>', 'the length of the period')
        .argParser(positiveInteger)
        .default(30)
        .conflicts('since'),
    )
    .option('--since <date>', 'the start of the period, in UTC', isoTime)
    .option('--until <date>', 'its end (default: now)', endTime)
    .action(run(() => import('../report.ts'), 'writePeriodReport'));
};
