/** Python: `from module import name` at the top level, where nothing catches the ImportError. */
import { posix } from 'node:path';
import type { Node } from 'web-tree-sitter';
import { folderOf } from '../../../../code/file-kinds.ts';
import { findDefinitions } from '../../../../code/symbols.ts';
import { withSyntaxTree } from '../../../../code/syntax.ts';
import { namesIn } from '../../change-set.ts';
import type { ModuleSystem } from './language.ts';

const DYNAMIC_NAMES =
  /import \*|^def __getattr__|\bglobals\(\)|\bsys\.modules\b|\bexec\(|lazy_?(loader|import)/m;

function readImports(root: Node) {
  return root.namedChildren
    .filter(({ type }) => type === 'import_from_statement')
    .flatMap((statement) =>
      statement.childrenForFieldName('name').map((item) => ({
        module: statement.childForFieldName('module_name')?.text ?? '',
        name: (item.childForFieldName('name') ?? item).text,
        line: item.startPosition.row + 1,
      })),
    );
}

function stemOf(modulePath: string): string {
  return modulePath.replace(/(\/__init__)?\.py$/, '');
}

function resolvesTo(
  importer: string,
  module: string,
  modulePath: string,
  paths: ReadonlyMap<string, string>,
): boolean {
  const dots = module.length - module.replace(/^\.+/, '').length;
  const tail = module.slice(dots).replaceAll('.', '/');
  const stem = stemOf(modulePath);
  if (dots > 0)
    return posix.join(folderOf(importer), '../'.repeat(dots - 1), tail).replace(/\/$/, '') === stem;
  if (!`/${stem}`.endsWith(`/${tail}`)) return false;
  const root = stem.slice(0, stem.length - tail.length);
  if (paths.has(`${root}__init__.py`)) return false;
  // A lone file such as `tools/json.py` is not what `from json import` means elsewhere.
  const isPackage = paths.has(`${root}${tail.split('/')[0]}/__init__.py`);
  if (!isPackage && !['', 'src/', folderOf(importer)].includes(root)) return false;
  return ![...paths.keys()].some((path) => path !== modulePath && `/${stemOf(path)}`.endsWith(`/${tail}`));
}

export const PYTHON_MODULES: ModuleSystem = {
  extensions: ['py'],

  async lostNames({ file, modulePath, before, after }, head) {
    const touchesTopLevel = file.status === 'renamed' || file.removed.some(({ text }) => /^\w/.test(text));
    if (!touchesTopLevel || DYNAMIC_NAMES.test(after)) return [];
    const stem = stemOf(modulePath);
    const paths = [...(await head.blobIds()).keys()].filter(
      (path) => path.startsWith(stem) && path !== modulePath,
    );
    // The module may live on as a package or an extension, and a package's name as a submodule.
    const suffixes = paths.map((path) => path.slice(stem.length));
    if (suffixes.some((suffix) => /^(\/__init__\.py|\.(py|pyx|c|cpp|py\.in))$/.test(suffix))) return [];
    // A name that is left only in a comment is gone.
    const remaining = new Set([after.replace(/^[ \t]{0,80}#.*/gm, ''), ...suffixes].flatMap(namesIn));
    const definitions = await findDefinitions(modulePath, before);
    return definitions
      .filter(({ container, name }) => !container && !remaining.has(name))
      .map(({ name }) => name);
  },

  async brokenUses(path, text, lost, head) {
    const paths = await head.blobIds();
    const imports = (await withSyntaxTree(path, text, readImports)) ?? [];
    return imports.flatMap(({ module, name, line }) => {
      const match = lost.find((one) => one.name === name && resolvesTo(path, module, one.modulePath, paths));
      return match ? [{ lost: match, path, line }] : [];
    });
  },
};
