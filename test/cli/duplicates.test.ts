import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { parsePullFile } from '../../cli/duplicates/pull-file.ts';
import { CRASH, edit, SAME_CRASH, verdicts } from '../jobs/duplicates/support.ts';
import { runCli, scratchFolder } from '../support/cli.ts';
import { createGitRepository } from '../support/git-repository.ts';
import { FakeGitHub } from '../support/github/index.ts';
import { reply, startGeminiServer, type Script } from '../support/model/index.ts';

const NO_MATCH = 'No duplicate PRs found\n';
const PULL_FILE = 'CURRENT_PR_NUMBER: 2\n\nTitle: Stop a crash\n\nDescription:\nAn empty sheet broke it.\n';

/** Two pull requests, and a command line as a workflow has it: a token, and a new data folder each time. */
async function workflow(script?: Script) {
  const github = await new FakeGitHub().listen();
  const model = script && (await startGeminiServer(script));
  onTestFinished(() => github.close());
  onTestFinished(() => model?.close());
  github.openPullRequest({
    title: 'Skip the header',
    body: 'Fixes #9',
    author: 'first',
    files: [edit('src/export.ts', 40, 'a();')],
  });
  const own = github.openPullRequest({ title: 'Stop a crash', files: [edit('src/export.ts', 41, 'b();')] });
  const env = {
    GITHUB_API_URL: github.apiUrl,
    GITHUB_TOKEN: github.installationToken(),
    GITHUB_REPOSITORY: 'acme/widgets',
    ...model?.env,
  };
  const run = (args: string[], files: Record<string, string> = { 'pr_info.txt': PULL_FILE }, more = {}) =>
    runCli(['duplicates', ...args], { env: { ...env, ...more }, cwd: scratchFolder(files) });
  return { github, own, env, run };
}

describe('duplicates -f', () => {
  test('prints exactly the agreed line when there is no match', async () => {
    const { run } = await workflow();
    const { stdout, stderr, exitCode } = await run(['-f', 'pr_info.txt']);
    expect([stdout, exitCode]).toEqual([NO_MATCH, 0]);
    expect(stderr).toContain('No model is configured');
  });

  test('prints a comment that a script can post, and writes nothing itself', async () => {
    const { github, run } = await workflow({ duplicates: verdicts([1, 2]) });
    const { stdout } = await run(['-f', 'pr_info.txt'], {
      'pr_info.txt': `\uFEFF${PULL_FILE.replaceAll('\n', '\r\n')}`,
    });
    expect(stdout).toMatch(/^_A model wrote this/);
    expect(stdout.match(/^- .*/gm)).toEqual([
      expect.stringMatching(/^- \[Skip the header\]\(\S+\/pull\/1\) \(#1\): Both stop/),
    ]);
    expect(github.writes).toEqual([]);
  });

  test("links to github.com when the server leaves out the repository's address", async () => {
    const { github, run } = await workflow();
    const body = { id: github.repository.id, full_name: 'acme/widgets' };
    github.onRequest = ({ operation }) => (operation === 'repos/get' ? { status: 200, body } : undefined);
    const { stdout } = await run(['-f', 'pr_info.txt', 'Fixes #9']);
    expect(stdout).toContain('(https://github.com/acme/widgets/pull/1)');
  });

  test('takes trailing words as more description', async () => {
    const { run } = await workflow();
    const { stdout } = await run(['-f', 'pr_info.txt', 'It', 'also', 'fixes', '#9', '--json']);
    expect(JSON.parse(stdout)).toEqual({
      duplicates: [
        expect.objectContaining({ number: 1, title: 'Skip the header', reason: 'Both say they close #9.' }),
      ],
      related: [],
      engine: 'evidence',
      usage: expect.objectContaining({ turns: 0 }),
    });
  });

  test('finds the repository by the git remote', async () => {
    const { env } = await workflow();
    const clone = createGitRepository();
    clone.commit({ 'pr_info.txt': `${PULL_FILE}Fixes #9` });
    onTestFinished(() => clone.remove());
    clone.git('remote', 'add', 'origin', 'git@github.com:acme/widgets.git');
    const { stdout } = await runCli(['duplicates', '-f', 'pr_info.txt'], {
      env: { ...env, GITHUB_REPOSITORY: undefined },
      cwd: clone.directory,
    });
    expect(stdout).toContain('(#1)');
  });

  test('says so when GitHub has no such pull request, and compares the words', async () => {
    const { run } = await workflow();
    const { stdout, stderr } = await run(['-f', 'pr.txt'], {
      'pr.txt': 'CURRENT_PR_NUMBER: 50\nDescription: Fixes #9',
    });
    expect(stderr).toContain('has no pull request #50');
    expect(stdout).toContain('(#1)');
  });

  test.each<[string, Script | undefined, (github: FakeGitHub) => unknown, number]>([
    ['the list fails', undefined, (github) => github.failNext('list-pulls', 500), 75],
    ['the files are rate limited', undefined, (github) => github.secondaryRateLimit('pulls/list-files'), 75],
    [
      'the job is turned off',
      undefined,
      (github) => github.setFile('.github/repokeeper.yml', 'duplicates: {enabled: false}'),
      1,
    ],
    ["the model's answer is unusable", { duplicates: 'No duplicate PRs found' }, () => {}, 75],
    [
      "the model's search fails",
      { duplicates: [reply.call('github-pr-search', { query: 'crash' }), verdicts([])] },
      (github) => github.failNext('search', 503),
      75,
    ],
  ])('prints nothing on stdout when %s', async (_cause, script, breakIt, code) => {
    const { github, run } = await workflow(script);
    breakIt(github);
    const { stdout, exitCode } = await run(['-f', 'pr_info.txt']);
    expect([stdout, exitCode]).toEqual(['', code]);
  });

  test.each([
    [['-f', 'absent.txt'], {}, 'there is no such file'],
    [['-f', 'a.txt'], { 'a.txt': 'Title: Stop a crash' }, 'CURRENT_PR_NUMBER: 123'],
    [['-f', 'a.txt'], { 'a.txt': 'C\0U\0R\0' }, 'UTF-16'],
    [['-f', 'a.txt'], { 'a.txt': PULL_FILE }, 'Set GITHUB_REPOSITORY'],
    [['-f', 'a.txt', '--apply'], { 'a.txt': PULL_FILE }, '--apply needs an item on GitHub'],
    [['a.txt'], { 'a.txt': PULL_FILE }, 'Pass it with -f'],
    [[], {}, 'Name one item'],
  ])('refuses %j with the cause', async (args, files, message) => {
    const { stdout, stderr, exitCode } = await runCli(['duplicates', ...args], { cwd: scratchFolder(files) });
    expect([stdout, exitCode]).toEqual(['', 2]);
    expect(stderr).toContain(message);
  });

  test('a description cannot change the number or the title', () => {
    const text =
      'CURRENT_PR_NUMBER: #7\nTitle:\nOn its own line\nDescription: First\nCURRENT_PR_NUMBER: 1\nTitle: Other';
    expect(parsePullFile(text, 'file')).toEqual({
      number: 7,
      title: 'On its own line',
      body: 'First\nCURRENT_PR_NUMBER: 1\nTitle: Other',
    });
  });
});

describe('duplicates <item>', () => {
  test('writes only with --apply, and once however often it runs', async () => {
    const { github, own, run } = await workflow();
    github.editIssue(own, { body: 'Closes #9' });
    expect((await run(['acme/widgets#2'])).stdout).toContain('Both say they close #9.');
    expect(github.writes).toEqual([]);

    const app = { ...github.environment, GITHUB_TOKEN: undefined };
    await run(['acme/widgets#2', '--apply'], {}, app);
    const again = await run(['acme/widgets#2', '--apply'], {}, app);
    expect(github.commentsOn(own)).toHaveLength(1);
    expect([again.exitCode, again.stdout]).toEqual([0, '']);
    expect(again.stderr).toContain('has been told of #1');
  });

  test('does not pass off an earlier "no match" as the result of a search that failed', async () => {
    const { github, own, run } = await workflow();
    const app = { ...github.environment, GITHUB_TOKEN: undefined, REPOKEEPER_DATA_DIR: scratchFolder({}) };
    const apply = () => run(['acme/widgets#2', '--apply'], {}, app);
    expect((await apply()).stdout).toBe(NO_MATCH);

    github.editIssue(own, { body: 'Closes #9' });
    github.failNext('list-pulls', 403, {}, 'Resource not accessible by integration');
    for (const { stdout, exitCode } of [await apply(), await apply()])
      expect([stdout, exitCode]).toEqual(['', 1]);
  });

  test('compares an issue that is not filed yet with the issues', async () => {
    const { github, run } = await workflow({ duplicates: verdicts([1, 3]) });
    github.openIssue(CRASH);
    const found = await run(['draft.md', '--json'], {
      'draft.md': `# ${SAME_CRASH.title}\n\n${SAME_CRASH.body}`,
    });
    expect(JSON.parse(found.stdout)).toMatchObject({ duplicates: [{ number: 3 }], engine: 'model' });
    expect((await run(['draft.md'], { 'draft.md': 'Tooltips are grey' })).stdout).toBe(
      'No duplicate issues found\n',
    );
  });

  test("takes a pull request's webhook payload for a pull request", async () => {
    const { run } = await workflow();
    const payload = {
      pull_request: { number: 2, title: 'Stop', body: 'Fixes #9' },
      repository: { full_name: 'acme/widgets' },
    };
    expect((await run(['event.json'], { 'event.json': JSON.stringify(payload) })).stdout).toContain(
      '/pull/1)',
    );
  });
});

test('eval duplicates ranks every case, scores those with an answer, and goes on after a broken one', async () => {
  const lines = (rows: object[]) =>
    rows.map((row) => JSON.stringify({ repo: 'acme/widgets', ...row })).join('\n');
  const texts = [
    CRASH,
    ...Array.from({ length: 24 }, (_, at) => ({ title: `Widget ${at} wobbles` })),
    SAME_CRASH,
  ];
  const candidates = Array.from({ length: 25 }, (_, at) => at + 1);
  const cwd = scratchFolder({
    'items.jsonl': lines(
      texts.map((text, at) => ({ number: at + 1, created_at: '2020-01-01T00:00:00Z', ...text })),
    ),
    'cases.jsonl': lines([
      { number: 26, duplicate_of: [1], candidates },
      { number: 26, candidates: [2, 3] },
      { number: 99, duplicate_of: [1], candidates },
    ]),
  });
  const { stdout, exitCode } = await runCli(['eval', 'duplicates', '.', '--out', 'out.jsonl', '--json'], {
    cwd,
  });

  expect(exitCode).toBe(0);
  expect(JSON.parse(stdout)).toMatchObject({
    cases: 3,
    scored: 2,
    failed: 1,
    recall: { 1: 50, 10: 50 },
    scores: {
      original_within_top_1: { value: 0.5, low: expect.closeTo(0.095), high: expect.closeTo(0.905) },
    },
  });
  const rows = readFileSync(join(cwd, 'out.jsonl'), 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect([rows[0].ranked[0], rows[0].ranked.length]).toEqual([1, 25]);
  expect(rows.slice(1)).toEqual([
    { repo: 'acme/widgets', number: 26, ranked: [2, 3], notice: [] },
    { repo: 'acme/widgets', number: 99, error: 'items.jsonl has no acme/widgets#99.' },
  ]);
});

test('eval duplicates scores the notices that a model would lead to, also where there is no duplicate', async () => {
  const server = await startGeminiServer({ duplicates: verdicts([1]) });
  onTestFinished(() => server.close());
  const lines = (rows: object[]) =>
    rows.map((row) => JSON.stringify({ repo: 'acme/widgets', ...row })).join('\n');
  const texts = [CRASH, SAME_CRASH, SAME_CRASH, { title: 'Tooltips are grey' }];
  const cwd = scratchFolder({
    'items.jsonl': lines(
      texts.map((text, at) => ({ number: at + 1, created_at: '2020-01-01T00:00:00Z', ...text })),
    ),
    'cases.jsonl': lines([{ number: 2, duplicate_of: [1] }, { number: 3 }, { number: 4 }]),
  });
  const { stdout } = await runCli(['eval', 'duplicates', '.', '--json'], { cwd, env: server.env });

  expect(JSON.parse(stdout).scores).toMatchObject({
    notice_recall: { value: 1, cases: 1 },
    notice_precision: { value: 0.5, cases: 2 },
    notice_without_a_duplicate: { value: 0.5, cases: 2 },
  });
});
