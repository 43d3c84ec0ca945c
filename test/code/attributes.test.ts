import { expect, test } from 'vitest';
import { readAttributes } from '../../shared/code/attributes.ts';
import { openCheckout, type Checkout } from '../../shared/code/checkout.ts';
import { indexCheckout } from '../../shared/code/indexing/code-index.ts';
import { locate } from '../../shared/code/locate.ts';
import { codeTools } from '../../shared/code/tools.ts';
import { scratchFolder } from '../support/cli.ts';
import { checkoutWith, repositoryWith } from './support.ts';

const CODE = "export function sumInvoice() {\n  throw new Error('The invoice total is negative');\n}\n";
const FILES = { 'vendor/invoice.js': CODE, 'src/client/api.js': CODE };
const DECLARED = { '.gitattributes': 'vendor/** -linguist-vendored\nsrc/client/** linguist-generated\n' };

async function located(checkout: Checkout) {
  return (await locate(checkout, { title: 'sumInvoice throws', body: '' })).files.map(({ path }) => path);
}

test('locate follows the attributes of each commit, with an index from another', async () => {
  const { directory, commit } = repositoryWith(FILES);
  const cacheDirectory = scratchFolder();
  const now = async () => located(await openCheckout({ directory, cacheDirectory }));

  expect(await now()).toEqual(['src/client/api.js']);
  commit(DECLARED);
  expect(await now()).toEqual(['vendor/invoice.js']);
  commit({ '.gitattributes': null });
  expect(await now()).toEqual(['src/client/api.js']);
});

test("a file declared written is not ranked down for a generator's header", async () => {
  const text = `// @generated\n${CODE}`;
  const checkout = await checkoutWith({
    '.gitattributes': 'b.js -linguist-generated',
    'a.js': text,
    'b.js': text,
  });

  const { files } = await indexCheckout(checkout);

  expect(files.filter(({ isGenerated }) => isGenerated).map(({ path }) => path)).toEqual(['a.js']);
  expect((await located(checkout))[0]).toBe('b.js');
});

test("the model's tools search and list what is declared written first", async () => {
  const tools = codeTools(await checkoutWith({ ...FILES, ...DECLARED }));
  const call = (name: string, input: object) => tools.find((tool) => tool.name === name)!.run(input);

  for (const found of [
    await call('search_directory', { pattern: 'negative' }),
    await call('find_symbol', { name: 'sumInvoice' }),
  ]) {
    expect(found).toContain('vendor/invoice.js');
    expect(found).not.toContain('src/client/api.js');
  }
  expect(await call('search_directory', { pattern: 'negative', path: 'src/client' })).toContain('api.js');
  expect(await call('find_file', { pattern: '*.js' })).toBe('vendor/invoice.js\nsrc/client/api.js');
});

test('macros mean what they do to git', async () => {
  const paths = 'plain nested unset valued before after loop sub/top sub/own'.split(' ');
  const { directory, git } = repositoryWith({
    '.gitattributes': `plain gen
nested outer
unset gen
unset -gen
valued gen=true
before -linguist-generated gen
after gen -linguist-generated
loop loop
[attr]gen -linguist-generated
[attr]gen linguist-generated -diff
[attr]outer gen
[attr]loop loop gen`,
    'sub/.gitattributes': '[attr]own linguist-generated\nown own\ntop gen',
  });
  const attributes = await (await openCheckout({ directory })).attributes();

  const generated = paths.filter((path) => attributes(path).generated);

  expect(generated).toEqual(['plain', 'nested', 'before', 'loop', 'sub/top']);
  const byGit = git('check-attr', 'linguist-generated', '--', ...paths).match(/^[^:\n]+(?=:.*: set$)/gm);
  expect(generated).toEqual(byGit);
});

test('reads nothing where there are no attributes, and each version of them once', async () => {
  const read: string[] = [];
  async function readTexts(paths: string[]) {
    read.push(...paths);
    return new Map(paths.map((path) => [path, '* text=auto']));
  }
  const visit = (blobIds: Record<string, string>) =>
    readAttributes(new Map(Object.entries(blobIds)), readTexts);

  await visit({ 'a.js': 'first' });
  expect(read).toEqual([]);
  await visit({ 'a.js': 'first', '.gitattributes': 'same' });
  await visit({ 'a.js': 'second', '.gitattributes': 'same' });
  expect(read).toEqual(['.gitattributes']);
});
