import { InvalidArgumentError, Option } from 'commander';
import { isoTime, positiveInteger } from '../options.ts';
import type { Register } from '../terminal.ts';

function repositoryName(text: string): string {
  if (!/^[\w-]+\/[\w.-]+$/.test(text)) throw new InvalidArgumentError('Write it as owner/name.');
  return text;
}

/** A day alone means all of that day. */
function endTime(text: string): number {
  return isoTime(/^\d{4}-\d\d-\d\d$/.test(text) ? `${text}T23:59:59.999Z` : text);
}

export const registerRecordCommands: Register = ({ program, terminal }) => {
  const command = (name: string, description: string) =>
    program
      .command(name)
      .description(description)
      .option('--project <id>', 'use the deployment in this Google Cloud project, not the local store')
      .option('--json', 'print one JSON value');

  command('inbox', 'list what needs a person, most urgent first')
    .argument('[owner or owner/name]', 'only these repositories')
    .option('--limit <lines>', 'the most items to print; --json has them all', positiveInteger, 30)
    .action(async (scope: string | undefined, options: { limit: number }) =>
      (await import('../inbox.ts')).showInbox(terminal, scope, options),
    );

  command('status', "show the queue, states, today's spend and what waits on people")
    .argument('[owner/name]', 'only this repository', repositoryName)
    .action(async (repository: string | undefined, options: object) =>
      (await import('../status.ts')).showStatus(terminal, repository, options),
    );

  command('explain', 'show the evidence, stages, effects and cost behind the decisions on an item')
    .argument('<item>', 'owner/name#N or a GitHub address')
    .action(async (item: string, options: object) =>
      (await import('../explain.ts')).explain(terminal, item, options),
    );

  command('spec', "print an issue's fix spec, as a brief for a coding agent")
    .argument('<item>', 'owner/name#N or a GitHub address')
    .option(
      '--posted-by <login>',
      "with no record here: the account whose comment holds it (default: the token's)",
    )
    .action(async (item: string, options: object) =>
      (await import('../spec.ts')).printSpec(terminal, item, options),
    );

  command('retry', 'free an item that waits for a person, and run its job again')
    .argument('<item>', 'owner/name#N or a GitHub address')
    .action(async (item: string, options: object) =>
      (await import('../retry.ts')).retry(terminal, item, options),
    );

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
    .action(async (repository: string | undefined, options: { out: string; days: number }) =>
      (await import('../report.ts')).writePeriodReport(terminal, repository, options),
    );
};
