import type { Checkout } from './checkout.ts';
import { folderOf, isTestPath, foldersAbove } from './file-kinds.ts';
import { stemOf } from './indexing/path-facts.ts';
import { findTestFramework } from './test-framework.ts';

/** The test to run, as seen from the folder of its package. Each is '' when the whole suite is to run. */
interface Target {
  file: string;
  name: string;
}

/** The file that marks the folder to run in, the frameworks that it serves, and the command. */
type Runner = [marker: string, frameworks: RegExp, command: (target: Target) => string];

const NEEDS_NO_SCRIPT = /Vitest|Playwright/;
const JVM = /JUnit|TestNG|Kotest|ScalaTest/;
const NATIVE = /^(GoogleTest|Catch2|doctest|Boost\.Test|CTest)$/;
const SCRIPT = /Vitest|Jest|node:test|Mocha|AVA|Jasmine|QUnit|^tape?$|Playwright|Cypress/;

/** A path comes from the repository, and the command may be pasted into a shell. */
function quoted(word: string): string {
  const safe = word.replace(/^-/, './-');
  return /^[\w./@-]*$/.test(safe) ? safe : `'${safe.replaceAll("'", "'\\''")}'`;
}

const inFolder = (folder: string, command: string) =>
  `${folder && `cd ${quoted(folder.slice(0, -1))} && `}${command}`.trimEnd();
const withFile = (command: string) => (target: Target) => `${command} ${quoted(target.file)}`;
const withName = (command: string, flag: string) => (target: Target) =>
  target.name ? `${command} ${flag}${quoted(target.name)}` : command;
const withModule = (command: string) => (target: Target) =>
  `${command} ${quoted(target.file.replace(/\.py$/, '').replaceAll('/', '.'))}`;

// The first that applies is used. With no marker, the command runs at the root.
const RUNNERS: Runner[] = [
  ['package.json', /Vitest/, withFile('npx vitest run')],
  ['package.json', /Playwright/, withFile('npx playwright test')],
  // The others take their set-up from the package's own script.
  ['package.json', /Jest/, withFile('npm test --')],
  ['package.json', SCRIPT, () => 'npm test'],
  ['', /bun:test/, withFile('bun test')],
  ['', /Deno/, withFile('deno test')],
  ['', /pytest/, withFile('pytest')],
  ['runtests.py', /Django|unittest/, withModule('python runtests.py')],
  ['manage.py', /Django|unittest/, withModule('python manage.py test')],
  ['', /unittest/, withFile('python -m unittest')],
  ['go.mod', /go test/, ({ file }) => `go test ${quoted(`./${file ? folderOf(file) : '...'}`)}`],
  ['Cargo.toml', /cargo/, () => 'cargo test'],
  ['gradlew', JVM, withName('./gradlew test', '--tests ')],
  ['pom.xml', JVM, withName('mvn test', '-Dtest=')],
  ['build.gradle', JVM, withName('gradle test', '--tests ')],
  ['build.gradle.kts', JVM, withName('gradle test', '--tests ')],
  ['build.sbt', JVM, () => 'sbt test'],
  // CTest would pass when a project registers no test with it.
  [
    'CMakeLists.txt',
    NATIVE,
    () => 'cmake -B build && cmake --build build && ctest --test-dir build --no-tests=error',
  ],
  ['meson.build', NATIVE, () => 'meson setup build && meson test -C build'],
  ['Gemfile', /RSpec/, withFile('bundle exec rspec')],
  ['Gemfile', /Minitest/, () => 'bundle exec rake test'],
  ['composer.json', /PHPUnit/, withFile('vendor/bin/phpunit')],
  ['composer.json', /Pest/, withFile('vendor/bin/pest')],
  ['', /xUnit|NUnit|MSTest/, withName('dotnet test', '--filter ')],
  ['mix.exs', /ExUnit/, withFile('mix test')],
  ['pubspec.yaml', /dart/, withFile('dart test')],
  ['Package.swift', /Swift|XCTest/, () => 'swift test'],
  ['build.zig', /zig/, () => 'zig build test'],
];

/** The command that runs the test at `path`, which need not exist. For any other file, it runs the suite around it. */
export async function findTestCommand(checkout: Checkout, path: string): Promise<string | undefined> {
  const framework = await findTestFramework(checkout, path);
  if (!framework) return undefined;
  const present = await checkout.blobIds();
  for (const [marker, frameworks, command] of RUNNERS) {
    if (!frameworks.test(framework)) continue;
    const folders = marker ? foldersAbove(path).filter((each) => present.has(each + marker)) : [''];
    // Each folder of a native project has a build file, but only the outermost stands alone.
    if (frameworks === NATIVE) folders.reverse();
    const scripted = marker === 'package.json' ? await withTestScript(checkout, folders) : folders[0];
    const folder = scripted ?? (NEEDS_NO_SCRIPT.test(framework) ? folders.at(-1) : undefined);
    if (folder === undefined) continue;
    if (marker === 'package.json' && !isTestPath(path) && scripted !== undefined)
      return inFolder(folder, 'npm test');
    const target = isTestPath(path)
      ? { file: path.slice(folder.length), name: stemOf(path) }
      : { file: '', name: '' };
    return inFolder(folder, command(target));
  }
  return undefined;
}

/** The nearest package that has a test script: a workspace may be tested from the root. */
async function withTestScript(checkout: Checkout, folders: string[]): Promise<string | undefined> {
  const texts = await checkout.readTexts(folders.map((folder) => `${folder}package.json`));
  return folders.find((folder) => /"test": ?"/.test(texts.get(`${folder}package.json`) ?? ''));
}
