/** The licence header and the imports of a file, which say nothing of what it does. */
import { fileKindOf, languageOf } from '../file-kinds.ts';
import { enclosingDefinition, type Definition } from '../symbols.ts';
import { grammarOf } from '../syntax.ts';

const COMMENT = /\/\*[^]*?\*\/|<!--[^]*?-->|"""[^]*?"""|'''[^]*?'''|(\/\/|--|#(?!\[|define)|<\?php).*/;
// A Rust attribute goes with its import, or it would seem to belong to the next line shown.
const KEYWORD = /(#\[.*\]\r?\n){0,3}(import|from|(pub )?use|using|package|require|extern crate|#include)/;
// Bounded, or each unclosed list would scan the rest of the file.
const NAMES = / ([^\n({]*(\([^)]{0,5000}\)|\{[^}]{0,5000}\}))?.*/;
const REQUIRE = /['"]use \w+['"];?|(const|let|var) (\{[^{}]*\}|\w+) = require\(.*/;
const IMPORT = `${KEYWORD.source}${NAMES.source}|${REQUIRE.source}`;

const HEADER = new RegExp(`\\s+|${COMMENT.source}|${IMPORT}`, 'gy');
const TOP_LEVEL_IMPORT = new RegExp(`^(${IMPORT})`, 'gm');
// In a language that we cannot parse, `from` and `use` may mean anything. A component's script may be indented.
const PLAIN_IMPORT = new RegExp(`^[ \\t]*import${NAMES.source}`, 'gm');

const lineBreaksIn = (text: string) => text.split('\n').length - 1;

/** The numbers of the lines before the first code, and of every later import that is not inside a definition. */
export function preambleLines(path: string, text: string, definitions: readonly Definition[]): Set<number> {
  const found = new Set<number>();
  const add = (first: number, count: number) => {
    for (let line = first; line < first + count; line++) found.add(line);
  };
  if (fileKindOf(path) === 'docs') return found;
  const header = (text.match(HEADER) ?? []).join('');
  add(1, lineBreaksIn(header));
  if (!languageOf(path)) return found;

  const imports = grammarOf(path) ? TOP_LEVEL_IMPORT : PLAIN_IMPORT;
  const code = text.slice(header.length);
  let [line, offset] = [lineBreaksIn(header) + 1, 0];
  for (const { 0: statement, index } of code.matchAll(imports)) {
    line += lineBreaksIn(code.slice(offset, index));
    offset = index;
    // `const a = require('a')` is a definition itself.
    const isInside = (enclosingDefinition(definitions, line)?.startLine ?? line) < line;
    if (!isInside) add(line, lineBreaksIn(statement) + 1);
  }
  return found;
}
