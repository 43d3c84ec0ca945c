import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { chmodSync, mkdirSync, readdirSync, readFileSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, onTestFinished, test } from 'vitest';
import { openCheckout } from '../../shared/code/checkout.ts';
import { folderBytes } from '../../shared/code/fetch-cache.ts';
import { fetchCheckout, type FetchOptions } from '../../shared/code/fetch.ts';
import { readBlobSizes } from '../../shared/code/git-objects.ts';
import { runGit } from '../../shared/code/git.ts';
import { locate } from '../../shared/code/locate.ts';
import { DeferredError, PermanentError } from '../../shared/core/errors.ts';
import { scratchFolder } from '../support/cli.ts';
import type { FileChanges } from '../support/git-repository.ts';
import { repositoryWith, SHOP } from './support.ts';

const LONG_AGO = new Date(0);

function origin(files: FileChanges = { 'a.ts': 'one\n' }) {
  const repository = repositoryWith(files);
  repository.git('config', 'uploadpack.allowFilter', 'true');
  const cacheDirectory = scratchFolder();
  const url = pathToFileURL(repository.directory).href;
  const fetch = (commit: string, options?: Partial<FetchOptions>) =>
    fetchCheckout({ url, commit, cacheDirectory, repositoryKey: '1', ...options });
  return { repository, cacheDirectory, fetch, head: repository.git('rev-parse', 'HEAD') };
}

/** A loopback server that gives every request one status, or never answers. */
async function serverAnswering(status?: number) {
  const requests: { path?: string; authorization?: string }[] = [];
  const server = createServer(({ url: path, headers: { authorization } }, response) => {
    requests.push({ path, authorization });
    if (status)
      response
        .writeHead(status, { location: '/moved', 'content-type': 'text/plain' })
        .end(status === 404 ? 'Repository not found.' : `${authorization}\n`);
  }).listen(0, '127.0.0.1');
  onTestFinished(() => server.close().closeAllConnections());
  await once(server, 'listening');
  return {
    server,
    requests,
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/owner/name.git`,
  };
}

test('commits fetched at the same time share a git directory, and are not fetched twice', async () => {
  const { repository, fetch, head: base } = origin();
  const head = repository.commit({ 'a.ts': 'two\n' });

  const [first, second] = await Promise.all([fetch(head), fetch(base), fetch(head)]);
  repository.remove();

  expect(await runGit(first.gitDirectory, ['diff', base, head])).toContain('-one\n+two');
  expect(await second.readText('a.ts')).toBe('one\n');
  expect(await (await fetch(head)).readText('a.ts')).toBe('two\n');
});

test('a fetched commit ranks exactly as a full clone does, and so do the next one and an older one', async () => {
  const { repository, fetch } = origin(SHOP);
  const issue = { title: 'Tooltip flicker in the queue', body: '' };
  const older = repository.commit(
    { 'src/money.ts': 'export const cents = 2;\n' },
    'Stop the tooltip flicker',
  );
  const commit = repository.commit({ 'src/money.ts': 'export const cents = 3;\n' }, 'Count cents');
  const next = repository.commit({ 'src/index.ts': '' }, 'Hide the tooltip');

  for (const revision of [commit, next, older]) {
    const fetched = await locate(await fetch(revision), issue);
    expect(fetched).toEqual(
      await locate(await openCheckout({ directory: repository.directory, revision }), issue),
    );
    expect(fetched.files.find(({ path }) => path === 'src/money.ts')?.reasons[0]).toMatch(/similar commits/);
  }
});

test('ranks without history when that cannot be fetched', async () => {
  const { repository, fetch, head } = origin(SHOP);
  const checkout = await fetch(head);
  repository.remove();

  expect((await locate(checkout, { title: 'roundCents', body: '' })).files[0]?.path).toBe('src/money.ts');
});

test('a commit that is gone is a permanent error', async () => {
  await expect(origin().fetch('1'.repeat(40))).rejects.toThrow(PermanentError);
});

test.for([
  [503, DeferredError],
  [429, DeferredError],
  [403, PermanentError],
  [302, PermanentError],
] as const)('after a %i the error has the right class and no token', async ([status, errorClass]) => {
  const { url, requests } = await serverAnswering(status);
  const token = randomBytes(20).toString('hex');
  const credentials = Buffer.from(`x-access-token:${token}`).toString('base64');
  const options = { url, token, commit: '1'.repeat(40), cacheDirectory: scratchFolder(), repositoryKey: '1' };

  const error = await fetchCheckout(options).catch((thrown: unknown) => thrown);

  expect(error).toBeInstanceOf(errorClass);
  expect(String(error)).not.toMatch(
    new RegExp(`${token}|${credentials.slice(20, 40).replaceAll('+', '\\+')}`),
  );
  expect(requests).toEqual([
    { path: expect.stringContaining('/owner/name.git'), authorization: `Basic ${credentials}` },
  ]);
});

test('"Repository not found" is retried when a token was sent, since a new token can get that answer', async () => {
  const { fetch, head } = origin();
  const { url } = await serverAnswering(404);

  await expect(fetch(head, { url, token: randomBytes(20).toString('hex') })).rejects.toThrow(DeferredError);
  await expect(fetch(head, { url })).rejects.toThrow(PermanentError);
  expect(await (await fetch(head)).readText('a.ts')).toBe('one\n');
});

const packsIn = (gitDirectory: string, ending = '.pack') =>
  readdirSync(join(gitDirectory, 'objects/pack'))
    .filter((name) => name.endsWith(ending))
    .map((name) => join(gitDirectory, 'objects/pack', name));

function zeroMiddle([file = '']: string[]) {
  const bytes = readFileSync(file);
  chmodSync(file, 0o600);
  writeFileSync(file, bytes.fill(0, bytes.length >> 1, bytes.length - 40));
}

test.each<[string, (gitDirectory: string) => void]>([
  ['an empty HEAD', (directory) => writeFileSync(join(directory, 'HEAD'), '')],
  ['an empty list of shallow commits', (directory) => writeFileSync(join(directory, 'shallow'), '')],
  [
    'an empty ref',
    (directory) => {
      const folder = join(directory, 'refs/commits');
      writeFileSync(join(folder, readdirSync(folder)[0]!), '');
    },
  ],
  ['a damaged pack', (directory) => zeroMiddle(packsIn(directory))],
  ['a damaged pack index', (directory) => zeroMiddle(packsIn(directory, '.idx'))],
  ['a missing pack', (directory) => rmSync(packsIn(directory)[0]!)],
])('a cache with %s is fetched again', async (_, damage) => {
  const { repository, fetch } = origin();
  const text = randomBytes(5000).toString('hex');
  const head = repository.commit({ 'a.ts': text });
  await fetch(head);
  damage((await fetch(head)).gitDirectory);

  expect(await (await fetch(head)).readText('a.ts')).toBe(text);
  expect(await (await fetch(repository.commit({ 'b.ts': '' }))).readText('a.ts')).toBe(text);
});

test('a list of shallow commits that is lost between two uses is noticed', async () => {
  const { repository, fetch } = origin();
  const head = repository.commit({ 'a.ts': 'two\n' });
  await fetch(head);
  const shallow = join((await fetch(head)).gitDirectory, 'shallow');
  writeFileSync(shallow, '');

  await fetch(head);

  expect(readFileSync(shallow, 'utf8')).toBe(`${head}\n`);
});

test('packs are merged as commits arrive, and an earlier checkout stays readable', async () => {
  const { repository, fetch, head } = origin();
  const first = await fetch(head);
  let history = '';
  for (let count = 0; count < 17; count++) {
    const checkout = await fetch(repository.commit({ 'a.ts': `${count}\n` }));
    history = (await checkout.historyDirectory())!;
  }

  expect([packsIn(first.gitDirectory).length, packsIn(history).length]).toEqual([3, 2]);
  expect(await first.readText('a.ts')).toBe('one\n');
  expect(await runGit(history, ['rev-list', '--all', '--count'])).toBe('18\n');
});

test('a repository in steady use gets room by dropping the commits that nobody reads', async () => {
  const { repository, fetch, head: old } = origin({ noise: randomBytes(50_000) });
  const limits = { cacheBytes: 80_000, fetchBytes: 1e6 };
  const { gitDirectory } = await fetch(old, { limits });
  const inUse = await fetch(repository.commit({ noise: randomBytes(50_000), 'a.ts': 'two\n' }), { limits });
  const next = repository.commit({ 'a.ts': 'three\n' });

  await expect(fetch(next, { limits })).rejects.toThrow(DeferredError);
  utimesSync(join(gitDirectory, 'refs/commits', old), LONG_AGO, LONG_AGO);

  expect(await (await fetch(next, { limits })).readText('a.ts')).toBe('three\n');
  expect(await inUse.readText('a.ts')).toBe('two\n');
});

test('an aborted fetch ends at once and leaves the cache usable', async () => {
  const { fetch, head } = origin();
  const { url, server } = await serverAnswering();
  const job = new AbortController();
  server.on('request', () => job.abort(new Error('Out of time')));

  await expect(fetch(head, { url, signal: job.signal })).rejects.toThrow('Out of time');

  expect(await (await fetch(head)).readText('a.ts')).toBe('one\n');
});

test('recovers from the locks of a process that died', async () => {
  const { repository, fetch, head } = origin();
  const { gitDirectory } = await fetch(head);
  const lock = `${dirname(gitDirectory)}.lock`;
  mkdirSync(lock);
  utimesSync(lock, LONG_AGO, LONG_AGO);
  writeFileSync(join(gitDirectory, 'shallow.lock'), '');

  expect(await (await fetch(repository.commit({ 'a.ts': 'two\n' }))).readText('a.ts')).toBe('two\n');
});

test('a full cache drops an idle repository, but never one that a job may be reading', async () => {
  const { fetch, head, cacheDirectory } = origin({ noise: randomBytes(50_000) });
  const limits = { cacheBytes: 20_000, fetchBytes: 1e6 };
  const first = await fetch(head, { limits });

  await expect(fetch(head, { limits, repositoryKey: '2' })).rejects.toThrow(DeferredError);
  utimesSync(dirname(first.gitDirectory), LONG_AGO, LONG_AGO);
  const second = await fetch(head, { limits, repositoryKey: '2' });

  const root = join(cacheDirectory, 'repositories');
  expect(readdirSync(root).map((name) => join(root, name))).toEqual([dirname(second.gitDirectory)]);
});

test('refuses a commit past the size limit and keeps none of it', async () => {
  const { fetch, head, cacheDirectory } = origin({ noise: randomBytes(200_000) });

  await expect(fetch(head, { limits: { cacheBytes: 1e6, fetchBytes: 50_000 } })).rejects.toThrow(
    /larger than/,
  );

  expect(await folderBytes(cacheDirectory)).toBeLessThan(50_000);
  const fetched = await fetch(head);
  const sizes = await readBlobSizes(fetched.gitDirectory, [...(await fetched.blobIds()).values()]);
  expect([...sizes.values()]).toEqual([200_000]);
});
