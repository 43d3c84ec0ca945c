/** Go: `pkg.Name` in another package of the same module. */
import type { Node } from 'web-tree-sitter';
import type { Checkout } from '../../../../code/checkout.ts';
import { folderOf, foldersAbove } from '../../../../code/file-kinds.ts';
import { findDefinitions } from '../../../../code/symbols.ts';
import { withSyntaxTree } from '../../../../code/syntax.ts';
import { namesIn, textBefore } from '../../change-set.ts';
import type { BrokenUse, ModuleSystem } from './language.ts';

const namesInCode = (text: string) => namesIn(text.replace(/^[ \t]{0,80}\/\/.*/gm, ''));

/** The folder of the nearest go.mod. */
async function moduleFolder(path: string, head: Checkout): Promise<string | undefined> {
  const paths = await head.blobIds();
  return foldersAbove(path).find((folder) => paths.has(`${folder}go.mod`));
}

function readUses(root: Node) {
  const imports = root.descendantsOfType('import_spec').map((spec) => ({
    path: spec.childForFieldName('path')?.text.slice(1, -1),
    alias: spec.childForFieldName('name')?.text,
  }));
  const uses = root.descendantsOfType(['selector_expression', 'qualified_type']).map((node) => ({
    qualifier: node.firstNamedChild?.type.endsWith('identifier') ? node.firstNamedChild.text : '',
    name: node.lastNamedChild?.text,
    line: node.startPosition.row + 1,
  }));
  // A package's name never stands alone, so one that does is a variable that hides it.
  const variables = root
    .descendantsOfType('identifier')
    .filter(({ parent }) => parent?.type !== 'selector_expression');
  return { imports, uses, variables: new Set(variables.map(({ text }) => text)) };
}

export const GO_MODULES: ModuleSystem = {
  extensions: ['go'],

  async lostNames({ file, modulePath, before, after }, head) {
    const touchesExports =
      file.status === 'renamed' ||
      file.removed.some(({ text }) => /^(func |type |var |const |\t)[A-Z]/.test(text));
    if (!touchesExports || modulePath.endsWith('_test.go')) return [];
    const definitions = await findDefinitions(modulePath, before);
    const kept = new Set(file.status === 'modified' ? namesInCode(after) : []);
    const names = definitions.filter(
      ({ container, exported, name }) => exported && !container && !kept.has(name),
    );
    if (names.length === 0) return [];
    // Any file of the package may hold the name now.
    const siblings = [...(await head.blobIds()).keys()].filter(
      (path) => path.endsWith('.go') && !path.endsWith('_test.go') && folderOf(path) === folderOf(modulePath),
    );
    const texts = await head.readTexts(siblings);
    if (texts.size < siblings.length) return [];
    const remaining = new Set([...texts.values()].flatMap((text) => namesInCode(text)));
    return names.map(({ name }) => name).filter((name) => !remaining.has(name));
  },

  async brokenUses(path, text, lost, head) {
    const root = await moduleFolder(path, head);
    if (root === undefined || /^\/\/go:build ignore/m.test(text)) return [];
    const moduleName = /^module[ \t]+"?([^\s"]+)/m.exec((await head.readText(`${root}go.mod`)) ?? '')?.[1];
    const parsed = await withSyntaxTree(path, text, readUses);
    const broken: BrokenUse[] = [];
    for (const one of lost) {
      // Another module of the repository may pin an older release of this one.
      if ((await moduleFolder(one.modulePath, head)) !== root) continue;
      const importPath = `${moduleName}/${folderOf(one.modulePath).slice(root.length)}`.slice(0, -1);
      const imported = parsed?.imports.find((spec) => spec.path === importPath);
      const qualifier =
        imported && (imported.alias ?? /^package (\w+)/m.exec(textBefore(one.file) ?? '')?.[1]);
      if (!qualifier || parsed?.variables.has(qualifier)) continue;
      const use = parsed?.uses.find(
        (candidate) => candidate.qualifier === qualifier && candidate.name === one.name,
      );
      if (use) broken.push({ lost: one, path, line: use.line });
    }
    return broken;
  },
};
