import { expect, onTestFinished, test } from 'vitest';
import { DAY_MS, HOUR_MS } from '../../shared/core/time.ts';
import { readModelRefusal } from '../../shared/model/paused.ts';
import { startWorkspace } from '../cli/workspace.ts';
import { runCli, scratchFolder } from '../support/cli.ts';
import { virtualClock } from '../support/clock.ts';
import { createGitRepository } from '../support/git-repository.ts';
import { reply, scriptedModel, startGeminiServer } from '../support/model/index.ts';
import { PING_SCRIPT } from '../support/ping-script.ts';
import { BUG_REPORT, qualityAnswer, TRIAGE_FILES, triageAnswers } from '../support/triage-answers.ts';
import { BUG, CLASSIFY, connect, EXPLORE, fileTool, ISSUE, memoryStore, open } from './stages.ts';

async function newAccount() {
  return {
    store: await memoryStore(),
    clock: virtualClock(),
    repositoryId: 1,
    number: 1,
    author: 'reporter',
  };
}

test('a stage that a daily quota stops goes on the next day, on another instance, from its last paid turn', async () => {
  const account = await newAccount();
  const input = { ...ISSUE, tools: [fileTool({ 'a.ts': 'let a;' })] };
  const explore = [reply.call('view_file', { path: 'a.ts' }), reply.status(429, { isDailyQuota: true })];
  await expect(open(scriptedModel({ explore }), account).run(EXPLORE, input)).rejects.toThrow('daily quota');

  account.clock.advance(DAY_MS);
  const next = scriptedModel({ explore: { files: ['a.ts'] } });
  await open(next, account).run(EXPLORE, input);
  await open(next, account).run(EXPLORE, input);

  expect(next.requests.map(({ turn }) => turn)).toEqual([2, 1]);
});

test('a job that runs out of time behind a rate limit is put off, not failed', async () => {
  const job = new AbortController();
  const limited = reply.status(429, { retryAfterSeconds: 60 });
  const model = scriptedModel({ classify: [limited, () => (job.abort(new Error('Out of time.')), BUG)] });
  await expect(open(model, undefined, job.signal).run(CLASSIFY, ISSUE)).rejects.toMatchObject({
    reason: 'rate-limit',
  });
});

test('triage at a terminal says that it waits for a rate limit, and then gives its result', async () => {
  const quality = [reply.status(429, { retryAfterSeconds: 0.05 }), qualityAnswer('FEATURE')];
  const { server } = await connect(startGeminiServer({ quality }));
  const repository = createGitRepository(TRIAGE_FILES);
  onTestFinished(() => repository.remove());
  const cwd = scratchFolder({ 'issue.md': `${BUG_REPORT.title}\n\n${BUG_REPORT.body}\n` });

  const result = await runCli(['triage', 'issue.md', '--repo', repository.directory], {
    cwd,
    env: server.env,
  });

  expect(result).toMatchObject({ exitCode: 0, stderr: 'The model is rate limited. Trying again in 1 s.\n' });
});

test('a refused request labels no issue, shows in status and doctor, and is forgotten once work resumes', async () => {
  const model = scriptedModel({ '*': reply.status(400, { message: 'tiny does not support tools' }) });
  const { app, github, store, folder, cli } = await startWorkspace({ model, only: ['triage', 'sweep'] });
  const issue = github.openIssue(BUG_REPORT);
  await app.settle({ withinMs: 5 * HOUR_MS });

  expect(github.labelsOn(issue)).toEqual([]);
  expect(github.commentsOn(issue)).toEqual([]);
  expect((await cli('status')).stdout).toContain('tiny does not support tools');
  const { server } = await connect(startGeminiServer(PING_SCRIPT));
  const doctor = await runCli(['doctor'], { env: { ...server.env, REPOKEEPER_DATA_DIR: folder } });
  expect(doctor.stdout).toMatch(/^warning model: .*tiny does not support tools/m);

  model.script = triageAnswers();
  app.clock.advance(2 * HOUR_MS);
  await app.runSchedule('sweep');
  expect(github.labelsOn(issue)).toContain('ready-for-code');
  expect(await readModelRefusal(store, app.clock.now())).toBeUndefined();
});

test('doctor only warns of a model that is busy', async () => {
  const { server } = await connect(startGeminiServer({ '*': reply.status(503) }));
  expect((await runCli(['doctor'], { env: server.env })).stdout).toMatch(/^warning model: it is busy/m);
});
