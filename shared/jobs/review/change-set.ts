import { withBaseAttributes } from '../../code/base-attributes.ts';
import type { Checkout } from '../../code/checkout.ts';
import { changedLines, linesBefore, type DiffLine, type FileDiff, type LineRange } from '../../code/diff.ts';
import { splitLines } from '../../code/excerpts.ts';
import {
  fileKindOf,
  hasGeneratedHeader,
  looksMinified,
  isMachineMade,
  type FileKind,
} from '../../code/file-kinds.ts';
import { readBlobSizes } from '../../code/git-objects.ts';
import { escapeRegExp } from '../../code/grep.ts';
import { withSyntaxTree } from '../../code/syntax.ts';
import { globMatcher } from '../../text/globs.ts';

export interface ChangedFile extends FileDiff {
  kind: FileKind;
  added: DiffLine[];
  removed: DiffLine[];
  /** In bytes, at the head. */
  size: number;
  /** The whole file at the head, when it is text that people write and we read it. */
  lines?: string[];
  /** Where a source file holds its own tests. */
  tests?: LineRange[] | undefined;
}

export interface ChangeSet {
  /** Its attributes are the base's. */
  head: Checkout;
  files: ChangedFile[];
  /** Paths that `review.ignorePaths` keeps out of `files`. */
  ignored: string[];
  isIgnored: (path: string) => boolean;
  /** By its path and the base's `.gitattributes`, also for a file that is not in `files`. */
  kindOf: (path: string) => FileKind;
  /** The change commit by commit, as `git format-patch` writes it. Undefined if that could not be read. */
  commitPatches?: string | undefined;
}

export const SCRIPT_EXTENSIONS = ['ts', 'tsx', 'mts', 'cts', 'js', 'jsx', 'mjs', 'cjs'];

const READING_ORDER: FileKind[] = ['source', 'workflow', 'config', 'test', 'other', 'docs'];
const MAX_FILE_BYTES = 1024 * 1024;
const MAX_TOTAL_BYTES = 32 * MAX_FILE_BYTES;

function readingRank({ kind }: ChangedFile): number {
  return READING_ORDER.includes(kind) ? READING_ORDER.indexOf(kind) : READING_ORDER.length;
}

function looksGenerated(lines: string[]): boolean {
  const text = joinLines(lines);
  // One long line of embedded data does not make the code around it minified.
  const isWritten = (line: string) => line.length < 200 && /^\s*\w/.test(line);
  return hasGeneratedHeader(text) || (looksMinified(text.length, lines.length) && !lines.some(isWritten));
}

/** A change cannot take a written file out of its own review by giving it a generator's header. */
function isGenerated(file: ChangedFile, lines: string[]): boolean {
  if (!looksGenerated(lines)) return false;
  const before = file.status === 'added' || file.status === 'removed' ? undefined : linesBefore(file, lines);
  return before === undefined || looksGenerated(before);
}

const TEST_MARK = /#\[(cfg\((all\()?test\b|(\w+::)?test[\](])|if \(import\.meta\.vitest\)/;

/** Rust's `#[cfg(test)]` and `#[test]` items, and Vitest's in-source block. */
async function testsIn(path: string, text: string): Promise<LineRange[] | undefined> {
  if (!TEST_MARK.test(text)) return undefined;
  return withSyntaxTree(path, text, (root, grammar) =>
    root.descendantsOfType(grammar === 'rust' ? 'attribute_item' : 'if_statement').flatMap((node) => {
      if (node?.text.slice(0, 40).search(TEST_MARK) !== 0) return [];
      let last = node;
      while (/attribute|comment/.test(last.type) && last.nextNamedSibling) last = last.nextNamedSibling;
      return { startLine: node.startPosition.row + 1, line: last.endPosition.row + 1 };
    }),
  );
}

export function isInTest({ tests = [] }: ChangedFile, number: number): boolean {
  return tests.some(({ startLine, line }) => startLine <= number && number <= line);
}

/** Joins a diff to the files at its head. Source comes first, so that every limit cuts the rest. */
export async function loadChangeSet(
  checkout: Checkout,
  diffs: FileDiff[],
  ignorePaths: string[],
  commitPatches?: string,
): Promise<ChangeSet> {
  const head = await withBaseAttributes(checkout, diffs);
  const isIgnored = globMatcher(ignorePaths);
  const blobIds = await head.blobIds();
  const changedIds = diffs.flatMap(({ path }) => blobIds.get(path) ?? []);
  const [sizes, declared] = await Promise.all([
    readBlobSizes(head.gitDirectory, changedIds, head.signal),
    head.attributes(),
  ]);
  const kindOf = (path: string) => fileKindOf(path, declared(path));
  const files = diffs
    .filter(({ path }) => !isIgnored(path))
    .map((diff): ChangedFile => ({
      ...diff,
      kind: kindOf(diff.path),
      added: changedLines(diff, 'added'),
      removed: changedLines(diff, 'removed'),
      size: sizes.get(blobIds.get(diff.path) ?? '') ?? 0,
    }))
    .sort((first, second) => readingRank(first) - readingRank(second));

  let totalBytes = 0;
  const wanted = files.filter(
    (file) =>
      !isMachineMade(file) && file.size <= MAX_FILE_BYTES && (totalBytes += file.size) <= MAX_TOTAL_BYTES,
  );
  const texts = await head.readTexts(wanted.map(({ path }) => path));
  for (const file of wanted) {
    const text =
      file.status === 'removed' ? joinLines(file.removed.map((line) => line.text)) : texts.get(file.path);
    if (text === undefined) continue;
    const lines = splitLines(text);
    if (declared(file.path).generated !== false && isGenerated(file, lines)) file.kind = 'generated';
    else file.lines = file.status === 'removed' ? [] : lines;
    if (file.kind === 'source' && file.added.length > 0) file.tests = await testsIn(file.path, text);
  }
  const ignored = diffs.map(({ path }) => path).filter(isIgnored);
  return { head, files, ignored, isIgnored, kindOf, commitPatches };
}

export function joinLines(lines: readonly string[]): string {
  return `${lines.join('\n')}\n`;
}

/** The whole file at the merge base. */
export function textBefore(file: ChangedFile): string | undefined {
  const before = file.lines && !file.isOpaque ? linesBefore(file, file.lines) : undefined;
  return before && joinLines(before);
}

const EXAMPLE_PATH =
  /(^|\/)(docs?|examples?|samples?|demos?|tutorials?|mocks?|stories|templates?)\/|[._-](example|sample|template|stories)(\.|$)/i;

/** Tests, documentation and examples, where odd-looking text is usually there on purpose. */
export function isIllustration({ path, kind }: { path: string; kind: FileKind }): boolean {
  return kind === 'test' || kind === 'docs' || EXAMPLE_PATH.test(path);
}

export function isFixture(path: string): boolean {
  return /(^|\/)(_*(test)?[-_]?fixtures?_*|__snapshots__|snapshots|test[-_]?data|cassettes)\/|\.(snap|golden)$/i.test(
    path,
  );
}

const NAME = /[A-Za-z_$][\w$]*/g;

export function namesIn(text: string): string[] {
  return text.match(NAME) ?? [];
}

/** A pattern, for JavaScript or for git, that matches any of the names as a whole word. */
export function anyOfNames(names: Iterable<string>): string {
  const escaped = [...new Set(names)].map(escapeRegExp);
  return `(?<![\\w$])(?:${escaped.join('|')})(?![\\w$])`;
}

export function mentions(text: string, name: string): boolean {
  return new RegExp(anyOfNames([name])).test(text);
}
