import type { Register } from '../terminal.ts';
import { positiveInteger, matching } from './options.ts';

const collect = (value: string, earlier: string[]) => [...earlier, value];

const httpUrl = matching(/^https?:\/\/[^\s/]+\S*$/, 'It must start with https:// or http://.');
const ownerLogin = matching(/^[\w-]{1,39}$/, 'It must be a GitHub login.');

export const registerInstallCommands: Register = ({ program, run, terminal }) => {
  program
    .command('serve')
    .description('run the webhook, queue, worker and schedules in one process, on SQLite')
    .option('--port <number>', 'the port to listen on (default: $PORT, or 3000)')
    .option('--host <address>', 'the address to listen on (default: $HOST, or 127.0.0.1)')
    .option(
      '--create-app <url>',
      'first create a GitHub App, which reaches this server at that address',
      httpUrl,
    )
    .option('--organization <login>', 'create it for this organization, not for your own account', ownerLogin)
    .option('--app-name <name>', 'the name to propose for it')
    .option('--no-browser', 'create it from a browser on another machine')
    .action(run(() => import('../serve/serve.ts'), 'serveUntilStopped'));

  program
    .command('deploy')
    .description('install or upgrade Repokeeper in a Google Cloud project')
    .requiredOption('--project <id>', 'a project with billing')
    .option('--region <name>', 'where everything runs, fixed by the first deploy (default: us-central1)')
    .option(
      '--organization <login>',
      'create the GitHub App for this organization, not for your own account',
      ownerLogin,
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
    .action(run(() => import('../deploy/deploy.ts'), 'runDeploy'));

  program
    .command('destroy')
    .description('stop a deployment and keep its data')
    .requiredOption('--project <id>', 'the project it was deployed to')
    .option('--delete-data', 'also delete the database, the secrets and everything else')
    .option('--yes', 'do not ask first')
    .option('--dry-run', 'print every step; needs no login and no network')
    .action(run(() => import('../deploy/deploy.ts'), 'runDestroy'));

  program
    .command('doctor')
    .description('check the setup on this machine, or a deployment')
    .argument('[owner/name...]', 'check the configuration of only these repositories')
    .option('--project <id>', 'check the deployment in this project')
    .option('--url <url>', 'the webhook address of `repokeeper serve` (default: from HOST and PORT)', httpUrl)
    .option('--json', 'print the checks as JSON')
    .action(run(() => import('../doctor/doctor.ts'), 'runDoctor'));

  program
    .command('purge')
    .description("delete a repository's records, index and cached code; GitHub is left as it is")
    .argument('<owner/name>', 'the repository')
    .option('--apply', 'delete them')
    .option('--project <id>', 'use the deployment in this Google Cloud project, not the local store')
    .option('--json', 'print one JSON value')
    .action(run(() => import('../purge.ts'), 'purge'));

  program
    .command('event')
    .description('run the jobs that one GitHub event calls for, as in a workflow')
    .argument('[file]', 'its payload (default: $GITHUB_EVENT_PATH)')
    .option('--name <event>', 'such as issues (default: $GITHUB_EVENT_NAME)')
    .option('--apply', 'write to GitHub')
    .action(run(() => import('../event.ts'), 'runEvent'));

  program.command('action', { hidden: true }).action(run(() => import('../workflow/action.ts'), 'runAction'));

  program
    .command('init')
    .description('write a .github/repokeeper.yml that fits the labels, issue forms and CODEOWNERS')
    .option('--repo <dir>', 'the work tree (default: the current one)')
    .option('--schema', 'also write the JSON Schema beside it, for your editor')
    .option('--force', 'replace an existing file')
    .option('--workflow [OWNER/NAME@REF]', 'write a workflow that runs the action at this address instead')
    .action(async (options: { repo?: string; workflow?: string | true }) =>
      options.workflow === undefined
        ? (await import('../init.ts')).init(terminal, options)
        : (await import('../workflow/init.ts')).initWorkflow(terminal, options),
    );

  const config = program.command('config').description("work with a repository's configuration");
  config
    .command('check')
    .description('validate the configuration, and show where each value comes from')
    .argument('[file]', 'default: .github/repokeeper.yml of the work tree')
    .option('--repo <dir>', 'the work tree (default: the current one)')
    .option('--offline', 'do not ask GitHub about labels, logins or the shared file')
    .option('--json', 'print the result as JSON')
    .action(run(() => import('../config/check.ts'), 'checkConfig'));
  config
    .command('schema')
    .description("print the configuration's JSON Schema")
    .action(
      async () => void terminal.stdout.write((await import('../config/schema.ts')).configJsonSchemaText()),
    );
};
