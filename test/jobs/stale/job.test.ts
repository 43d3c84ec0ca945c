import { describe, expect, test } from 'vitest';
import { DAY_MS } from '../../../shared/core/time.ts';
import { readConversation } from '../../../shared/github/conversation.ts';
import { openRepository, repositoryClient } from '../../../shared/github/repository.ts';
import { readTimelines, withStatus } from '../../../shared/github/timelines.ts';
import type { ItemEvent } from '../../../shared/core/subject.ts';
import type { App } from '../../support/app.ts';
import { scriptedModel } from '../../support/model/index.ts';
import { qualityAnswer } from '../../support/triage-answers.ts';
import { abandonedPull, ourComments, runAfterDays, startStaleApp, warnedPull } from './scenes.ts';

const lastScan = async (app: App) => (await app.record(0))?.jobs['stale-scan'];

describe('an abandoned pull request', () => {
  test('is warned once, under the label as the repository spells it, and closed on the announced date', async () => {
    const { app, github, pull } = await warnedPull({ repository: { labels: ['Stale'] } });
    for (let day = 1; day < 7; day++) await runAfterDays(app, 1);
    expect(github.labelsOn(pull)).toEqual(['Stale']);
    expect(ourComments(app, pull)).toEqual([expect.stringContaining('closed on **2027-04-07**')]);
    expect(pull.state).toBe('open');

    await runAfterDays(app, 1);
    expect(pull.closedAt).toMatch(/^2027-04-07/);
    expect(ourComments(app, pull)[1]).toContain('reply here or comment `/repokeeper reopen`');
  });

  test.each(['push', 'thread reply'])('loses its mark at once on a %s', async (kind) => {
    const { app, github, pull } = await warnedPull();
    if (kind === 'push') github.push(pull, { files: [{ filename: 'b.txt' }] });
    else github.replyToThread(github.reviewCommentsOn(pull)[0]!, { body: 'Because.' });
    await app.settle();
    expect(github.labelsOn(pull)).toEqual([]);

    await runAfterDays(app, 60);
    expect(ourComments(app, pull)).toHaveLength(1);
    expect((await lastScan(app))?.result).toMatchObject({
      waiting: [{ number: pull.number, reason: 'its author has answered' }],
    });
  });

  test('stays open when the 150th comment is a reply whose webhook was lost', async () => {
    const { app, github, pull } = await warnedPull();
    for (let count = 0; count < 148; count++)
      github.comment(pull, { author: 'coverage[bot]', body: 'Coverage is unchanged.' });
    github.comment(pull, { author: 'bystander', body: 'I still need this.' });
    await runAfterDays(app, 7);
    expect([pull.state, github.labelsOn(pull)]).toEqual(['open', []]);
  });

  test('stays open, with no word of a close, when a reply comes between our comment and the close', async () => {
    const { app, github, pull } = await warnedPull();
    github.onResponse = ({ operation }) => {
      if (operation === 'issues/create-comment') github.comment(pull, { body: 'Wait!' });
    };
    await runAfterDays(app, 7);
    expect([pull.state, github.labelsOn(pull), ourComments(app, pull).length]).toEqual(['open', [], 1]);
  });

  test('is not closed again after a maintainer reopens it', async () => {
    const { app, github, pull } = await warnedPull({ config: { stale: { closedLabel: 'abandoned' } } });
    await runAfterDays(app, 7);
    expect(github.labelsOn(pull)).toEqual(['stale', 'abandoned']);
    github.reopenItem(pull);
    for (const days of [1, 40, 10]) await runAfterDays(app, days);
    expect([pull.state, github.labelsOn(pull), ourComments(app, pull).length]).toEqual(['open', [], 2]);
  });

  test('is neither closed nor warned again once a maintainer deletes the warning', async () => {
    const { app, github, pull } = await warnedPull();
    github.deleteComment(github.commentsOn(pull)[0]!);
    for (const days of [7, 7]) await runAfterDays(app, days);
    expect([pull.state, ourComments(app, pull)]).toEqual(['open', []]);
  });

  test("is not closed on a person's copy of our marker", async () => {
    const app = await startStaleApp();
    const pull = abandonedPull(app);
    app.github.addLabel(pull, 'stale');
    app.github.comment(pull, { author: 'bystander', body: '<!-- repokeeper:stale/x/2027-03-02 -->' });
    await runAfterDays(app, 31);
    expect([pull.state, ourComments(app, pull).length]).toEqual(['open', 1]);
  });

  test('is warned only by the daily run, and only in live mode', async () => {
    const app = await startStaleApp({ config: { mode: 'shadow' } });
    const pull = abandonedPull(app);
    await runAfterDays(app, 30);
    expect(app.github.writes).toEqual([]);
    app.configure({ mode: 'live' });
    await app.queue.enqueue(app.task('stale', pull, 'sweep'));
    await app.settle();
    expect(app.github.writes).toEqual([]);
    await runAfterDays(app, 1);
    expect(ourComments(app, pull)).toHaveLength(1);
  });
});

describe('when GitHub fails', () => {
  test.each(
    ['add-labels', 'create-comment', 'update-issue'].flatMap((operation) => [
      [operation, 'refused'],
      [operation, 'lost'],
    ]),
  )(
    'at %s (%s), there is still one warning, one closing comment and a log of each',
    async (operation, how) => {
      const app = await startStaleApp();
      const { github } = app;
      const pull = abandonedPull(app);
      github.lagListings(5000);
      for (const days of [30, 7]) {
        if (how === 'lost') github.dropNextResponse(operation);
        else github.failNext(operation, 502);
        await runAfterDays(app, days);
      }
      expect([pull.state, ourComments(app, pull).length]).toEqual(['closed', 2]);
      const changes = (await app.runs()).flatMap((run) => run.changes.map(({ type }) => type));
      expect(changes).toEqual(['label-added', 'comment-posted', 'comment-posted', 'closed']);
    },
  );

  test('a close that was cut short after its comment is finished by the sweep, though its task is lost', async () => {
    const { app, github, pull } = await warnedPull();
    app.clock.advance(7 * DAY_MS);
    github.failNext('update-issue', 502);
    await app.runSchedule('stale', { withinMs: 0 });
    app.clock.advance(DAY_MS);
    app.queue.finish(app.queue.take('scheduled')!.id);
    expect([pull.state, ourComments(app, pull).length]).toEqual(['open', 2]);

    await app.runSchedule('sweep');
    expect([pull.state, ourComments(app, pull).length]).toEqual(['closed', 2]);
  });

  test('the run does without GraphQL', async () => {
    const app = await startStaleApp();
    const pull = abandonedPull(app);
    app.github.failNext('graphql', 502);
    await runAfterDays(app, 30);
    expect(ourComments(app, pull)).toHaveLength(1);
  });
});

describe('with triage', () => {
  async function judged(quality: 'SPAM' | 'NEEDS_INFO', config?: object) {
    const model = scriptedModel({
      quality: [qualityAnswer(quality), qualityAnswer(quality, { already_asked: true })],
    });
    const app = await startStaleApp({
      model,
      config,
      only: ['triage', 'stale', 'stale-scan', 'sweep', 'commands'],
    });
    const issue = app.github.openIssue({ title: 'It does not work', body: 'Nothing happens when I use it.' });
    await app.settle();
    return { app, github: app.github, issue };
  }

  test('spam is closed as not planned after three days', async () => {
    const { app, issue } = await judged('SPAM');
    await runAfterDays(app, 2);
    expect(issue.state).toBe('open');
    await runAfterDays(app, 1);
    expect([issue.state, issue.stateReason]).toEqual(['closed', 'not_planned']);
  });

  test('a thumbs-down on the notice keeps it open', async () => {
    const { app, github, issue } = await judged('SPAM');
    github.react(github.commentsOn(issue)[0]!, '-1');
    await runAfterDays(app, 3);
    expect([issue.state, github.labelsOn(issue)]).toEqual(['open', []]);
  });

  test('an unanswered question is warned after 14 days and closed 7 later, with sweeps in between', async () => {
    const { app, github, issue } = await judged('NEEDS_INFO');
    await runAfterDays(app, 14);
    await app.runSchedule('sweep');
    expect(github.labelsOn(issue)).toEqual(['needs-info', 'stale']);
    await runAfterDays(app, 7);
    expect(issue.state).toBe('closed');
  });

  test('an edit after the warning keeps it open', async () => {
    const { app, github, issue } = await judged('NEEDS_INFO');
    await runAfterDays(app, 14);
    app.clock.advance(DAY_MS);
    github.editIssue(issue, { body: 'Nothing happens when I use it on Linux.' });
    await app.settle();
    await runAfterDays(app, 6);
    expect(issue.state).toBe('open');
    expect(github.labelsOn(issue)).not.toContain('stale');
  });
});

describe('the daily run', () => {
  test('keeps to its cap when delivered twice, says what remains, closes first and reaches every item', async () => {
    const app = await startStaleApp({
      config: { stale: { maxActions: 3, pullRequests: { closeAfterDays: 2 } } },
    });
    const pulls = Array.from({ length: 8 }, () => abandonedPull(app));
    const count = () => pulls.flatMap((pull) => ourComments(app, pull)).length;
    await runAfterDays(app, 30);
    await runAfterDays(app, 0);
    expect(count()).toBe(3);
    expect(await lastScan(app)).toMatchObject({
      summary: expect.stringContaining('5 more are due'),
      result: { remaining: 5 },
    });

    const counts = [];
    for (let day = 1; day <= 6; day++) {
      await runAfterDays(app, 1);
      counts.push(count());
      if (day === 2)
        expect(pulls.slice(0, 3).map(({ state }) => state)).toEqual(['closed', 'closed', 'closed']);
    }
    expect(counts).toEqual([6, 9, 12, 14, 14, 16]);
  });

  test('walks a long list over several tasks, with far fewer requests than items', async () => {
    const app = await startStaleApp();
    const { github } = app;
    github.queuesEvents = false;
    for (let count = 0; count < 600; count++)
      github.comment(github.openIssue({ title: 'A wish' }), { author: 'bystander', body: 'Me too.' });
    const last = abandonedPull(app);
    await runAfterDays(app, 30);
    expect(ourComments(app, last)).toHaveLength(1);
    expect((await lastScan(app))?.result).toMatchObject({
      open: 601,
      waitingCount: 600,
      waiting: { length: 200 },
    });
    expect(app.logs.filter(({ job, outcome }) => job === 'stale-scan' && outcome === 'done')).toHaveLength(2);
    expect(github.requests.length).toBeLessThan(70);
  });

  test('reports an exempt label that is almost right, and acts only once it is mended', async () => {
    const config = (label: string) => ({ stale: { exempt: { labels: [label] } } });
    const { app, github, pull } = await warnedPull({
      config: config('help-wanted'),
      repository: { labels: ['help wanted'] },
    });
    expect(github.writes).toEqual([]);
    expect(await lastScan(app)).toMatchObject({
      state: 'NEEDS_HUMAN',
      summary: expect.stringMatching(/"help-wanted".*"help wanted"/),
    });

    app.configure(config('help wanted'));
    await runAfterDays(app, 1);
    expect(ourComments(app, pull)).toHaveLength(1);
  });

  test('lifts the mark from an issue once a pull request says it will close it', async () => {
    const app = await startStaleApp({ config: { stale: { issues: { enabled: true } } } });
    const issue = app.github.openIssue({ title: 'A bug' });
    app.github.comment(issue, { author: 'maintainer', body: 'Is it still there?' });
    await runAfterDays(app, 60);
    expect(app.github.labelsOn(issue)).toEqual(['stale']);
    app.github.openPullRequest({ body: `Fixes #${issue.number}` });
    await runAfterDays(app, 1);
    expect(app.github.labelsOn(issue)).toEqual([]);
  });

  test('reads the same events in bulk as from the timeline', async () => {
    const { app, github, pull } = await warnedPull();
    github.replyToThread(github.reviewCommentsOn(pull)[0]!, { body: 'Because.' });
    github.push(pull, { force: true, files: [{ filename: 'b.txt' }] });
    github.requestReview(pull);
    github.removeLabel(pull, 'stale');
    const client = await openRepository(
      repositoryClient(app.services.github.api(github.installationId), 'acme/widgets', github.botLogin),
    );
    const { item, events } = await withStatus(client, await readConversation(client, pull.number));
    const { timelines, requests } = await readTimelines(client, [item]);
    const essence = ({ kind, atMs, actor, markers, label, reviewState, commit }: ItemEvent) => [
      kind,
      atMs,
      actor,
      markers,
      label,
      reviewState,
      /ewed|tted/.test(kind) && commit,
    ];
    expect(requests).toBe(1);
    expect(timelines.get(pull.number)?.map(essence)).toEqual(events.map(essence));
  });
});

test('a comment on an item with no mark costs a few reads and writes nothing', async () => {
  const app = await startStaleApp();
  const { github } = app;
  const pull = abandonedPull(app);
  await app.settle();
  github.requests.length = 0;
  github.comment(pull, { author: 'bystander', body: 'Any news?' });
  await app.settle();
  expect(github.requests.length).toBeLessThanOrEqual(7);
  expect(github.writes).toEqual([]);
});

test.each([{ authors: ['Reporter'] }, { labels: ['WIP'] }])(
  '`ignore: %j` keeps a warning away',
  async (ignore) => {
    const app = await startStaleApp({ config: { ignore } });
    app.github.addLabel(abandonedPull(app), 'wip');
    await runAfterDays(app, 30);
    expect(app.github.writes).toEqual([]);
  },
);
