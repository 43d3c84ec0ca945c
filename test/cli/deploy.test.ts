import { readFileSync } from 'node:fs';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { authClientFor } from '../../cli/deploy/host.ts';
import { packagePath } from '../../infra/package-files.ts';
import { MINUTE_MS } from '../../shared/core/time.ts';
import { runCli, scratchFolder } from '../support/cli.ts';
import { startCloud } from '../support/gcloud/cloud.ts';
import { PROJECT_ID } from '../support/gcloud/index.ts';

/** With no gcloud to be found, a command that tried to run it would fail. */
const withoutGcloud = (files = {}) => {
  const cwd = scratchFolder(files);
  return { cwd, env: { PATH: cwd } };
};

describe('--dry-run needs no gcloud', () => {
  test('deploy prints every step to standard output', async () => {
    const { stdout, stderr, exitCode } = await runCli(
      ['deploy', '--project', PROJECT_ID, '--region', 'europe-west1', '--dry-run'],
      withoutGcloud(),
    );

    expect({ stderr, exitCode }).toEqual({ stderr: '', exitCode: 0 });
    expect(stdout.match(/^\d\. /gm)).toHaveLength(9);
    expect(stdout).toContain('--location=europe-west1');
  });

  test('destroy shows a deletion of data only with --delete-data', async () => {
    const destroy = async (...flags: string[]) =>
      (await runCli(['destroy', '--project', PROJECT_ID, '--dry-run', ...flags], withoutGcloud())).stdout;

    expect(await destroy()).not.toMatch(/databases delete|storage rm/);
    expect(await destroy('--delete-data')).toMatch(/databases delete[^]*storage rm/);
  });
});

test.each([
  [[], /gcloud is not on PATH\. Install it/],
  [['--app-id', 'seven'], /whole number/],
  [['--app-id', '7', '--private-key-file', 'notes.txt'], /notes\.txt is not a private key/],
  [['--github-url', 'git.example.com'], /must start with https/],
  [['--alert-email', 'nobody'], /must be an email address/],
  [['--region', 'us-central1-a', '--dry-run'], /is a zone/],
])('deploy %j exits with 2 and the cause', async (flags, cause) => {
  const result = await runCli(
    ['deploy', '--project', PROJECT_ID, ...flags],
    withoutGcloud({ 'notes.txt': 'Notes' }),
  );

  expect(result).toMatchObject({ exitCode: 2, stdout: '', stderr: expect.stringMatching(cause) });
});

test('destroy runs the gcloud on PATH, and takes the end of input for a no', async () => {
  const cloud = await startCloud();
  await cloud.deploy();

  const result = await runCli(['destroy', '--project', PROJECT_ID], { env: cloud.environment() });

  expect(result).toMatchObject({
    exitCode: 2,
    stderr: expect.stringMatching(/Type the project id[^]*Nothing was changed/),
  });
  expect(cloud.gcloud.running).toBeDefined();
});

test.each(['deploy', 'destroy'])('the guide names every flag of %s', async (command) => {
  const guide = readFileSync(packagePath('docs/deploy.md'), 'utf8');
  const flags = (await runCli([command, '--help'])).stdout.match(/(?<=^ {2})--[\w-]+/gm) ?? [];

  expect(flags.length).toBeGreaterThan(3);
  expect(flags.filter((flag) => !guide.includes(flag))).toEqual([]);
});

test("a long wait outlives gcloud's token, which may have only five minutes left", async () => {
  let issued = 0;
  const client = await authClientFor(async () => `token-${++issued}`);
  const header = async () => (await client.getRequestHeaders()).get('authorization');
  onTestFinished(() => void vi.useRealTimers());

  expect([await header(), await header()]).toEqual(['Bearer token-1', 'Bearer token-1']);
  vi.setSystemTime(Date.now() + 4.5 * MINUTE_MS);
  expect(await header()).toBe('Bearer token-2');
});
