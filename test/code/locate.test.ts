import fc from 'fast-check';
import { afterAll, expect, test } from 'vitest';
import { openCheckout } from '../../shared/code/checkout.ts';
import { locate } from '../../shared/code/locate.ts';
import { MAX_ISSUE_CHARACTERS } from '../../shared/code/ranking/query.ts';
import { createGitRepository } from '../support/git-repository.ts';
import { checkoutWith, repositoryWith, SHOP, workerLog } from './support.ts';

const repository = createGitRepository(SHOP);
const shop = await openCheckout({ directory: repository.directory });
afterAll(() => repository.remove());

const pathsFor = async (title: string, body = '', checkout = shop) =>
  (await locate(checkout, { title, body })).files.map(({ path }) => path);

test('lists the file that declares what the title names, with the reason and the function', async () => {
  const { commit, files } = await locate(shop, { title: 'applyDiscount ignores the coupon', body: '' });

  expect(commit).toBe(repository.git('rev-parse', 'HEAD'));
  expect(files[0]).toMatchObject({
    path: 'src/cart/totals.ts',
    symbols: [{ name: 'applyDiscount', line: 7 }],
  });
  expect(files[0]?.reasons).toContain('declares a name in the title (applyDiscount)');
  expect(files.map(({ score }) => score)).toEqual(files.map(({ score }) => score).sort((a, b) => b - a));
});

test('matches plain words to the parts of identifiers', async () => {
  expect((await pathsFor('Rounding loses a cent'))[0]).toBe('src/money.ts');
});

test('follows a call from the matching function to the file that declares it', async () => {
  const { files } = await locate(shop, { title: 'applyDiscount ignores the coupon', body: '' });

  expect(files.find(({ path }) => path === 'src/money.ts')?.reasons).toContain('called from a likely file');
});

test.for([
  ['Typo in the install instructions', 'It says `npm instal shop`.', 'README.md'],
  ['The release workflow cannot publish', 'The provenance step stops.', '.github/workflows/release.yml'],
  ['package.json runs the wrong script', '', 'package.json'],
])('ranks other files than code first when the issue is about them: %s', async ([title = '', body, path]) => {
  expect((await pathsFor(title, body))[0]).toBe(path);
});

test('lists nothing when nothing in the issue matches', async () => {
  expect(await pathsFor('Zzyzx', 'qwfp')).toEqual([]);
});

test('is not swayed by form comments, unticked boxes or a list of versions', async () => {
  const form = [
    '<!-- Is the worker queue heartbeat running? Did pollQueue take the job? -->',
    '### Worker queue',
    '- [ ] The worker polls the queue',
    'worker-queue: 1.2.3',
    'heartbeat==4.0',
  ].join('\r\n');

  expect(await pathsFor('Rounding loses a cent', form)).toEqual(await pathsFor('Rounding loses a cent'));
});

test('is not swayed by an environment listed as JSON, but is by a configuration', async () => {
  const withJson = (value: object) => pathsFor('Rounding loses a cent', JSON.stringify(value, null, 2));
  const versions = {
    worker: { version: '1.2.3' },
    queue: { version: '4.0' },
    heartbeat: 'v2.1',
    polls: true,
  };

  expect(await withJson(versions)).not.toContain('src/queue.ts');
  expect(await withJson({ version: '1.2', worker: { queue: 'heartbeat' } })).toContain('src/queue.ts');
});

test("does not take the reporter's own workflow for the project's", async () => {
  const [first] = await pathsFor('Rounding loses a cent', 'Our release workflow showed it.');
  expect(first).toBe((await pathsFor('Rounding loses a cent'))[0]);
});

test("leaves out lines that the repository's issue template put there", async () => {
  const line = 'Please say whether the worker queue sent its heartbeat.';
  const checkout = await checkoutWith({ ...SHOP, '.github/ISSUE_TEMPLATE/bug.md': line });

  expect(await pathsFor('Rounding loses a cent', line, checkout)).not.toContain('src/queue.ts');
});

test("is not led to the project's bug-report command by the text that it wrote", async () => {
  const fields = [
    'CLI Version:** 1.2.3',
    'Session ID:** abc',
    'Sandbox Environment:** none',
    'Auth Type:** oauth',
  ];
  const body = [
    ...fields.map((field) => `* **${field}`),
    '',
    'Please attach the exported chat history.',
  ].join('\n');
  const checkout = await checkoutWith({
    ...SHOP,
    'src/bug.ts': `const info = \`${body}\`;\nopen('https://github.com/acme/shop/issues/new?body=' + info);
      if (!info) throw new Error('Browser could not be started');`,
  });

  expect(await pathsFor('Rounding loses a cent', body, checkout)).not.toContain('src/bug.ts');
  expect((await pathsFor('It stops', 'Browser could not be started', checkout))[0]).toBe('src/bug.ts');
});

test('lifts the only file with a name from the log above the many that share its words', async () => {
  const queues = Array.from({ length: 60 }, (_, at) => [
    `src/queue${at}.ts`,
    `${SHOP['src/queue.ts'] as string}//${at}`,
  ]);
  const checkout = await checkoutWith({
    ...Object.fromEntries(queues),
    'src/z.ts': 'const a = 1;\nexit(E_LEASE_GONE);',
  });
  const body = `\`\`\`\n${workerLog(20)}\nfailed with E_LEASE_GONE\n\`\`\``;
  const { files } = await locate(
    checkout,
    { title: 'The worker queue stops its heartbeat', body },
    { top: 6 },
  );

  expect(files.find(({ path }) => path === 'src/z.ts')?.reasons[0]).toBe('the only file with E_LEASE_GONE');
});

test('finds a quoted error in a long log', async () => {
  const body = [
    '```',
    workerLog(1000),
    'Error: Sealed box 7f has no ledger entry',
    workerLog(1000),
    '```',
  ].join('\n');
  const [first] = (await locate(shop, { title: 'It stops', body })).files;

  expect(first).toMatchObject({ path: 'src/vault/seal.ts' });
  expect(first?.reasons[0]).toBe('holds a quoted error');
  expect(first?.symbols[0]).toEqual({ name: 'check', line: 5 });
});

test('matches an issue in Chinese to the message in the code', async () => {
  const checkout = await checkoutWith({
    ...SHOP,
    'src/a.ts': "export const fail = () => alert('无法保存文件');\n",
  });

  expect((await pathsFor('点击按钮后显示无法保存文件', '', checkout))[0]).toBe('src/a.ts');
});

test('ranks a language that has no grammar', async () => {
  const checkout = await checkoutWith({
    ...SHOP,
    'filters/x.lua': 'local function wrap_caption(el)\n  return el\nend\n',
  });
  const { files } = await locate(checkout, { title: 'wrap_caption drops the text', body: '' });

  expect(files[0]).toMatchObject({ path: 'filters/x.lua', symbols: [{ name: 'wrap_caption', line: 1 }] });
});

test('never lists vendored, built, minified or binary copies, and puts a generated one after its source', async () => {
  const code = SHOP['src/money.ts'] as string;
  const checkout = await checkoutWith({
    'src/money.ts': code,
    'src/api.ts': `// Code generated by a tool. DO NOT EDIT.\n${code}`,
    'vendor/money.ts': code,
    'node_modules/money/index.js': code,
    'dist/money.js': code,
    'public/app.js': code.replaceAll('\n', '').repeat(100),
    'src/blob.js': Buffer.from(`\0${code}`),
  });

  expect(await pathsFor('roundCents is off', '', checkout)).toEqual(['src/money.ts', 'src/api.ts']);
});

test('leads to the file that a commit with a similar message changed, but never reads a later commit', async () => {
  const history = repositoryWith({
    'src/a.ts': 'export const a = 1;\n',
    'src/b.ts': 'export const b = 1;\n',
  });
  const before = history.commit({ 'src/b.ts': 'export const b = 2;\n' }, 'Stop the flicker on resize');
  history.commit({ 'src/a.ts': 'export const a = 2;\n' }, 'Fix the tooltip flicker for good');
  const at = (revision: string) => openCheckout({ directory: history.directory, revision });

  expect((await pathsFor('Tooltip flicker', '', await at('HEAD')))[0]).toBe('src/a.ts');
  expect(await pathsFor('Tooltip flicker', '', await at(before))).toEqual(['src/b.ts']);
});

test('refuses an issue past the limit', async () => {
  await expect(pathsFor('Big', 'x'.repeat(MAX_ISSUE_CHARACTERS))).rejects.toThrow(/reads at most/);
});

test('gives finite scores and real paths for any text', async () => {
  const piece = fc.oneof(
    fc.string({ unit: 'binary' }),
    fc.constantFrom('\n', '```', '`', 'src/money.ts:1', 'Error: ', 'queue'),
  );
  const text = fc.array(piece).map((pieces) => pieces.join(''));
  await fc.assert(
    fc.asyncProperty(text, text, async (title, body) => {
      for (const { path, score } of (await locate(shop, { title, body })).files) {
        expect(Object.keys(SHOP)).toContain(path);
        expect(Number.isFinite(score)).toBe(true);
      }
    }),
    { seed: 1, numRuns: 25 },
  );
});
