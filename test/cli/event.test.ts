import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { DAY_MS } from '../../shared/core/time.ts';
import { abandonedPull } from '../jobs/stale/scenes.ts';
import { runCli, scratchFolder } from '../support/cli.ts';
import { FakeGitHub, type WebhookEvent } from '../support/github/index.ts';
import { startOpenAiServer, type Script } from '../support/model/index.ts';
import { BUG_REPORT, qualityAnswer, TRIAGE_FILES, triageAnswers } from '../support/triage-answers.ts';

/** Each run starts with an empty data folder, as on a fresh runner. */
async function startActions(script: Script = triageAnswers(), agoMs = 0) {
  const github = await new FakeGitHub({ now: () => Date.now() - agoMs }).listen();
  const model = await startOpenAiServer(script);
  onTestFinished(() => github.close());
  onTestFinished(() => model.close());
  github.createRepository({ files: TRIAGE_FILES });
  const env = {
    GITHUB_API_URL: github.apiUrl,
    GITHUB_SERVER_URL: github.serverUrl,
    GITHUB_TOKEN: github.installationToken(),
    REPOKEEPER_BOT_LOGIN: github.botLogin,
  };
  function runOn({ name, payload }: WebhookEvent, flags = ['--apply'], modelEnv: object = model.env) {
    const GITHUB_EVENT_PATH = join(
      scratchFolder({ 'event.json': JSON.stringify({ ...payload, installation: undefined }) }),
      'event.json',
    );
    const GITHUB_EVENT_NAME = name.replace(/^pull_request$/, 'pull_request_target');
    return runCli(['event', ...flags], {
      env: { ...env, ...modelEnv, GITHUB_EVENT_PATH, GITHUB_EVENT_NAME },
    });
  }
  const lastEvent = () => github.takeEvents().at(-1) as WebhookEvent;
  return { github, model, env, runOn, lastEvent };
}

test('a new issue is triaged and checked for duplicates, and a later comment repeats nothing', async () => {
  const { github, model, runOn, lastEvent } = await startActions();
  const issue = github.openIssue(BUG_REPORT);
  const opened = lastEvent();

  expect((await runOn(opened, [])).stdout).toContain('With --apply, this would be written');
  expect(github.writes).toEqual([]);
  expect(await runOn(opened)).toMatchObject({
    exitCode: 0,
    stdout: expect.stringMatching(/^triage: .*\nstale: .*\nduplicates: /),
  });
  const before = { writes: github.writes.length, turns: model.turns };
  expect(github.commentsOn(issue)).toHaveLength(1);

  github.comment(issue, { author: 'bystander', body: 'Same here.' });
  expect(await runOn(lastEvent())).toMatchObject({ exitCode: 0 });
  expect({ writes: github.writes.length, turns: model.turns }).toEqual(before);
});

test('with no record of a triage, explain links to its comment and a review reads its spec', async () => {
  const { github, model, runOn, lastEvent } = await startActions({
    ...triageAnswers(),
    '*': { review_comments: [], summary: 'Fine.' },
  });
  const issue = github.openIssue(BUG_REPORT);
  await runOn(lastEvent());
  const [analysis] = github.commentsOn(issue);

  github.comment(issue, { author: 'maintainer', body: '/repokeeper explain' });
  await runOn(lastEvent());
  expect(github.commentsOn(issue).at(-1)?.body).toContain(`#issuecomment-${analysis?.id})`);

  const turns = model.requests.length;
  github.openPullRequest({
    body: `Fixes #${issue.number}`,
    changes: { 'src/fix.ts': 'export const fixed = 1;\n' },
  });
  await runOn(lastEvent());
  expect(JSON.stringify(model.requests.slice(turns))).toContain(
    'A price with a thousands separator is refused',
  );
});

test("a maintainer's command runs the job it asks for", async () => {
  const { github, model, runOn, lastEvent } = await startActions({
    quality: qualityAnswer('FEATURE'),
    '*': {},
  });
  const issue = github.openIssue(BUG_REPORT);
  await runOn(lastEvent());

  github.comment(issue, { author: 'maintainer', body: '/repokeeper triage' });
  await runOn(lastEvent());

  expect(model.requestsFor('quality')).toHaveLength(2);
});

test('a command still counts when its run is started again a day later', async () => {
  const { github, model, runOn, lastEvent } = await startActions(
    { quality: qualityAnswer('FEATURE'), '*': {} },
    2 * DAY_MS,
  );
  github.comment(github.openIssue(BUG_REPORT), { author: 'maintainer', body: '/repokeeper triage' });

  await runOn(lastEvent());

  expect(model.requestsFor('quality')).toHaveLength(1);
});

test("a maintainer's ignore holds in later runs until a maintainer ends it", async () => {
  const { github, runOn, lastEvent } = await startActions();
  const conflict = `${'<'.repeat(7)} HEAD\na\n${'='.repeat(7)}\nb\n${'>'.repeat(7)} other\n`;
  const pull = github.openPullRequest({ changes: { 'notes.ts': conflict } });
  const opened = lastEvent();
  github.comment(pull, { author: 'maintainer', body: '/repokeeper ignore' });
  github.comment(pull, { author: 'bystander', body: '/repokeeper ignore off' });

  expect((await runOn(opened, ['--apply'], {})).stdout).toContain('review: A maintainer asked');
  expect(github.writes).toEqual([]);

  github.comment(pull, { author: 'maintainer', body: '/repokeeper ignore off' });
  github.comment(pull, { author: 'bystander', body: '/repokeeper ignore' });
  await runOn(opened, ['--apply'], {});
  expect(github.reviewsOn(pull)).toHaveLength(1);
});

test('the daily run passes over what a maintainer said to ignore', async () => {
  const { github, env } = await startActions({}, 40 * DAY_MS);
  const pulls = ['maintainer', 'bystander'].map((author) => {
    const pull = abandonedPull({ github });
    github.comment(pull, { author, body: '/repokeeper ignore' });
    return pull;
  });

  const { stdout } = await runCli(['stale', 'acme/widgets', '--apply', '--json'], { env });

  expect(JSON.parse(stdout)).toContainEqual({ number: pulls[0]?.number, action: 'none', reason: 'ignored' });
  expect(pulls.map((pull) => github.labelsOn(pull))).toEqual([[], ['stale']]);
});

test("a workflow of 0.1.0 pays for no model once it sets the day's dollars to 0", async () => {
  const { github, model, runOn, lastEvent } = await startActions();
  const issue = github.openIssue(BUG_REPORT);
  const opened = lastEvent();

  const late = await runOn(opened, ['--apply'], { ...model.env, REPOKEEPER_DAILY_DOLLARS: '0' });
  expect(late).toMatchObject({ exitCode: 75, stderr: expect.stringMatching(/budget.*run this again/) });
  expect(late.stderr).not.toContain('goes on');
  expect({ turns: model.turns, writes: github.writes }).toEqual({ turns: 0, writes: [] });

  await runOn(opened, ['--apply'], { ...model.env, REPOKEEPER_DAILY_DOLLARS: '1' });
  expect(github.commentsOn(issue)).toHaveLength(1);
});

test('a pull request is reviewed once, from its commits alone', async () => {
  const { github, runOn, lastEvent } = await startActions();
  const pull = github.openPullRequest({
    changes: { 'notes.ts': `${'<'.repeat(7)} HEAD\na\n${'='.repeat(7)}\nb\n${'>'.repeat(7)} other\n` },
  });
  const opened = lastEvent();

  expect(await runOn(opened, ['--apply'], {})).toMatchObject({ exitCode: 0 });
  await runOn(opened, ['--apply'], {});

  expect(github.reviewsOn(pull)).toMatchObject([{ state: 'CHANGES_REQUESTED' }]);
});

test('an event that no job uses asks GitHub nothing, and a bad file is named', async () => {
  const { github, runOn } = await startActions();

  expect(await runOn({ name: 'push', payload: {} })).toMatchObject({
    exitCode: 0,
    stdout: expect.stringContaining('Nothing to do'),
  });
  expect(await runOn({ name: 'issues', payload: { action: 'opened' } })).toMatchObject({
    exitCode: 2,
    stderr: expect.stringMatching(/event\.json: repository is missing/),
  });
  expect(await runCli(['event'])).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('--name') });
  expect(github.requests).toEqual([]);
});
