import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import * as v from 'valibot';
import { afterAll, expect, test } from 'vitest';
import { openCheckout } from '../../shared/code/checkout.ts';
import { gatherEvidence } from '../../shared/code/evidence.ts';
import { MAX_TOOL_OUTPUT_CHARACTERS } from '../../shared/code/tool-output.ts';
import { codeTools, historyTool } from '../../shared/code/tools.ts';
import { InputError } from '../../shared/core/errors.ts';
import { createGitRepository } from '../support/git-repository.ts';
import { checkoutWith, repositoryWith, SHOP } from './support.ts';

const outside = createGitRepository({ secret: 'outside-the-repository' });
const repository = createGitRepository();
symlinkSync(outside.directory, join(repository.directory, 'link'));
repository.commit({
  ...SHOP,
  'long.txt': Array.from({ length: 1000 }, (_, at) => `row ${at + 1}\r\n`).join(''),
  'wide.txt': `${'a'.repeat(5000)}!\n`.repeat(200),
  'src/vault/many.js': `${'useToken();\n'.repeat(14)}${'é'.repeat(400)} decisive(useToken) ${'x'.repeat(400)}\n`,
  'a/__snapshots__/a.snap': 'useToken\n'.repeat(60),
  'a/a.test.js': 'useToken\n'.repeat(60),
  'paths.py': 'strpath = 1\nname = str(path)\n',
  'logo.png': Buffer.from([0]),
  'vendor/money.ts': 'roundCents();\n',
});
const tools = codeTools(await openCheckout({ directory: repository.directory }));
afterAll(() => [outside, repository].forEach((each) => each.remove()));

function call(name: string, input: object, among = tools): Promise<string> {
  const tool = among.find((each) => each.name === name)!;
  return tool.run(v.parse(tool.parameters, input));
}

const manyFiles = (count: number, path: string, text: string) =>
  Object.fromEntries(Array.from({ length: count }, (_, at) => [path.replace('*', String(at)), text]));

test('view_file numbers the lines and says where to go on', async () => {
  expect(await call('view_file', { path: './long.txt', start_line: 5, end_line: 6 })).toBe(
    'long.txt (1000 lines)\n5: row 5\n6: row 6',
  );
  expect(await call('view_file', { path: 'long.txt' })).toMatch(
    /120: row 120\n\[Lines 121-1000 are not shown\.\]$/,
  );
  expect((await call('view_file', { path: 'wide.txt' })).length).toBeLessThanOrEqual(
    MAX_TOOL_OUTPUT_CHARACTERS,
  );
});

test.for([
  [{ path: 'lib/money.ts' }, /Did you mean src\/money\.ts/],
  [{ path: 'src' }, /a directory/],
  [{ path: 'logo.png' }, /binary/],
  [{ path: 'long.txt', start_line: 2000 }, /only 1000 lines/],
  [{ path: '../secret' }, /outside the repository/],
  [{ path: 'link/secret' }, /symlink/],
] as const)('view_file tells the model what is wrong with %j', async ([input, message]) => {
  await expect(call('view_file', input)).rejects.toThrow(message);
});

test('list_directory gives folders, then files', async () => {
  expect(await call('list_directory', { path: 'src\\' })).toBe(
    'cart/ (1 files)\nvault/ (2 files)\nindex.ts\nmoney.ts\nqueue.ts',
  );
});

test('list_directory and the advice for a wrong path cut tests before source, and say so', async () => {
  const files = { ...manyFiles(90, 'src/a*.test.ts', ''), ...manyFiles(6, 'src/__tests__/*/z.ts', '') };
  const crowded = codeTools(await checkoutWith({ ...files, 'src/z.ts': '' }));

  expect(await call('list_directory', { path: 'src' }, crowded)).toMatch(
    /^z\.ts\n__tests__\/ \(6 files\)\n[^]*\[12 more\./,
  );
  await expect(call('view_file', { path: 'z.ts' }, crowded)).rejects.toThrow(
    /mean src\/z\.ts, .* or 2 more\?/,
  );
});

test('find_file takes part of a name or a glob, and lists source first', async () => {
  expect(await call('find_file', { pattern: 'MONEY' })).toBe('src/money.ts\nvendor/money.ts');
  expect(await call('find_file', { pattern: '**/{seal,totals}.test.ts' })).toBe(
    'test/seal.test.ts\ntest/totals.test.ts',
  );
  expect(await call('find_file', { pattern: 'src/**/s*.ts' })).toBe('src/vault/seal.ts');
  expect(await call('find_file', { pattern: `src/${'**/'.repeat(99)}s${'*'.repeat(600)}.ts` })).toBe(
    'src/vault/seal.ts',
  );
  expect(await call('find_file', { pattern: `${'*?'.repeat(400)}z` })).toBe('No file matches.');
});

test('search_directory finds pasted code that is also an expression for other text', async () => {
  expect(await call('search_directory', { pattern: 'str(path)' })).toBe(
    'paths.py\n1: strpath = 1\n2: name = str(path)',
  );
});

test('search_directory takes a regular expression or pasted code, and skips vendored code unless asked', async () => {
  expect(await call('search_directory', { pattern: 'function\\s+round\\w+' })).toBe(
    'src/money.ts\n1: export function roundCents(amount) {',
  );
  expect(await call('search_directory', { pattern: 'roundCents(total' })).toContain(
    '9: return roundCents(total',
  );
  expect(await call('search_directory', { pattern: 'roundcents' })).toMatch(
    /^(?![^]*vendor\/)[^]*\[1 vendored/,
  );
  expect(await call('search_directory', { pattern: 'roundcents', path: 'vendor' })).toBe(
    'vendor/money.ts\n1: roundCents();',
  );
  expect(await call('search_directory', { pattern: '--version' })).toBe('No matches.');
});

test('search_directory shows source before tests and snapshots, and says what it left out', async () => {
  const output = await call('search_directory', { pattern: 'useToken' });

  expect(output).toMatch(/^src\/vault\/many\.js\n[^]*\n15: ….* decisive\(useToken\) x+…\na\/a\.test\.js\n/);
  expect(output).toContain('[35 more in this file]\n[1 more files match, first a/__snapshots__/a.snap (60).');
});

test('view_file marks a line that it cuts, and shows more of it when asked for that line', async () => {
  const path = 'src/vault/many.js';

  expect(await call('view_file', { path })).toContain('… [520 more characters]');
  expect(await call('view_file', { path, start_line: 15, end_line: 15 })).toContain('decisive');
});

test('the commit that fixed something is found by its words or its file', async () => {
  const project = repositoryWith(SHOP);
  project.commit({ 'src/money.ts': 'export function roundCents() {}' }, 'Fix rounding of half cents (#41)');
  const fix = project.git('rev-parse', 'HEAD');
  project.commit({ 'src/queue.ts': '' }, 'Empty the queue');
  const checkout = await openCheckout({ directory: project.directory });
  const line = new RegExp(
    `^${fix.slice(0, 10)} [\\d-]{10} Fix rounding of half cents \\(#41\\) \\(src/money.ts\\)`,
    'm',
  );

  for (const input of [{ words: 'cent is rounded' }, { words: '#41' }, { path: 'src/money.ts' }]) {
    const output = await historyTool(checkout).run(input);
    expect(output).toMatch(line);
    expect(output).toContain('[1 of 1 matches in the last 2 commits.');
  }
  expect((await gatherEvidence(checkout, { title: 'Rounding loses a cent', body: '' })).text).toMatch(line);
});

test('a pattern that backtracks without end gets an answer', async () => {
  expect(await call('search_directory', { pattern: '^(a+)+$' })).toMatch(
    /too costly|ran out of time|No matches/,
  );
});

test('find_symbol gives the definition, then its uses', async () => {
  expect((await call('find_symbol', { name: 'roundCents' })).split('\n')).toEqual([
    'src/money.ts:1-3 function roundCents',
    '1: export function roundCents(amount) {',
    '2:   return Math.round(amount * 100) / 100;',
    '3: }',
    'References:',
    'src/cart/totals.ts',
    "1: import { roundCents } from '../money';",
    '9: return roundCents(total * (1 - coupon.percent / 100));',
    '[1 vendored, generated or lock files also match. Give their path to search them.]',
  ]);
  expect(await call('find_symbol', { name: 'WorkerQueue.pollQueue()' })).toContain(
    'src/queue.ts:3-5 method WorkerQueue.pollQueue',
  );
});

test('find_symbol shows the code of each definition of a name while there is room', async () => {
  const long = `export function load() {\n${'  step();\n'.repeat(400)}}\n`;
  const tools = codeTools(
    await checkoutWith({
      'a.ts': 'export function load() {\n  return "a";\n}\n',
      'b.ts': 'export function load() {\n  return "b";\n}\n',
      'c.ts': long,
      'd.ts': 'export function load() {\n  return "d";\n}\n',
    }),
  );

  const answer = await call('find_symbol', { name: 'load' }, tools);

  expect(answer.match(/return "\w"/g)).toEqual(['return "a"', 'return "b"']);
  expect(answer).toMatch(/\[Lines \d+-402 are not shown\.\]\nd\.ts:1-3 function load: /);
});

test('find_symbol parses likely source first, and counts the files that it did not parse', async () => {
  const crowded = codeTools(
    await checkoutWith({
      ...manyFiles(22, 'lib/c*.ts', 'export const value = render(1);\n'),
      ...manyFiles(22, 'lib/c*.test.ts', 'function paint() {}\n'),
      'lib/z.ts': 'export function render() {}\nclass View {\n  paint(\n  ) {}\n}\n',
      'lib/View.kt': 'fun draw() {}\n',
    }),
  );
  const find = (name: string) => call('find_symbol', { name }, crowded);

  expect(await find('render')).toMatch(/^lib\/z\.ts:1-1 function render\n.*\n\[3 files .* not parsed/);
  expect(await find('paint')).toMatch(/^lib\/z\.ts:3-4 method View\.paint\n[^]*\[14 more definitions/);
  expect(await find('draw')).toMatch(/^No definition found\.\n\[1 files .* not parsed/);
});

test('no path or pattern reads outside the commit, crashes a tool or passes the output limit', async () => {
  const known = [
    '..',
    '.',
    '/',
    '\\',
    'link',
    'secret',
    '.git',
    'config',
    'src',
    outside.directory,
    ':(top)',
    '*',
    '\0',
    '-',
  ];
  const text = fc.array(fc.oneof(fc.constantFrom(...known), fc.string({ maxLength: 4 })), { maxLength: 6 });
  await fc.assert(
    fc.asyncProperty(
      fc.constantFrom(...tools),
      text,
      fc.constantFrom('/', ''),
      async ({ name }, pieces, joint) => {
        const written = pieces.join(joint);
        const input = {
          path: written,
          name: written,
          pattern: name === 'find_file' ? written : 'outside|bare',
        };
        const output = await call(name, input).catch((error: unknown) => {
          expect(error).toBeInstanceOf(InputError);
          return '';
        });
        expect(output).not.toMatch(/outside-the-repository|bare = false/);
        expect(output.length).toBeLessThanOrEqual(MAX_TOOL_OUTPUT_CHARACTERS);
      },
    ),
    { seed: 1, numRuns: 200 },
  );
});
