import { groupBy } from '../../core/lists.ts';
import { baseName, languageOf } from '../file-kinds.ts';
import type { IndexedFile } from '../indexing/code-index.ts';
import type { Term } from '../indexing/words.ts';
import type { Search } from '../ranking/search.ts';

const SUPPORT_PATH =
  /(^|\/)(fixtures?|__fixtures__|__mocks__|__snapshots__|test[-_]?data|support|helpers?|roots|data)\/|(^|\/)(conftest|__init__|setup|settings|helpers?|utils?)\.\w+$|[a-z]TestBase\.\w+$|\.d\.ts$/i;
const NAMED_AS_TEST = /test|spec|\.cy\.|e2e/i;
const LAYOUT_FOLDER = /^(_*tests?_*|specs?|unit|src|lib)$/;
const RUST_UNIT_TESTS = '#[cfg(test)]';
// One commit in common is chance, and so are several that each change many files.
const MIN_SHARED_COMMITS = 2;
const MAX_FOCUSED_FILES = 6;

function familyOf(path: string): string | undefined {
  const language = languageOf(path);
  if (language && /script$|^(tsx|vue|svelte|css)$/.test(language)) return 'script';
  return language === 'cython' ? 'python' : language === 'c' ? 'cpp' : language;
}

const keysOf = (packed: Int32Array) => packed.filter((_, at) => at % 2 === 0);
const nameKey = (parts: readonly Term[]) => parts.map(({ text }) => text).join('');
const parentOf = ({ path }: IndexedFile) =>
  path
    .split('/')
    .slice(0, -1)
    .findLast((folder) => !LAYOUT_FOLDER.test(folder));

/** The share of their paths' words that two files have in common. */
function pathLikeness(one: IndexedFile, other: IndexedFile): number {
  const [ours, theirs] = [keysOf(one.facts.pathTerms), keysOf(other.facts.pathTerms)];
  const shared = ours.filter((key) => theirs.includes(key)).length;
  return shared / (ours.length + theirs.length - shared);
}

/**
 * The files that a test is named for: those with its whole name, or else with the longest start of it
 * (`parser` for parser.errors.test.ts). Of several namesakes, the nearest.
 */
function subjectsOf(test: IndexedFile, sourcesByName: ReadonlyMap<string, IndexedFile[]>): IndexedFile[] {
  const { parts } = test.facts.name;
  for (let length = parts.length; length > 0; length--) {
    const namesakes = sourcesByName.get(nameKey(parts.slice(0, length))) ?? [];
    // Part of a name is too little to go on, unless the two files also share a folder or its name.
    const near = namesakes.filter((source) => length === parts.length || parentOf(source) === parentOf(test));
    const best = near.reduce((most, source) => Math.max(most, pathLikeness(source, test)), 0);
    if (near.length > 0) return near.filter((source) => pathLikeness(source, test) === best);
  }
  return [];
}

/**
 * The existing tests for a source file, best first. A test is the file's when it is named for it, or is named for no
 * other and keeps changing with it. `issueMatch`, each file's likeness to the issue, only orders them.
 */
export function findTests({ index }: Search, file: number, issueMatch: Float64Array): string[] {
  const { files, history } = index;
  const source = files[file]!;
  if (source.facts.kind === 'test') return [source.path];
  if (source.facts.kind !== 'source') return [];
  const family = familyOf(source.path);
  const sources = files.filter(({ path, facts }) => facts.kind === 'source' && familyOf(path) === family);
  const sourcesByName = groupBy(sources, ({ facts }) => nameKey(facts.name.parts));
  const commits = history.filter(
    (commit) => commit.files.length <= MAX_FOCUSED_FILES && commit.files.includes(file),
  );
  const together = new Int32Array(files.length);
  for (const commit of commits) for (const other of commit.files) together[other]!++;

  const scored = files.flatMap((test, number) => {
    if (test.facts.kind !== 'test' || familyOf(test.path) !== family || SUPPORT_PATH.test(test.path))
      return [];
    const changesWith = together[number]! >= MIN_SHARED_COMMITS;
    if (!changesWith && test.facts.name.parts[0]?.key !== source.facts.name.parts[0]?.key) return [];
    const subjects = subjectsOf(test, sourcesByName);
    // A test that is named for a whole package may cover any module in it.
    const isGeneral = subjects.every(({ path }) => baseName(path) === '__init__.py');
    if (!subjects.includes(source) && !(isGeneral && changesWith)) return [];
    const score =
      (test.facts.plainName === source.facts.plainName ? 1.5 : 0.6 * Math.sign(subjects.length)) +
      1.5 * pathLikeness(source, test) +
      2 * Math.sqrt(together[number]! / (commits.length + 2)) +
      0.7 * Math.min(1.5, issueMatch[number]!) -
      (NAMED_AS_TEST.test(baseName(test.path)) ? 0 : 0.3);
    return [{ path: test.path, score }];
  });
  return scored.sort((a, b) => b.score - a.score).map(({ path }) => path);
}

/** Rust keeps a module's unit tests in the module. */
export function holdsOwnTests(path: string, text: string): boolean {
  return languageOf(path) === 'rust' && text.includes(RUST_UNIT_TESTS);
}
