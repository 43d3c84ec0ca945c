import type { Attributes } from '../../../code/attributes.ts';
import { baseName, extensionOf, fileKindOf, folderOf, isMachineMade } from '../../../code/file-kinds.ts';
import { groupBy } from '../../../core/lists.ts';
import {
  anyOfNames,
  isFixture,
  isIllustration,
  joinLines,
  mentions,
  namesIn,
  textBefore,
  type ChangedFile,
  type ChangeSet,
} from '../change-set.ts';
import { plural, ruleFinding, type Finding } from '../finding.ts';
import { GO_MODULES } from './exports/go.ts';
import type { BrokenUse, LostExport, ModuleSystem } from './exports/language.ts';
import { PYTHON_MODULES } from './exports/python.ts';
import { SCRIPT_MODULES } from './exports/script.ts';

const MAX_MODULES = 200;
const MAX_NAMES = 300;
const MAX_IMPORTERS = 200;

/** Code that is built or run. Examples and templates may import what never existed. */
function isLiveCode(path: string, attributes: Attributes): boolean {
  const kind = fileKindOf(path, attributes(path));
  return !isMachineMade({ kind }) && !isFixture(path) && (kind === 'test' || !isIllustration({ path, kind }));
}

/** A file that left git may still be there when the code runs: built, or behind a new link or submodule. */
function mayStillExist({ status, path, previousPath = path }: ChangedFile, files: ChangedFile[]): boolean {
  if (status === 'modified') return false;
  const parts = new Set(namesIn(previousPath));
  const mayIgnore = ({ added }: ChangedFile) =>
    added.some(({ text }) => namesIn(text).some((name) => parts.has(name)));
  return files.some(
    (other) =>
      other.status !== 'removed' &&
      (`${previousPath}/`.startsWith(`${other.path}/`)
        ? !other.lines
        : baseName(other.path) === '.gitignore' && mayIgnore(other)),
  );
}

const PYTHON_MANIFEST =
  /(^|\/)(requirements[\w./-]{0,100}\.(txt|in)|pyproject\.toml|setup\.(py|cfg)|Pipfile)$/;

/** A copy of a Python library that gives way to the library itself answers to the same imports. */
function becameDependency({ status, path }: ChangedFile, files: ChangedFile[]): boolean {
  if (status !== 'removed' || extensionOf(path) !== 'py') return false;
  const parts = new Set(path.slice(0, -'.py'.length).toLowerCase().split('/'));
  const required = files.filter((file) => PYTHON_MANIFEST.test(file.path)).flatMap(({ added }) => added);
  return required.some(({ text }) => parts.has(namesIn(text.toLowerCase().replaceAll('-', '_'))[0] ?? ''));
}

async function findLostExports({ head, files }: ChangeSet, system: ModuleSystem): Promise<LostExport[]> {
  const attributes = await head.attributes();
  const modules = files.filter(
    (file) =>
      (file.removed.length > 0 || file.status === 'renamed') &&
      [file.path, file.previousPath ?? file.path].every(
        (path) => system.extensions.includes(extensionOf(path)) && isLiveCode(path, attributes),
      ),
  );
  const lost: LostExport[] = [];
  for (const file of modules.slice(0, MAX_MODULES)) {
    const before = textBefore(file);
    if (before === undefined || mayStillExist(file, files) || becameDependency(file, files)) continue;
    const modulePath = file.previousPath ?? file.path;
    // Something else may have taken a renamed file's place.
    const after = file.previousPath ? ((await head.readText(modulePath)) ?? '') : joinLines(file.lines ?? []);
    for (const name of new Set(await system.lostNames({ file, modulePath, before, after }, head)))
      lost.push({ file, modulePath, name });
  }
  return lost.slice(0, MAX_NAMES);
}

function moduleName({ modulePath }: LostExport): string {
  const [stem = ''] = baseName(modulePath).split('.');
  return stem === 'index' ? baseName(folderOf(modulePath).slice(0, -1)) || stem : stem;
}

/** A default export has no name of its own, so its importers are found by the module's, in a relative path. */
function importerPattern(lost: LostExport[], system: ModuleSystem): string {
  const isDefault = ({ name }: LostExport) => name === 'default' && system === SCRIPT_MODULES;
  const names = lost.filter((one) => !isDefault(one)).map(({ name }) => name);
  const modules = lost.filter(isDefault).map(moduleName);
  const patterns = names.length > 0 ? [anyOfNames(names)] : [];
  if (modules.length > 0) patterns.push(`['"]\\.[^'"]*/${anyOfNames(modules)}[./'"]`);
  return patterns.join('|');
}

async function findBrokenUses(change: ChangeSet, system: ModuleSystem): Promise<BrokenUse[]> {
  const lost = await findLostExports(change, system);
  if (lost.length === 0) return [];
  const attributes = await change.head.attributes();
  const { matches } = await change.head.grep({
    pattern: importerPattern(lost, system),
    isRegex: true,
    extensions: system.extensions,
    accept: (path) => isLiveCode(path, attributes),
    maxMatches: MAX_IMPORTERS,
    maxMatchesPerFile: 1,
  });
  const uses: BrokenUse[] = [];
  for (const [path, text] of await change.head.readTexts(matches.map((match) => match.path))) {
    uses.push(...(await system.brokenUses(path, text, lost, change.head)));
  }
  return uses;
}

function toFinding({ file, modulePath, name }: LostExport, uses: BrokenUse[]): Finding {
  const candidates = file.removed.filter(({ text }) => mentions(text, name));
  const removal = candidates.find(({ text }) => /^\w/.test(text)) ?? candidates[0];
  const places = uses.slice(0, 3).map(({ path, line }) => `\`${path}:${line}\``);
  if (uses.length > places.length) places.push(plural(uses.length - places.length, 'more place'));
  const what = name === 'default' ? 'a default export' : `\`${name}\``;
  return ruleFinding({
    rule: `removed-export/${name}`,
    severity: 'critical',
    file: file.path,
    line: removal?.oldLine,
    side: 'LEFT',
    message: `\`${modulePath}\` no longer provides ${what}, which is still used in ${places.join(', ')}.`,
    blocks: true,
  });
}

/** Exports that the change removed, and that an import at the head provably still asks for. */
export async function findRemovedExports(change: ChangeSet): Promise<Finding[]> {
  const uses: BrokenUse[] = [];
  for (const system of [SCRIPT_MODULES, PYTHON_MODULES, GO_MODULES])
    uses.push(...(await findBrokenUses(change, system)));
  return [...groupBy(uses, ({ lost }) => lost)].map(([lost, own]) => toFinding(lost, own));
}
