import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { finding, finds, githubToken, steps, text } from '../jobs/review/support.ts';
import { runCli, scratchFolder } from '../support/cli.ts';
import { createGitRepository } from '../support/git-repository.ts';
import { FakeGitHub } from '../support/github/index.ts';
import { reply, startGeminiServer, type Script } from '../support/model/index.ts';

const FILES = { 'src/steps.js': steps(12), '.github/repokeeper.yml': 'review: { checkers: false }' };
const DIVIDES = { 'src/steps.js': steps(12, { 2: 'value2 / 0' }) };
const DIVISION = finding(8, 'Dividing by zero gives Infinity.');

function branch(changes: Record<string, string>) {
  const repository = createGitRepository(FILES);
  onTestFinished(() => repository.remove());
  repository.git('switch', '--quiet', '--create', 'feature');
  repository.commit(changes);
  return repository;
}

async function modelEnvironment(script: Script) {
  const server = await startGeminiServer(script);
  onTestFinished(() => server.close());
  return server.env;
}

test("a branch is reviewed from its merge base, by the base's configuration", async () => {
  const repository = branch({
    'src/api.js': text(`const a = "${githubToken()}";`),
    '.github/repokeeper.yml': 'review: { blocking: false }',
  });
  repository.git('switch', '--quiet', 'main');
  repository.commit({ 'src/later.js': 'debugger;' });
  const { stdout, exitCode } = await runCli([
    'review',
    '--repo',
    repository.directory,
    '--base',
    'main',
    '--head',
    'feature',
    '--json',
  ]);

  expect(exitCode).toBe(0);
  expect(JSON.parse(stdout)).toMatchObject({
    review_comments: [{ severity: 'critical', tier: 'P0', file: 'src/api.js', line: 1, side: 'RIGHT' }],
    summary: expect.stringContaining('No model is configured'),
    event: 'REQUEST_CHANGES',
    skipped: [],
    engine: 'evidence',
    usage: { turns: 0 },
  });
});

test("a branch's own .gitattributes hides none of its files", async () => {
  const { directory } = branch({ '.gitattributes': '*.js -diff', 'src/api.js': `run("${githubToken()}");` });
  const { stdout } = await runCli(['review', '--base', 'main', '--json'], { cwd: directory });

  expect(JSON.parse(stdout)).toMatchObject({ event: 'REQUEST_CHANGES', skipped: [] });
});

test('a review that did not complete says so and exits with 75', async () => {
  const env = await modelEnvironment({ '*': reply.blocked() });
  const { stdout, stderr, exitCode } = await runCli(['review', '--base', 'main'], {
    cwd: branch(DIVIDES).directory,
    env,
  });

  expect(stdout).toContain('The review did not complete');
  expect(exitCode).toBe(75);
  expect(stderr).toMatch(/A turn of the review failed: .*SAFETY/);
});

test('--uncommitted reads edited and untracked files, runs no filter, and leaves the repository as it was', async () => {
  const repository = branch({
    '.gitignore': text('.env'),
    '.gitattributes': '*.js filter=trap',
    'gone.js': 'debugger;',
  });
  const write = (path: string, content: string) => writeFileSync(join(repository.directory, path), content);
  write('src/steps.js', `${steps(12)}debugger;\n`);
  write('new.js', text(`const a = "${githubToken()}";`));
  write('.env', text(`TOKEN=${githubToken('ignored')}`));
  rmSync(join(repository.directory, 'gone.js'));
  repository.git('config', 'filter.trap.clean', 'false');
  repository.git('config', 'filter.trap.required', 'true');
  const state = () => [
    repository.git('count-objects'),
    readFileSync(join(repository.directory, '.git/index')),
  ];
  const before = state();
  const { stdout, exitCode } = await runCli(['review', '--base', 'main', '--uncommitted', '--json'], {
    cwd: join(repository.directory, 'src'),
  });

  expect(exitCode).toBe(0);
  expect(JSON.parse(stdout).review_comments).toMatchObject([
    { file: 'new.js', rule: 'credential' },
    { file: 'src/steps.js', line: 61 },
  ]);
  expect(state()).toEqual(before);
});

test('--uncommitted finds a credential that is only staged', async () => {
  const { directory: cwd, git } = branch({ 'src/a.js': text('run();') });
  writeFileSync(join(cwd, 'src/a.js'), text(`run("${githubToken()}");`));
  git('add', '--all');
  writeFileSync(join(cwd, 'src/a.js'), text('run();'));

  expect(await runCli(['review', '--uncommitted', '--fail-on', 'warning'], { cwd })).toMatchObject({
    exitCode: 1,
    stdout: expect.stringContaining('still staged'),
  });
});

test('--uncommitted tells a staged credential from one in an earlier commit', async () => {
  const { directory: cwd, git } = branch({ 'src/old.js': text(`run("${githubToken('old')}");`) });
  writeFileSync(join(cwd, 'src/staged.js'), text(`run("${githubToken()}");`));
  git('add', '--all');
  for (const path of ['src/old.js', 'src/staged.js']) rmSync(join(cwd, path));
  const { stdout } = await runCli(['review', '--base', 'main', '--uncommitted', '--json'], { cwd });

  expect(JSON.parse(stdout).review_comments).toMatchObject([
    { file: 'src/old.js', message: expect.stringContaining('stays in the history') },
    { file: 'src/staged.js', message: expect.stringContaining('still staged') },
  ]);
});

test('--uncommitted passes over a nested repository, also one with no commit', async () => {
  const { directory: cwd, git } = branch({ 'src/a.js': text('run();') });
  git('init', '--quiet', 'new/[a]');
  for (const path of ['new/[a]/inner.js', 'new/a.js']) writeFileSync(join(cwd, path), text('debugger;'));
  const { stdout, stderr } = await runCli(['review', '--uncommitted', '--json'], { cwd: join(cwd, 'src') });

  expect(stderr).toBe('');
  expect(JSON.parse(stdout).review_comments).toMatchObject([{ file: 'new/a.js' }]);
});

test('--fail-on exits 1 from that severity up', async () => {
  const cwd = branch({ 'src/a.js': text('debugger;') }).directory;
  const exitCodes = [];
  for (const severity of ['critical', 'warning', 'suggestion'])
    exitCodes.push((await runCli(['review', '--base', 'main', '--fail-on', severity], { cwd })).exitCode);

  expect(exitCodes).toEqual([0, 1, 1]);
});

test('wrong arguments name their cause', async () => {
  const cwd = branch(DIVIDES).directory;
  for (const [args, cause] of [
    [[], 'pass --base'],
    [['--base', 'trunk'], 'Unknown revision "trunk"'],
    [['--base', 'main', '--apply'], '--apply needs a pull request'],
    [['--uncommitted', '--head', 'main'], 'takes no --head'],
    [['--base', 'main', '--fail-on', 'fatal'], 'critical, warning, suggestion'],
    [['owner/name#1', '--base', 'main'], 'for a local branch'],
  ] as const) {
    expect(await runCli(['review', ...args], { cwd })).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining(cause),
    });
  }
});

test('a pull request is written to only with --apply, and once however often a workflow runs', async () => {
  const github = await new FakeGitHub().listen();
  onTestFinished(() => github.close());
  github.createRepository({ files: FILES });
  const pull = github.openPullRequest({ changes: DIVIDES });
  const env = { ...github.environment, ...(await modelEnvironment(finds(DIVISION))) };
  const args = ['review', `${pull.repository.fullName}#${pull.number}`];

  expect((await runCli(args, { env })).stdout).toMatch(/src\/steps\.js:8 {2}Warning[^]*dry run/);
  expect(github.writes).toEqual([]);
  await runCli([...args, '--apply'], { env });
  const again = await runCli([...args, '--apply', '--json'], { env });

  expect(JSON.parse(again.stdout)).toMatchObject({
    review_comments: [{ line: 8, placement: 'earlier' }],
    usage: { turns: 0 },
  });
  expect(github.writes).toHaveLength(3);
});

async function botsPull() {
  const github = await new FakeGitHub().listen();
  onTestFinished(() => github.close());
  github.createRepository({ files: FILES });
  const pull = github.openPullRequest({ changes: DIVIDES, author: 'updater[bot]' });
  const model = await modelEnvironment(finds(DIVISION));
  const env = { ...github.environment, ...model, REPOKEEPER_DATA_DIR: scratchFolder() };
  const review = async (...flags: string[]) =>
    (await runCli(['review', `${pull.repository.fullName}#${pull.number}`, ...flags], { env })).stdout;
  return { github, pull, review };
}

test("a dry run reviews a bot's pull request in full", async () => {
  const { github, review } = await botsPull();

  expect(await review()).toMatch(/src\/steps\.js:8 {2}Warning[^]*With --apply, nothing is posted\. A bot/);
  expect(github.writes).toEqual([]);
});

test("--apply on a bot's pull request does not show the findings of an earlier commit", async () => {
  const { github, pull, review } = await botsPull();
  expect(await review('--apply', '--force')).toContain('src/steps.js:8');
  github.push(pull, { changes: { 'src/steps.js': steps(13) } });

  expect(await review('--apply')).toMatch(/^Not reviewed: A bot opened it/);
});

test('eval gives the share shown without a model, precision and recall with one, and a row for a failed case', async () => {
  const { directory } = branch(DIVIDES);
  const known = [
    { path: 'src/steps.js', line: 8 },
    { path: 'src/absent.js', line: 1 },
  ];
  const one = {
    id: 'one',
    repo: `${basename(dirname(directory))}/${basename(directory)}`,
    base_commit: 'main',
    head_commit: 'feature',
    findings: known,
  };
  const cwd = scratchFolder({
    'cases.jsonl': text(
      JSON.stringify(one),
      JSON.stringify({ ...one, id: 'two', head_commit: 'lost', findings: undefined }),
    ),
  });
  const args = [
    'eval',
    'review',
    'cases.jsonl',
    '--repos',
    dirname(dirname(directory)),
    '--out',
    'out.jsonl',
    '--json',
  ];

  const without = JSON.parse((await runCli(args, { cwd })).stdout);
  expect(without).toMatchObject({ cases: 2, failed: 1, shownShare: 0.5 });
  expect(without).not.toHaveProperty('precision');

  const env = await modelEnvironment(
    finds(DIVISION, finding(58, 'The last step adds too much.'), finding(33, 'Nothing checks the input.')),
  );
  expect(JSON.parse((await runCli(args, { cwd, env })).stdout)).toMatchObject({
    precision: 0.3333,
    recall: 0.5,
    f1: 0.4,
    scores: {
      finding_recall: { value: 0.5, low: 0, high: 1 },
      turns_per_case: { cases: 1 },
      tokens_per_case: { cases: 1 },
      dollars_per_case: { cases: 1 },
    },
    usage: { turns: expect.toSatisfy((turns: number) => turns > 0) },
  });
  const rows = readFileSync(join(cwd, 'out.jsonl'), 'utf8').trim().split('\n');
  expect(rows.map((row) => JSON.parse(row))).toMatchObject([
    { id: 'one', event: 'COMMENT' },
    { id: 'two', error: expect.stringContaining('lost') },
  ]);
});
