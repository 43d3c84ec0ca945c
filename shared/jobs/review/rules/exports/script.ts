/** JavaScript and TypeScript: relative imports, followed through `export *`. */
import { posix } from 'node:path';
import type { Node } from 'web-tree-sitter';
import type { Checkout } from '../../../../code/checkout.ts';
import { withSyntaxTree } from '../../../../code/syntax.ts';
import { groupBy, getOrInsert } from '../../../../core/lists.ts';
import { SCRIPT_EXTENSIONS } from '../../change-set.ts';
import type { LostExport, ModuleSystem } from './language.ts';

interface Exports {
  names: Set<string>;
  /** The modules behind `export * from`. */
  stars: string[];
}

const EXTENSIONS = [...SCRIPT_EXTENSIONS, 'd.ts'];
const MAX_STAR_DEPTH = 4;

const field = (node: Node | null | undefined, name: string) => node?.childForFieldName(name) ?? undefined;
const unquote = (node: Node | undefined) => node?.text.replace(/^['"]|['"]$/g, '') ?? '';

function declaredNames(declaration: Node): string[] {
  if (declaration.type === 'ambient_declaration') return declaration.namedChildren.flatMap(declaredNames);
  if (!/^(lexical|variable)_declaration$/.test(declaration.type))
    return [field(declaration, 'name')?.text ?? '*'];
  return declaration.namedChildren.flatMap(
    (declarator) => field(declarator, 'name')?.text.match(/[\w$]+/g) ?? [],
  );
}

/** `*` stands for names that cannot be told without running the code. */
function statementNames(statement: Node): string[] {
  if (statement.children.some(({ type }) => type === 'default')) return ['default'];
  const declaration = field(statement, 'declaration');
  if (declaration) return declaredNames(declaration);
  const list = statement.namedChildren.find(
    ({ type }) => type === 'export_clause' || type === 'namespace_export',
  );
  if (!list) return field(statement, 'source') ? [] : ['*'];
  return list.namedChildren.map((item) => unquote(field(item, 'alias') ?? field(item, 'name') ?? item));
}

function assignedNames(assignment: Node): string[] {
  const target = field(assignment, 'left')?.text ?? '';
  const value = field(assignment, 'right');
  if (target !== 'module.exports') return /^(?:module\.)?exports\.([\w$]+)$/.exec(target)?.slice(1) ?? [];
  if (value?.type !== 'object') return ['*'];
  return value.namedChildren
    .filter(({ type }) => type !== 'comment')
    .map((item) => unquote(field(item, 'key') ?? field(item, 'name') ?? item))
    .map((name) => (/^[\w$]+$/.test(name) ? name : '*'));
}

/** Undefined when the module's exports cannot all be known. */
function readExports(path: string, text: string): Promise<Exports | undefined> {
  return withSyntaxTree(path, text, (root) => {
    if (root.hasError) return undefined;
    const exports: Exports = { names: new Set(), stars: [] };
    let assignments = 0;
    for (const statement of root.namedChildren) {
      const inner = statement.firstNamedChild;
      let names: string[] = [];
      if (statement.type === 'export_statement') {
        names = statementNames(statement);
        if (statement.children.some(({ type }) => type === '*'))
          exports.stars.push(unquote(field(statement, 'source')));
      } else if (inner?.type === 'assignment_expression' && /^(module\.)?exports\b/.test(inner.text)) {
        // Importing CommonJS gives its whole object as the default.
        names = [...assignedNames(inner), 'default'];
        assignments++;
      }
      for (const name of names) exports.names.add(name);
    }
    const isDynamic =
      (text.match(/\bmodule\.exports\b|\bexports(\.[\w$]|\[|,| =)/g)?.length ?? 0) > assignments;
    return isDynamic || exports.names.has('*') ? undefined : exports;
  });
}

interface Import {
  specifier: string;
  name: string;
  line: number;
}

/** As in `expect(lib.gone).toBeUndefined()` or `typeof lib.gone`, which hold without the name. */
function isProbed({ parent }: Node): boolean {
  if (parent?.type === 'arguments')
    return /^(expect|assert)\b/.test(field(parent.parent, 'function')?.text ?? '');
  return parent?.type === 'unary_expression';
}

function readImports(root: Node): Import[] {
  const imports: Import[] = [];
  const add = (specifier: string, node: Node | undefined, name = unquote(node)) => {
    if (node) imports.push({ specifier, name, line: node.startPosition.row + 1 });
  };
  let identifiers: Map<string, Node[]> | undefined;
  const allIdentifiers = () => groupBy(root.descendantsOfType('identifier'), ({ text }) => text);
  const usesOf = (name: string) => (identifiers ??= allIdentifiers()).get(name) ?? [];
  const addMembers = (specifier: string, { text: alias }: Node) => {
    const bare = usesOf(alias);
    const members = bare.flatMap(({ parent }) => (parent?.type === 'member_expression' ? [parent] : []));
    // Any use but the import and `alias.name` may be another variable of the same name.
    if (members.length === bare.length - 1)
      for (const member of members) if (!isProbed(member)) add(specifier, field(member, 'property'));
  };
  for (const statement of root.namedChildren) {
    const specifier = unquote(field(statement, 'source'));
    if (specifier) {
      for (const item of statement.descendantsOfType(['import_specifier', 'export_specifier'])) {
        add(specifier, field(item, 'name'));
      }
      for (const part of statement.descendantsOfType('import_clause')[0]?.namedChildren ?? []) {
        if (part.type === 'identifier') add(specifier, part, 'default');
        if (part.type === 'namespace_import' && part.firstNamedChild)
          addMembers(specifier, part.firstNamedChild);
      }
    } else if (/^(lexical|variable)_declaration$/.test(statement.type)) {
      for (const declarator of statement.namedChildren) {
        const required = /^require\(['"]([^'"]+)['"]\)$/.exec(field(declarator, 'value')?.text ?? '')?.[1];
        const target = field(declarator, 'name');
        if (!required || target?.type !== 'object_pattern') continue;
        for (const item of target.namedChildren) {
          const name = item.type === 'shorthand_property_identifier_pattern' ? item : field(item, 'key');
          // Taking a missing name out of an object is no error until it is used.
          const local = (field(item, 'value') ?? item).text;
          if (usesOf(local).some((use) => use.parent?.id !== item.id)) {
            add(required, name);
          }
        }
      }
    }
  }
  return imports;
}

const exportsByCheckout = new WeakMap<Checkout, Map<string, Promise<Exports | undefined>>>();

/** Read once, since every importer of a module asks. */
function exportsAt(head: Checkout, path: string): Promise<Exports | undefined> {
  const known = getOrInsert(exportsByCheckout, head, () => new Map());
  return getOrInsert(known, path, async () => {
    const text = await head.readText(path);
    return text === undefined ? undefined : readExports(path, text);
  });
}

/** The lost export that an import reaches; `absent` if the module never had the name; else `provided`. */
async function follow(
  from: string,
  { specifier, name }: Omit<Import, 'line'>,
  lost: LostExport[],
  head: Checkout,
  visited: string[] = [],
): Promise<LostExport | 'absent' | 'provided'> {
  if (!/^\.\.?(\/|$)/.test(specifier) || visited.length > MAX_STAR_DEPTH) return 'provided';
  const stem = posix.join(posix.dirname(from), specifier).replace(/\.[cm]?[jt]sx?$|\/$/, '');
  const candidates = [stem, posix.join(stem, 'index')].flatMap((base) =>
    EXTENSIONS.map((end) => `${base}.${end}`),
  );
  const paths = await head.blobIds();
  const existing = candidates.filter((path) => paths.has(path));
  const direct = lost.find((one) => one.name === name && candidates.includes(one.modulePath));
  const [path] = existing;
  if (!path) {
    // A bundler may find `button.native.js`, `button.vue` or `button/package.json` there instead.
    const isTaken = (other: string) =>
      (other.startsWith(`${stem}.`) && !/\.(test|spec|stories)\.|\.(s?css|less|md|snap)$/.test(other)) ||
      other.startsWith(`${stem}/index.`) ||
      other === `${stem}/package.json`;
    return direct && ![...paths.keys()].some(isTaken) ? direct : 'provided';
  }
  if (visited.includes(path)) return 'absent';
  const exports = existing.length === 1 ? await exportsAt(head, path) : undefined;
  if (!exports || exports.names.has(name)) return 'provided';
  let outcome: LostExport | 'absent' = direct ?? 'absent';
  for (const star of name === 'default' ? [] : exports.stars) {
    const behind = await follow(path, { specifier: star, name }, lost, head, [...visited, path]);
    if (behind === 'provided') return behind;
    if (outcome === 'absent') outcome = behind;
  }
  return outcome;
}

export const SCRIPT_MODULES: ModuleSystem = {
  extensions: SCRIPT_EXTENSIONS,

  async lostNames({ file, modulePath, before, after }) {
    const mayTouchExports = file.removed.some(({ text }) =>
      /export|^\s{0,8}(type |async )?[\w$]+( as [\w$]+)?([,:(]|$)/.test(text),
    );
    if (!mayTouchExports && file.status !== 'renamed') return [];
    const had = await readExports(modulePath, before);
    const has = await readExports(file.path, after);
    return had && has ? [...had.names].filter((name) => !has.names.has(name)) : [];
  },

  async brokenUses(path, text, lost, head) {
    const uses = [];
    for (const imported of (await withSyntaxTree(path, text, readImports)) ?? []) {
      const reached =
        lost.some(({ name }) => name === imported.name) && (await follow(path, imported, lost, head));
      if (typeof reached === 'object') uses.push({ lost: reached, path, line: imported.line });
    }
    return uses;
  },
};
