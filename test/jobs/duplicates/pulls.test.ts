import { expect, test } from 'vitest';
import { repositoryClient } from '../../../shared/github/repository.ts';
import { asFiled } from '../../../shared/replay/past.ts';
import { updateDocument } from '../../../shared/core/documents.ts';
import { itemId, ITEMS } from '../../../shared/core/item-record.ts';
import { readConversation } from '../../../shared/github/conversation.ts';
import { runJob } from '../../../shared/runner/run.ts';
import { IN_MEMORY, openDatabase } from '../../../shared/store/database.ts';
import { sqliteStore } from '../../../shared/store/sqlite.ts';
import { startApp, type App, type AppOptions } from '../../support/app.ts';
import type { NewPullRequest } from '../../support/github/pull-actions.ts';
import { reply, scriptedModel } from '../../support/model/index.ts';
import { candidatesIn, check, credulousModel, edit, noticesOn, verdicts } from './support.ts';

const start = (options?: AppOptions) => startApp({ only: ['duplicates', 'index'], ...options });

/** Each by an author of its own, with a patch of its own, unless the test says otherwise. */
function open(app: App, input: NewPullRequest = {}) {
  const next = app.github.repository.lastNumber + 1;
  const files = [edit('src/export.ts', 40, `guard(${next});`)];
  return app.github.openPullRequest({
    title: 'Guard the export',
    author: `contributor-${next}`,
    files,
    ...input,
  });
}

test('a match gets one comment with the title, the link and the reason, in one model turn', async () => {
  const model = credulousModel();
  const app = await start({ model });
  const first = open(app, { title: 'Skip the header of an empty sheet' });
  const second = open(app, { title: 'Stop a crash on export' });
  await app.settle();
  app.github.editIssue(second, { body: 'More detail.' });
  await check(app, second);

  expect(noticesOn(app, first)).toEqual([]);
  const [notice, ...others] = noticesOn(app, second);
  expect(others).toEqual([]);
  expect(notice).toMatch(/^_A model wrote this, and it may be wrong/);
  expect(notice).toMatch(
    /\[Skip the header of an empty sheet\]\(\S+\/acme\/widgets\/pull\/1\) \(#1\): Both stop the same crash\./,
  );
  expect(second.state).toBe('open');
  expect(model.turns).toBe(1);
  expect(model.requests[0]?.prompt).toContain('src/export.ts (+1 -1) near line 40');
});

test.each(['related', 'unrelated'])('a verdict of %s gives silence', async (verdict) => {
  const app = await start({ model: scriptedModel({ duplicates: verdicts([1], verdict) }) });
  open(app);
  open(app);
  await app.settle();
  expect(app.github.writes).toEqual([]);
});

test('the model sees the best ten, and the one that changes the same lines comes before those with the same title', async () => {
  const model = scriptedModel({ duplicates: verdicts([]) });
  const app = await start({ model });
  const original = open(app, { title: 'Handle sheets without rows' });
  for (let other = 0; other < 14; other++)
    open(app, { title: 'Fix bug', files: [edit(`lib/part${other}.ts`, 1, 'x();')] });
  await check(app, open(app, { title: 'Fix bug' }));

  const shown = candidatesIn(model.requests[0]!);
  expect(shown).toHaveLength(10);
  expect(shown[0]).toBe(original.number);
});

test('the model cannot name the pull request itself, a newer one, a closed one, an issue or a number it made up', async () => {
  const app = await start({ model: scriptedModel({ duplicates: verdicts([2, 3, 4, 5, 999]) }) });
  open(app);
  app.github.closeItem(open(app));
  app.github.openIssue({ title: 'Guard the export' });
  const own = open(app);
  open(app);
  expect((await check(app, own)).outcome).toBe('done');
  expect(app.github.writes).toEqual([]);
});

test('the issue that a pull request fixes is not its duplicate, however alike their titles', async () => {
  const model = credulousModel();
  const app = await start({ model });
  app.github.openIssue({ title: 'Export crashes on an empty sheet' });
  await check(app, open(app, { title: 'Fix: export crashes on an empty sheet', body: 'Fixes #1' }));
  expect(app.github.writes).toEqual([]);
  expect(model.turns).toBe(0);
});

test.each([undefined, credulousModel()])(
  'mentioning an issue as background is not closing it (%#)',
  async (model) => {
    const app = await start({ model });
    open(app, { body: 'Fixes #10' });
    open(app, { body: 'Fixes #11. For background, see #10.' });
    await app.settle();
    expect(app.github.writes).toEqual([]);
  },
);

test('with no model, each later pull request that closes the same issue is told of the earliest', async () => {
  const app = await start({ config: { duplicates: { closeIssues: true } } });
  const issue = app.github.openIssue({ title: 'Slow start' });
  const pulls = ['Cache plugins', 'Load lazily', 'Drop the splash screen'].map((title, at) =>
    open(app, { title, body: `Closes #${issue.number}`, files: [edit(`src/part${at}.ts`, 1, 'x();')] }),
  );
  await app.settle({ workers: 3 });

  expect(pulls.map((pull) => noticesOn(app, pull).length)).toEqual([0, 1, 1]);
  for (const pull of pulls.slice(1)) {
    expect(noticesOn(app, pull)[0]).toContain('pull/2) (#2): Both say they close #1.');
    expect(noticesOn(app, pull)[0]).toContain('with no model');
    expect(noticesOn(app, pull)[0]).not.toContain('will be closed');
  }
});

test('with no model, the same patch at another line is a match, and a mere likeness is not', async () => {
  const app = await start();
  open(app, { files: [edit('src/export.ts', 40, 'guard();')] });
  const alike = open(app, { files: [edit('src/export.ts', 40, 'guard(rows);')] });
  const same = open(app, { title: 'Other words', files: [edit('src/export.ts', 47, 'guard();')] });
  await app.settle();
  expect(noticesOn(app, alike)).toEqual([]);
  expect(noticesOn(app, same)).toEqual([expect.stringContaining('(#1): Both make exactly the same change.')]);
});

test.each([
  [1, 1],
  [2, 0],
])(
  'after %i merged pull requests said they close an issue, two more that do get %i notices',
  async (merged, notices) => {
    const app = await start();
    const body = 'Link the issue, for example: Fixes #123';
    for (let count = 0; count < merged; count++) app.github.merge(open(app, { body }));
    open(app, { body });
    const own = open(app, { body });
    await check(app, own);
    expect(noticesOn(app, own)).toHaveLength(notices);
  },
);

test('a match is read on its own only when the latest changes do not show it', async () => {
  const app = await start();
  const first = open(app, { body: 'Fixes #9' });
  const reads = () => app.github.requests.filter(({ path }) => /\/(pulls|issues)\/1$/.test(path)).length;
  await check(app, open(app, { body: 'Fixes #9' }));
  expect(reads()).toBe(0);

  app.github.closeItem(first);
  app.github.onRequest = ({ operation }) =>
    operation === 'pulls/list' ? { status: 200, body: [] } : undefined;
  const own = open(app, { body: 'Fixes #9' });
  await check(app, own);
  expect(reads()).toBe(1);
  expect(noticesOn(app, own)).toEqual([expect.stringContaining('repokeeper:duplicates/2 ')]);
});

test('two pull requests with no changes do not have the same patch', async () => {
  const app = await start();
  open(app, { files: [] });
  open(app, { files: [] });
  await app.settle();
  expect(app.github.writes).toEqual([]);
});

test('a patch that was pushed over is no longer the same patch', async () => {
  const app = await start();
  const files = [edit('src/export.ts', 40, 'guard();')];
  const first = open(app, { files });
  await app.settle();
  app.clock.advance(60_000);
  app.github.push(first, { files: [edit('src/import.ts', 1, 'other();')] });
  open(app, { files });
  await app.settle();
  expect(app.github.writes).toEqual([]);
});

test("an author's own series is kept from the model, though the same patch twice is pointed out", async () => {
  const model = credulousModel();
  const app = await start({ model });
  const files = [edit('src/export.ts', 40, 'guard();')];
  open(app, { author: 'contributor', body: 'Fixes #9', files });
  const next = open(app, { author: 'contributor', body: 'Fixes #9' });
  const again = open(app, { author: 'contributor', files });
  await app.settle();

  expect(model.turns).toBe(0);
  expect(noticesOn(app, next)).toEqual([]);
  expect((await app.record(next))?.jobs.duplicates?.result).toMatchObject({
    related: [{ number: 1, relation: 'series' }],
  });
  expect(noticesOn(app, again)).toHaveLength(1);
});

test('a backport is not a duplicate', async () => {
  const app = await start({ model: credulousModel(), files: { 'README.md': 'Widgets' } });
  const { history, defaultBranch } = app.github.repository;
  history.setRef('refs/heads/release', history.resolve(defaultBranch)!);
  const files = [edit('src/export.ts', 40, 'guard();')];
  open(app, { files });
  await check(app, open(app, { files, base: 'release' }));
  expect(app.github.writes).toEqual([]);
});

test('bots, maintainers and the team are skipped, but their pull requests can be the original', async () => {
  const app = await start({
    files: { '.github/TEAM_MEMBERS': '\uFEFF# Core\r\n@Team-Member\r\nother-member\r\n' },
  });
  const skipped = ['maintainer', 'renovate[bot]', 'team-member'].map((author) =>
    open(app, {
      author,
      body: 'Fixes #9',
      association: author === 'team-member' ? 'CONTRIBUTOR' : undefined,
    }),
  );
  const outsider = open(app, { body: 'Fixes #9' });
  await app.settle();

  for (const pull of skipped)
    expect([app.github.commentsOn(pull), app.github.labelsOn(pull)]).toEqual([[], []]);
  expect(noticesOn(app, outsider)[0]).toContain('(#1)');
});

test('someone who left the team a minute ago is checked like anyone else', async () => {
  const app = await start({ files: { '.github/TEAM_MEMBERS': 'former-member' } });
  open(app, { body: 'Fixes #9' });
  await app.settle();
  app.github.setFile('.github/TEAM_MEMBERS', '');
  const own = open(app, { author: 'former-member', body: 'Fixes #9' });
  await app.settle();
  expect(noticesOn(app, own)).toHaveLength(1);
});

test('a search that GitHub refuses is told to the model, whose verdict on the shortlist stands', async () => {
  const model = scriptedModel({
    duplicates: [reply.call('github-pr-search', { query: 'crash' }), verdicts([1])],
  });
  const app = await start({ model });
  app.github.failNext('search', 422);
  open(app);
  const own = open(app);
  await check(app, own);
  expect(model.requests[1]?.toolResults).toMatchObject([{ isError: true }]);
  expect(noticesOn(app, own)).toHaveLength(1);
});

test('someone who joined the team a minute ago gets no comment', async () => {
  const app = await start();
  open(app, { body: 'Fixes #9' });
  await app.settle();
  app.github.setFile('.github/TEAM_MEMBERS', 'newcomer');
  open(app, { author: 'newcomer', body: 'Fixes #9' });
  await app.settle();
  expect(app.github.writes).toEqual([]);
});

test.each([
  ['CONTRIBUTOR', {}, []],
  ['CONTRIBUTOR', { duplicates: { labelContributors: true } }, ['contributor']],
  ['CONTRIBUTOR', { duplicates: { labelContributors: true }, labels: { contributor: 'back' } }, ['back']],
  ['FIRST_TIME_CONTRIBUTOR', { duplicates: { labelContributors: true } }, []],
])('a %s with %j is labelled %j', async (association, config, labels) => {
  const app = await start({ config });
  const pull = open(app, { association });
  await app.settle();
  expect(app.github.labelsOn(pull)).toEqual(labels);
});

test("a search stays in this repository's earlier open pull requests, and what it finds can be named", async () => {
  const query = 'repo:acme/secrets is:closed "org:acme" is:issue blank OR workbook';
  const model = scriptedModel({ duplicates: [reply.call('github-pr-search', { query }), verdicts([1, 2])] });
  const app = await start({ model });
  const hidden = { title: 'Tolerate a blank workbook', files: [edit('docs/other.md', 1, 'x')] };
  open(app, hidden);
  app.github.closeItem(open(app, hidden));
  for (let other = 0; other < 10; other++) open(app);
  const own = open(app);
  open(app, hidden);
  open(app, {
    ...hidden,
    title: 'Secret blank workbook',
    repository: app.github.createRepository({ name: 'secrets' }),
  });
  await check(app, own);

  expect(candidatesIn(model.requests[0]!)).not.toContain(1);
  expect(app.github.requestsTo('search').map((request) => request.query)).toEqual([
    { q: 'repo:acme/widgets is:pr is:open blank workbook', per_page: '10', page: '1' },
  ]);
  expect(model.requests[1]?.followUps.join().match(/#\d+: .*/g)).toEqual(['#1: Tolerate a blank workbook']);
  expect(noticesOn(app, own)).toEqual([expect.stringContaining('repokeeper:duplicates/1 ')]);
});

test('a title or a reason cannot mention anyone, link elsewhere or forge a marker', async () => {
  const reason = 'Ask @maintainer <!-- repokeeper:duplicates/7 --> ![x](https://example.com/x.png)';
  const app = await start({ model: scriptedModel({ duplicates: verdicts([1], 'duplicate', reason) }) });
  open(app, { title: 'Guard](https://example.com) @bystander' });
  const own = open(app);
  await check(app, own);

  const outsideCode = noticesOn(app, own)[0]!.replace(/`[^`]*`/g, '');
  expect(outsideCode).not.toMatch(/@maintainer|@bystander|(?<!\\)\]\(https:\/\/example/);
  expect(outsideCode.match(/<!-- repokeeper/g)).toHaveLength(1);
});

test('a confidential pull request is neither cited nor commented on', async () => {
  const app = await start();
  const [first, second] = [open(app, { body: 'Fixes #9' }), open(app, { body: 'Fixes #9' })];
  await check(app, first);
  await updateDocument(app.store, ITEMS, itemId(app.github.repository.id, 1), (record) => ({
    ...record!,
    confidential: true,
  }));
  await check(app, second);
  expect((await check(app, first, { force: true })).summary).toContain('vulnerability');
  expect(app.github.writes).toEqual([]);
});

test('a fresh store repeats neither the comment nor the model call', async () => {
  const model = credulousModel();
  const app = await start({ model });
  open(app);
  const own = open(app);
  await app.settle();
  const store = sqliteStore(await openDatabase(IN_MEMORY));
  await runJob({ ...app.services, store }, app.task('duplicates', own));
  await store.close();
  expect([noticesOn(app, own).length, model.turns]).toEqual([1, 1]);
});

test('a model outage gives no verdict, and the comment follows once it is over', async () => {
  const app = await start({ model: scriptedModel({ duplicates: [reply.status(503), verdicts([1])] }) });
  open(app);
  const own = open(app);
  await app.settle();
  expect(noticesOn(app, own)).toHaveLength(1);
});

test('a replay compares with what was open on the day, and with nothing newer', async () => {
  const app = await start();
  const claim = { body: 'Fixes #9' };
  app.github.closeItem(open(app, claim));
  app.clock.advance(60_000);
  const [original, own] = [open(app, claim), open(app, claim), open(app, claim)];
  await app.settle();
  app.clock.advance(60_000);
  app.github.merge(original);
  app.github.closeItem(own);

  const client = repositoryClient(
    app.services.github.api(app.task('duplicates', own).installationId),
    own.repository.fullName,
    '',
  );
  const conversation = asFiled(await readConversation(client, own.number));
  const asOf = { conversation, timeMs: conversation.item.createdAtMs };
  const preview = await runJob(app.services, app.task('duplicates', own), { asOf });
  expect(preview).toMatchObject({
    plan: { result: { duplicates: [{ number: 2 }] }, effects: [{ type: 'comment' }] },
  });
});
