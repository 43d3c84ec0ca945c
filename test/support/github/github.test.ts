import { execFile } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { createAppAuth } from '@octokit/auth-app';
import { Octokit } from '@octokit/core';
import { paginateRest } from '@octokit/plugin-paginate-rest';
import { Webhooks } from '@octokit/webhooks';
import { expect, onTestFinished, test } from 'vitest';
import { GIT_ENVIRONMENT } from './history.ts';
import { FakeGitHub } from './index.ts';
import { actionsOf } from './routes/actions.ts';

/** Other tests lean on the stand-in refusing what GitHub refuses, so that is tested here. */

const REPO = '/repos/acme/widgets';
const LINES = Array.from({ length: 40 }, (_, index) => `line ${index + 1}\n`).join('');
const EDITED = LINES.replace('line 5\n', 'five\n').replace('line 30\n', 'thirty\n');
const INVALID = { headers: { 'user-agent': 'deliberately-invalid' } };

function start() {
  const clock = { ms: Date.parse('2026-03-01T00:00:00Z') };
  const github = new FakeGitHub({ now: () => clock.ms });
  github.createRepository({ files: { 'src/a.ts': LINES, 'src/b.ts': 'export {};\n' }, labels: ['Bug'] });
  onTestFinished(() => github.close());
  const Client = Octokit.plugin(paginateRest).defaults({
    baseUrl: github.apiUrl,
    request: { fetch: github.fetch },
  });
  const { appId, privateKey, installationId } = github;
  const bot = new Client({ authStrategy: createAppAuth, auth: { appId, privateKey, installationId } });
  const status = (endpoint: string, parameters: object = {}, client = bot) =>
    client.request(endpoint, { ...parameters }).then(
      (response) => response.status,
      (error: { status: number }) => error.status,
    );
  return { github, clock, bot, status, as: (token?: string) => new Client({ auth: token }) };
}

test('answers every route it has', async () => {
  const { github, bot, as } = start();
  github.setFile('README.md', '# Widgets');
  const issue = github.openIssue({ title: 'It crashes', labels: ['bug'], milestone: 'Next' });
  const pull = github.openPullRequest({
    body: 'Fixes #1',
    changes: { 'src/a.ts': EDITED },
    fork: true,
    draft: true,
  });
  const comment = github.comment(issue, { body: 'Still does.' });
  const comments = [{ path: 'src/a.ts', line: 5, startLine: 4, body: 'Why?' }];
  const review = github.review(pull, { state: 'CHANGES_REQUESTED', comments });
  const run = github.addCheckRun(pull, {
    name: 'vet',
    annotations: [{ path: 'src/a.ts', line: 5, message: 'Unused' }],
  });
  github.closeItem(github.editIssue(github.openIssue({ title: 'Again' }), { title: 'Too' }), {
    duplicateOf: issue,
  });
  github.requestReview(github.markReady(github.push(pull, { changes: { 'src/b.ts': null } })));
  const { workflows, runs, policies } = actionsOf(github.repository);
  const workflow = '.github/workflows/ci.yml';
  workflows.push({ name: 'CI', path: workflow, state: 'active', created_at: github.timestamp() });
  runs.push({ workflow, createdAt: github.timestamp(), event: 'issues', title: 'It crashes' });
  policies.push({ name: 'Events', enforcement: 'active' });
  github.setRole(github.repository, 'maintainer', 'admin');
  const values: Record<string, string | number | undefined> = {
    workflow_id: 'ci.yml',
    policy_id: 1,
    owner: 'acme',
    repo: 'widgets',
    installation_id: github.installationId,
    issue_number: 1,
    pull_number: 2,
    review_id: review.id,
    path: 'src/a.ts',
    username: 'maintainer',
    assignee: 'maintainer',
    name: 'bug',
    branch: 'main',
    ref: 'heads/main',
    commit_sha: pull.pull.headSha,
    basehead: `main...${pull.pull.headSha}`,
  };
  const bodies: [RegExp, object][] = [
    [/^reactions\/create/, { content: 'eyes' }],
    [/^checks\/create/, { name: 'vet', head_sha: pull.pull.headSha, conclusion: 'success' }],
    [/^checks\/update/, { conclusion: 'failure' }],
    [/create-label/, { name: 'stale', color: 'ffffff' }],
    [/add-labels/, { labels: ['new'] }],
    [/assignees/, { assignees: ['maintainer'] }],
    [/create-review$/, { event: 'COMMENT', body: 'Fine.' }],
    [/dismiss/, { message: 'Fixed.' }],
    [/\/(create|update)$/, { title: 'Changed' }],
    [/^(issues|pulls)\/(create|update)-/, { body: 'Text' }],
    [/^search/, { q: 'repo:acme/widgets is:issue crashes' }],
  ];
  const rest = github.routes.filter(({ operation }) => operation !== 'graphql');
  const order = ['POST', 'PATCH', 'PUT', 'GET', 'DELETE'];

  for (const route of rest.sort((a, b) => order.indexOf(a.method) - order.indexOf(b.method))) {
    values.check_run_id = route.method === 'GET' ? run.id : pull.repository.checkRuns.at(-1)?.id;
    values.comment_id = route.template.includes('/pulls/') ? review.comments[0]?.id : comment.id;
    const path = route.template.replace(/\{(\w+)\}/g, (_, name: string) => String(values[name]));
    // The App has no permission for Actions.
    const isForAPerson = route.access === 'user' || route.operation.startsWith('actions/');
    const client = isForAPerson ? as(github.personalToken) : bot;
    await client.request(`${route.method} ${path}`, {
      ...bodies.find(([name]) => name.test(route.operation))?.[1],
    });
    expect(github.requests.at(-1)?.operation).toBe(route.operation);
  }

  github.merge(github.push(pull, { changes: { 'src/a.ts': 'other\n' }, force: true }));
  const timeline = await bot.paginate<{ event: string }>(`GET ${REPO}/issues/2/timeline`);
  expect(timeline.map(({ event }) => event).slice(-4)).toEqual([
    'committed',
    'head_ref_force_pushed',
    'merged',
    'closed',
  ]);
  expect((await bot.paginate(`GET ${REPO}/issues`, { state: 'closed' })).length).toBe(3);
  expect((await bot.request(`GET ${REPO}/contents/src`)).data).toHaveLength(2);
});

test('a token is held to its repositories, its permissions and its hour', async () => {
  const { github, clock, bot, status, as } = start();
  github.createRepository({ name: 'other' });
  const narrowing = { repositoryIds: [github.repository.id], permissions: { contents: 'read' } };
  const client = as(((await bot.auth({ type: 'installation', ...narrowing })) as { token: string }).token);

  expect(await status(`GET ${REPO}/contents/src/a.ts`, {}, client)).toBe(200);
  expect(await status(`GET ${REPO}/issues`, {}, client)).toBe(403);
  expect(await status('GET /repos/acme/other', {}, client)).toBe(404);
  expect(await status(`GET ${REPO}`, {}, as())).toBe(404);
  await expect(bot.auth({ type: 'installation', permissions: { contents: 'write' } })).rejects.toThrow(
    'not granted',
  );
  clock.ms += 3_600_000;
  expect(await status(`GET ${REPO}`, {}, client)).toBe(401);
});

test('refuses writes to what is locked, deleted or archived, and redirects what has moved', async () => {
  const { github, status } = start();
  const open = () => github.openIssue({ title: 'It crashes' });
  const post = (number: number) => status(`POST ${REPO}/issues/${number}/comments`, { body: 'Hello' });

  expect(await post(github.lock(open()).number)).toBe(403);
  expect(await post(github.deleteIssue(open()).number)).toBe(410);
  github.transfer(open(), github.createRepository({ name: 'other' }));
  expect(await post(3)).toBe(200);
  github.archive();
  expect(await post(open().number)).toBe(403);
  github.renameRepository(github.repository, 'gadgets');
  expect(await status(`GET ${REPO}/issues/1`)).toBe(200);
  expect(github.requests.at(-2)?.status).toBe(301);
  expect(github.writes).toEqual([]);
});

test.each([
  ['a line outside every hunk', { line: 15 }],
  ['a range across two hunks', { start_line: 5, line: 30 }],
  ['a range that runs backwards', { start_line: 6, line: 5 }],
  ['a file that did not change', { path: 'src/b.ts', line: 1 }],
  ['a position', { line: 5, position: 1 }],
  ['no line', {}],
])('refuses a whole review for %s', async (_, anchor) => {
  const { github, status } = start();
  const pull = github.openPullRequest({ changes: { 'src/a.ts': EDITED } });
  const good = { path: 'src/a.ts', body: 'Why?' };
  const post = (...comments: object[]) =>
    status(`POST ${REPO}/pulls/1/reviews`, { event: 'COMMENT', body: 'Review', comments, ...INVALID });

  expect(await post({ ...good, line: 5 }, { ...good, ...anchor })).toBe(422);
  expect(github.reviewsOn(pull)).toEqual([]);
  expect(await post({ ...good, start_line: 2, line: 8 }, { ...good, line: 30, side: 'LEFT' })).toBe(200);
});

test('a thread follows its line through a push, and is outdated once the line changes', async () => {
  const { github, bot } = start();
  const pull = github.openPullRequest({ changes: { 'src/a.ts': EDITED } });
  const { comments } = github.review(pull, {
    comments: [5, 30].map((line) => ({ path: 'src/a.ts', line, body: '?' })),
  });
  for (const comment of comments.slice(1)) github.resolveThread(comment);
  github.push(pull, { changes: { 'src/a.ts': `new\n${EDITED.replace('five', '5')}` } });
  const ask = (fields: string, options = {}) =>
    bot.graphql(
      `{ repository(owner: "acme", name: "widgets") { pullRequest(number: 1) {
      reviewThreads(first: 10) { nodes { ${fields} } } } } }`,
      options,
    );

  const nodes = [
    { line: null, isOutdated: true, isResolved: false },
    { line: 31, isOutdated: false, isResolved: true },
  ];
  expect(await ask('line isOutdated isResolved')).toEqual({
    repository: { pullRequest: { reviewThreads: { nodes } } },
  });
  await expect(ask('resolved', INVALID)).rejects.toThrow('Cannot query field');
});

test('pages lists, answers an unchanged one for free, and keeps the rate limits', async () => {
  const { github, clock, bot, status } = start();
  for (let count = 0; count < 101; count++) github.openIssue({ title: 'It crashes' });
  expect(await bot.paginate(`GET ${REPO}/issues`, { per_page: 100 })).toHaveLength(101);
  const { headers } = await bot.request(`GET ${REPO}/issues`);
  github.limits.requestsPerHour = 4;
  const unchanged = { headers: { 'if-none-match': headers.etag } };
  expect([await status(`GET ${REPO}/issues`, unchanged), await status(`GET ${REPO}`)]).toEqual([304, 200]);
  expect(await status(`GET ${REPO}`)).toBe(403);

  Object.assign(github.limits, { requestsPerHour: 5000, creationsPerMinute: 1 });
  const post = () => status(`POST ${REPO}/issues/1/comments`, { body: 'Hello' });
  expect([await post(), await post()]).toEqual([201, 403]);
  clock.ms += 60_000;
  expect(await post()).toBe(201);
});

test('loses a response after storing the write, and is slow to list it', async () => {
  const { github, clock, bot, status } = start();
  const issue = github.openIssue({ title: 'It crashes' });
  github.lagListings(2000);
  github.failNext('create-comment', 500);
  github.dropNextResponse('create-comment');
  const post = () => status(`POST ${REPO}/issues/1/comments`, { body: 'Hello' });

  expect([await post(), await post()]).toEqual([500, 502]);
  expect(github.commentsOn(issue)).toMatchObject([{ author: github.botLogin }]);
  expect(await bot.paginate(`GET ${REPO}/issues/1/timeline`)).toHaveLength(0);
  clock.ms += 2000;
  expect(await bot.paginate(`GET ${REPO}/issues/1/timeline`)).toHaveLength(1);
});

test('searches by words and qualifiers, within the limits on a query', async () => {
  const { github, bot, status } = start();
  github.openIssue({ title: 'Slow start' });
  for (const title of ['Slow start', 'Start slow', 'Crash']) github.openPullRequest({ title });
  const numbers = async (terms: string) => {
    const { data } = await bot.request('GET /search/issues', {
      q: `repo:acme/widgets is:pr is:open ${terms}`,
    });
    return data.items.map(({ number }) => number);
  };

  expect(await numbers('slow start')).toEqual([3, 2]);
  expect(await numbers('"slow start" OR crash')).toEqual([4, 2]);
  for (const terms of ['x'.repeat(257), 'a OR '.repeat(6), 'repo:acme/missing']) {
    expect(await status('GET /search/issues', { q: `is:pr ${terms}` })).toBe(422);
  }
});

test('signs the webhook that an action sends', async () => {
  const { github } = start();
  github.comment(github.openIssue({ title: 'It crashes' }), { body: '又崩溃了' });
  const events = github.takeEvents();
  const webhooks = new Webhooks({ secret: github.webhookSecret });

  expect(events.map(({ name, payload }) => `${name}.${payload.action}`)).toEqual([
    'issues.opened',
    'issue_comment.created',
  ]);
  for (const { headers, body } of events.map((event) => github.signedDelivery(event))) {
    expect(await webhooks.verify(body, headers['x-hub-signature-256'] ?? '')).toBe(true);
  }
});

test('serves a shallow fetch by SHA, and only with a token', async () => {
  const { github } = start();
  const upstream = github.createRepository({ name: 'mirror', gitDirectory: github.gitDirectoryOf() });
  const { pull } = github.openPullRequest({ repository: upstream, changes: { 'src/é.ts': 'new\n' } });
  await github.listen();
  const cwd = mkdtempSync(join(tmpdir(), 'fetched-'));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  const env = { ...GIT_ENVIRONMENT, GIT_ALLOW_PROTOCOL: 'http', GIT_TERMINAL_PROMPT: '0' };
  const git = async (...args: string[]) => (await promisify(execFile)('git', args, { cwd, env })).stdout;
  const url = (token: string) =>
    `${github.serverUrl.replace('//', `//x-access-token:${token}@`)}/acme/mirror.git`;
  await git('init', '--bare');

  await expect(git('fetch', url('wrong'), pull.headSha)).rejects.toThrow('Authentication failed');
  await git('fetch', '--depth=1', url(github.installationToken()), pull.headSha);
  expect(await git('show', `${pull.headSha}:src/é.ts`)).toBe('new\n');
  expect(await git('ls-remote', url(github.personalToken), 'refs/pull/1/head')).toContain(pull.headSha);
});
