import { existsSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { MAX_TEXT_BYTES, openCheckout } from '../../shared/code/checkout.ts';
import { GitOutputTooLargeError, runGit } from '../../shared/code/git.ts';
import { locate } from '../../shared/code/locate.ts';
import { InputError } from '../../shared/core/errors.ts';
import { scratchFolder } from '../support/cli.ts';
import { checkoutWith, repositoryWith } from './support.ts';

test('reads a revision of a work tree, a folder in it and a bare clone alike', async () => {
  const repository = repositoryWith({ 'src/é "x".txt': 'first\n' });
  repository.commit({ 'src/é "x".txt': 'second\n' });
  const bare = join(scratchFolder(), 'bare.git');
  repository.git('clone', '--quiet', '--bare', '.', bare);

  for (const directory of [repository.directory, join(repository.directory, 'src'), bare]) {
    const checkout = await openCheckout({ directory, revision: 'main~1' });
    expect([...(await checkout.blobIds())]).toEqual([['src/é "x".txt', expect.any(String)]]);
    expect(await checkout.readText('src/é "x".txt')).toBe('first\n');
    expect((await checkout.grep({ pattern: 'first' })).matches).toEqual([
      { path: 'src/é "x".txt', line: 1, text: 'first' },
    ]);
  }
});

test('reads many files at once, passing over binary and oversized ones', async () => {
  const long = 'line\n'.repeat(50_000);
  const checkout = await checkoutWith({
    bom: '\uFEFFtext',
    empty: '',
    huge: 'x'.repeat(MAX_TEXT_BYTES + 1),
    image: Buffer.from([1, 0, 2]),
    long,
    twin: long,
  });

  const texts = await checkout.readTexts(['bom', 'empty', 'huge', 'image', 'long', 'twin', 'absent']);

  expect(Object.fromEntries(texts)).toEqual({ bom: 'text', empty: '', long, twin: long });
});

test('searches only the folder and extensions asked for', async () => {
  const checkout = await checkoutWith({ '[id]/a/b.ts': 'x', '[id]/c.py': 'x', 'i/d.ts': 'x' });

  const { matches } = await checkout.grep({ pattern: 'x', under: '[id]', extensions: ['ts', 'js'] });

  expect(matches.map(({ path }) => path)).toEqual(['[id]/a/b.ts']);
});

test('follows no symlink and enters no submodule', async () => {
  const repository = repositoryWith({ 'a.txt': 'a' });
  symlinkSync(join(scratchFolder({ secret: 'outside' }), 'secret'), join(repository.directory, 'link.ts'));
  repository.git('add', 'link.ts');
  repository.git('update-index', '--add', '--cacheinfo', `160000,${'1'.repeat(40)},module`);
  repository.git('commit', '--quiet', '-m', 'Link');
  const checkout = await openCheckout({ directory: repository.directory });

  expect([...(await checkout.blobIds()).keys()]).toEqual(['a.txt']);
  expect(await checkout.readText('link.ts')).toBeUndefined();
  expect((await checkout.grep({ pattern: 'outside' })).matches).toEqual([]);
});

test("runs none of the programs that a repository's settings name", async () => {
  const repository = repositoryWith({ 'a.ts': 'one\n', '.gitattributes': '* diff=own\n' });
  repository.commit({ 'a.ts': 'two\n' });
  const folder = scratchFolder();
  const [program, trace] = [join(folder, 'program'), join(folder, 'ran')];
  writeFileSync(program, `#!/bin/sh\ntouch ${trace}\n`, { mode: 0o755 });
  for (const key of [
    'core.fsmonitor',
    'core.pager',
    'diff.external',
    'diff.own.textconv',
    'diff.own.command',
  ]) {
    repository.git('config', key, program);
  }
  const checkout = await openCheckout({ directory: repository.directory });

  await locate(checkout, { title: 'two', body: '' });
  await checkout.grep({ pattern: 'two' });
  expect(await runGit(checkout.gitDirectory, ['diff', 'HEAD~1', 'HEAD'])).toContain('+two');

  expect(existsSync(trace)).toBe(false);
  repository.git('diff', 'HEAD~1', 'HEAD');
  expect(existsSync(trace)).toBe(true);
});

test('says why a repository or revision cannot be opened', async () => {
  const folder = scratchFolder({ file: '' });
  const { directory } = repositoryWith({ a: 'a' });
  const cases = [
    [{ directory: join(folder, 'absent') }, /does not exist/],
    [{ directory: join(folder, 'file') }, /is a file/],
    [{ directory: folder }, /is not a git repository/],
    [{ directory: repositoryWith().directory }, /has no commit/],
    [{ directory, revision: 'v9' }, /Unknown revision "v9"/],
    [{ directory, revision: '--all' }, /Unknown revision/],
  ] as const;

  for (const [options, message] of cases) {
    const error = await openCheckout(options).catch((thrown: unknown) => thrown);
    expect(error).toBeInstanceOf(InputError);
    expect(String(error)).toMatch(message);
  }
});

test('stops git when its output passes the limit, its time is up or the job is aborted', async () => {
  const checkout = await checkoutWith({ a: 'x\n'.repeat(500_000) });
  const read = (options: object) => runGit(checkout.gitDirectory, ['cat-file', 'blob', 'HEAD:a'], options);
  const job = new AbortController();
  const aborted = read({ signal: job.signal });
  job.abort(new Error('Out of time'));

  await expect(aborted).rejects.toThrow('Out of time');
  await expect(read({ maxBytes: 1000 })).rejects.toThrow(GitOutputTooLargeError);
  expect(await checkout.grep({ pattern: 'x', maxMatches: Infinity, timeLimitMs: 1 })).toMatchObject({
    cutShortBy: 'time-limit',
  });
  expect(await checkout.grep({ pattern: 'x', maxMatches: 2 })).toMatchObject({
    matches: { length: 2 },
    cutShortBy: 'match-limit',
  });
});

test('says so when a partial clone lacks the files', async () => {
  const repository = repositoryWith({ 'src/money.ts': 'export function roundCents() {}\n' });
  repository.git('config', 'uploadpack.allowFilter', 'true');
  const directory = join(scratchFolder(), 'partial.git');
  repository.git(
    'clone',
    '--quiet',
    '--bare',
    '--filter=blob:none',
    `file://${repository.directory}`,
    directory,
  );

  const located = locate(await openCheckout({ directory }), { title: 'roundCents is wrong', body: '' });

  await expect(located).rejects.toThrow(InputError);
  await expect(located).rejects.toThrow('partial clone');
});

test('refuses to rank by paths alone when most files are absent', async () => {
  const { directory, git } = repositoryWith({ 'src/money.ts': 'export function roundCents() {}\n' });
  const blobId = git('rev-parse', 'HEAD:src/money.ts');
  rmSync(join(directory, '.git/objects', blobId.slice(0, 2), blobId.slice(2)));

  const located = locate(await openCheckout({ directory }), { title: 'money is wrong', body: '' });

  await expect(located).rejects.toThrow("lacks some of the commit's files");
});
