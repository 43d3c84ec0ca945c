import { createRequire } from 'node:module';
import type { Node, Parser } from 'web-tree-sitter';
import { getOrInsert } from '../core/lists.ts';
import { leaveWasmUnoptimised } from '../core/wasm.ts';
import { languageOf, type Language } from './file-kinds.ts';

const GRAMMAR_BY_LANGUAGE = {
  typescript: 'typescript',
  tsx: 'tsx',
  javascript: 'javascript',
  python: 'python',
  go: 'go',
  java: 'java',
  rust: 'rust',
  c: 'cpp',
  cpp: 'cpp',
  csharp: 'c-sharp',
  ruby: 'ruby',
  php: 'php',
} as const satisfies Partial<Record<Language, string>>;

export type Grammar = (typeof GRAMMAR_BY_LANGUAGE)[keyof typeof GRAMMAR_BY_LANGUAGE];

const MAX_PARSED_CHARACTERS = 1024 * 1024;
// Error recovery can take far longer than parsing, and the text is untrusted.
const PARSE_TIME_LIMIT_MS = 5000;

let runtime: Promise<typeof import('web-tree-sitter')> | undefined;
const parsers = new Map<Grammar, Promise<Parser>>();

async function loadParser(grammar: Grammar): Promise<Parser> {
  runtime ??= import('web-tree-sitter').then(async (module) => {
    leaveWasmUnoptimised();
    await module.Parser.init();
    return module;
  });
  const treeSitter = await runtime;
  const file = createRequire(import.meta.url).resolve(
    `@vscode/tree-sitter-wasm/wasm/tree-sitter-${grammar}.wasm`,
  );
  return new treeSitter.Parser().setLanguage(await treeSitter.Language.load(file));
}

export function grammarOf(path: string): Grammar | undefined {
  const grammars: Partial<Record<Language, Grammar>> = GRAMMAR_BY_LANGUAGE;
  const language = languageOf(path);
  return language && grammars[language];
}

/**
 * Parses the text and hands its tree to `read`, which must keep no node.
 * Undefined when there is no grammar for the file, or it is too large or too slow to parse.
 */
export async function withSyntaxTree<T>(
  path: string,
  text: string,
  read: (root: Node, grammar: Grammar) => T,
): Promise<T | undefined> {
  const grammar = grammarOf(path);
  if (!grammar || text.length > MAX_PARSED_CHARACTERS) return undefined;
  const parser = await getOrInsert(parsers, grammar, () => loadParser(grammar));
  const deadline = performance.now() + PARSE_TIME_LIMIT_MS;
  const tree = parser.parse(text, null, { progressCallback: () => performance.now() > deadline });
  if (!tree) {
    parser.reset();
    return undefined;
  }
  try {
    return read(tree.rootNode, grammar);
  } finally {
    tree.delete();
  }
}
