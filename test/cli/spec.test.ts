import { expect, onTestFinished, test } from 'vitest';
import { runCli, scratchFolder } from '../support/cli.ts';
import { createGitRepository } from '../support/git-repository.ts';
import { FakeGitHub } from '../support/github/index.ts';
import { startGeminiServer } from '../support/model/index.ts';
import { BUG_REPORT, specAnswer, TRIAGE_FILES, triageAnswers } from '../support/triage-answers.ts';
import { listeningGitHub } from './listening.ts';

test('spec gives a failing input exactly as it was written', async () => {
  const { github, cli } = await listeningGitHub();
  for (const [path, text] of Object.entries(TRIAGE_FILES)) github.setFile(path, text);
  const input = 'Render "a &amp; b", [x](http://example.com/a_b) and "a\\\\*b".';
  const model = await startGeminiServer({
    ...triageAnswers(),
    spec_generator: { ...specAnswer(), reproduction: [input] },
  });
  onTestFinished(() => model.close());
  github.openIssue(BUG_REPORT);
  await cli(['triage', 'acme/widgets#1', '--apply'], model.env);

  expect((await cli(['spec', 'acme/widgets#1'])).stdout).toContain(`1. ${input}`);
});

test("spec prints the same brief from the store and from our comment, and never a vulnerability's", async () => {
  const repository = createGitRepository(TRIAGE_FILES);
  const github = new FakeGitHub();
  const step = 'Make Map<string, Item[]> take $1 & `a &lt; b\\[`.';
  const model = await startGeminiServer({
    ...triageAnswers(),
    spec_generator: specAnswer({ steps: [step] }),
  });
  onTestFinished(async () => {
    await Promise.all([github.close(), model.close()]);
    repository.remove();
  });
  github.createRepository({ gitDirectory: repository.directory });
  await github.listen();
  const issue = github.openIssue(BUG_REPORT);
  const withStore = { ...github.environment, ...model.env, REPOKEEPER_DATA_DIR: scratchFolder() };
  const withToken = {
    GITHUB_API_URL: github.environment['GITHUB_API_URL'],
    GITHUB_TOKEN: github.personalToken,
  };
  const spec = (env: Record<string, string | undefined>, ...options: string[]) =>
    runCli(['spec', 'acme/widgets#1', ...options], { env });
  const briefOf = async (...args: Parameters<typeof spec>) =>
    JSON.parse((await spec(...args, '--json')).stdout).brief;
  await runCli(['triage', 'acme/widgets#1', '--apply'], { env: withStore });

  expect((await spec(withStore)).stdout).toMatch(
    /^# Spec for acme\/widgets#1[^]*Reproduction[^]*#L1-L3[^]*npx vitest run/,
  );
  expect(JSON.parse((await spec(withStore, '--json')).stdout)).toMatchObject({
    workable_spec: { issue_id: 'acme/widgets#1' },
    handoff: { related_files: ['src/cart.ts'] },
  });
  expect(await briefOf(withStore)).toContain(`1. ${step}`);
  expect(await briefOf(withToken, '--posted-by', github.botLogin)).toContain(await briefOf(withStore));
  expect(await spec(withToken)).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('--posted-by'),
  });

  github.addLabel(issue, 'security');
  expect(await spec(withToken, '--posted-by', github.botLogin)).toMatchObject({ exitCode: 2, stdout: '' });
  await runCli(['triage', 'acme/widgets#1', '--apply'], { env: withStore });
  expect(await spec(withStore)).toMatchObject({ exitCode: 2, stdout: '' });
});
