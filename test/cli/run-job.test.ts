import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { openDatabase } from '../../shared/store/database.ts';
import { runCli, scratchFolder } from '../support/cli.ts';
import { FakeGitHub } from '../support/github/index.ts';
import { BUG_REPORT, TRIAGE_FILES } from '../support/triage-answers.ts';

async function startGitHub() {
  const github = await new FakeGitHub().listen();
  onTestFinished(() => github.close());
  github.createRepository({ files: TRIAGE_FILES });
  github.openIssue(BUG_REPORT);
  return github;
}

test('a mistyped --rev is a bad argument, not a failed attempt on the issue', async () => {
  const github = await startGitHub();
  const args = ['triage', 'acme/widgets#1', '--apply', '--repo', github.gitDirectoryOf(), '--rev', 'mian'];

  expect(await runCli(args, { env: github.environment })).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('Unknown revision "mian"'),
  });
  expect(github.requests).toEqual([]);
});

test('a damaged private key is named, not taken for an outage; one on a single line works', async () => {
  const { environment, privateKey } = await startGitHub();
  const withKey = (key: string) =>
    runCli(['triage', 'acme/widgets#1'], { env: { ...environment, GITHUB_PRIVATE_KEY: key } });

  expect(await withKey(privateKey.slice(0, 200))).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('GITHUB_PRIVATE_KEY is damaged'),
  });
  expect(await withKey(privateKey.replaceAll('\n', '\\n'))).toMatchObject({ exitCode: 0 });
});

test('a second --apply shows the stored result, unless it has a shape that no release wrote', async () => {
  const folder = scratchFolder();
  const env = { ...(await startGitHub()).environment, REPOKEEPER_DATA_DIR: folder };
  const triage = async () =>
    JSON.parse((await runCli(['triage', 'acme/widgets#1', '--apply', '--json'], { env })).stdout);
  const { triage_metadata, vulnerability } = await triage();

  expect(await triage()).toMatchObject({ triage_metadata, vulnerability, effects: [] });

  const database = await openDatabase(join(folder, 'repokeeper.db'));
  database.execute(
    `UPDATE documents SET body = json_remove(body, '$.jobs.triage.result.evidence') WHERE collection = 'items'`,
  );
  database.close();
  expect(await triage()).toMatchObject({ skipped: 'Nothing has changed since the last run.' });
});

test('a dry run reads each thing once, and a run that writes looks again', async () => {
  const github = await startGitHub();
  async function repeatedReads(...flags: string[]): Promise<number> {
    const before = github.requests.length;
    const { exitCode } = await runCli(['triage', 'acme/widgets#1', ...flags], { env: github.environment });
    expect(exitCode).toBe(0);
    return github.requests.slice(before).filter(({ status }) => status === 304).length;
  }

  expect(await repeatedReads()).toBe(0);
  expect(await repeatedReads('--apply')).toBeGreaterThan(0);
});
