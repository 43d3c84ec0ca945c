import { cpSync, mkdirSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { packagePath } from '../../infra/package-files.ts';
import { WORKFLOW_PATH } from '../../infra/workflow/template.ts';
import { scratchFolder } from '../support/cli.ts';
import { startGeminiServer } from '../support/model/index.ts';
import { BUG_REPORT, triageAnswers } from '../support/triage-answers.ts';
import { DAILY, startRunner, WORKFLOW_TEXT, type Shell } from '../workflow/runner.ts';
import { run, tool, TOOLS } from './tools.ts';

/** The action as a runner gets it: the tracked files, with no packages and no build. */
async function downloadAction(): Promise<string> {
  const folder = scratchFolder();
  for (const path of (await run('git', ['ls-files', '-z'], { cwd: packagePath() })).split('\0').slice(0, -1))
    cpSync(packagePath(path), join(folder, path));
  return folder;
}

test.skipIf(!TOOLS)(
  'the workflows pass actionlint, and so do the metadata and inputs of the action',
  async () => {
    const cwd = await downloadAction();
    await run('git', ['init', '--quiet'], { cwd });
    mkdirSync(dirname(join(cwd, WORKFLOW_PATH)), { recursive: true });
    writeFileSync(join(cwd, WORKFLOW_PATH), WORKFLOW_TEXT.replace(/uses: .*/, 'uses: ./'));

    const examples = ['examples/workflow.yml', 'examples/agent.yml'];
    expect(await run(tool('actionlint'), [WORKFLOW_PATH, ...examples], { cwd })).toBe('');
  },
);

test.skipIf(!TOOLS)("the action's scripts run in bash on Node 24, from a clean copy", async () => {
  const PATH = [join(TOOLS, 'bin'), process.env.PATH].join(delimiter);
  let isInstalled = false;
  const bash: Shell = async (script, { cwd, env }) => {
    const isInstall = script.startsWith('npm');
    if (isInstall && isInstalled) return { log: '', exitCode: 0 };
    isInstalled = true;
    // Only npm inherits this machine's settings, for its registry.
    const inherited = isInstall ? process.env : { METADATA_SERVER_DETECTION: 'none' };
    const flags = ['--noprofile', '--norc', '-eo', 'pipefail', '-c'];
    return {
      log: await run('bash', [...flags, script], { cwd, env: { ...inherited, ...env, PATH } }),
      exitCode: 0,
    };
  };
  const model = await startGeminiServer({
    ...triageAnswers(),
    '*': { review_comments: [], summary: 'Fine.' },
  });
  onTestFinished(() => model.close());
  const { GEMINI_API_KEY = '', ...env } = model.env;
  const inputs = { 'gemini-api-key': GEMINI_API_KEY };
  const runner = await startRunner({ env, inputs }, bash, await downloadAction());
  const { github, caches, runOnLast } = runner;

  await runner.run(DAILY);
  expect(caches.size).toBe(1);
  github.openIssue(BUG_REPORT);
  expect((await runOnLast()).outputs).toMatchObject({ triage: 'OK', changed: 'true' });
  const pull = github.openPullRequest({
    changes: { 'a.ts': 'export const a = { b: 1, b: 2 };\n', 'a.py': 'print(b)\n' },
  });
  expect((await runOnLast()).outputs.review).not.toBe('');
  expect(
    github
      .reviewCommentsOn(pull)
      .map(({ path }) => path)
      .sort(),
  ).toEqual(['a.py', 'a.ts']);
});
