import type { Checkout } from './checkout.ts';
import { baseName, isTestPath, languageOf, foldersAbove, type Language } from './file-kinds.ts';

/** A framework's name, what its tests say, and what a manifest that uses it says. */
type Sign = [name: string, inTest: RegExp | undefined, inManifest?: RegExp];

interface Ecosystem {
  manifests: string[];
  /** In order of precedence. */
  signs: Sign[];
  /** What the language brings with it. */
  builtIn?: string;
}

const SAMPLED_TESTS = 3;

const SCRIPT: Ecosystem = {
  manifests: ['package.json', 'deno.json'],
  signs: [
    ['Vitest', /['"]vitest['"]/, /\bvitest\b/],
    ['Jest', /@jest\/globals|\bjest\.\w/, /(?<![\w-])jest(?![\w-])|react-scripts test/],
    ['node:test', /['"]node:test['"]/, /\b(node|tsx)\b[^"\n]{0,80} --test\b/],
    ['Mocha', /['"]mocha['"]/, /\bmocha\b/],
    ['AVA', /['"]ava['"]/, /"ava\b/],
    ['Jasmine', /\bjasmine\.\w/, /\bjasmine\b/],
    ['QUnit', /\bQUnit\./, /\bqunit\b/],
    ['tap', /['"]tap['"]/, /"tap\b/],
    ['tape', /['"]tape['"]/, /"tape\b/],
    ['bun:test', /['"]bun:test['"]/, /\bbun test\b/],
    ['Deno.test', /\bDeno\.test\b/, /\bdeno test\b/],
    ['Playwright', /@playwright\/test/, /@playwright\/test/],
    ['Cypress', /\bcy\.\w+\(/, /\bcypress\b/],
  ],
};

const PYTHON: Ecosystem = {
  manifests: [
    'pytest.ini',
    'conftest.py',
    'pyproject.toml',
    'setup.cfg',
    'tox.ini',
    'setup.py',
    'requirements-dev.txt',
    'requirements.txt',
  ],
  // pytest also runs tests written for unittest, so its presence in a manifest decides.
  signs: [['pytest', /^(import|from) pytest\b/m, /\bpytest\b/]],
};
const PYTHON_RUNNERS: Sign[] = [
  ['Django test runner', /\bdjango\.test\b/],
  ['unittest', /^(import|from) unittest\b/m],
  ['pytest', /^def test_/m],
];

const JVM: Ecosystem = {
  manifests: ['pom.xml', 'build.gradle', 'build.gradle.kts', 'build.sbt'],
  signs: [
    ['JUnit 5', /org\.junit\.jupiter/, /junit[-.]jupiter/],
    ['TestNG', /org\.testng/, /testng/],
    ['Kotest', /io\.kotest/, /kotest/],
    ['ScalaTest', /org\.scalatest/, /scalatest/],
    ['JUnit', /\b(org\.junit|junit\.framework)\b/, /junit/],
  ],
};

const NATIVE: Ecosystem = {
  manifests: ['CMakeLists.txt', 'meson.build', 'Makefile'],
  signs: [
    ['GoogleTest', /gtest\//, /gtest|googletest/i],
    ['Catch2', /catch2?[/.]/, /catch2/i],
    ['doctest', /doctest\.h/, /doctest/],
    ['Boost.Test', /boost\/test/],
    ['CTest', undefined, /\b(add_test|enable_testing)\(/],
  ],
};

const only = (builtIn: string): Ecosystem => ({ manifests: [], signs: [], builtIn });

const ECOSYSTEMS: Partial<Record<Language, Ecosystem>> = {
  javascript: SCRIPT,
  typescript: SCRIPT,
  tsx: SCRIPT,
  vue: SCRIPT,
  svelte: SCRIPT,
  python: PYTHON,
  cython: PYTHON,
  java: JVM,
  kotlin: JVM,
  scala: JVM,
  c: NATIVE,
  cpp: NATIVE,
  csharp: {
    manifests: [],
    signs: [
      ['xUnit', /\bXunit\b|\[Fact\]/],
      ['NUnit', /\bNUnit\b|\[Test\]/],
      ['MSTest', /\[TestMethod\]/],
    ],
  },
  ruby: {
    manifests: ['Gemfile'],
    signs: [
      ['RSpec', /\bRSpec\b|spec_helper/, /rspec/],
      ['Minitest', /minitest|test_helper/i, /minitest/],
    ],
  },
  php: {
    manifests: ['composer.json'],
    signs: [
      ['PHPUnit', /PHPUnit/],
      ['Pest', undefined, /pestphp/],
      ['PHPUnit', undefined, /phpunit/],
    ],
  },
  swift: {
    manifests: [],
    signs: [
      ['Swift Testing', /^import Testing$/m],
      ['XCTest', /XCTest/],
    ],
  },
  go: only('go test'),
  rust: only('cargo test'),
  elixir: only('ExUnit'),
  zig: only('zig test'),
  dart: only('dart test'),
};

const ecosystemOf = (path: string) => {
  const language = languageOf(path);
  return language && ECOSYSTEMS[language];
};

/** The tests nearest to `path`, in its language if tests can be written in that. */
async function nearestTests(checkout: Checkout, path: string): Promise<string[]> {
  const own = ecosystemOf(path);
  const tests = [...(await checkout.blobIds()).keys()].filter(
    (other) =>
      (own ? ecosystemOf(other) === own : ecosystemOf(other)) &&
      /test|spec/i.test(baseName(other)) &&
      isTestPath(other),
  );
  const folder = foldersAbove(path).find((each) => tests.some((test) => test.startsWith(each))) ?? '';
  const near = tests.filter((test) => test.startsWith(folder));
  // The middle one is likelier than the first to be of the project's main suite.
  return near.slice(Math.floor(near.length / 2)).slice(0, SAMPLED_TESTS);
}

/**
 * The framework that would run a test at `path`, which need not exist, or a test of the file there: by its
 * imports, then the nearest manifest, then the nearest tests.
 */
export async function findTestFramework(checkout: Checkout, path: string): Promise<string | undefined> {
  let framework = await frameworkAt(checkout, path);
  for (const test of framework ? [] : await nearestTests(checkout, path))
    framework ??= await frameworkAt(checkout, test);
  return framework;
}

async function frameworkAt(checkout: Checkout, path: string): Promise<string | undefined> {
  const ecosystem = ecosystemOf(path);
  if (!ecosystem || ecosystem.builtIn) return ecosystem?.builtIn;
  const manifests = foldersAbove(path).flatMap((folder) => ecosystem.manifests.map((name) => folder + name));
  const texts = await checkout.readTexts([path, ...manifests]);
  const testText = isTestPath(path) ? (texts.get(path) ?? '') : '';
  const byTest = (signs: Sign[]) => signs.find(([, inTest]) => inTest?.test(testText))?.[0];
  const byManifest = (text: string) =>
    ecosystem.signs.find(([, , inManifest]) => inManifest?.test(text))?.[0];
  // A package may depend on several frameworks; its test script says which one it runs.
  const clues = manifests.flatMap((manifest) => {
    const text = texts.get(manifest);
    return text === undefined ? [] : [/"test": ?("[^\n]*)/.exec(text)?.[1] ?? '', text];
  });
  return (
    byTest(ecosystem.signs) ??
    clues.map(byManifest).find(Boolean) ??
    (ecosystem === PYTHON ? byTest(PYTHON_RUNNERS) : undefined)
  );
}
