import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { JobSettingsSchema, QueueSettingsSchema } from '../../functions/settings.ts';
import { GRANTABLE_ROLES } from '../../infra/bootstrap.ts';
import { accountEmail, DEFAULT_REGION, imageName, jobUrl, WEBHOOK_SERVICE } from '../../infra/names.ts';
import { PLAIN_SETTINGS, SECRET_SETTINGS } from '../../infra/operator-settings.ts';
import { packagePath, readPackageJson } from '../../infra/package-files.ts';
import { MAX_ATTEMPTS } from '../../shared/core/limits.ts';
import { SCHEDULES } from '../../shared/runner/schedule.ts';
import { WebhookSettingsSchema } from '../../shared/runner/webhook.ts';
import { scratchFolder } from '../support/cli.ts';
import { readFolder, writeFolder } from '../support/gcloud/builds.ts';
import { startCloud } from '../support/gcloud/cloud.ts';
import { PROJECT_ID, PROJECT_NUMBER } from '../support/gcloud/index.ts';
import { run, tool, TOOLS } from './tools.ts';

const ALERT_MESSAGES = ['item needs a person', 'enqueue failed'];
const TESTS = packagePath('test/infra/terraform');
const { steps } = parse(readFileSync(packagePath('cloudbuild.yaml'), 'utf8')) as {
  steps: [{ name: string; script: string }];
};
const textOf = (folder: string) => Object.values(readFolder(packagePath(folder))).join('\n');

function expectations() {
  const project = { id: PROJECT_ID, number: PROJECT_NUMBER };
  const webhook = { ...QueueSettingsSchema.entries, ...WebhookSettingsSchema.entries };
  const job = JobSettingsSchema.entries;
  const required = (entries: v.ObjectEntries) =>
    Object.entries(entries).flatMap(([name, schema]) => (v.is(schema, undefined) ? [] : name));
  return {
    required_settings: {
      webhook: required(webhook),
      job: [...required(job), 'REPOKEEPER_SCHEDULER_ACCOUNT', 'REPOKEEPER_FIRESTORE_DATABASE'],
    },
    known_settings: {
      webhook: [...Object.keys(webhook), 'FUNCTION_TARGET'],
      job: [
        ...Object.keys(job),
        ...PLAIN_SETTINGS,
        ...SECRET_SETTINGS,
        'FUNCTION_TARGET',
        'GOOGLE_GENAI_USE_VERTEXAI',
      ],
    },
    scheduled_tasks: [...SCHEDULES.keys()].map((schedule) => ({
      job: 'schedule',
      schedule,
    })),
    alert_messages: ALERT_MESSAGES,
    builder_account: accountEmail(project, 'builder'),
    grantable_roles: GRANTABLE_ROLES,
    image_name: imageName(project, DEFAULT_REGION),
    index_count: readPackageJson<{ indexes: unknown[] }>('infra/firestore.indexes.json').indexes.length,
    job_url: jobUrl(project, DEFAULT_REGION),
    max_attempts: MAX_ATTEMPTS,
    webhook_service: WEBHOOK_SERVICE,
  };
}

test.skipIf(!TOOLS)(
  "what a deploy uploads passes terraform validate and terraform test, on the Google provider's schema",
  async () => {
    const cloud = await startCloud();
    cloud.host.env.REPOKEEPER_CHAT_URL = 'https://chat.test/room';
    await cloud.deploy({ setSecret: ['REPOKEEPER_CHAT_URL'] });
    const upload = writeFolder(scratchFolder(), cloud.gcloud.uploads.at(-1) ?? {});
    const cwd = join(upload, 'terraform');
    cpSync(TESTS, join(cwd, 'tests'), { recursive: true });
    // The project of the test starts empty. The run about a lost state says otherwise.
    const variables = { expected: expectations(), database_exists: false };
    writeFileSync(join(cwd, 'tests/expected.auto.tfvars.json'), JSON.stringify(variables));
    const terraform = (...args: string[]) =>
      run(tool('terraform'), [...args, '-no-color'], { cwd, env: { CHECKPOINT_DISABLE: '1', HOME: upload } });

    expect(await terraform('version')).toContain(`v${steps[0].name.split(':')[1]}\n`);
    await terraform('fmt', '-check', '-diff', '-recursive');
    await terraform('init', '-backend=false', `-plugin-dir=${join(TOOLS, 'plugins')}`);
    expect(await terraform('validate')).toContain('Success! The configuration is valid.');
    const report = await terraform('test');

    console.log(report.match(/^ +run .*|^Success.*/gm)?.join('\n'));
    expect(report).toContain(
      `Success! ${textOf('test/infra/terraform').match(/^run /gm)?.length} passed, 0 failed.`,
    );
  },
);

test('the Terraform test accounts for every grant, and no resource can hold a secret value', () => {
  const resources = [...textOf('infra/terraform').matchAll(/^(?:resource|data) "(\w+)" "(\w+)"/gm)].map(
    ([, type, name]) => `${type}.${name}`,
  );
  const grants = resources.filter((address) => address.includes('_iam_'));
  const listed = /run "each_account_has_exactly_its_grants"[^]*?toset\(\[\n +"/.exec(
    textOf('test/infra/terraform'),
  )?.[0];

  expect(grants.length).toBeGreaterThan(0);
  expect(grants.filter((address) => !listed?.includes(address))).toEqual([]);
  expect(resources.filter((address) => /secret_version|service_account_key/.test(address))).toEqual([]);
});

test('the messages that raise alerts are the ones that the runner logs', () => {
  for (const message of ALERT_MESSAGES) expect(textOf('shared/runner')).toContain(`'${message}'`);
});

test.each([
  ['foundation', 0, ['apply -target=terraform_data.foundation']],
  ['apply', 1, ['apply', 'apply']],
  ['destroy', 0, ['destroy']],
  ['apply', 9, ['apply', 'apply', 'apply', 'failed']],
  ['other', 0, ['failed']],
])("the build's script, for %s with %i failures, runs %j", async (ACTION, failures, expected) => {
  const cwd = scratchFolder({ log: '' });
  const terraform = `#!/bin/sh\n[ "$1" = init ] && exit\necho "$*" >> log\n[ "$(wc -l < log)" -gt ${failures} ]\n`;
  writeFileSync(join(cwd, 'terraform'), terraform, { mode: 0o755 });
  writeFileSync(join(cwd, 'sleep'), '#!/bin/sh\n', { mode: 0o755 });
  const env = { ACTION, STATE_BUCKET: 'state', PATH: `${cwd}:${process.env.PATH}` };

  const outcome = await run('sh', ['-c', steps[0].script], { cwd, env }).then(
    () => [],
    () => ['failed'],
  );

  const calls = readFileSync(join(cwd, 'log'), 'utf8').match(/^.*(?= -no-color .*-auto-approve)/gm) ?? [];
  expect([...calls, ...outcome]).toEqual(expected);
});
