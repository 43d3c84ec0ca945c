import { Option, type Command } from 'commander';
import type { Register } from '../terminal.ts';
import { isoTime, positiveInteger, JSON_OUTPUT } from './options.ts';

/** In place of `choices`, for which `--help` would have to load the table. */
async function refuseUnknownJobs(command: Command): Promise<void> {
  const { JOBS } = await import('../../shared/jobs/table.ts');
  const known = Object.entries(JOBS).flatMap(([job, { runsOn }]) => (runsOn ? job : []));
  const unknown = command.opts<{ jobs?: string[] }>().jobs?.find((job) => !known.includes(job));
  if (unknown !== undefined) command.error(`error: --jobs takes ${known.join(', ')}, and not '${unknown}'.`);
}

export const registerBacklogCommands: Register = ({ program, run }) => {
  program
    .command('sweep')
    .description('find work that was missed, or work through a backlog')
    .argument('<repository>', 'owner/name')
    .option('--since <date>', 'reach back to items opened on this date', isoTime)
    .option('--limit <jobs>', 'the most jobs in this run', positiveInteger, 50)
    .option('--label <names...>', 'only items with all of these labels')
    .option('--without-label <names...>', 'only items with none of these labels')
    .option('--unlabelled', 'only items with no label')
    .option('--jobs <names...>', 'only these jobs, such as triage')
    .option('--newest-first', 'start with the newest item')
    .addOption(new Option('--label-only', 'label untriaged issues, and post no comment').conflicts('jobs'))
    .option('--apply', 'run the jobs, and write to GitHub')
    .option('--project <id>', "use a deployment's records, not this machine's")
    .option(...JSON_OUTPUT)
    .hook('preAction', refuseUnknownJobs)
    .action(run(() => import('../sweep.ts'), 'sweep'));

  program
    .command('stale')
    .description('show what is due a warning or a close, and what waits on maintainers')
    .argument('[repository]', 'owner/name')
    .option('--from <file>', "read [{issue, timeline}] in GitHub's REST shapes instead")
    .option('--now <date>', 'judge as on this date', isoTime)
    .option('--config <file>', "use this configuration instead of the repository's")
    .addOption(new Option('--apply', 'warn, close and unmark on GitHub').conflicts(['from', 'now', 'config']))
    .option('--project <id>', "use a deployment's records, not this machine's")
    .option(...JSON_OUTPUT)
    .action(run(() => import('../stale/stale.ts'), 'stale'));

  program
    .command('undo')
    .description("take back a run's labels, comments and closes")
    .argument('[run]', "a run's id")
    .option('--since <time>', 'every run from this time on', isoTime)
    .option('--repository <owner/name>', 'only runs in this repository')
    .option('--job <job>', 'only runs of this job, such as stale')
    .option('--apply', 'write to GitHub')
    .option('--project <id>', "use a deployment's records, not this machine's")
    .option(...JSON_OUTPUT)
    .action(run(() => import('../undo.ts'), 'undo'));
};
