import { describe, expect, test } from 'vitest';
import { DAY_MS, HOUR_MS } from '../../../shared/core/time.ts';
import { startApp, type AppOptions } from '../../support/app.ts';
import type { Comment } from '../../support/github/index.ts';
import { scriptedModel } from '../../support/model/index.ts';
import { qualityAnswer } from '../../support/triage-answers.ts';
import { abandonedPull, ourComments, runAfterDays, startStaleApp, warnedPull } from '../stale/scenes.ts';

const reactionsTo = (comment: Comment) => comment.reactions.map(({ content }) => content);

async function triagedIssue(options: AppOptions = {}, answer = qualityAnswer('FEATURE')) {
  const model = scriptedModel({ quality: answer });
  const app = await startApp({ model, only: ['triage', 'commands', 'stale', 'stale-scan'], ...options });
  const issue = app.github.openIssue({ title: 'Add a dark theme', body: 'It would help at night.' });
  await app.settle();
  async function say(author: string, body: string) {
    const comment = app.github.comment(issue, { author, body });
    await app.settle();
    return reactionsTo(comment);
  }
  return { app, github: app.github, model, issue, say };
}

describe('who may command', () => {
  test('the real role decides, not the association', async () => {
    const { github, model, say } = await triagedIssue();
    github.setAssociation('bystander', 'MEMBER');
    expect(await say('bystander', '/repokeeper triage')).toEqual(['confused']);
    expect(await say('reporter', '/repokeeper ignore')).toEqual(['confused']);
    expect(model.turns).toBe(1);

    github.setRole(github.repository, 'triager', 'triage');
    github.setAssociation('triager', 'NONE');
    expect(await say('triager', '/repokeeper triage')).toEqual(['eyes']);
    expect(model.turns).toBe(2);
  });

  test("a bot's command, a quoted one and one from before the installation do nothing", async () => {
    const { app, github, model, issue, say } = await triagedIssue();
    const old = github.comment(issue, { author: 'maintainer', body: '/repokeeper ignore' });
    github.takeEvents();
    app.clock.advance(HOUR_MS);
    github.install('acme').createdAt = github.timestamp();
    await app.runSchedule('sweep');
    github.setRole(github.repository, 'helper[bot]', 'admin');
    expect(await say('helper[bot]', '/repokeeper triage')).toEqual([]);
    expect(await say('maintainer', '> /repokeeper triage\n\nWhy would I?')).toEqual([]);
    expect([reactionsTo(old), model.turns]).toEqual([[], 1]);
  });

  test('a flood of refused commands gets one reply, and does not hide a real one', async () => {
    const { app, github, issue, say } = await triagedIssue();
    for (let count = 0; count < 22; count++)
      github.comment(issue, { author: 'bystander', body: '/repokeeper what' });
    github.takeEvents();
    expect(await say('maintainer', '/repokeeper ignore')).toEqual(['eyes']);
    expect(ourComments(app, issue)).toHaveLength(1);
  });
});

describe('commands that run a job', () => {
  test('one delivered twice runs it once', async () => {
    const { app, github, model, issue } = await triagedIssue();
    github.comment(issue, { author: 'maintainer', body: '/repokeeper triage' });
    const events = github.takeEvents();
    await app.deliver([...events, ...events]);
    await app.settle({ workers: 2 });
    expect(model.turns).toBe(2);
  });

  test('one that arrives mid-run waits for the run, and then runs', async () => {
    const { app, github, model } = await triagedIssue({ config: { duplicates: { issues: false } } });
    const issue = github.openIssue({ title: 'Add a light theme', body: 'It would help by day.' });
    let command: Comment | undefined;
    github.onRequest = async ({ operation }) => {
      if (operation !== 'issues/add-labels' || command) return;
      command = github.comment(issue, { author: 'maintainer', body: '/repokeeper triage' });
      await app.deliver();
      await app.drainQueue();
    };
    await app.settle();
    expect([reactionsTo(command!), model.turns, github.labelsOn(issue)]).toEqual([
      ['eyes'],
      3,
      ['enhancement'],
    ]);
  });

  test('triage on a pull request is explained once, and triages nothing', async () => {
    const { app, github, model } = await triagedIssue();
    const pull = github.openPullRequest();
    const commands = [1, 2].map(() =>
      github.comment(pull, { author: 'maintainer', body: '/repokeeper triage' }),
    );
    await app.settle();
    expect(commands.map(reactionsTo)).toEqual([['confused'], ['confused']]);
    expect(ourComments(app, pull)).toEqual([expect.stringContaining('`/repokeeper review`')]);
    expect([model.turns, github.labelsOn(pull)]).toEqual([1, []]);
  });

  test('review and duplicates run again on an unchanged pull request', async () => {
    const app = await startApp({ only: ['commands', 'review', 'duplicates'] });
    const pull = abandonedPull(app);
    await app.settle();
    const command = app.github.comment(pull, {
      author: 'maintainer',
      body: '/repokeeper review\n/repokeeper duplicates',
    });
    await app.settle();
    const { review, duplicates } = (await app.record(pull))!.jobs;
    expect([review?.finished?.request, duplicates?.finished?.request]).toEqual([command.id, command.id]);
  });

  test('a misspelt command and a job that is off each get a line', async () => {
    const { app, issue, say } = await triagedIssue({ config: { duplicates: { enabled: false } } });
    await say('maintainer', '/repokeeper triag');
    await say('maintainer', '/repokeeper duplicates');
    expect(ourComments(app, issue)).toEqual([
      expect.stringContaining('`/repokeeper help`'),
      expect.stringContaining('turned off'),
    ]);
  });
});

test('ignore lifts the mark and leaves the item alone until `ignore off`', async () => {
  const { app, github, pull } = await warnedPull();
  github.comment(pull, { author: 'maintainer', body: '/repokeeper ignore' });
  await app.settle();
  await runAfterDays(app, 100);
  expect([pull.state, github.labelsOn(pull), ourComments(app, pull).length]).toEqual(['open', [], 1]);

  github.comment(pull, { author: 'maintainer', body: '/repokeeper ignore off' });
  await app.settle();
  await runAfterDays(app, 30);
  expect(github.labelsOn(pull)).toEqual(['stale']);
});

describe('explain', () => {
  test('posts the reasons, and edits that comment when asked again', async () => {
    const { app, issue, say } = await triagedIssue();
    for (let count = 0; count < 2; count++)
      expect(await say('maintainer', '/repokeeper explain')).toEqual(['eyes']);
    expect(ourComments(app, issue)).toEqual([expect.stringContaining('The report reads as FEATURE.')]);
  });

  test('says nothing of a vulnerability', async () => {
    const { app, issue, say } = await triagedIssue({}, qualityAnswer('OK', { vulnerability: true }));
    const before = ourComments(app, issue);
    expect(await say('maintainer', '/repokeeper explain')).toEqual(['confused']);
    expect(ourComments(app, issue)).toEqual(before);
  });
});

describe('the way back', () => {
  async function closedPull() {
    const scene = await warnedPull();
    await runAfterDays(scene.app, 7);
    scene.app.clock.advance(DAY_MS);
    return scene;
  }

  test.each([
    ['reporter', 'I am back.', 'open'],
    ['reporter', '/repokeeper reopen', 'open'],
    ['maintainer', '/repokeeper reopen', 'open'],
    ['maintainer', 'Thanks anyway.', 'closed'],
    ['bystander', '/repokeeper reopen', 'closed'],
  ])('after our close, %s saying "%s" leaves it %s', async (author, body, state) => {
    const { app, github, pull } = await closedPull();
    github.comment(pull, { author, body });
    await app.settle();
    await runAfterDays(app, 1);
    expect([pull.state, github.labelsOn(pull)]).toEqual([state, state === 'open' ? [] : ['stale']]);
  });

  test('it reopens cleanly when the answer to the reopening is lost', async () => {
    const { app, github, pull } = await closedPull();
    github.dropNextResponse('update-issue');
    github.comment(pull, { body: 'I am back.' });
    await app.settle();
    expect([pull.state, github.labelsOn(pull)]).toEqual(['open', []]);
  });

  test('a pull request that GitHub will not reopen gets one explanation, and a later reply tries again', async () => {
    const { app, github, pull } = await closedPull();
    for (const body of ['I have rebased it.', 'Hello?']) {
      github.failNext(
        'update-issue',
        422,
        {},
        'state cannot be changed. The branch was force-pushed or recreated.',
      );
      github.comment(pull, { body });
      await app.settle();
    }
    expect([pull.state, github.labelsOn(pull), ourComments(app, pull).slice(2)]).toEqual([
      'closed',
      ['stale', 'needs-human'],
      [expect.stringContaining('open a new pull request')],
    ]);

    github.comment(pull, { body: 'The branch is back as it was.' });
    await app.settle();
    expect([pull.state, github.labelsOn(pull)]).toEqual(['open', []]);
  });

  test('what a maintainer closed stays closed', async () => {
    const app = await startStaleApp();
    const pull = app.github.closeItem(abandonedPull(app));
    const command = app.github.comment(pull, { body: '/repokeeper reopen' });
    await app.settle();
    expect([pull.state, reactionsTo(command)]).toEqual(['closed', ['confused']]);
  });

  test('a report wrongly closed as spam comes back, and goes to a maintainer', async () => {
    const { app, github, issue, say } = await triagedIssue({}, qualityAnswer('SPAM'));
    await runAfterDays(app, 3);
    expect(issue.state).toBe('closed');
    await say('reporter', 'This is a real request.');
    await runAfterDays(app, 10);
    expect([issue.state, github.labelsOn(issue)]).toEqual(['open', ['needs-human']]);
  });
});
