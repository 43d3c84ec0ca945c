import { randomBytes } from 'node:crypto';
import { gunzipSync } from 'node:zlib';
import { expect, onTestFinished, test, vi } from 'vitest';
import { cacheKeyFrom, decryptStore } from '../../infra/workflow/saved-store.ts';
import { DAY_MS, HOUR_MS, MINUTE_MS } from '../../shared/core/time.ts';
import { abandonedPull } from '../jobs/stale/scenes.ts';
import { actionsOf } from '../support/github/routes/actions.ts';
import { startOpenAiServer, type Script } from '../support/model/index.ts';
import { BUG_REPORT, qualityAnswer, SOURCE_FILE, triageAnswers } from '../support/triage-answers.ts';
import { DAILY, startRunner } from './runner.ts';

const CLEAN = { review_comments: [], summary: 'Fine.' };
const CONFLICT = `${'<'.repeat(7)} HEAD\na\n${'='.repeat(7)}\nb\n${'>'.repeat(7)} other\n`;
const newSecret = () => randomBytes(20).toString('hex');

async function start(script: Script = { ...triageAnswers(), '*': CLEAN }) {
  vi.useFakeTimers({ toFake: ['Date'], shouldAdvanceTime: true, now: Date.parse('2027-03-01T08:00Z') });
  onTestFinished(() => void vi.useRealTimers());
  const model = await startOpenAiServer(script);
  onTestFinished(() => model.close());
  const { env } = model;
  const wait = (ms: number) => vi.setSystemTime(Date.now() + ms);
  return { ...(await startRunner({ env })), model, env, wait };
}

test('a new issue is triaged, with a summary and outputs, and the daily run neither pays nor posts again', async () => {
  const { github, model, caches, run, runOnLast, wait } = await start();
  const issue = github.openIssue(BUG_REPORT);

  const opened = await runOnLast();

  expect(opened).toMatchObject({ exitCode: 0, outputs: { triage: 'OK', review: '', changed: 'true' } });
  expect(opened.summary).toMatch(/^\| #1 \| triage \| .+ \|$/m);
  expect(opened.summary).not.toContain('| stale |');
  expect(Number(opened.outputs.dollars)).toBeGreaterThan(0);
  expect([github.commentsOn(issue).length, caches.size]).toEqual([1, 0]);

  github.openPullRequest({ changes: { 'src/clean.ts': 'export const clean = 1;\n' } });
  await runOnLast();
  const before = [github.writes.length, model.turns];
  for (const ms of [HOUR_MS, DAY_MS]) {
    wait(ms);
    expect(await run(DAILY)).toMatchObject({ exitCode: 0, outputs: { changed: 'false' } });
  }
  expect([github.writes.length, model.turns, caches.size]).toEqual([...before, 2]);
});

test('a mention and a reply in a review thread are each answered once', async () => {
  const source = { path: SOURCE_FILE, line: 1, quote: 'export function parsePrice(text: string): number {' };
  const answer = {
    reply_is: 'question',
    comment_is: 'question',
    known: true,
    answer: 'It is read with no check.',
    sources: [source],
  };
  const { github, run, runOnLast, wait } = await start({ review: CLEAN, 'review-quick': CLEAN, '*': answer });
  const pull = github.openPullRequest({ changes: { 'notes.ts': CONFLICT } });
  expect((await runOnLast()).outputs.review).toBe('REQUEST_CHANGES');
  const answers = () =>
    [github.commentsOn(pull), github.reviewCommentsOn(pull)].map(
      (comments) => comments.filter(({ body }) => body.includes(answer.answer)).length,
    );

  github.comment(pull, { author: 'maintainer', body: '/repokeeper ask How is a price read?' });
  await runOnLast();
  github.replyToThread(github.reviewCommentsOn(pull)[0]!, {
    author: 'maintainer',
    body: 'Why is this a fault?',
  });
  const reply = github.takeEvents().find(({ name }) => name === 'pull_request_review_comment')!;
  const pull_request = {
    ...(reply.payload.pull_request as object),
    head: { repo: { full_name: 'acme/widgets' } },
  };
  const fromFork = { ...pull_request, head: { repo: { full_name: 'stranger/widgets' } } };
  expect((await run({ ...reply, payload: { ...reply.payload, pull_request: fromFork } })).requests).toEqual(
    [],
  );
  await run({ ...reply, payload: { ...reply.payload, pull_request } });
  expect(answers()).toEqual([1, 1]);

  wait(HOUR_MS);
  await run(DAILY);
  expect(answers()).toEqual([1, 1]);
});

test('a command is carried out once, also one whose own run was cancelled', async () => {
  const { github, model, runOnLast, wait } = await start();
  const issue = github.openIssue(BUG_REPORT);
  await runOnLast();
  const turnsOfTriage = model.turns;

  github.comment(issue, { author: 'maintainer', body: '/repokeeper triage' });
  for (const body of ['/repokeeper help', '/repokeeper rules']) {
    wait(MINUTE_MS);
    github.comment(issue, { author: 'maintainer', body });
    await runOnLast();
    expect(model.turns).toBe(2 * turnsOfTriage);
  }
});

test('the daily run warns what was abandoned and makes up for a lost event, but leaves the backlog alone', async () => {
  const { github, repository, run, wait } = await start({
    ...triageAnswers(),
    whose_turn: { waiting_on: 'author' },
    '*': CLEAN,
  });
  const abandoned = abandonedPull({ github });
  wait(40 * DAY_MS);
  const older = github.openIssue({ ...BUG_REPORT, title: 'From before the workflow' });
  wait(HOUR_MS);
  actionsOf(repository).workflows[0]!.created_at = github.timestamp();
  const lost = github.openIssue(BUG_REPORT);
  wait(HOUR_MS);
  const stillRunning = github.openIssue({ ...BUG_REPORT, title: 'Its own run has just begun' });

  const { summary, exitCode } = await run(DAILY);

  expect([older, lost, stillRunning].map((issue) => github.labelsOn(issue).length > 0)).toEqual([
    false,
    true,
    false,
  ]);
  expect([exitCode, github.labelsOn(abandoned)]).toEqual([0, ['stale']]);
  expect(summary).toContain(`| #${abandoned.number} | stale | warn`);
});

test("the daily sweep leaves 400 of the hour's requests to events", async () => {
  const { github, run, wait } = await start({ quality: qualityAnswer('FEATURE'), '*': {} });
  const issues = [1, 2, 3, 4, 5, 6].map((count) =>
    github.openIssue({ ...BUG_REPORT, title: `Wish ${count}` }),
  );
  github.limits.requestsPerHour = 440;
  wait(HOUR_MS);

  expect((await run(DAILY)).requests.length).toBeLessThan(70);
  expect(new Set(issues.map((issue) => github.labelsOn(issue).length))).toEqual(new Set([1, 0]));
});

test('nothing that others can read tells of a vulnerability, and only its own key opens the cache', async () => {
  const { github, repository, caches, env, run, runOnLast, wait } = await start({
    quality: qualityAnswer('OK', { vulnerability: true }),
  });
  const report = {
    title: 'A token is shown',
    body: 'The price page shows the token of another person when I reload.',
  };
  github.openIssue(report);
  const opened = await runOnLast();
  github.comment(1, { body: '/repokeeper ask Where does it come from?' });
  const commented = await runOnLast();
  expect(github.commentsOn(1).at(-1)?.body).toContain('so I do not answer here');
  github.openIssue(report);
  wait(HOUR_MS);
  const daily = await run(DAILY);

  expect([opened.exitCode, daily.exitCode, github.labelsOn(2)]).toEqual([0, 0, ['needs-human']]);
  for (const { log, summary, outputs } of [opened, commented, daily])
    expect(log + summary + JSON.stringify(outputs)).not.toMatch(/vulnerab|secur|confiden/i);
  const [file] = [...caches.values()] as [Buffer];
  const keyOf = (secrets: object) =>
    cacheKeyFrom({ ...secrets, GITHUB_REPOSITORY_ID: String(repository.id) })!;
  expect(JSON.stringify(decryptStore(file, keyOf(env)))).toContain('confidential');
  expect(decryptStore(file, keyOf({ OPENAI_API_KEY: newSecret() }))).toBeUndefined();
  expect(() => gunzipSync(file.subarray(12, -16))).toThrow('incorrect header');
  expect(file.includes('confidential')).toBe(false);
});

test('with no secret fit for a key nothing is saved, and a new key or a damaged cache starts afresh', async () => {
  const { github, caches, run, runOnLast } = await start();

  expect((await run(DAILY, { env: { OPENAI_API_KEY: 'ollama' } })).summary).toContain('Nothing is kept');
  expect(await run(DAILY, { inputs: { 'cache-secret': 'short' } })).toMatchObject({ exitCode: 2 });
  expect(caches.size).toBe(0);

  await run(DAILY, { inputs: { 'cache-secret': newSecret() } });
  github.openIssue(BUG_REPORT);
  expect((await runOnLast()).outputs.triage).toBe('OK');
  caches.set('repokeeper-store-0', Buffer.from('cut'));
  expect((await run(DAILY)).exitCode).toBe(0);
});

test('a saved record is not believed once its item has changed', async () => {
  const { github, repository, run, runOnLast, wait } = await start();
  const pull = github.openPullRequest({ changes: { 'a.ts': 'export const a = 1;\n' } });
  wait(HOUR_MS);
  await run(DAILY);
  github.push(pull, { changes: { 'notes.ts': CONFLICT } });
  await runOnLast();
  // Its run is taken for a failed one, so that the sweep looks at it.
  actionsOf(repository).runs.at(-1)!.conclusion = 'cancelled';
  const before = github.writes.length;

  wait(DAY_MS);
  await run(DAILY);

  expect([github.reviewCommentsOn(pull).length, github.writes.length]).toEqual([1, before]);
});

test("past the day's runs the model is not used, and the next daily run does the work", async () => {
  const { github, model, run, runOnLast, wait } = await start({ quality: qualityAnswer('FEATURE'), '*': {} });
  const inputs = { 'runs-a-day': '1' };
  github.addLabel(github.openIssue({ ...BUG_REPORT, title: 'A skipped run does not count' }), 'bug');
  await runOnLast({ inputs });
  github.openIssue({ title: 'Dark mode', body: 'Please add a dark theme to the settings page.' });
  expect((await runOnLast({ inputs })).outputs.triage).toBe('FEATURE');
  const { turns } = model;

  const late = github.openIssue({
    title: 'Export',
    body: 'Please let me export my orders as a spreadsheet.',
  });
  expect(await runOnLast({ inputs })).toMatchObject({
    exitCode: 75,
    summary: expect.stringContaining('runs-a-day'),
  });
  expect([model.turns, github.labelsOn(late)]).toEqual([turns, []]);

  wait(HOUR_MS);
  await run(DAILY, { inputs });
  expect(github.labelsOn(late)).toEqual(['enhancement']);
});

test('a run stops at its own dollars', async () => {
  const { github, model, runOnLast } = await start();
  github.openIssue(BUG_REPORT);

  expect((await runOnLast({ inputs: { 'dollars-a-run': '0.000001' } })).summary).toContain('budget');
  expect(model.turns).toBe(1);
});

test('a pull request among 70 open ones costs few requests, and still meets its duplicate', async () => {
  const { github, run, runOnLast, wait } = await start();
  const change = (count: number) => ({
    changes: { [`src/part${count}.ts`]: `export const part = ${count};\n` },
  });
  for (let count = 1; count <= 70; count++)
    github.openPullRequest({ title: `Part ${count}`, ...change(count) });
  wait(3 * DAY_MS);
  const open = async (count: number) => {
    const pull = github.openPullRequest({ author: 'newcomer', title: 'An improvement', ...change(count) });
    const { requests } = await runOnLast();
    expect(
      github
        .commentsOn(pull)
        .map(({ body }) => body)
        .join(),
    ).toContain(`#${count}`);
    // A 304 does not count against the limit.
    return requests.filter(({ status }) => status !== 304).length;
  };

  const cold = await open(12);
  await run(DAILY);
  const warm = await open(13);

  expect(cold).toBeLessThan(40);
  expect(warm).toBeLessThan(cold - 4);
});

test('in shadow mode, the daily run names the warning that it kept back', async () => {
  const { github, run, wait, env } = await start({ whose_turn: { waiting_on: 'author' }, '*': CLEAN });
  const { number } = abandonedPull({ github });
  wait(40 * DAY_MS);
  const before = github.writes.length;

  const { summary } = await run(DAILY, { env: { ...env, REPOKEEPER_SHADOW: 'true' } });

  expect(summary).toContain(`| #${number} | stale | shadow mode: warn`);
  expect(github.writes).toHaveLength(before);
});
