import { describe, expect, onTestFinished, test } from 'vitest';
import { readConversation } from '../../shared/github/conversation.ts';
import { listThreads, readMergeBase, readPullRequest } from '../../shared/github/pulls.ts';
import { githubToken, startReview, text } from '../jobs/review/support.ts';
import { startTriage } from '../jobs/triage/setup.ts';
import { startApp } from '../support/app.ts';
import { HttpError, validationFailed } from '../support/github/http.ts';
import { startGeminiServer } from '../support/model/index.ts';
import { BUG_REPORT, triageAnswers } from '../support/triage-answers.ts';
import { overLoopback, repositoryOf } from './support.ts';

const LEAK = { 'src/token.js': text(`export const token = '${githubToken()}';`) };
const MENDED = { 'src/token.js': text('export const token = process.env.TOKEN;') };
const TOO_SLOW = new HttpError(
  422,
  'Server Error: Sorry, this diff is taking too long to generate.',
  {},
  {
    errors: [{ resource: 'PullRequest', field: 'diff', code: 'not_available' }],
  },
).answer;

describe('errors are sorted by what they mean', () => {
  test.each([400, 403, 404, 409, 422])(
    'a %i that we do not know is retried, and parks nothing',
    async (status) => {
      const app = await startTriage();
      app.github.failNext('add-labels', status);
      const issue = await app.open();

      expect(await app.state(issue)).toBe('TRIAGED');
      expect(app.labels(issue)).toContain('ready-for-code');
    },
  );

  test.each([
    [400, { reason: 'outage' }],
    [401, { reason: 'configuration' }],
    [404, { name: 'GoneError' }],
  ])('a %i to the request for a token keeps its own meaning', async (status, expected) => {
    const app = await startApp();
    app.github.onRequest = ({ operation }) =>
      operation.endsWith('access-token') ? new HttpError(status, 'No').answer : undefined;

    await expect(repositoryOf(app)).rejects.toMatchObject(expected);
  });

  test('one that keeps coming parks the issue in the end', async () => {
    const app = await startTriage();
    app.github.onRequest = ({ operation }) =>
      operation === 'issues/create-comment' ? new HttpError(409, 'Conflict').answer : undefined;
    const issue = await app.open();

    expect(await app.state(issue)).toBe('NEEDS_HUMAN');
    expect(app.github.requestsTo('create-comment').length).toBeGreaterThan(1);
  });

  test.each([
    validationFailed('was submitted too quickly'),
    validationFailed({ resource: 'PullRequestReview', code: 'abuse', field: 'base' }),
  ])('a review throttled with 422 waits, and keeps its inline comments: $message', async ({ answer }) => {
    const app = await startReview(undefined);
    let throttled = 0;
    app.github.onRequest = ({ operation }) =>
      operation === 'pulls/create-review' && throttled++ < 5 ? answer : undefined;
    const pull = await app.open(LEAK);

    expect(app.inline(pull)).toHaveLength(1);
    expect(app.github.labelsOn(pull)).toEqual([]);
  });

  test.each([
    [
      { type: 'RATE_LIMIT', code: 'graphql_rate_limit', message: 'Exceeded for this installation.' },
      'rate-limit',
    ],
    [{ message: 'Something went wrong while executing your query.' }, 'outage'],
  ])('the GraphQL error %j does not mean that no thread is resolved', async (error, reason) => {
    const app = await startApp();
    const repository = await repositoryOf(app);
    app.github.onRequest = () => ({ status: 200, body: { errors: [error] } });

    await expect(listThreads(repository, 1)).rejects.toMatchObject({ reason });
  });
});

describe('when GitHub cannot compute a diff', () => {
  test('the rules run on the diff from git', async () => {
    const app = await startReview(undefined);
    app.github.onRequest = ({ operation }) => {
      if (operation.includes('compare')) return new HttpError(500, 'Server Error').answer;
      return operation === 'pulls/list-files' ? TOO_SLOW : undefined;
    };
    const pull = await app.open(LEAK);

    expect((await app.record(pull))?.jobs.review?.result).toMatchObject({
      review_comments: [{ file: 'src/token.js', rule: 'credential' }],
    });
  });

  test('the base is where the branch last merged it, not where it started', async () => {
    const app = await startApp();
    const { github } = app;
    const { history } = github.repository;
    const pull = github.openPullRequest({ changes: { 'a.txt': 'a' } });
    const merged = github.setFile('b.txt', 'b').history.head ?? '';
    const parents = [pull.pull.headSha, merged];
    const merge = history.commit({
      parents,
      changes: { 'b.txt': 'b' },
      message: 'Merge',
      author: 'ann',
      atMs: app.clock.now(),
    });
    github.setFile('c.txt', 'c');
    github.push(pull, merge.sha);
    const repository = await repositoryOf(app);
    github.failNext('compare', 500);

    expect(await readMergeBase(repository, await readPullRequest(repository, pull.number))).toBe(merged);
  });
});

describe("someone else's public repository", () => {
  test.each([
    ['triage', 'a read-only token', {}],
    ['triage', 'no token', { GITHUB_TOKEN: undefined }],
    ['replay', 'a read-only token', {}],
  ])('%s reads an issue that a form labelled, with %s', async (command, _, env) => {
    const { github, cli } = await overLoopback({ private: false });
    github.setRole(github.repository, 'maintainer', 'read');
    github.openIssue({ ...BUG_REPORT, labels: ['bug'] });

    const result = await cli(
      [command, command === 'triage' ? 'acme/widgets#1' : 'acme/widgets', '--json'],
      env,
    );

    expect(result.exitCode).toBe(0);
    expect(result.stdout).toContain('"OK"');
  });
});

describe('a repository kept only for its issues', () => {
  test('is indexed although it has no list of pull requests', async () => {
    const app = await startTriage({}, { only: ['triage', 'duplicates', 'index', 'sweep'] });
    app.github.repository.hasPullRequests = false;
    const issue = await app.open();
    await app.runSchedule('sweep');

    expect(app.github.requestsTo('list-pulls').map(({ status }) => status)).toContain(404);
    expect((await app.runs()).filter(({ outcome }) => outcome !== 'done')).toEqual([]);
    expect(await app.state(issue)).toBe('TRIAGED');
  });

  test('is replayed although it has no commit', async () => {
    const { github, cli } = await overLoopback({ isEmpty: true });
    github.openIssue(BUG_REPORT);

    expect(await cli(['replay', 'acme/widgets', '--json'])).toMatchObject({
      exitCode: 0,
      stdout: expect.stringContaining('"OK"'),
    });
  });

  test.each(['a model', 'no model'])(
    'has its bugs triaged with %s although it has no commit',
    async (engine) => {
      const model = await startGeminiServer(triageAnswers());
      onTestFinished(() => model.close());
      const { github, cli } = await overLoopback({ isEmpty: true });
      const issue = github.openIssue(BUG_REPORT);

      const { exitCode, stdout } = await cli(
        ['triage', 'acme/widgets#1', '--apply', '--json'],
        engine === 'a model' ? model.env : {},
      );

      expect(exitCode).toBe(0);
      expect(github.labelsOn(issue)).not.toContain('needs-human');
      expect(JSON.parse(stdout)).toMatchObject({ triage_metadata: { quality: 'OK' } });
    },
  );
});

describe('events', () => {
  test("a bot's push that mends the fault lifts our block", async () => {
    const app = await startReview(undefined);
    const pull = await app.open(LEAK);
    expect(app.github.reviewsOn(pull)).toMatchObject([{ state: 'CHANGES_REQUESTED' }]);

    app.github.push(pull, { changes: MENDED, force: true, by: 'pre-commit-ci[bot]' });
    await app.settle();

    expect(app.github.reviewsOn(pull)).toMatchObject([{ state: 'DISMISSED' }]);
  });

  test('a new base branch is reviewed at once, and a new title is not', async () => {
    const app = await startReview(undefined);
    const { github } = app;
    const pull = await app.open(MENDED);
    github.takeEvents();
    github.repository.history.setRef('refs/heads/release', pull.pull.baseSha);
    github.editIssue(pull, { title: 'Read the token from the environment' });
    github.changeBase(pull, 'release');

    expect((await app.deliver()).map(({ status }) => status)).toEqual([202, 202]);
    await app.drainQueue();
    expect(await app.runs()).toMatchObject([{ job: 'review' }, { job: 'review' }]);
  });

  test('a person who is only mentioned has done nothing', async () => {
    const app = await startApp();
    app.github.mention(app.github.openIssue(BUG_REPORT), 'maintainer');

    expect((await readConversation(await repositoryOf(app), 1)).events).toEqual([]);
  });

  test('an event whose id is past 2^53 is read, and read again from the cache', async () => {
    const app = await startApp();
    app.github.openIssue(BUG_REPORT);
    const headers = { 'content-type': 'application/json', etag: '"same"' };
    const body = Buffer.from('[{"id":9007199254740993123,"event":"pinned"}]');
    app.github.onRequest = ({ path, headers: sent }) => {
      if (!path.endsWith('/timeline')) return undefined;
      return sent['if-none-match'] ? { status: 304 } : { status: 200, headers, body };
    };
    const repository = await repositoryOf(app);
    await readConversation(repository, 1);

    expect((await readConversation(repository, 1)).events).toMatchObject([{ kind: 'pinned' }]);
    expect(app.github.requestsTo('timeline').map(({ status }) => status)).toEqual([200, 304]);
  });
});

test("an App's token given as GITHUB_TOKEN knows its own comment", async () => {
  const { github, cli } = await overLoopback();
  const issue = github.openIssue({ title: 'bug' });
  const env = { GITHUB_TOKEN: github.installationToken(), REPOKEEPER_DATA_DIR: undefined };

  await cli(['triage', 'acme/widgets#1', '--apply'], env);
  await cli(['triage', 'acme/widgets#1', '--apply'], env);

  expect(github.commentsOn(issue)).toMatchObject([{ author: github.botLogin }]);
});
