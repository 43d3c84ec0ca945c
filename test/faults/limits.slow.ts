/** The limits in docs/limits.md, through the built command line and under a memory cap. */
import { execFileSync } from 'node:child_process';
import { createHmac } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { Agent, request, type IncomingMessage } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import type { ReviewResult } from '../../shared/jobs/review/result.ts';
import { buildForBenchmark } from '../bench/measure.ts';
import { createGitRepository } from '../support/git-repository.ts';
import { FakeGitHub } from '../support/github/index.ts';
import { measureNode } from '../support/measured-process.ts';
import { reply, startGeminiServer, type Script } from '../support/model/index.ts';
import { freePort, startListener } from '../support/processes.ts';
import { BUG_REPORT, TRIAGE_FILES, triageAnswers } from '../support/triage-answers.ts';
import { CONFIRMS_ALL } from '../support/review-answers.ts';

const MB = 2 ** 20;
const HEAP_CAP = '--max-old-space-size=512';
/** CPU time, since the clock says little on a busy machine. A run that works stays well under each. */
const REFUSAL = { cpuMs: 3000, peakMegabytes: 200 };
const WORK = { cpuMs: 30_000, peakMegabytes: 768 };

const folder = mkdtempSync(join(tmpdir(), 'repokeeper-limits-'));
const repository = createGitRepository(TRIAGE_FILES);
let main: string;
beforeAll(() => void (main = join(buildForBenchmark('limits'), 'dist/cli/main.js')), 600_000);
afterAll(() => {
  rmSync(folder, { recursive: true });
  repository.remove();
});

async function run(args: string[], bounds: typeof WORK, env = {}) {
  const settings = {
    REPOKEEPER_DATA_DIR: join(folder, 'data'),
    GITHUB_API_URL: 'http://127.0.0.1:9',
    ...env,
  };
  const ended = await measureNode([HEAP_CAP, main, ...args], settings, repository.directory);
  console.log(`exit ${ended.exitCode}, ${ended.cpuMs} ms of CPU, ${Math.round(ended.peakMegabytes)} MB`);
  expect(ended.stderr).not.toMatch(/out of memory|\n +at .*:\d+:\d+/);
  expect(ended.cpuMs).toBeLessThan(bounds.cpuMs);
  expect(ended.peakMegabytes).toBeLessThan(bounds.peakMegabytes);
  return ended;
}

function save(name: string, text: string, size?: number): string {
  writeFileSync(join(folder, name), text);
  if (size) truncateSync(join(folder, name), size);
  return join(folder, name);
}

const issueFile = () => save('issue.md', `${BUG_REPORT.title}\n\n${BUG_REPORT.body}`);
const repeated = (unit: string, bytes: number) => unit.repeat(Math.floor(bytes / Buffer.byteLength(unit)));

async function model(script: Script) {
  const server = await startGeminiServer(script);
  onTestFinished(() => server.close());
  return server;
}

/** A commit on top of HEAD that adds `folders` times `files` copies of a text. Git stores it once. */
function commitCopies(text: string, files: number, folders = 1): string {
  const git = (input: string, ...args: string[]) =>
    execFileSync('git', args, { cwd: repository.directory, input, encoding: 'utf8' }).trim();
  const entries = (count: number, entry: (index: number) => string) =>
    Array.from({ length: count }, (_, index) => `${entry(index)}\n`).join('');
  const blob = git(text, 'hash-object', '-w', '--stdin');
  const tree = git(
    entries(files, (index) => `100644 blob ${blob}\tpart${index}.ts`),
    'mktree',
  );
  const added = entries(folders, (index) => `040000 tree ${tree}\tarea${index}`);
  const small = `100644 blob ${git('<<<<<<< HEAD\na();\n=======\nb();\n>>>>>>> topic\n', 'hash-object', '-w', '--stdin')}\tzone.ts\n`;
  const root = git(`${repository.git('ls-tree', 'HEAD')}\n${added}${small}`, 'mktree');
  return repository.git('commit-tree', root, '-p', 'HEAD', '-m', 'Add copies');
}

describe('a file', () => {
  test.each([
    [['triage'], '1 MB'],
    [['locate'], '1 MB'],
    [['duplicates', '-f'], '1 MB'],
    [['config', 'check'], '(128 KB|1 MB)'],
    [['event', '--name', 'issues'], '25 MB'],
    [['stale', '--from'], '200 MB'],
    [['eval', 'locate'], '256 MB'],
  ])('of 4 GB is refused by %j, which names its limit', async (command, limit) => {
    const { exitCode, stderr } = await run([...command, save('huge', 'Title\n', 4096 * MB)], REFUSAL);
    expect([exitCode, stderr]).toEqual([2, expect.stringMatching(`limit of ${limit}`)]);
  });

  const aliases = Array.from(
    { length: 30 },
    (_, level) => `a${level + 1}: &a${level + 1} [*a${level}, *a${level}]`,
  );
  test.each([
    ['is over 128 KB', repeated('# A remark.\n', 200 * 1024), /limit of 128 KB/],
    ['doubles itself thirty times', ['a0: &a0 x', ...aliases].join('\n'), /alias/i],
    ['nests 60,000 deep', `labels: ${'['.repeat(60_000)}`, /:1\b|line 1/],
  ])('of configuration that %s is refused', async (_, text, message) => {
    const { exitCode, stdout, stderr } = await run(['config', 'check', save('config.yml', text)], REFUSAL);
    expect([exitCode, stdout + stderr]).toEqual([2, expect.stringMatching(message)]);
  });
});

describe('a body', () => {
  test.each([
    ['one word', 'a'],
    ['CJK', '価格が読めません。'],
    ['stack frames', '    at parsePrice (src/price.ts:3:11)\n'],
    ['open brackets and comments', '[<!--(`*'],
    ['blank lines and spaces', ' \n  '],
  ])('of just under 1 MB of %s is triaged, and the model reads a part', async (_, unit) => {
    const server = await model(triageAnswers());
    const file = save('long.md', `${BUG_REPORT.title}\n\n${BUG_REPORT.body}\n${repeated(unit, MB - 1000)}.`);
    const { exitCode, stdout } = await run(['triage', file, '--json'], WORK, server.env);
    expect([exitCode, JSON.parse(stdout).triage_metadata.quality]).toEqual([0, 'OK']);
    expect(Math.max(...server.requests.map(({ prompt }) => prompt.length))).toBeLessThan(30_000);
  });

  test('of a delivery is taken up to 25 MB and refused past it, and the server goes on', async () => {
    const github = new FakeGitHub();
    await github.listen();
    onTestFinished(() => github.close());
    const port = await freePort();
    const env = { ...github.environment, REPOKEEPER_DATA_DIR: join(folder, 'served'), PORT: String(port) };
    const reporter = `data:text/javascript,process.on('message',()=>process.send(process.resourceUsage()))`;
    const server = await startListener([HEAP_CAP, '--import', reporter, main, 'serve'], env);
    onTestFinished(() => server.kill());
    async function send(bytes: number) {
      const body = JSON.stringify({ zen: 'z'.repeat(bytes - 10) });
      const signature = `sha256=${createHmac('sha256', github.webhookSecret).update(body).digest('hex')}`;
      const headers = { 'x-github-event': 'ping', 'x-hub-signature-256': signature };
      const options = {
        host: '127.0.0.1',
        port,
        path: '/webhook',
        method: 'POST',
        headers,
        agent: new Agent({ keepAlive: true }),
      };
      const sent = request(options).end(body);
      const [{ statusCode }] = (await once(sent, 'response')) as [IncomingMessage];
      sent.on('error', () => {}).destroy();
      return statusCode;
    }
    expect([await send(25 * MB), await send(25 * MB + 1), await send(100 * MB), await send(100)]).toEqual([
      200, 413, 413, 200,
    ]);
    server.child.send('usage');
    const [{ maxRSS }] = (await once(server.child, 'message')) as [NodeJS.ResourceUsage];
    expect(maxRSS / 1024).toBeLessThan(WORK.peakMegabytes);
  });
});

describe('a repository', () => {
  test.each([
    ['200,000 files', () => commitCopies('export {};\n', 450, 450), /200,?000/],
    [
      '300 MiB of text',
      () => commitCopies(repeated('const price = 1;\n', MB - 100), 310),
      /MiB of text.*300/,
    ],
  ])('with over %s is refused', async (_, commit, message) => {
    const { exitCode, stderr } = await run(['locate', issueFile(), '--rev', commit()], {
      ...REFUSAL,
      peakMegabytes: 300,
    });
    expect([exitCode, stderr]).toEqual([2, expect.stringMatching(message)]);
  });

  test.each([
    ['just under 200,000 files', () => commitCopies('export {};\n', 440, 450)],
    ['source files of 50 MB', () => commitCopies(repeated('parsePrice(text);\n', 50 * MB), 5)],
  ])('with %s is ranked', async (_, commit) => {
    const { stdout } = await run(['locate', issueFile(), '--rev', commit(), '--json'], WORK);
    expect(JSON.parse(stdout).files[0].path).toBe('src/price.ts');
  });
});

describe('a diff', () => {
  const review = (head: string, env = {}) =>
    run(['review', '--base', 'HEAD', '--head', head, '--json'], WORK, env);
  const line = `export const price = '${'1,200 '.repeat(30)}';\n`;

  test('over 128 MB is refused', async () => {
    const { exitCode, stderr } = await review(commitCopies(repeated(line, 3.9 * MB), 100));
    expect([exitCode, stderr]).toEqual([2, expect.stringMatching(/diff is larger than the limit of 128 MB/)]);
  });

  test.each([
    ['just under 128 MB', () => commitCopies(repeated(line, 3.9 * MB), 32)],
    ['20 million short lines', () => commitCopies(repeated('x\n', 400_000), 100)],
    ['one file of 50 MB', () => commitCopies(repeated(line, 50 * MB), 1)],
    ['10,000 files', () => commitCopies(line, 100, 100)],
  ])('of %s is reviewed in part, and says what was left', async (_, commit) => {
    const server = await model({ '*': { review_comments: [], summary: 'Adds copies.' } });
    const result = JSON.parse((await review(commit(), server.env)).stdout) as ReviewResult;
    expect(result.review_comments).toContainEqual(expect.objectContaining({ file: 'zone.ts', tier: 'P0' }));
    expect(result.skipped[0]?.reason).toMatch(/too large|budget|over \d+/);
    expect(server.turns).toBeLessThanOrEqual(50);
  });
});

describe("a model's answer", () => {
  test.each([
    ['is cut off', reply.cutOff('{"quality": "O'), /cut off|MAX_TOKENS|output/i],
    ['is 20 MB of prose', repeated('It depends. ', 20 * MB), /over 2000000 bytes/],
    ['is 1 MB of prose', repeated('It depends. ', MB), /JSON/],
    ['opens 200,000 objects', repeated('{"a":', MB), /JSON/],
  ])('that %s fails the run with the reason', async (_, quality, message) => {
    const server = await model({ quality });
    const { exitCode, stderr } = await run(['triage', issueFile()], WORK, server.env);
    expect([exitCode, stderr]).toEqual([75, expect.stringMatching(message)]);
    expect(stderr.length).toBeLessThan(3000);
    expect(server.turns).toBeLessThanOrEqual(2);
  });

  test('with 500 long findings gives no more than the ten comments allowed', async () => {
    const findings = Array.from({ length: 500 }, (_, index) => ({
      file: 'area0/part0.ts',
      line: 1 + (index % 100),
      message: `Fault ${index}: ${repeated(`word${index} `, 3000)}`,
      severity: 'warning',
      confidence: 0.9,
    }));
    const server = await model({
      '*': { review_comments: findings, summary: 'Adds.' },
      'review-verify': CONFIRMS_ALL,
    });
    const head = commitCopies(Array.from({ length: 100 }, (_, index) => `pay(${index});\n`).join(''), 1);
    const { stdout } = await run(['review', '--base', 'HEAD', '--head', head, '--json'], WORK, server.env);
    const { review_comments: comments } = JSON.parse(stdout) as ReviewResult;
    expect(comments.filter(({ tier }) => tier !== 'P0').length).toBeGreaterThan(0);
    expect(comments.filter(({ placement }) => placement === 'inline').length).toBeLessThanOrEqual(10);
    expect(Math.max(...comments.map(({ message }) => message.length))).toBeLessThan(2000);
  });
});
