import { describe, expect, test } from 'vitest';
import { DAY_MS, HOUR_MS, MINUTE_MS } from '../../../shared/core/time.ts';
import { claim, readSnapshot } from '../../../shared/runner/lease.ts';
import { startApp, type App, type AppOptions } from '../../support/app.ts';
import { reply, scriptedModel } from '../../support/model/index.ts';
import { BUG_REPORT, qualityAnswer, TRIAGE_FILES, triageAnswers } from '../../support/triage-answers.ts';
import { abandonedPull, ourComments, runAfterDays, warnedPull } from '../stale/scenes.ts';

async function startSweeping(options: AppOptions = {}) {
  const model = scriptedModel({ quality: qualityAnswer('NEEDS_INFO') });
  const app = await startApp({ model, only: ['sweep', 'triage', 'commands'], ...options });
  const open = (title = 'It does not work') =>
    app.github.openIssue({ title, body: 'Nothing happens when I use it.' });
  return { app, github: app.github, model, open };
}

/** The next sweep, with every webhook lost. */
async function sweep(app: App, afterMs = 15 * MINUTE_MS): Promise<void> {
  app.clock.advance(afterMs);
  await app.runSchedule('sweep', { dropEvents: true, withinMs: DAY_MS });
}

describe('with every webhook dropped', () => {
  test('one sweep triages each new issue exactly once, at a pace GitHub allows, and a second writes nothing', async () => {
    const { app, github, model, open } = await startSweeping();
    const issues = Array.from({ length: 105 }, (_, index) => open(`Fault ${index}`));
    await sweep(app);
    expect(issues.map((issue) => ourComments(app, issue).length)).toEqual(issues.map(() => 1));
    expect(github.requests.filter(({ status }) => status === 403 || status === 429)).toEqual([]);

    github.requests.length = 0;
    await sweep(app);
    expect(github.requestsTo('timeline')).toEqual([]);
    expect([github.writes, model.requestsFor('quality').length]).toEqual([[], 105]);
  });

  test("a bot's pull request gets its check, once", async () => {
    const { app, github, model } = await startSweeping({ only: ['sweep', 'review'] });
    const pull = github.openPullRequest({ author: 'updater[bot]', changes: { 'a.js': 'run();' } });
    await sweep(app);
    await sweep(app);
    expect(pull.repository.checkRuns).toMatchObject([{ conclusion: 'success' }]);
    expect([github.writes.length, model.turns]).toEqual([1, 0]);
  });

  test("a bot's pull request that has only its check is reviewed once `review.bots` is set", async () => {
    const { app, github } = await startSweeping({ only: ['sweep', 'review'], model: undefined });
    const pull = github.openPullRequest({ author: 'updater[bot]', changes: { 'a.js': 'debugger;' } });
    await sweep(app);
    app.configure({ review: { bots: true, checkers: false } });
    github.comment(pull, { body: 'Ready?' });
    await sweep(app);
    expect(github.reviewCommentsOn(pull)).toHaveLength(1);
  });

  test('an answer, an edit and a command are each picked up', async () => {
    const { app, github, model, open } = await startSweeping();
    const [answered, edited, commanded] = [open(), open(), open(), open()];
    await sweep(app);
    github.comment(answered, { body: 'Version 2 on Linux.' });
    github.editIssue(edited, { body: 'Nothing happens in version 2.' });
    github.comment(commanded, { author: 'maintainer', body: '/repokeeper triage' });
    await sweep(app);
    await sweep(app);
    expect(model.requestsFor('quality')).toHaveLength(4 + 3);
  });

  test('`ignore off` brings the work that was passed over while the item was ignored', async () => {
    const { app, github, model, open } = await startSweeping();
    const issue = open();
    github.comment(issue, { author: 'maintainer', body: '/repokeeper ignore' });
    await sweep(app);
    github.comment(issue, { author: 'bystander', body: '/repokeeper ignore off' });
    await sweep(app);
    expect([(await app.record(issue))?.ignored, model.turns]).toEqual([true, 0]);

    github.comment(issue, { author: 'maintainer', body: '/repokeeper ignore off' });
    await sweep(app);
    await sweep(app);
    expect([(await app.record(issue))?.ignored, model.turns]).toEqual([false, 1]);
  });

  test.each(['edit', 'answer'])(
    'an %s made while triage was writing is not taken for our own change',
    async (kind) => {
      const { app, github, model, open } = await startSweeping();
      const issue = open();
      github.onResponse = ({ operation }) => {
        if (operation !== 'issues/add-labels') return;
        github.onResponse = undefined;
        if (kind === 'edit') github.editIssue(issue, { body: 'Nothing happens in version 2.' });
        else github.comment(issue, { body: 'Version 2 on Linux.' });
      };
      await sweep(app);
      expect(model.turns).toBe(1);
      await sweep(app);
      expect(model.turns).toBe(2);
    },
  );

  test('a pull request is checked and reviewed, a push is reviewed, and the index is refreshed', async () => {
    const app = await startApp({ only: ['sweep', 'review', 'duplicates', 'index'] });
    const pull = app.github.openPullRequest({ changes: { 'a.js': 'export const a = 1;\n' } });
    await sweep(app);
    const first = (await app.record(pull))?.jobs;
    expect(first).toMatchObject({ review: { finished: {} }, duplicates: { finished: {} } });
    expect((await app.record(0))?.jobs.index?.finished).toBeDefined();

    app.github.push(pull, { changes: { 'a.js': 'export const a = 2;\n' } });
    await sweep(app);
    expect((await app.record(pull))?.jobs.review?.finished?.fingerprint).not.toBe(
      first?.review?.finished?.fingerprint,
    );
  });

  test('a pull request from before the installation is reviewed after a push, and not after a comment', async () => {
    const app = await startApp({ only: ['sweep', 'review'] });
    const old = () =>
      app.github.openPullRequest({ changes: { 'a.js': 'a();\n' }, createdAt: '2026-01-01T00:00:00Z' });
    const [pushed, discussed] = [old(), old()];
    app.clock.advance(DAY_MS);
    app.github.push(pushed, { changes: { 'a.js': 'b();\n' } });
    app.github.comment(discussed, { author: 'bystander', body: 'Any news?' });
    await sweep(app);
    expect((await app.record(pushed))?.jobs.review?.finished).toBeDefined();
    expect(await app.record(discussed)).toBeUndefined();
  });

  test('a reply lifts our mark, and reopens what we closed', async () => {
    const { app, github, pull } = await warnedPull();
    const closed = abandonedPull(app);
    const sweptStale = () => app.logs.filter(({ job, cause }) => job === 'stale' && cause === 'sweep');
    await sweep(app);
    expect(sweptStale()).toEqual([]);
    github.comment(pull, { body: 'Soon.' });
    await sweep(app);
    expect(sweptStale()).not.toEqual([]);
    expect(github.labelsOn(pull)).toEqual([]);

    for (const days of [30, 7]) await runAfterDays(app, days);
    await sweep(app);
    expect(closed.state).toBe('closed');
    github.comment(closed, { body: 'I am back.' });
    await sweep(app);
    expect(closed.state).toBe('open');
  });
});

test('a closing notice is withdrawn when its label was taken off while we wrote it', async () => {
  const { app, github, open } = await startSweeping({
    model: scriptedModel({ quality: qualityAnswer('SPAM') }),
  });
  const issue = open();
  github.onResponse = ({ operation }) => {
    if (operation === 'issues/add-labels') github.removeLabel(issue, 'auto-close');
  };
  await app.settle();
  await sweep(app);

  expect(github.commentsOn(issue).map(({ body }) => body)).toEqual([expect.stringContaining('withdrawn')]);
});

test('a quiet repository costs one conditional request', async () => {
  const { app, github, open } = await startSweeping();
  open();
  for (let count = 0; count < 2; count++) await sweep(app);
  github.requests.length = 0;
  await sweep(app);
  expect(
    github.requests.filter(({ path }) => path.startsWith('/repos/')).map(({ status }) => status),
  ).toEqual([304]);
});

test('it leaves alone what predates the installation, even when someone comments on it', async () => {
  const { app, github, model } = await startSweeping();
  const old = github.openIssue({ title: 'An old report', createdAt: '2026-01-01T00:00:00Z' });
  github.comment(old, { author: 'bystander', body: 'Me too.' });
  await sweep(app);
  expect([model.turns, github.writes]).toEqual([0, []]);
});

test('an issue that waits for a person is not tried again', async () => {
  const { app, github, model, open } = await startSweeping();
  model.script = { quality: 'not JSON' };
  const issue = open();
  await sweep(app);
  expect(github.labelsOn(issue)).toEqual(['needs-human']);
  const turns = model.turns;
  github.comment(issue, { body: 'Hello?' });
  await sweep(app);
  expect(model.turns).toBe(turns);
});

test('work put off by an outage longer than its task lives is finished afterwards', async () => {
  const { app, model, open } = await startSweeping();
  model.script = { quality: reply.status(503, { retryAfterSeconds: 6 * 3600 }) };
  const issue = open();
  await app.settle({ withinMs: 3 * DAY_MS });
  expect([app.queue.nextDueAtMs(), ourComments(app, issue)]).toEqual([undefined, []]);

  model.script = { quality: qualityAnswer('NEEDS_INFO') };
  await sweep(app, DAY_MS);
  expect(ourComments(app, issue)).toHaveLength(1);
});

test('a saved plan whose task was lost is applied in a quiet repository, without the model', async () => {
  const { app, github, model, open } = await startSweeping();
  const issue = open();
  github.secondaryRateLimit('add-labels', 2 * 3600);
  await app.runSchedule('sweep', { dropEvents: true });
  app.clock.advance(3 * HOUR_MS);
  app.queue.finish(app.queue.take('scheduled')!.id);
  await sweep(app);
  expect([ourComments(app, issue).length, model.turns]).toEqual([1, 1]);
});

test("a dead worker's item is taken over once its lease has expired, however old the item", async () => {
  const { app, github } = await startSweeping();
  const issue = github.openIssue({ title: 'It does not work', createdAt: '2026-01-01T00:00:00Z' });
  const task = app.task('triage', issue);
  const bid = {
    job: task.job,
    fingerprint: 'died',
    forced: false,
    finishedAtRead: undefined,
  };
  await claim(app.services, task, await readSnapshot(app.store, task), bid, issue.title);
  await sweep(app, MINUTE_MS);
  expect(ourComments(app, issue)).toEqual([]);
  await sweep(app);
  expect(ourComments(app, issue)).toHaveLength(1);
});

describe('nothing is lost', () => {
  test('from shadow mode to live', async () => {
    const { app, github, open } = await startSweeping({ config: { mode: 'shadow' } });
    const issue = open();
    const command = github.comment(open(), { author: 'maintainer', body: '/repokeeper triage' });
    await sweep(app, HOUR_MS);
    open();
    await sweep(app, HOUR_MS);
    expect(github.writes).toEqual([]);

    app.configure({ mode: 'live' });
    await sweep(app);
    expect([ourComments(app, issue).length, command.reactions.length]).toEqual([1, 1]);
  });

  test('from no model to a model', async () => {
    const { app, github } = await startSweeping({ model: undefined, files: TRIAGE_FILES });
    const issue = github.openIssue(BUG_REPORT);
    for (let count = 0; count < 3; count++) await sweep(app);
    expect(github.labelsOn(issue)).toEqual([]);

    app.services.model = scriptedModel(triageAnswers());
    await sweep(app);
    expect(github.labelsOn(issue)).toContain('ready-for-code');
  });
});
