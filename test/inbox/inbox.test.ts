import { describe, expect, test } from 'vitest';
import { updateDocument } from '../../shared/core/documents.ts';
import { itemId, ITEMS } from '../../shared/core/item-record.ts';
import { DAY_MS, MINUTE_MS } from '../../shared/core/time.ts';
import { readInbox } from '../../shared/inbox/inbox.ts';
import { openDataFolder, startWorkspace } from '../cli/workspace.ts';
import { listeningGitHub } from '../cli/listening.ts';
import { abandonedPull, runAfterDays, startStaleApp, warnedPull } from '../jobs/stale/scenes.ts';
import { check, CRASH, credulousModel, SAME_CRASH } from '../jobs/duplicates/support.ts';
import { startApp, type App } from '../support/app.ts';
import { reply, scriptedModel } from '../support/model/index.ts';
import {
  BUG_REPORT,
  explorerAnswer,
  qualityAnswer,
  TRIAGE_FILES,
  triageAnswers,
} from '../support/triage-answers.ts';

const itemsOf = async (app: App) => (await readInbox(app.store, undefined, app.clock.now())).items;

/** Lets a minute pass, acts, and gives the inbox once the events are handled. */
async function after(app: App, act: () => unknown = () => {}): Promise<string[]> {
  app.clock.advance(MINUTE_MS);
  await act();
  await app.settle();
  return (await itemsOf(app)).map(({ number, kind }) => `${number} ${kind}`);
}

async function triaged(script: object = {}, config?: object, env = {}) {
  const model = scriptedModel({ ...triageAnswers(), ...script }, env);
  const only = ['triage', 'commands', 'stale', 'stale-scan'] as const;
  const app = await startApp({ model, config, files: TRIAGE_FILES, only: [...only] });
  return { app, github: app.github, issue: app.github.openIssue(BUG_REPORT) };
}

const VULNERABLE = { quality: qualityAnswer('OK', { vulnerability: true }) };

describe('events keep it current', () => {
  test('the most urgent comes first, and within a kind the oldest', async () => {
    const { app, github } = await warnedPull();
    await after(app, () => github.openIssue({ title: 'Older' }));
    const listed = await after(app, () => {
      github.openIssue({ title: 'Newer' });
      github.replyToThread(github.reviewCommentsOn(abandonedPull(app))[0]!, { body: 'Because.' });
      github.review(github.openPullRequest(), { state: 'APPROVED' });
      github.openIssue({ title: 'Broke again', labels: ['kind/regression'] });
      github.addLabel(github.openIssue({ title: 'A hole' }), 'security', 'scanner[bot]');
    });
    expect(listed).toEqual([
      '7 vulnerability',
      '6 regression',
      '1 closing',
      '5 approved',
      '4 answered',
      '2 unanswered',
      '3 unanswered',
    ]);
    expect((await itemsOf(app))[2]?.reason).toBe('closes on 2027-04-07');
  });

  test.each([true, false])('an issue follows its conversation, with stale.enabled: %s', async (enabled) => {
    const app = await startStaleApp({ config: { stale: { enabled } } });
    const { github } = app;
    const issue = github.openIssue({ title: 'It fails' });
    expect(await after(app)).toEqual(['1 unanswered']);
    expect(github.requestsTo('issues/list-events-for-timeline')).toEqual([]);
    expect(
      await after(app, () => github.comment(issue, { author: 'maintainer', body: 'Which version?' })),
    ).toEqual([]);
    expect(await after(app, () => github.comment(issue, { body: 'The latest.' }))).toEqual(['1 answered']);
    expect(await after(app, () => github.closeItem(issue))).toEqual([]);
    expect(await after(app, () => github.reopenItem(issue))).toEqual([]);
    expect(github.writes).toEqual([]);
  });

  test('what a bot merged, what we closed and what was deleted leave the list', async () => {
    const { app, github } = await warnedPull();
    const [pull, issue] = [github.openPullRequest(), github.openIssue({ title: 'Spam' })];
    expect(await after(app)).toHaveLength(3);
    expect(await after(app, () => [github.merge(pull, 'queue[bot]'), github.deleteIssue(issue)])).toEqual([
      '1 closing',
    ]);
    expect(await after(app, () => runAfterDays(app, 7))).toEqual([]);
  });

  test("drafts, bots' items, a maintainer's own issues and ignored items ask for nothing", async () => {
    const app = await startStaleApp({ config: { ignore: { labels: ['parked'] } } });
    const { github } = app;
    github.openPullRequest({ draft: true });
    github.openPullRequest({ author: 'updates[bot]' });
    github.openIssue({ title: 'To do', author: 'maintainer' });
    const [told, labelled] = [github.openIssue({ title: 'One' }), github.openIssue({ title: 'Two' })];
    await after(app);
    github.comment(told, { author: 'maintainer', body: '/repokeeper ignore' });
    expect(await after(app, () => github.addLabel(labelled, 'parked'))).toEqual([]);
    expect(await after(app, () => runAfterDays(app, 1))).toEqual([]);
  });

  test('an item on which the stale job gave up leaves the list when it is closed', async () => {
    const app = await startStaleApp({ model: scriptedModel({ whose_turn: 'no JSON' }) });
    const pull = abandonedPull(app);
    expect(await after(app, () => runAfterDays(app, 30))).toEqual(['1 stuck']);
    expect(await after(app, () => app.github.closeItem(pull))).toEqual([]);
    expect(app.github.labelsOn(pull)).toEqual([]);
  });

  test('the sweep makes up for a lost event', async () => {
    const app = await startStaleApp();
    const issue = app.github.openIssue({ title: 'It fails' });
    await after(app);
    app.clock.advance(MINUTE_MS);
    app.github.closeItem(issue);
    expect(await after(app, () => app.runSchedule('sweep', { dropEvents: true }))).toEqual([]);
  });
});

describe("triage's verdicts", () => {
  test('a triaged bug is listed, though its label exempts it from closing', async () => {
    const { app, github, issue } = await triaged();
    expect(await after(app)).toEqual(['1 unanswered']);
    expect(github.labelsOn(issue)).toContain('ready-for-code');
  });

  test.each(['live', 'shadow'])('a vulnerability stays until it is closed, in %s mode', async (mode) => {
    const { app, github, issue } = await triaged(VULNERABLE, { mode });
    expect(await after(app)).toEqual(['1 vulnerability']);
    expect(await after(app, () => github.comment(issue, { author: 'maintainer', body: 'On it.' }))).toEqual([
      '1 vulnerability',
    ]);
    expect(await after(app, () => github.closeItem(issue))).toEqual([]);
  });

  test('a vulnerability stays while it is locked, and nothing is written to it', async () => {
    const { app, github, issue } = await triaged(VULNERABLE);
    await after(app);
    const writes = github.writes.length;
    expect(
      await after(app, () => [github.lock(issue), github.editIssue(issue, { body: 'Removed.' })]),
    ).toEqual(['1 vulnerability']);
    expect(await after(app, () => runAfterDays(app, 1))).toEqual(['1 vulnerability']);
    expect(await after(app, () => github.closeItem(issue))).toEqual([]);
    expect(github.writes).toHaveLength(writes);
  });

  test('a verdict to confirm goes once a maintainer has acted', async () => {
    const { app, github, issue } = await triaged({ code_explorer: explorerAnswer({ outcome: 'by_design' }) });
    expect(await after(app)).toEqual(['1 confirm']);
    expect(await after(app, () => github.comment(issue, { author: 'bystander', body: 'Same.' }))).toEqual([
      '1 confirm',
    ]);
    expect(
      await after(app, () => github.comment(issue, { author: 'maintainer', body: 'It is a bug.' })),
    ).toEqual([]);
  });
});

test.each([
  ['open', 'confirm', 'it may be a duplicate of #1'],
  ['fixed', 'regression', 'a possible regression: #1 was fixed'],
])('a match on an issue that is %s is listed as %s', async (state, kind, reason) => {
  const app = await startApp({ model: credulousModel(), only: ['duplicates', 'index', 'stale'] });
  const original = app.github.openIssue({ ...CRASH, author: 'maintainer' });
  await after(app, () => state === 'fixed' && app.github.closeItem(original, { reason: 'completed' }));
  const report = app.github.openIssue(SAME_CRASH);
  await after(app, () => check(app, report));
  expect(await itemsOf(app)).toMatchObject([{ number: 2, kind, reason }]);
  expect(await after(app, () => app.github.closeItem(report))).toEqual([]);
});

describe('a blocked repository has one line, with its cause', () => {
  test('a broken configuration, until it is mended', async () => {
    const app = await startStaleApp({ config: 'stale: {maxAction: 3}' });
    for (const title of ['One', 'Two']) app.github.openIssue({ title });
    expect(await after(app)).toEqual(['0 blocked']);
    expect((await itemsOf(app))[0]?.reason).toContain('maxAction');
    app.configure({});
    app.clock.advance(DAY_MS);
    expect(await after(app, () => app.runSchedule('sweep'))).toEqual(['1 unanswered', '2 unanswered']);
  });

  test('a spent budget', async () => {
    const { app } = await triaged({}, undefined, { REPOKEEPER_DAILY_DOLLARS: '0' });
    expect(await after(app)).toEqual(['0 blocked', '1 unanswered']);
    expect((await itemsOf(app))[0]).toMatchObject({ action: expect.stringContaining('raise the limit') });
  });

  test('a model that refuses the key, until it answers', async () => {
    const model = scriptedModel({
      ...triageAnswers(),
      quality: reply.status(401, { message: 'API key not valid' }),
    });
    const app = await startApp({ model, files: TRIAGE_FILES, only: ['triage', 'stale', 'sweep'] });
    app.github.openIssue(BUG_REPORT);
    expect(await after(app)).toEqual(['0 blocked', '1 unanswered']);
    expect((await itemsOf(app))[0]?.reason).toContain('API key not valid');
    model.script = triageAnswers();
    app.clock.advance(DAY_MS);
    expect(await after(app, () => app.runSchedule('sweep'))).toEqual(['1 unanswered']);
  });

  test('a missing permission', async () => {
    const { app, github } = await triaged();
    github.failNext('add-labels', 403, {}, 'Resource not accessible by integration');
    expect(await after(app)).toEqual(['0 blocked', '1 stuck']);
  });
});

describe('the daily run', () => {
  test('lists items that have no record, and a later event overrides its list', async () => {
    const app = await startStaleApp();
    const [answered, closed] = ['One', 'Two', 'Three'].map((title) => app.github.openIssue({ title }));
    expect(await after(app, () => runAfterDays(app, 1))).toEqual([
      '1 unanswered',
      '2 unanswered',
      '3 unanswered',
    ]);
    expect(await app.record(3)).toBeUndefined();
    app.github.closeItem(closed!);
    expect(
      await after(app, () => app.github.comment(answered!, { author: 'maintainer', body: 'Noted.' })),
    ).toEqual(['3 unanswered']);
  });

  test('lists a locked item only if it is urgent', async () => {
    const app = await startStaleApp();
    for (const labels of [['security'], []])
      app.github.lock(app.github.openIssue({ title: 'Heated', labels }));
    expect(await after(app, () => runAfterDays(app, 1))).toEqual(['1 vulnerability']);
  });

  test('leaves out a repository for as long as it is archived', async () => {
    const app = await startStaleApp();
    app.github.openIssue({ title: 'It fails' });
    expect(await after(app, () => app.runSchedule('stale'))).toEqual(['1 unanswered']);
    const repository = app.github.archive();
    expect(await after(app, () => runAfterDays(app, 1))).toEqual([]);
    repository.archived = false;
    expect(await after(app, () => runAfterDays(app, 1))).toEqual(['1 unanswered']);
  });

  test('takes off a record of 0.1.0 whose item was closed long ago', async () => {
    const { app, github, issue } = await triaged(VULNERABLE);
    await after(app);
    await updateDocument(app.store, ITEMS, itemId(github.repository.id, 1), (record) => ({
      ...record!,
      closed: undefined,
      jobs: { triage: { ...record?.jobs.triage, attention: undefined } },
    }));
    expect(await after(app)).toEqual(['1 vulnerability']);
    github.closeItem(issue);
    expect(await after(app, () => runAfterDays(app, 100))).toEqual([]);
  });
});

describe('repokeeper inbox', () => {
  test('says why, since when and what to do, for an owner or a repository', async () => {
    const { app, github, cli, json } = await startWorkspace({ only: ['stale'] });
    const issue = github.openIssue({ title: 'It fails\u001b[2J' });
    await app.settle();
    const { items } = await json('inbox', 'ACME');
    expect(items).toMatchObject([
      {
        repository: 'acme/widgets',
        number: 1,
        title: 'It fails',
        reason: 'never answered by a maintainer',
        since: new Date(issue.createdAt).toISOString(),
      },
    ]);
    expect((await cli('inbox', 'acme/widgets')).stdout).toMatch(
      /acme\/widgets#1 {2}It fails {2}\[.+\] never answered by a maintainer → reply\n.*not looked at all the open items/,
    );
    for (const command of ['inbox', 'status', 'report'])
      expect(await cli(command, 'acme/widget')).toMatchObject({
        exitCode: 2,
        stdout: '',
        stderr: expect.stringContaining('It knows acme/widgets'),
      });
  });

  test('says "none" only once it has looked', async () => {
    expect((await (await openDataFolder()).cli('inbox')).stdout).toMatch(/not known yet\n.*has not looked/);
    const { github, cli } = await listeningGitHub();
    const apply = () => cli(['stale', 'acme/widgets', '--apply']);
    await apply();
    expect((await cli(['inbox'])).stdout).toBe('Needs a person: none\n');
    github.openIssue({ title: 'It fails' });
    await apply();
    expect((await cli(['inbox'])).stdout).toContain('Never answered (1)');
  });
});
