import * as v from 'valibot';
import { InputError, ifError } from '../core/errors.ts';
import { groupBy } from '../core/lists.ts';
import type { ModelTool } from '../core/ports.ts';
import { maskSecrets } from '../text/secrets.ts';
import type { Attributes } from './attributes.ts';
import type { Checkout } from './checkout.ts';
import { commitsLike, describeCommits } from './commits.ts';
import { numberedLines, splitLines } from './excerpts.ts';
import { baseName, fileKindOf, languageOf } from './file-kinds.ts';
import { GitError } from './git.ts';
import { escapeRegExp, type GrepMatch, type GrepQuery, type GrepResult } from './grep.ts';
import { indexCheckout } from './indexing/code-index.ts';
import { findDefinitions, qualifiedName } from './symbols.ts';
import { grammarOf } from './syntax.ts';
import { bounded, describeMatches, MAX_SHOWN_MATCHES, orderOf, sourceFirst } from './tool-output.ts';
import { cleanPath, matchesGlob } from './tool-paths.ts';

const MAX_VIEW_LINES = 120;
const MAX_SINGLE_LINE_CHARACTERS = 4000;
const MAX_LISTED = 80;
const MAX_FOUND_FILES = 30;
const MAX_SUGGESTED_FILES = 5;
const MAX_PARSED_FILES = 20;
const MAX_DEFINITIONS = 6;
const MAX_BODY_CHARACTERS = 3000;
const MAX_REFERENCES = 15;
const MAX_COMMITS = 8;

function isSearched(path: string, attributes: Attributes): boolean {
  return !['vendored', 'generated', 'lockfile'].includes(fileKindOf(path, attributes(path)));
}

const Text = (description: string) => v.pipe(v.string(), v.maxLength(1000), v.description(description));
const Line = v.optional(v.pipe(v.number(), v.integer()));

function tool<Input>(definition: ModelTool<Input>): ModelTool {
  return definition;
}

async function missing(checkout: Checkout, path: string): Promise<InputError> {
  const name = baseName(path).toLowerCase();
  const alike = [...(await checkout.blobIds()).keys()].filter(
    (other) => baseName(other).toLowerCase() === name,
  );
  const suggested = sourceFirst(alike, await checkout.attributes()).slice(0, MAX_SUGGESTED_FILES);
  const others = alike.length > suggested.length ? ` or ${alike.length - suggested.length} more` : '';
  const advice = alike.length > 0 ? `Did you mean ${suggested.join(', ')}${others}?` : 'Try find_file.';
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
  const end = Math.min(last, lines.length);
  // Asking for one line is the way to read a long one.
  const width = start === end ? MAX_SINGLE_LINE_CHARACTERS : undefined;
  const shown = numberedLines(lines, start, Math.min(end, start + MAX_VIEW_LINES), width);
  return bounded(
    [`${path} (${lines.length} lines)`, ...shown],
    MAX_VIEW_LINES + 1,
    (count) => `Lines ${start + count - 1}-${end} are not shown.`,
  );
}

async function listDirectory(checkout: Checkout, folder: string): Promise<string> {
  const paths = await pathsUnder(checkout, folder);
  if (paths.includes(folder)) throw new InputError(`"${folder}" is a file: use view_file.`);
  const nameOf = (path: string) => path.slice(folder ? folder.length + 1 : 0).replace(/\/.*/s, '/');
  const attributes = await checkout.attributes();
  // A folder ranks with the best file in it, and before the files of that rank.
  const entries = [...groupBy(sourceFirst(paths, attributes), nameOf)]
    .map(([name, inside]) => ({
      name,
      inside,
      order: orderOf(inside[0]!, attributes),
      isFolder: name.endsWith('/'),
    }))
    .sort((a, b) => a.order - b.order || Number(b.isFolder) - Number(a.isFolder))
    .map(({ name, inside, isFolder }) => (isFolder ? `${name} (${inside.length} files)` : name));
  return (
    bounded(entries, MAX_LISTED, (shown) => `${entries.length - shown} more. Use find_file.`) || 'No files.'
  );
}

async function findFile(checkout: Checkout, pattern: string): Promise<string> {
  const paths = await pathsUnder(checkout, '');
  const found = sourceFirst(paths.filter(matchesGlob(pattern)), await checkout.attributes());
  return (
    bounded(found, MAX_FOUND_FILES, (shown) => `${found.length - shown} more. Narrow the pattern.`) ||
    'No file matches.'
  );
}

/** Vendored and generated code is left out unless `everywhere`; `note` then says how much of it matches. */
async function search(
  checkout: Checkout,
  query: GrepQuery,
  everywhere = false,
): Promise<GrepResult & { note: string }> {
  if (/^$|[\0\n]/.test(query.pattern)) throw new InputError('Give one line of text to search for.');
  const attributes = await checkout.attributes();
  let skipped = 0;
  const accept = (path: string) => {
    if (everywhere || isSearched(path, attributes)) return true;
    skipped++;
    return false;
  };
  const result = await checkout.grep({
    maxMatches: 20_000,
    maxMatchesPerFile: MAX_SHOWN_MATCHES,
    accept,
    ...query,
  });
  const note = `\n[${skipped} vendored, generated or lock files also match. Give their path to search them.]`;
  return { ...result, note: skipped > 0 ? note : '' };
}

async function searchDirectory(checkout: Checkout, pattern: string, under: string): Promise<string> {
  const attributes = await checkout.attributes();
  const everywhere = !(await pathsUnder(checkout, under)).some((path) => isSearched(path, attributes));
  const query = { pattern, under, ignoreCase: pattern === pattern.toLowerCase() };
  // Models often paste code without escaping it. `str(path)` is a valid expression too, for other text.
  const either = pattern && `${escapeRegExp(pattern)}|${pattern}`;
  const asBoth = await search(checkout, { ...query, pattern: either, isRegex: true }, everywhere).catch(
    ifError(GitError, undefined),
  );
  const found = asBoth ?? (await search(checkout, query, everywhere));
  const heading = asBoth
    ? ''
    : '[That is invalid or too costly as a regular expression; searched as plain text.]';
  return describeMatches(found, attributes, heading) + found.note;
}

const DECLARING_WORD =
  /\b(def|class|function|func|fn|struct|enum|trait|interface|type|module|const|public|private|protected|static)\b/;

function looksDeclared({ text }: GrepMatch, name: string): boolean {
  const [before = '', after = ''] = text.split(name);
  // In `const a = name()`, the word declares something else.
  return DECLARING_WORD.test(before.slice(before.lastIndexOf('=') + 1)) || /^ ?[:=]|\{$/.test(after);
}

async function findSymbol(checkout: Checkout, written: string): Promise<string> {
  const [name = '', container] = written
    .trim()
    .replace(/\(\)$/, '')
    .split(/\.|::|#|->/)
    .reverse();
  const result = await search(checkout, { pattern: name, wholeWord: true, maxMatchesPerFile: 200 });
  const inCode = result.matches.filter(({ path }) => languageOf(path));
  const likelyFirst = [...inCode.filter((match) => looksDeclared(match, name)), ...inCode];
  const attributes = await checkout.attributes();
  const candidates = sourceFirst(new Set(likelyFirst.map(({ path }) => path)), attributes);
  const texts = await checkout.readTexts(candidates.filter(grammarOf).slice(0, MAX_PARSED_FILES));
  const found = [];
  for (const [path, text] of texts) {
    const definitions = await findDefinitions(path, text);
    found.push(...definitions.filter((each) => each.name === name).map((each) => ({ path, ...each })));
  }
  found.sort((a, b) => orderOf(a.path, attributes) - orderOf(b.path, attributes));
  const inContainer = found.filter((each) => container !== undefined && each.container === container);
  const meant = inContainer.length > 0 ? inContainer : found;

  // Their code saves the turn that would fetch it. They share the room, since any of them may be the one meant.
  let room = MAX_BODY_CHARACTERS;
  const heading = meant.slice(0, MAX_DEFINITIONS).flatMap((each) => {
    const title = `${each.path}:${each.startLine}-${each.endLine} ${each.kind} ${qualifiedName(each)}`;
    if (room <= 0) return `${title}: ${each.signature}`;
    const body = numberedLines(splitLines(maskSecrets(texts.get(each.path)!)), each.startLine, each.endLine);
    const shown = body.filter(({ length }) => (room -= length + 1) >= 0);
    const rest = `[Lines ${each.startLine + shown.length}-${each.endLine} are not shown.]`;
    return [title, ...shown, ...(shown.length < body.length ? [rest] : [])];
  });
  if (meant.length === 0) heading.push('No definition found.');
  if (meant.length > MAX_DEFINITIONS)
    heading.push(`[${meant.length - MAX_DEFINITIONS} more definitions. Ask for Class.${name}.]`);
  const unparsed = candidates.length - texts.size;
  if (unparsed > 0)
    heading.push(
      `[${unparsed} files that mention it were not parsed, and may define it. Use search_directory.]`,
    );
  const declarations = new Set(
    meant.slice(0, MAX_DEFINITIONS).map(({ path, startLine }) => `${path}:${startLine}`),
  );
  const matches = result.matches.filter(({ path, line }) => !declarations.has(`${path}:${line}`));
  return (
    describeMatches(
      { ...result, matches },
      attributes,
      [...heading, 'References:'].join('\n'),
      MAX_REFERENCES,
    ) + result.note
  );
}

async function searchHistory(checkout: Checkout, words: string, under: string): Promise<string> {
  const index = await indexCheckout(checkout);
  if (index.history.length === 0) return 'This checkout has no history.';
  const inside = new Set((await pathsUnder(checkout, under)).map((path) => index.fileNumbers.get(path)));
  const changes = commitsLike(index, words, ({ files }) => !under || files.some((file) => inside.has(file)));
  const lines = await describeCommits(checkout, index, changes.slice(0, MAX_COMMITS));
  const note = `[${lines.length} of ${changes.length} matches in the last ${index.history.length} commits. Merges and sweeping changes are not searched.]`;
  return [...lines, note].join('\n');
}

/** Apart from `codeTools`, since only triage asks what was fixed before. */
export function historyTool(checkout: Checkout): ModelTool {
  return tool({
    name: 'search_history',
    description:
      'Find earlier commits, such as a fix: by words of their message, or the newest that changed a path.',
    parameters: v.object({
      words: v.optional(Text('Words or an issue number')),
      path: v.optional(Text('Directory or file')),
    }),
    run: async ({ words = '', path = '' }) => searchHistory(checkout, words, cleanPath(path)),
  });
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
      description: 'Search file contents. A lower-case pattern ignores case.',
      parameters: v.object({
        pattern: Text('Regular expression or text'),
        path: v.optional(Text('Directory or file')),
      }),
      run: async ({ pattern, path = '' }) => searchDirectory(checkout, pattern, cleanPath(path)),
    }),
    tool({
      name: 'find_symbol',
      description: 'Show the code of a function, class or constant, and where it is used.',
      parameters: v.object({ name: Text('Such as parse or Parser.parse') }),
      run: ({ name }) => findSymbol(checkout, name),
    }),
  ];
}
