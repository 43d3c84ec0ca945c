import type { Node } from 'web-tree-sitter';
import { SYMBOL_RULES, type DefinitionKind, type SymbolRules } from './symbol-rules.ts';
import { withSyntaxTree } from './syntax.ts';

export interface Definition {
  name: string;
  kind: DefinitionKind;
  /** The class, type or function that it belongs to. */
  container?: string;
  /** Counted from 1; both ends are included. */
  startLine: number;
  endLine: number;
  /** Whether other modules can use it, by the language's own rule. */
  exported: boolean;
  /** The declaration without its body, on one line. */
  signature: string;
}

const MAX_SIGNATURE_CHARACTERS = 300;
const MAX_NAME_CHARACTERS = 100;
const FUNCTION_VALUES = new Set(['arrow_function', 'function_expression', 'generator_function', 'lambda']);
// These bind a value anywhere in the code, so they define something only when the value is a function.
const BINDINGS = new Set([
  'assignment_expression',
  'pair',
  'field_definition',
  'public_field_definition',
  'export_statement',
]);
const BLOCKS = /^(statement_block|block|for_statement|class_static_block)$/;

export function isCallable({ kind }: Definition): boolean {
  return kind === 'function' || kind === 'method';
}

/** `Class.method`, or the bare name. */
export function qualifiedName({ container, name }: Definition): string {
  return container ? `${container}.${name}` : name;
}

function firstField(node: Node, ...fields: string[]): Node | undefined {
  for (const field of fields) {
    const child = node.childForFieldName(field);
    if (child) return child;
  }
  return undefined;
}

/** The name as written, which may be qualified: `Parser::next`, `Parser.prototype.next`. */
function writtenName(node: Node, value: Node | undefined): string | undefined {
  if (node.type === 'export_statement') return value?.childForFieldName('name')?.text ?? 'default';
  if (node.type === 'impl_item') return node.childForFieldName('type')?.text.split('<')[0];
  let named = firstField(node, 'name', 'left', 'key', 'property', 'declarator');
  // C wraps a name in one declarator for each `*`, `&` and parameter list.
  while (named?.type.endsWith('declarator'))
    named = firstField(named, 'declarator') ?? named.lastNamedChild ?? undefined;
  if (!named || /pattern|subscript|attribute/.test(named.type)) return undefined;
  const { text } = named;
  if (text === 'module.exports') return value?.childForFieldName('name')?.text ?? 'default';
  return text.length <= MAX_NAME_CHARACTERS && !text.includes('\n')
    ? text.replace(/^['"]|['"]$/g, '')
    : undefined;
}

/** The function or class that a variable is set to, also through one wrapper such as `memo(() => …)`. */
function definedValue(node: Node): Node | undefined {
  const value = firstField(node, 'value', 'right');
  const isWrapped = node.type === 'variable_declarator' && value?.type === 'call_expression';
  const inner = isWrapped ? value.childForFieldName('arguments')?.firstNamedChild : value;
  if (isWrapped && value.childForFieldName('function')?.type !== 'identifier') return undefined;
  return inner && (FUNCTION_VALUES.has(inner.type) || inner.type === 'class') ? inner : undefined;
}

function isLocal(node: Node): boolean {
  return BLOCKS.test(node.parent?.parent?.type ?? '');
}

function describe(node: Node, text: string, rules: SymbolRules, parent?: Definition): Definition | undefined {
  let kind = rules.kinds[node.type];
  if (!kind || !node.isNamed) return undefined;
  const value = kind === 'variable' ? definedValue(node) : undefined;
  if (value) kind = value.type === 'class' ? 'class' : 'function';
  else if (kind === 'variable' && (parent || BINDINGS.has(node.type) || isLocal(node))) return undefined;

  const body = (value ?? node).childForFieldName('body');
  // `struct point p;` and `mod parser;` mention a name that is defined elsewhere.
  if (!body && /_specifier$|^mod_item$/.test(node.type)) return undefined;
  const parts = writtenName(node, value)
    ?.split(/\.|::/)
    .filter((part) => !/^(prototype|module|exports|this)$/.test(part));
  const name = parts?.pop();
  if (!name) return undefined;

  const receiver = node.childForFieldName('receiver')?.descendantsOfType('type_identifier')[0]?.text;
  const owner = receiver ?? parts?.at(-1);
  const container = owner ?? parent?.name;
  const isMember = owner !== undefined || parent?.kind === 'class' || parent?.kind === 'interface';
  const headerEnd = Math.min(
    body?.startIndex ?? node.endIndex,
    node.startIndex + 4 * MAX_SIGNATURE_CHARACTERS,
  );
  const written = text.slice(node.startIndex, headerEnd);
  const header = (body || /function|method/.test(kind) ? written : (written.split('\n')[0] ?? ''))
    .replace(/\s+/g, ' ')
    .replace(/ ?(=>|[:;{])? ?$/, '');
  const decorated = node.parent?.type === 'decorated_definition' ? node.parent : node;
  const { row, column } = node.endPosition;
  return {
    name,
    kind: kind === 'function' && isMember ? 'method' : kind,
    ...(container ? { container } : {}),
    startLine: decorated.startPosition.row + 1,
    endLine: column === 0 ? row : row + 1,
    exported: (!parent || (parent.exported && !isCallable(parent))) && rules.isExported(node, name, header),
    signature: header.slice(0, MAX_SIGNATURE_CHARACTERS),
  };
}

/** Names that a script exports apart from their definitions: `export { a }`, `module.exports = { a }`. */
function namesExportedLater(root: Node): Set<string> {
  const names = new Set<string>();
  for (const statement of root.namedChildren) {
    let exported: Node | null | undefined;
    if (statement.type === 'export_statement' && !firstField(statement, 'declaration', 'source')) {
      exported = statement.lastNamedChild;
    } else if (statement.type === 'expression_statement') {
      const assignment = statement.firstNamedChild;
      const target = assignment?.childForFieldName('left')?.text ?? '';
      if (/^(module\.)?exports\b/.test(target)) exported = assignment?.childForFieldName('right');
    }
    if (!exported) continue;
    const isList = exported.type === 'export_clause' || exported.type === 'object';
    for (const item of isList ? exported.namedChildren : [exported]) {
      const reference =
        item.type === 'pair' || item.type === 'export_specifier' ? firstField(item, 'name', 'value') : item;
      if (reference?.type.endsWith('identifier')) names.add(reference.text);
    }
  }
  return names;
}

/** A file's definitions, in order, outer before inner. Empty for a language with no grammar. */
export async function findDefinitions(path: string, text: string): Promise<Definition[]> {
  const found = await withSyntaxTree(path, text, (root, grammar) => {
    const rules = SYMBOL_RULES[grammar];
    const exportedLater = rules === SYMBOL_RULES.javascript ? namesExportedLater(root) : undefined;
    const definitions: Definition[] = [];
    const open: { definition: Definition; endIndex: number }[] = [];
    for (const node of root.descendantsOfType(Object.keys(rules.kinds))) {
      while ((open.at(-1)?.endIndex ?? Infinity) <= node.startIndex) open.pop();
      const parent = open.at(-1)?.definition;
      const definition = describe(node, text, rules, parent);
      if (!definition) continue;
      if (!parent && exportedLater?.has(definition.name)) definition.exported = true;
      definitions.push(definition);
      open.push({ definition, endIndex: node.endIndex });
    }
    return definitions;
  });
  return found ?? [];
}

/** The innermost definition that holds the line. */
export function enclosingDefinition(
  definitions: readonly Definition[],
  line: number,
): Definition | undefined {
  return definitions.findLast(({ startLine, endLine }) => startLine <= line && line <= endLine);
}

/** The innermost function or method that holds the line. */
export function enclosingFunction(definitions: readonly Definition[], line: number): Definition | undefined {
  return enclosingDefinition(definitions.filter(isCallable), line);
}

/**
 * Whether the text has no syntax error; undefined when we cannot tell. A grammar lags its language and knows no
 * macros, so trust `false` only for a file that parsed cleanly before a change.
 */
export function parsesCleanly(path: string, text: string): Promise<boolean | undefined> {
  return withSyntaxTree(path, text, (root) => !root.hasError);
}
