import { InvalidArgumentError } from 'commander';
import { positiveInteger } from '../options.ts';
import type { Register } from '../terminal.ts';
import type { ConfigCheckOptions } from '../config/check.ts';
import type { DeployFlags } from '../deploy/deploy.ts';
import type { DoctorOptions } from '../doctor/doctor.ts';

const collect = (value: string, earlier: string[]) => [...earlier, value];

function matching(pattern: RegExp, advice: string) {
  return (text: string) => {
    if (!pattern.test(text)) throw new InvalidArgumentError(advice);
    return text;
  };
}

const httpUrl = matching(/^https?:\/\/[^\s/]+\S*$/, 'It must start with https:// or http://.');

export const registerInstallCommands: Register = ({ program, terminal }) => {
  program
    .command('deploy')
    .description('install or upgrade Repokeeper in a Google Cloud project')
    .requiredOption('--project <id>', 'a project with billing')
    .option('--region <name>', 'where everything runs, fixed by the first deploy (default: us-central1)')
    .option(
      '--organization <login>',
      'create the GitHub App for this organization, not for your own account',
      matching(/^[\w-]{1,39}$/, 'It must be a GitHub login.'),
    )
    .option('--app-name <name>', 'the name to propose for the App (default: repokeeper-<project>)')
    .option('--no-browser', 'create the App from a browser on another machine')
    .option('--app-id <id>', 'use an existing App; its webhook is pointed at this deployment', (text) =>
      String(positiveInteger(text)),
    )
    .option('--private-key-file <file>', 'the .pem file of an existing App, or a new key for the one in use')
    .option('--github-url <url>', 'the address of your GitHub Enterprise Server', httpUrl)
    .option(
      '--alert-email <address>',
      'who gets the alerts (default: your gcloud account)',
      matching(/^[^\s@]+@[^\s@]+$/, 'It must be an email address.'),
    )
    .option('--set <NAME=value>', 'an environment setting, kept for later deploys (repeatable)', collect, [])
    .option(
      '--set-secret <NAME>',
      "a secret setting, taken from this shell's variable of that name (repeatable)",
      collect,
      [],
    )
    .option('--unset <NAME>', 'drop a setting (repeatable)', collect, [])
    .option('--rotate-webhook-secret', 'replace the webhook secret without losing a delivery')
    .option('--dry-run', 'print every step; needs no login and no network')
    .action(async (flags: DeployFlags) => (await import('../deploy/deploy.ts')).runDeploy(terminal, flags));

  program
    .command('destroy')
    .description('stop a deployment and keep its data')
    .requiredOption('--project <id>', 'the project it was deployed to')
    .option('--delete-data', 'also delete the database, the secrets and everything else')
    .option('--yes', 'do not ask first')
    .option('--dry-run', 'print every step; needs no login and no network')
    .action(async (flags: { project: string }) =>
      (await import('../deploy/deploy.ts')).runDestroy(terminal, flags),
    );

  program
    .command('doctor')
    .description('check the setup on this machine, or a deployment')
    .argument('[owner/name...]', 'check the configuration of only these repositories')
    .option('--project <id>', 'check the deployment in this project')
    .option('--url <url>', 'the webhook address of `repokeeper serve` (default: from HOST and PORT)', httpUrl)
    .option('--json', 'print the checks as JSON')
    .action(async (repositories: string[], options: DoctorOptions) =>
      (await import('../doctor/doctor.ts')).runDoctor(terminal, repositories, options),
    );

  program
    .command('event')
    .description('run the jobs that one GitHub event calls for, as in a workflow')
    .argument('[file]', 'its payload (default: $GITHUB_EVENT_PATH)')
    .option('--name <event>', 'such as issues (default: $GITHUB_EVENT_NAME)')
    .option('--apply', 'write to GitHub')
    .action(async (file: string | undefined, options: object) =>
      (await import('../event.ts')).runEvent(terminal, file, options),
    );

  program
    .command('init')
    .description('write a commented .github/repokeeper.yml')
    .option('--repo <dir>', 'the work tree (default: the current one)')
    .option('--schema', 'also write the JSON Schema beside it, for your editor')
    .option('--force', 'replace an existing file')
    .action(async (options: object) => (await import('../init.ts')).init(terminal, options));

  const config = program.command('config').description("work with a repository's configuration");
  config
    .command('check')
    .description('validate a configuration file')
    .argument('[file]', 'default: .github/repokeeper.yml of the work tree')
    .option('--repo <dir>', 'the work tree (default: the current one)')
    .option('--offline', "do not compare its labels with the repository's on GitHub")
    .option('--json', 'print the result as JSON')
    .action(async (file: string | undefined, options: ConfigCheckOptions) =>
      (await import('../config/check.ts')).checkConfig(terminal, file, options),
    );
  config
    .command('schema')
    .description("print the configuration's JSON Schema")
    .action(
      async () => void terminal.stdout.write((await import('../config/options.ts')).configJsonSchemaText()),
    );
};
