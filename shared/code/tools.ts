import * as v from 'valibot';
import { InputError } from '../core/errors.ts';
import type { ModelTool } from '../core/ports.ts';
import { maskSecrets } from '../text/secrets.ts';
import type { Checkout } from './checkout.ts';
import { baseName, fileKindOf, type FileKind } from './file-kinds.ts';
import { GitError } from './git.ts';
import type { GrepMatch, GrepQuery, GrepResult } from './grep.ts';
import { numberedLines, splitLines } from './excerpts.ts';
import { findDefinitions, qualifiedName } from './symbols.ts';
import { grammarOf } from './syntax.ts';
import { cleanPath, matchesGlob } from './tool-paths.ts';

export const MAX_TOOL_OUTPUT_CHARACTERS = 16_000;
const MAX_VIEW_LINES = 300;
const MAX_LISTED = 200;
const MAX_SHOWN_MATCHES = 60;
const MAX_PARSED_FILES = 20;

// Results are cut at a limit, so the product's own code must come before what merely mentions it.
const KIND_ORDER: Partial<Record<FileKind, number>> = { source: 0, config: 1, workflow: 1, test: 2, docs: 3 };
const orderOf = (path: string) => KIND_ORDER[fileKindOf(path)] ?? 4;
const isSearched = (path: string) => !['vendored', 'generated', 'lockfile'].includes(fileKindOf(path));

const Text = (description: string) => v.pipe(v.string(), v.maxLength(1000), v.description(description));
const Line = v.optional(v.pipe(v.number(), v.integer()));

/** Joins as many lines as fit, and says how many did not. */
function bounded(lines: readonly string[], maxLines: number, advice: (shown: number) => string): string {
  let size = 0;
  const shown = lines
    .slice(0, maxLines)
    .filter((line) => (size += line.length + 1) <= MAX_TOOL_OUTPUT_CHARACTERS - 200);
  return [...shown, ...(shown.length < lines.length ? [`[${advice(shown.length)}]`] : [])].join('\n');
}

function tool<Input>(definition: ModelTool<Input>): ModelTool {
  return definition;
}

async function missing(checkout: Checkout, path: string): Promise<InputError> {
  const name = baseName(path).toLowerCase();
  const alike = [...(await checkout.blobIds()).keys()].filter(
    (other) => baseName(other).toLowerCase() === name,
  );
  const advice = alike.length > 0 ? `Did you mean ${alike.slice(0, 5).join(', ')}?` : 'Try find_file.';
  return new InputError(`"${path}" is not in this commit, or is a symlink or submodule. ${advice}`);
}

async function pathsUnder(checkout: Checkout, folder: string): Promise<string[]> {
  const paths = [...(await checkout.blobIds()).keys()];
  const inside = folder ? paths.filter((path) => path === folder || path.startsWith(`${folder}/`)) : paths;
  if (folder && inside.length === 0) throw await missing(checkout, folder);
  return inside;
}

async function viewFile(checkout: Checkout, path: string, first = 1, last = Infinity): Promise<string> {
  const text = await checkout.readText(path);
  if (text === undefined) {
    const isFile = (await pathsUnder(checkout, path)).includes(path);
    throw new InputError(
      `"${path}" is ${isFile ? 'binary or too large to read' : 'a directory: use list_directory'}.`,
    );
  }
  // Masked whole, before a range or a line's limit can cut a credential in two.
  const lines = splitLines(maskSecrets(text));
  const start = Math.max(1, first);
  if (lines.length === 0) return `${path} is empty.`;
  if (start > lines.length) throw new InputError(`"${path}" has only ${lines.length} lines.`);
  if (last < start) throw new InputError('end_line is before start_line.');
  const shown = numberedLines(lines, start, Math.min(last, start + MAX_VIEW_LINES));
  return bounded(
    [`${path} (${lines.length} lines)`, ...shown],
    MAX_VIEW_LINES + 1,
    (count) => `Continue with start_line ${start + count - 1}.`,
  );
}

async function listDirectory(checkout: Checkout, folder: string): Promise<string> {
  const counts = new Map<string, number>();
  for (const path of await pathsUnder(checkout, folder)) {
    if (path === folder) throw new InputError(`"${path}" is a file: use view_file.`);
    const name = path.slice(folder ? folder.length + 1 : 0).replace(/\/.*/s, '/');
    counts.set(name, (counts.get(name) ?? 0) + 1);
  }
  const folders = [...counts].flatMap(([name, count]) =>
    name.endsWith('/') ? `${name} (${count} files)` : [],
  );
  const entries = [...folders, ...[...counts.keys()].filter((name) => !name.endsWith('/'))];
  return (
    bounded(entries, MAX_LISTED, (shown) => `${entries.length - shown} more. Use find_file.`) || 'No files.'
  );
}

async function findFile(checkout: Checkout, pattern: string): Promise<string> {
  const found = (await pathsUnder(checkout, ''))
    .filter(matchesGlob(pattern))
    .map((path) => ({ path, order: orderOf(path) }))
    .sort((a, b) => a.order - b.order)
    .map(({ path }) => path);
  return (
    bounded(found, MAX_LISTED / 2, (shown) => `${found.length - shown} more. Narrow the pattern.`) ||
    'No file matches.'
  );
}

async function search(checkout: Checkout, query: GrepQuery): Promise<GrepResult> {
  if (/^$|[\0\n]/.test(query.pattern)) throw new InputError('Give one line of text to search for.');
  const result = await checkout.grep({ maxMatches: 2000, maxMatchesPerFile: 10, ...query });
  return { ...result, matches: result.matches.sort((a, b) => orderOf(a.path) - orderOf(b.path)) };
}

function describeMatches({ matches, cutShortBy }: GrepResult, heading: string[] = []): string {
  const lines = matches.map(
    ({ path, line, text }) => `${path}:${line}: ${maskSecrets(text.trim()).slice(0, 200)}`,
  );
  if (cutShortBy === 'time-limit') lines.unshift('[The search ran out of time. Simplify the pattern.]');
  const all = [...heading, ...(lines.length > 0 ? lines : ['No matches.'])];
  return bounded(all, heading.length + MAX_SHOWN_MATCHES, () => 'There are more matches. Narrow the search.');
}

async function searchDirectory(checkout: Checkout, pattern: string, under: string): Promise<string> {
  // Vendored and generated code is searched only when the path asks for it.
  const accept = (await pathsUnder(checkout, under)).some(isSearched) ? isSearched : () => true;
  const query = { pattern, under, accept, ignoreCase: pattern === pattern.toLowerCase() };
  const asRegex = await search(checkout, { ...query, isRegex: true }).catch((error: unknown) => {
    if (error instanceof GitError) return undefined;
    throw error;
  });
  if (asRegex && (asRegex.matches.length > 0 || asRegex.cutShortBy)) return describeMatches(asRegex);
  // Models often paste code, such as `items[0].load(`, without escaping it.
  const heading = asRegex
    ? []
    : ['[That is invalid or too costly as a regular expression; searched as plain text.]'];
  return describeMatches(await search(checkout, query), heading);
}

function looksDeclared({ text }: GrepMatch, name: string): boolean {
  const [before = '', after = ''] = text.split(name);
  return (
    /\b(def|class|function|func|fn|struct|enum|trait|interface|type|module|const|public|private|protected|static)\b/.test(
      before,
    ) || /^ ?[:=]|\{$/.test(after)
  );
}

async function findSymbol(checkout: Checkout, written: string): Promise<string> {
  const [name = '', container] = written
    .trim()
    .replace(/\(\)$/, '')
    .split(/\.|::|#|->/)
    .reverse();
  const result = await search(checkout, {
    pattern: name,
    wholeWord: true,
    accept: isSearched,
    maxMatches: 20_000,
    maxMatchesPerFile: 200,
  });
  const parsable = result.matches.filter(({ path }) => grammarOf(path));
  const likelyFirst = [...parsable.filter((match) => looksDeclared(match, name)), ...parsable];
  const paths = [...new Set(likelyFirst.map(({ path }) => path))].slice(0, MAX_PARSED_FILES);
  const found = [];
  for (const [path, text] of await checkout.readTexts(paths)) {
    const definitions = await findDefinitions(path, text);
    found.push(...definitions.filter((each) => each.name === name).map((each) => ({ path, ...each })));
  }
  const inContainer = found.filter((each) => container !== undefined && each.container === container);
  const shown = (inContainer.length > 0 ? inContainer : found).slice(0, MAX_PARSED_FILES);
  const declarations = new Set(found.map(({ path, startLine }) => `${path}:${startLine}`));
  const perFile = new Map<string, number>();
  const matches = result.matches.filter(
    ({ path, line }) =>
      !declarations.has(`${path}:${line}`) && perFile.set(path, (perFile.get(path) ?? 0) + 1).get(path)! <= 4,
  );
  return describeMatches({ ...result, matches }, [
    shown.length > 0 ? 'Definitions:' : 'No definition found.',
    ...shown.map(
      (each) =>
        `${each.path}:${each.startLine}-${each.endLine} ${each.kind} ${qualifiedName(each)}: ${each.signature}`,
    ),
    'References (up to 4 a file):',
  ]);
}

/** The model's view of a checkout. Paths are looked up in the commit's tree and never touch a disk. */
export function codeTools(checkout: Checkout): ModelTool[] {
  return [
    tool({
      name: 'view_file',
      description: `Read up to ${MAX_VIEW_LINES} numbered lines of a file.`,
      parameters: v.object({ path: Text('From the repository root'), start_line: Line, end_line: Line }),
      run: async (input) => viewFile(checkout, cleanPath(input.path), input.start_line, input.end_line),
    }),
    tool({
      name: 'list_directory',
      description: 'List a directory.',
      parameters: v.object({ path: v.optional(Text('Default: the root')) }),
      run: async ({ path = '' }) => listDirectory(checkout, cleanPath(path)),
    }),
    tool({
      name: 'find_file',
      description: 'Find files by path.',
      parameters: v.object({ pattern: Text('Part of a path, or a glob with * and ?') }),
      run: ({ pattern }) => findFile(checkout, pattern),
    }),
    tool({
      name: 'search_directory',
      description: 'Search file contents, up to 10 lines a file. A lower-case pattern ignores case.',
      parameters: v.object({
        pattern: Text('Regular expression or text'),
        path: v.optional(Text('Directory or file')),
      }),
      run: async ({ pattern, path = '' }) => searchDirectory(checkout, pattern, cleanPath(path)),
    }),
    tool({
      name: 'find_symbol',
      description: 'Find where a function, class or constant is defined and used.',
      parameters: v.object({ name: Text('Such as parse or Parser.parse') }),
      run: ({ name }) => findSymbol(checkout, name),
    }),
  ];
}
