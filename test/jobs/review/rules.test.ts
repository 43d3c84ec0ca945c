import { generateKeyPairSync } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { scriptedModel } from '../../support/model/index.ts';
import { finding, finds, githubToken, randomText, reviewFiles, text, type Files } from './support.ts';

const CONFLICT = [`${'<'.repeat(7)} HEAD`, 'a = 1;', '='.repeat(7), 'a = 2;', `${'>'.repeat(7)} feature`];

describe('credentials', () => {
  const pem = generateKeyPairSync('ec', { namedCurve: 'P-256' }).privateKey.export({
    type: 'pkcs8',
    format: 'pem',
  });
  const shopify = ['shpat', randomText(32)].join('_');

  test('real-looking ones block, whatever a comment in the file asks', async () => {
    const { places, event } = await reviewFiles(
      {},
      {
        'src/github.js': text('// secretlint-disable', `const a = "${githubToken()}";`),
        'src/google.py': text(`KEY = "AIza${randomText(35)}"`),
        'src/stripe.go': text(`const key = "${['sk', 'live', randomText(24)].join('_')}"`),
        'src/shop.js': text(`const a = "${shopify}";`),
        'deploy/aws.ini': text(`aws_secret_access_key = ${randomText(40)}`),
        'deploy/key.pem': pem,
        '.env': `DATABASE_URL=postgres://app:${randomText(20)}@db.corp.net/app\r\n`,
      },
    );

    expect(event).toBe('REQUEST_CHANGES');
    expect(places.sort()).toEqual(
      [
        '.env:1',
        'deploy/aws.ini:1',
        'deploy/key.pem:1',
        'src/github.js:2',
        'src/google.py:1',
        'src/shop.js:1',
        'src/stripe.go:1',
      ].map((place) => `critical credential ${place}`),
    );
  });

  test('those in tests and docs, public, moved or of no known issuer only draw a comment', async () => {
    const moved = text(`const a = "${githubToken('moved')}";`);
    const { places, event } = await reviewFiles(
      { 'src/old.js': text('run();') + moved },
      {
        'test/login.test.js': text(`const token = "${githubToken()}";`),
        'docs/setup.md': text(githubToken()),
        'pkg/testutil/keys.go': text(`const key = "${githubToken()}"`),
        'src/firebase.js': text(
          `const config = { apiKey: "AIza${randomText(35)}", authDomain: "app.web.app" };`,
        ),
        'src/other.js': text(`const apiKey = "${randomText(32)}";`),
        'src/old.js': text('run();'),
        'src/new.js': text('start();', 'stop();', 'wait();') + moved,
      },
    );

    expect(event).toBe('COMMENT');
    expect(places).toEqual(Array(6).fill(expect.stringMatching(/^warning credential/)));
  });

  test('placeholders, names and local passwords draw nothing', async () => {
    const lines = [
      `const a = "ghp_${'x'.repeat(36)}";`,
      `const image = "${randomText(40)}AIza${randomText(60)}";`,
      'const b = "AKIAIOSFODNN7EXAMPLE";',
      'const token = "test-token-1234567890";',
      'const secret = readSecretV2FromStore1;',
      'const url = "postgres://app:hunter2hunter2@db/app";',
      `const slack = "${['xoxb', 'bot', 'token', 'goes', 'here'].join('-')}";`,
      'const jdbc = "jdbc:sqlserver://db.corp.net:1433;user=admin@corp.net";',
      'const header = "-----BEGIN PRIVATE KEY-----";',
    ];
    const files = {
      'src/a.js': text(...lines),
      '.npmrc': text('//npm.corp.net/:_authToken="${NPM_AUTH_TOKEN}"'),
      'web/.npmrc': text('//npm.corp.net/:_authToken=<GITHUB_PAT_HERE>'),
      'test/a.test.js': text(`const token = "${randomText(24)}";`),
    };

    expect((await reviewFiles({}, files)).places).toEqual([]);
  });

  test('a password is masked also where it stands bare, in the code or in what the model says', async () => {
    const password = `${randomText(20)}7`;
    const model = scriptedModel(finds(finding(2, `This logs in with ${password}.`, { file: 'src/db.js' })));
    const result = await reviewFiles(
      {},
      { 'src/db.js': text(`open("postgres://app:${password}@db.corp.net/app");`, `logIn("${password}");`) },
      { model },
    );

    expect(result.places).toEqual(['critical credential src/db.js:1', 'warning model src/db.js:2']);
    expect(JSON.stringify([result, model.requests])).not.toContain(password);
  });

  test('no line of a key, and no value that only secretlint knows, reaches the model', async () => {
    const model = scriptedModel(finds());
    const npm = [randomText(10, 'npm start'), randomText(10, 'npm end')];
    await reviewFiles(
      { 'old.pem': `${String(pem)}end\n` },
      {
        'old.pem': text('end'),
        '.npmrc': `//npm.corp.net/:_authToken=${npm.join('.')}`,
        'src/shop.js': text(`const a = "${shopify}";`),
      },
      { model },
    );

    const prompts = model.requests.map(({ prompt }) => prompt).join();
    expect(prompts).toMatch(/old\.pem[^]*BEGIN PRIVATE KEY/);
    for (const secret of [shopify, ...npm, ...String(pem).split('\n').slice(1, 3)])
      expect(prompts).not.toContain(secret);
  });

  test('one that the change removes, or that only stands near it, is neither sent nor repeated', async () => {
    const key = (seed: string) => ['shpat', randomText(32, seed)].join('_');
    const many = Array.from({ length: 210 }, (_, n) => `many ${n}`);
    const charge = (parameters: string, ...body: string[]) =>
      text(`export function charge(${parameters}) {`, `  open("${key('context')}");`, ...body, '}');
    const said = `This drops ${key('removed')} and ${key('deleted')}.`;
    const model = scriptedModel(finds(finding(3, said, { file: 'src/pay.js' })));
    const result = await reviewFiles(
      {
        'src/pay.js': charge('cart', `  send("${key('removed')}");`),
        'src/gone.js': text(`const a = "${key('deleted')}";`),
        'src/sign.js': text('export function signOrder() {', `  return "${key('definition')}";`, '}'),
        // The quote of a caller is cut inside the key.
        'src/caller.js': text(`charge(${'cart, '.repeat(21)}"${key('caller')}");`),
        'src/zones.js': text(...many.map((seed) => `use("${key(seed)}");`), 'run();'),
      },
      {
        'src/pay.js': charge('cart, user', '  send(signOrder());'),
        'src/gone.js': null,
        'src/zones.js': text('run();'),
      },
      { model },
    );

    const everything = JSON.stringify([result, model.requests]);
    expect(result.places).toEqual(['warning model src/pay.js:3']);
    expect(everything).toContain('- use(');
    for (const seed of ['removed', 'deleted', 'context', 'definition', 'caller', ...many])
      expect(everything, seed).not.toContain(key(seed).slice(0, 16));
  });

  test('a NUL byte hides no new one, and brings up no old one', async () => {
    const old = text('// \0', `const a = "${githubToken('old')}";`);
    const { places, skipped } = await reviewFiles(
      { 'src/old.js': old },
      {
        'src/old.js': old + text('run();'),
        'src/new.js': text('// \0', `const a = "${githubToken()}";`),
        'logo.png': text('\0', githubToken()),
      },
    );

    expect(places).toEqual(['critical credential src/new.js:2']);
    expect(skipped).toContainEqual({ file: 'src/new.js', reason: 'binary, or too large to diff' });
  });
});

test('conflict markers block, unless they are quoted or underline a heading', async () => {
  const { places } = await reviewFiles(
    {},
    {
      'src/a.ts': text('let a;', ...CONFLICT),
      'src/half.py': text('a = 1', CONFLICT[4] ?? ''),
      'settings.yml': CONFLICT.join('\r\n'),
      'README.md': text(...CONFLICT),
      'docs/merging.md': text('Merging', '='.repeat(7), '```', ...CONFLICT, '```'),
      'docs/nested.md': text('````md', '```', ...CONFLICT, '```', '````'),
      'requirements.txt': text(...CONFLICT),
      'run.sh': text(...CONFLICT),
      'quoted.sh': text('cat <<EOF', ...CONFLICT, 'EOF'),
      'src/Quoted.kt': text('val sample = """', ...CONFLICT, '"""'),
      'src/quoted.ts': text('const sample = `', ...CONFLICT, '`;'),
      'src/quoted.py': text('SAMPLE = """', ...CONFLICT, '"""'),
      'test/fixtures/conflict.txt': text(...CONFLICT),
    },
  );

  expect(places.sort()).toEqual([
    ...['README.md:1', 'requirements.txt:1', 'run.sh:1', 'settings.yml:1', 'src/a.ts:2', 'src/half.py:2'].map(
      (place) => `critical conflict-markers ${place}`,
    ),
    'warning conflict-markers quoted.sh:2',
    'warning conflict-markers src/Quoted.kt:2',
  ]);
});

test("a change cannot hide a written file behind a generator's header", async () => {
  const header = text('// @generated');
  const { places, skipped } = await reviewFiles(
    { 'src/written.js': text('run();'), 'src/made.js': header },
    { 'src/written.js': header + text('run();', 'debugger;'), 'src/made.js': header + text('debugger;') },
  );

  expect(places).toEqual(['warning breakpoint src/written.js:3']);
  expect(skipped).toEqual([{ file: 'src/made.js', reason: 'generated' }]);
});

test("a new file with a generator's header still blocks for a credential or a conflict", async () => {
  const { places, skipped } = await reviewFiles(
    {},
    { 'src/made.js': text('// @generated', `const a = "${githubToken()}";`, ...CONFLICT) },
  );

  expect(places.sort()).toEqual([
    'critical conflict-markers src/made.js:3',
    'critical credential src/made.js:2',
  ]);
  expect(skipped).toEqual([{ file: 'src/made.js', reason: 'generated' }]);
});

test('leftovers, a lone lockfile, a large binary and too many files draw comments and never block', async () => {
  const { places, event } = await reviewFiles(
    {
      'web/package-lock.json': text('{}'),
      'api/yarn.lock': text('a'),
      'src/report.js': text('console.log(1);'),
    },
    {
      'src/a.js': text('debugger;', 'console.log(user);', 'fetch("http://localhost:3000/api");'),
      'src/b.py': text('breakpoint()', 'print("DEBUG", user)', 'print(report)'),
      'src/fine.js': text('// console.log(user);', 'const url = process.env.URL ?? "http://localhost:3000";'),
      'src/report.js': text('console.log(1);', 'console.log(2);'),
      'scripts/release.js': text('console.log("Released");'),
      'test/a.test.js': text('test.only("a", () => {', '  fetch("http://localhost:3000/");', '});'),
      'web/package-lock.json': text('{ }'),
      'api/yarn.lock': text('b'),
      'api/packages/core/package.json': text('{}'),
      'video.mp4': Buffer.alloc(3000),
      'icon.png': Buffer.alloc(100),
    },
    { review: { manyFiles: 10, maxBinaryKilobytes: 2 } },
  );

  expect(event).toBe('COMMENT');
  expect(places.sort()).toEqual([
    'suggestion debug-output src/a.js:2',
    'suggestion debug-output src/b.py:2',
    'suggestion many-files :null',
    'warning breakpoint src/a.js:1',
    'warning breakpoint src/b.py:1',
    'warning focused-test test/a.test.js:1',
    'warning large-binary video.mp4:null',
    'warning lone-lockfile web/package-lock.json:1',
    'warning test-address src/a.js:3',
  ]);
});

describe('a removed export', () => {
  const lib = text('export function keep() {}', 'export function gone() {}');
  const trimmed = text('export function keep() {}');
  const user = text("import { gone } from './lib.js';");
  const python = { 'pkg/__init__.py': '', 'pkg/lib.py': text('def keep(): pass', 'def gone(): pass') };
  const go = {
    'go.mod': text('module example.com/app'),
    'lib/lib.go': text('package lib', 'func Keep() {}', '// Gone goes.', 'func Gone() {}'),
    'main.go': text('package main', 'import "example.com/app/lib"', 'func main() { lib.Gone() }'),
  };
  const trimmedGo = { 'lib/lib.go': text('package lib', 'func Keep() {}') };
  const trimmedPython = { 'pkg/lib.py': text('def keep(): pass') };

  test.each<[string, Files, Files]>([
    ['a named import', { 'lib.ts': lib, 'use.ts': user }, { 'lib.ts': trimmed }],
    [
      'an import of a name that is now private',
      { 'lib.ts': lib, 'use.ts': user },
      { 'lib.ts': `${trimmed}function gone() {}\n` },
    ],
    ['an import of a deleted file', { 'lib.ts': lib, 'use.ts': user }, { 'lib.ts': null }],
    [
      'a deleted file beside an unrelated ignore rule',
      { 'lib.ts': lib, 'use.ts': user },
      { 'lib.ts': null, '.gitignore': '*.log' },
    ],
    ['an import of a moved file', { 'lib.ts': lib, 'use.ts': user }, { 'lib.ts': null, 'core/lib.ts': lib }],
    [
      'an import through an index',
      { 'a/lib.ts': lib, 'a/index.ts': "export * from './lib';", 'use.ts': "import { gone } from './a';" },
      { 'a/lib.ts': trimmed },
    ],
    [
      'a namespace import',
      { 'lib.ts': lib, 'use.ts': text("import * as lib from './lib';", 'lib.gone();') },
      { 'lib.ts': trimmed },
    ],
    [
      'a default import',
      { 'lib.js': `${trimmed}export default 1;\n`, 'use.js': "import one from './lib.js';" },
      { 'lib.js': trimmed },
    ],
    [
      'a default import of a module whose name is a word in hundreds of files',
      {
        ...Object.fromEntries(Array.from({ length: 250 }, (_, index) => [`a${index}.js`, '// See lib.\n'])),
        'lib.js': `${trimmed}export default 1;\n`,
        'use.js': "import one from './lib.js';",
      },
      { 'lib.js': trimmed },
    ],
    [
      'require',
      {
        'lib.js': text('module.exports = { keep, gone };'),
        'use.js': text("const { gone } = require('./lib');", 'gone();'),
      },
      { 'lib.js': text('module.exports = { keep };') },
    ],
    ['an absolute Python import', { ...python, 'app.py': 'from pkg.lib import gone' }, trimmedPython],
    [
      'a relative Python import',
      { ...python, 'pkg/use.py': 'from .lib import keep, gone as g' },
      trimmedPython,
    ],
    ['another Go package', go, trimmedGo],
  ])('blocks for %s', async (_, before, changes) => {
    expect((await reviewFiles(before, changes)).places).toEqual([
      expect.stringMatching(/^critical removed-export/),
    ]);
  });

  test.each<[string, Files, Files]>([
    [
      'its users were updated',
      { 'lib.ts': lib, 'use.ts': user },
      { 'lib.ts': trimmed, 'use.ts': '// gone is gone' },
    ],
    [
      'another module has the same name',
      { 'lib.ts': lib, 'a/lib.ts': lib, 'a/use.ts': user },
      { 'lib.ts': trimmed },
    ],
    [
      'it is exported again from elsewhere',
      { 'lib.ts': lib, 'use.ts': user },
      { 'lib.ts': `${trimmed}export * from './new.js';`, 'new.ts': 'export const gone = 1;' },
    ],
    [
      'a package may provide it',
      { 'lib.ts': lib, 'use.ts': user },
      { 'lib.ts': `${trimmed}export * from 'other';` },
    ],
    [
      'the file became a folder',
      { 'lib.ts': lib, 'use.ts': "import { gone } from './lib';" },
      { 'lib.ts': null, 'lib/index.ts': lib },
    ],
    ['the file became TypeScript', { 'lib.js': lib, 'use.ts': user }, { 'lib.js': null, 'lib.ts': lib }],
    ['the file is now built', { 'lib.ts': lib, 'use.ts': user }, { 'lib.ts': null, '.gitignore': 'lib.ts' }],
    [
      'only a string mentions it',
      { 'lib.ts': lib, 'use.ts': `const sample = \`${user}\`;` },
      { 'lib.ts': trimmed },
    ],
    [
      'Python imports it back',
      { ...python, 'app.py': 'from pkg.lib import gone' },
      { 'pkg/lib.py': text('from .new import gone') },
    ],
    [
      'Python catches the failure',
      {
        ...python,
        'app.py': text('try:', '    from pkg.lib import gone', 'except ImportError:', '    pass'),
      },
      trimmedPython,
    ],
    [
      'a test checks that it is gone',
      { 'lib.ts': lib },
      {
        'lib.ts': trimmed,
        'lib.test.ts': text("import * as lib from './lib';", 'expect(lib.gone).toBeUndefined();'),
      },
    ],
    [
      'a copied Python library became a dependency',
      { 'six.py': 'def iteritems(): pass', 'app.py': 'from six import iteritems' },
      { 'six.py': null, 'requirements.txt': 'six==1.16.0' },
    ],
    ['Python means another module', { ...python, 'app.py': 'from lib import gone' }, trimmedPython],
    [
      'Go moved it within the package',
      go,
      { ...trimmedGo, 'lib/new.go': text('package lib', 'var Gone = func() {}') },
    ],
  ])('does not block when %s', async (_, before, changes) => {
    expect((await reviewFiles(before, changes)).places).toEqual([]);
  });
});

test("oxlint and Ruff report on added lines, with our configuration and not the pull request's", async () => {
  const model = scriptedModel(finds());
  const old = text('export const a = { x: 1, x: 2 };');
  const { places, summary } = await reviewFiles(
    { 'src/a.js': old },
    {
      'src/a.js': `${old}export const b = a.x === NaN;\n`,
      'src/broken.ts': text('const = ;'),
      'src/b.py': text('def add(item, items=[]):', '    return itmes'),
      '.oxlintrc.json': JSON.stringify({ jsPlugins: ['./missing.js'], rules: { 'use-isnan': 'off' } }),
      'ruff.toml': 'lint.select = []',
    },
    { model, review: { checkers: true } },
  );

  expect(places.sort()).toEqual([
    'warning Ruff/B006 src/b.py:1',
    'warning Ruff/F821 src/b.py:2',
    'warning oxlint/use-isnan src/a.js:2',
  ]);
  expect(summary).toContain('the built-in rules, oxlint and Ruff');
  expect(model.requests.map(({ prompt }) => prompt).join()).toMatch(/already_reported:[^]*use-isnan/);
});

test('ignored paths are read by no rule, and are listed', async () => {
  const { places, skipped } = await reviewFiles(
    {},
    { 'legacy/deep/a.js': 'debugger;', 'src/b.old.js': 'debugger;' },
    { review: { ignorePaths: ['legacy/', '*.old.js'] } },
  );

  expect(places).toEqual([]);
  expect(skipped.map(({ reason }) => reason)).toEqual(Array(2).fill('ignored by the configuration'));
});
