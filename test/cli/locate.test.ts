import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { repositoryWith, SHOP } from '../code/support.ts';
import { runCli, scratchFolder } from '../support/cli.ts';
import { FakeGitHub } from '../support/github/index.ts';

test('locate prints the likely files, or one JSON value', async () => {
  const { directory, git } = repositoryWith(SHOP);
  const cwd = scratchFolder({
    'issue.md': '\uFEFF\r\n# applyDiscount ignores the coupon\r\n\r\nThe total is off.\r\n',
  });

  const text = await runCli(['locate', 'issue.md', '--repo', directory], { cwd });
  const json = await runCli(['locate', 'issue.md', '--repo', directory, '--top', '1', '--json'], { cwd });

  expect(text.stdout).toMatch(/ 1\. src\/cart\/totals\.ts .*\n.*\n {4}see applyDiscount:7/);
  expect(JSON.parse(json.stdout)).toEqual({
    commit: git('rev-parse', 'HEAD'),
    files: [
      {
        path: 'src/cart/totals.ts',
        score: expect.any(Number),
        reasons: expect.any(Array),
        symbols: expect.any(Array),
      },
    ],
  });
});

test('locate fetches the repository of an issue on GitHub', async () => {
  const github = new FakeGitHub();
  onTestFinished(() => github.close());
  const repository = repositoryWith(SHOP);
  repository.commit({ 'src/money.ts': 'export const cents = 2;\n' }, 'Stop the tooltip flicker');
  github.createRepository({ gitDirectory: repository.directory });
  await github.listen();
  github.openIssue({ title: 'Tooltip flicker', body: '' });

  const { stdout } = await runCli(['locate', 'acme/widgets#1'], { env: github.environment });

  expect(stdout).toMatch(/ 1\. src\/money\.ts .*\n {4}changed by similar commits/);
});

test('locate exits with 2 and the cause outside a repository', async () => {
  const result = await runCli(['locate', 'issue.md', '--json'], {
    cwd: scratchFolder({ 'issue.md': 'Title' }),
  });

  expect(result).toMatchObject({
    exitCode: 2,
    stdout: '',
    stderr: expect.stringContaining('not a git repository'),
  });
});

test('eval locate writes a row for every case, and counts a failed one as a miss', async () => {
  const { directory, git } = repositoryWith(SHOP);
  const base = {
    repo: 'acme/shop',
    base_commit: git('rev-parse', 'HEAD'),
    title: 'applyDiscount ignores the coupon',
    body: null,
  };
  const cases = [
    { ...base, id: 'first', files: ['src/cart/totals.ts'] },
    { ...base, id: 'two files', files: ['src/cart/totals.ts', 'src/money.ts'] },
    { ...base, id: 'no answer' },
    { ...base, id: 'no commit', base_commit: '1'.repeat(40), files: ['src/money.ts'] },
  ];
  const cwd = scratchFolder({ 'cases.jsonl': cases.map((each) => JSON.stringify(each)).join('\n') });
  cpSync(directory, join(cwd, 'repos/acme/shop'), { recursive: true });

  const args = [
    'eval',
    'locate',
    'cases.jsonl',
    '--repos',
    'repos',
    '--out',
    'rows.jsonl',
    '--evidence',
    '--json',
  ];
  const { stdout, exitCode } = await runCli(args, { cwd });

  expect(exitCode).toBe(0);
  expect(JSON.parse(stdout)).toMatchObject({
    cases: 4,
    scored: 3,
    failed: 1,
    all: { accuracy: { 1: 33.3, 3: 66.7 } },
    scores: { files_within_top_1: { low: expect.closeTo(0.06), high: expect.closeTo(0.79), cases: 3 } },
    evidence: { listed: 66.7 },
  });
  const rows: unknown[] = readFileSync(join(cwd, 'rows.jsonl'), 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect(rows).toHaveLength(4);
  expect(rows).toContainEqual(
    expect.objectContaining({
      id: 'no answer',
      files: expect.objectContaining({ length: Object.keys(SHOP).length }),
    }),
  );
  expect(rows).toContainEqual({ id: 'no commit', error: expect.stringContaining('Unknown revision') });
});
