import { afterAll, expect, test } from 'vitest';
import { openCheckout } from '../../shared/code/checkout.ts';
import { gatherEvidence } from '../../shared/code/evidence.ts';
import { fileExcerpt } from '../../shared/code/evidence/file-excerpt.ts';
import { findTestCommand } from '../../shared/code/test-command.ts';
import { findTestFramework } from '../../shared/code/test-framework.ts';
import { estimateTokens } from '../../shared/core/usage.ts';
import { createGitRepository } from '../support/git-repository.ts';
import { checkoutWith, repositoryWith, SHOP, workerLog } from './support.ts';

const filler = (name: string) =>
  Array.from(
    { length: 400 },
    (_, at) => `export function ${name}${at}(value) {\n  return value + ${at};\n}\n`,
  ).join('');

const repository = createGitRepository({
  ...SHOP,
  'src/tax.ts': `${filler('before')}export class Tax {\n  levyCustoms(parcel) {\n    return parcel.weight;\n  }\n}\n${filler('after')}`,
  'tools_py/ledger/core/base.py': 'def run():\n    return 1\n',
  'server/src/main/java/org/acme/io/Reader.java': 'class Reader {\n  void next() {\n  }\n}\n',
  'server/store/disk.go': 'package store\n\nfunc Flush() {\n}\n',
  'crates/engine/Cargo.toml': '[package]\nname = "shop-engine"\n',
  'crates/engine/src/pump.rs': 'fn prime() {\n}\n#[cfg(test)]\nmod tests {}\n',
  '.travis.yml': 'language: node_js\n',
  'scripts/ship.sh': 'echo "Tarball $name lacks its checksum"\n',
  'src/app/(shop)/[id]/page.tsx': 'export function Page() {\n}\n',
  'bin/stocktake': '#!/bin/sh\necho "Shelf $name was counted twice today"\n',
  'src/app/about/page.tsx': 'export function Page() {\n}\n',
  'src/订单/库存.js': 'function count() {\n}\n',
  'App/Models/Order.cs': 'class Order {\n}\n',
});
const shop = await openCheckout({ directory: repository.directory });
afterAll(() => repository.remove());

const inLog = (line: string) => ({
  title: 'The worker queue stops: pollQueue crash at startup',
  body: [workerLog(150), line, workerLog(150)].join('\n'),
});

test('gives the likely files with reasons, the best function without the imports, and how to test it', async () => {
  const evidence = await gatherEvidence(shop, { title: 'applyDiscount ignores the coupon', body: '' });

  expect(evidence).toMatchObject({
    testFile: 'test/totals.test.ts',
    testFramework: 'Vitest',
    testCommand: 'npx vitest run test/totals.test.ts',
  });
  expect(evidence.text).toMatch(/^src\/money\.ts.* - .*called from a likely file/m);
  expect(evidence.text).toContain('7: export function applyDiscount(total, coupon) {');
  expect(evidence.text).not.toContain('import {');
});

test.for([
  [1000, 300],
  [5000, 1500],
  [1_000_000, 4000],
] as const)('for a prompt of %i tokens, keeps to %i', async ([maxPromptTokens, limit]) => {
  const issue = { title: 'levyCustoms returns the wrong value', body: '' };
  const { text } = await gatherEvidence(shop, issue, { maxPromptTokens });

  expect(estimateTokens(text)).toBeLessThanOrEqual(limit);
  expect(text).toContain('src/tax.ts');
  if (limit > 1000)
    expect(text).toContain('-- method Tax.levyCustoms, lines 1202-1204\n1202:   levyCustoms(parcel) {');
});

test('quotes a long function whole, says when it cannot, and leaves out the licence', async () => {
  const licence =
    '/**\n * Copyright: freight surcharge licence\n */\nimport {\n  freight,\n  surcharge,\n} from "x";\n';
  const checkout = await checkoutWith({
    'a.ts': `${licence}function freightSurcharge() {\n${'  step();\n'.repeat(150)}  return last;\n}\n`,
  });
  const issue = { title: 'The freight surcharge is wrong', body: '' };
  const { text } = await gatherEvidence(checkout, issue);

  expect(text).toContain('-- function freightSurcharge, lines 8-160');
  expect(text).toContain('159:   return last;');
  expect(text).not.toMatch(/Copyright|import/);
  expect((await gatherEvidence(checkout, issue, { maxPromptTokens: 1000 })).text).toContain(
    '-- part of function',
  );
});

test.for([
  [
    'a.h',
    '/* Copyright */\n#ifndef A\n#define A\n#include <a.h>\nint pay(int);',
    ['3: #define A', '5: int pay(int);'],
  ],
  [
    'a.py',
    "'''\nCopyright\n'''\nimport os\nsetup()\nfrom a import (\n  b,\n)\npay()",
    ['5: setup()', '9: pay()'],
  ],
  [
    'a.rs',
    '// Copyright\nmod b;\n#[cfg(unix)]\nuse std::os;\n#[inline]\nfn pay() {}',
    ['2: mod b;', '5: #[inline]', '6: fn pay() {}'],
  ],
  [
    'a.vue',
    '<!-- Copyright -->\n<template />\n<script>\n  import a from "a";\n  pay();',
    ['2: <template />', '3: <script>', '5:   pay();'],
  ],
  [
    'a.js',
    'setup();\nconst a = require("a");\nconst b = `\nimport c`;',
    ['1: setup();', '3: const b = `', '4: import c`;'],
  ],
  ['a.sql', 'select a\nfrom b', ['1: select a', '2: from b']],
] as const)(
  'quotes the code of a small %s, without its licence and imports',
  async ([path, text, quoted]) => {
    expect(await fileExcerpt(path, text, [], 1000)).toEqual(quoted);
  },
);

test('quotes the function below a comment that matches', async () => {
  const code = `${filler('a')}/**\n * Adds the freight surcharge.\n */\nfunction add() {\n}\n${filler('b')}`;
  const { text } = await gatherEvidence(await checkoutWith({ 'a.ts': code }), {
    title: 'Freight surcharge',
    body: '',
  });

  expect(text).toContain('-- function add, lines 1204-1205');
});

test.for([
  ['Error: Sealed box 7f has no ledger entry', 'src/vault/seal.ts'],
  ['It prints "Sealed box north gate has no ledger entry" and exits.', 'src/vault/seal.ts'],
  ['\u001B[31m[ERROR] Sealed box 12 has no ledger entry\u001B[0m', 'src/vault/seal.ts'],
  ['error: Tarball shop.tgz lacks its checksum', 'scripts/ship.sh'],
  ['error: Shelf B4 was counted twice today', 'bin/stocktake'],
  ['    at check (/srv/app/src/vault/seal.ts:6:9)', 'src/vault/seal.ts'],
  ['    at check (file:///srv/app/dist/vault/seal.js:41:9)', 'src/vault/seal.ts'],
  ['    at check (/usr/lib/node_modules/@acme/shop/dist/esm/vault/seal.mjs:41:9)', 'src/vault/seal.ts'],
  ['    at r (C:\\Program Files\\app\\node_modules\\@acme\\shop\\lib\\money.js:2:3)', 'src/money.ts'],
  ['check@webpack:///./src/vault/seal.ts?abc:6:9', 'src/vault/seal.ts'],
  [
    '  File "C:\\Python311\\Lib\\site-packages\\ledger\\core\\base.py", line 2, in run',
    'tools_py/ledger/core/base.py',
  ],
  ['\tat org.acme.io.Reader$Inner.next(Reader.java:2)', 'server/src/main/java/org/acme/io/Reader.java'],
  ['\t/go/pkg/mod/example.com/shop@v1.2.0/server/store/disk.go:3 +0x1d', 'server/store/disk.go'],
  [
    'at /c/.cargo/registry/src/index.crates.io-6f17d22bba15001f/shop-engine-0.4.1/src/pump.rs:1:5',
    'crates/engine/src/pump.rs',
  ],
  ['   at App.Order.Ship() in D:\\build\\App\\Models\\Order.cs:line 1', 'App/Models/Order.cs'],
  ['Error: Sealed box id = 7 has no ledger entry', 'src/vault/seal.ts'],
  ['Uncaught Error: Sealed box 7 has no ledger entry {', 'src/vault/seal.ts'],
  ['    at Page (/srv/src/app/(shop)/[id]/page.tsx:1:3)', 'src/app/(shop)/[id]/page.tsx'],
  ['    at count (file:///srv/src/%E8%AE%A2%E5%8D%95/%E5%BA%93%E5%AD%98.js:1:3)', 'src/订单/库存.js'],
  ['Uses: acme/shop/.github/workflows/release.yml@refs/heads/main', '.github/workflows/release.yml'],
  ['Error in .github/workflows/release.yml (Line: 5, Col: 7)', '.github/workflows/release.yml'],
  ['Workflow: Release', '.github/workflows/release.yml'],
  ['崩溃在seal.ts:6这一行', 'src/vault/seal.ts'],
])('puts first the file behind %s', async ([line = '', path]) => {
  expect((await gatherEvidence(shop, inLog(line), { maxPromptTokens: 1000 })).files[0]?.path).toBe(path);
});

test.for([
  '    at r (/srv/app/node_modules/currency/lib/money.js:2:3)',
  '  File "/venv/lib/python3.11/site-packages/numpy/core/base.py", line 2, in run',
  '\tat java.base/java.io.Reader.read(Reader.java:250)',
  'Our build is in .travis.yml',
  'I think a sealed box that has lost its ledger has no entry.',
])("does not take another project's file, or chance words, for ours: %s", async (line) => {
  expect((await gatherEvidence(shop, inLog(line), { maxPromptTokens: 1000 })).files[0]?.path).toBe(
    'src/queue.ts',
  );
});

test('names no test for a change to the docs, and a Rust module as its own test', async () => {
  const docs = await gatherEvidence(shop, { title: 'Typo in the README', body: 'npm instal shop' });
  const rust = await gatherEvidence(shop, { title: 'prime() in pump.rs hangs', body: '' });

  expect(docs).toMatchObject({ testFile: undefined, testFramework: undefined });
  expect(rust).toMatchObject({
    testFile: 'crates/engine/src/pump.rs',
    testCommand: 'cd crates/engine && cargo test',
  });
});

test('pairs a test with the file it is named for or keeps changing with, never by a shared word', async () => {
  const project = repositoryWith({
    'cli/src/config.ts': 'function loadSettings() {}',
    'core/src/config.ts': 'function readModel() {}',
    'cli/src/config.test.ts': '// esbuild config bundleAll',
    'cli/src/parser.ts': 'function parseFlags() {}',
    'cli/src/parser.errors.test.ts': '',
    'fetcher/__init__.py': 'from .models import prepare_url',
  });
  for (const round of [1, 2]) {
    project.commit({
      'esbuild.config.js': `function bundleAll() {} // ${round}`,
      'cli/src/config.test.ts': `// esbuild config bundleAll ${round}`,
    });
    project.commit({
      'fetcher/models.py': `def prepare_url(): pass # ${round}`,
      'tests/test_fetcher.py': `# ${round}`,
    });
    project.commit({
      'ship.js': `function shipAll() {} // ${round}`,
      'tests/release.test.js': `// ${round}`,
    });
    project.commit({
      'src/main/Feeder.java': `class Feeder { void feedInput() {} } // ${round}`,
      'src/test/AsyncTestBase.java': `// ${round}`,
    });
  }
  const checkout = await openCheckout({ directory: project.directory });
  const testFor = async (title: string) => (await gatherEvidence(checkout, { title, body: '' })).testFile;

  expect(await testFor('bundleAll in esbuild.config.js')).toBeUndefined();
  expect(await testFor('readModel')).toBeUndefined();
  expect(await testFor('feedInput')).toBeUndefined();
  expect(await testFor('loadSettings')).toBe('cli/src/config.test.ts');
  expect(await testFor('parseFlags')).toBe('cli/src/parser.errors.test.ts');
  expect(await testFor('prepare_url in models.py')).toBe('tests/test_fetcher.py');
  expect(await testFor('shipAll')).toBe('tests/release.test.js');
});

test.for(['ship.sh lacks a checksum', 'The release workflow cannot publish'])(
  "gives the project's framework when the first file is in no language of its tests: %s",
  async (title) => {
    expect(await gatherEvidence(shop, { title, body: '' })).toMatchObject({
      testFramework: 'Vitest',
      testCommand: 'npm test',
    });
  },
);

test("tells the framework and the command from a test's imports, the nearest manifest or the nearest tests", async () => {
  const checkout = await checkoutWith({
    'package.json': '{"scripts": {"test": "mocha"}}',
    'web/package.json': '{"scripts": {"test": "jest"}}',
    'ui/package.json': '{"devDependencies": {"@testing-library/jest-dom": "6"}}',
    'web/e2e/a.spec.ts': "import { test } from '@playwright/test';",
    'py/pyproject.toml': '[tool.pytest.ini_options]',
    'py/test_a.py': 'import unittest',
    'old/test_a.py': 'import unittest',
    'pom.xml': '',
    'IoTest.java': 'import org.junit.jupiter.api.Test;',
    'go.mod': '',
  });
  const expected = [
    ['a.test.js', 'Mocha', 'npm test'],
    ["web/$(it's).test.ts", 'Jest', "cd web && npm test -- '$(it'\\''s).test.ts'"],
    ['web/e2e/a.spec.ts', 'Playwright', 'cd web && npx playwright test e2e/a.spec.ts'],
    ['py/test_a.py', 'pytest', 'pytest py/test_a.py'],
    ['old/test_new.py', 'unittest', 'python -m unittest old/test_new.py'],
    ['IoTest.java', 'JUnit 5', 'mvn test -Dtest=IoTest'],
    ['store/a_test.go', 'go test', 'go test ./store/'],
    ['a.rb', undefined, undefined],
  ] as const;

  expect(await findTestFramework(checkout, 'ui/a.test.js')).toBe('Mocha');
  for (const [path, ...setup] of expected)
    expect([await findTestFramework(checkout, path), await findTestCommand(checkout, path)]).toEqual(setup);
});

const GOOGLE_TEST = { 'lib/test/a_test.cc': '#include <gtest/gtest.h>' };
const JUNIT = { 'app/IoTest.java': 'import org.junit.jupiter.api.Test;' };

test.for([
  [
    ['lib/CMakeLists.txt', 'lib/test/CMakeLists.txt'],
    GOOGLE_TEST,
    'cd lib && cmake -B build && cmake --build build && ctest --test-dir build --no-tests=error',
  ],
  [['meson.build', 'lib/meson.build'], GOOGLE_TEST, 'meson setup build && meson test -C build'],
  [['build.gradle'], JUNIT, 'gradle test --tests IoTest'],
  [['app/build.gradle.kts'], JUNIT, 'cd app && gradle test --tests IoTest'],
  [['gradlew', 'app/build.gradle'], JUNIT, './gradlew test --tests IoTest'],
] as const)('gives the test command of a project built with %j', async ([markers, tests, command]) => {
  const checkout = await checkoutWith({ ...Object.fromEntries(markers.map((path) => [path, ''])), ...tests });

  expect(await findTestCommand(checkout, Object.keys(tests)[0]!)).toBe(command);
});
