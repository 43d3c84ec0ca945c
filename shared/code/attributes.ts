/** What a repository says about its own files in `.gitattributes`. It outranks our guesses. */
import { LRUCache } from 'lru-cache';
import { patternLines, patternMatcher } from '../text/globs.ts';
import { baseName, folderOf, foldersAbove, type Declared } from './file-kinds.ts';

export type Attributes = (path: string) => Declared;

export const NO_ATTRIBUTES: Attributes = () => ({});

const MACRO = '[attr]';
const LINGUIST = /^linguist-(generated|vendored)$/;

export function isAttributesFile(path: string): boolean {
  return baseName(path) === '.gitattributes';
}

/** `name`, `-name`, `!name` or `name=value`. Git expands a macro only in the first form. */
function parseState(word: string) {
  const [, sign, name = '', value] = /^([-!]?)([^=]*)(?:=(.*))?$/.exec(word) ?? [];
  return { name, isSet: sign === '!' ? undefined : !sign && value !== 'false', expands: word === name };
}

type State = ReturnType<typeof parseState>;

/** The last line and the last word come first, since they decide. */
function parseLines(text = '') {
  return patternLines(text).map(({ pattern, words }) => ({
    pattern,
    states: words.map(parseState).reverse(),
  }));
}

/** From the text of each `.gitattributes`, by its path. */
export function parseAttributes(texts: ReadonlyMap<string, string>): Attributes {
  // Git takes macros from the top-level file only.
  const macros = new Map(
    parseLines(texts.get('.gitattributes'))
      .filter(({ pattern }) => pattern.startsWith(MACRO))
      .map(({ pattern, states }) => [pattern.slice(MACRO.length), states] as const)
      .reverse(),
  );
  const rulesIn = (text: string) =>
    parseLines(text)
      // Git ignores a pattern that names a folder.
      .filter(({ pattern }) => !pattern.startsWith(MACRO) && !pattern.endsWith('/'))
      .filter(({ states }) => states.some(({ name }) => LINGUIST.test(name) || macros.has(name)))
      .map(({ pattern, states }) => ({ states, matches: patternMatcher(pattern, { folders: false }) }));
  const rulesByFolder = new Map([...texts].map(([file, text]) => [folderOf(file), rulesIn(text)]));
  if ([...rulesByFolder.values()].every((rules) => rules.length === 0)) return NO_ATTRIBUTES;

  return (path) => {
    const decided = new Map<string, boolean | undefined>();
    function decide({ name, isSet, expands }: State): void {
      if (decided.has(name)) return;
      decided.set(name, isSet);
      if (expands) macros.get(name)?.forEach(decide);
    }
    // The deepest file decides.
    for (const folder of foldersAbove(path)) {
      for (const { states, matches } of rulesByFolder.get(folder) ?? [])
        if (matches(path.slice(folder.length))) states.forEach(decide);
    }
    return { generated: decided.get('linguist-generated'), vendored: decided.get('linguist-vendored') };
  };
}

/** By the paths and blob ids of the files. Few commits change them, and each read would start a git process. */
const parsed = new LRUCache<string, Attributes>({ max: 100 });

export async function readAttributes(
  blobIds: ReadonlyMap<string, string>,
  readTexts: (paths: string[]) => Promise<Map<string, string>>,
): Promise<Attributes> {
  const paths = [...blobIds.keys()].filter(isAttributesFile);
  const key = paths.map((path) => `${path}\0${blobIds.get(path)}`).join('\0');
  const known = parsed.get(key);
  if (known) return known;
  const texts = await readTexts(paths);
  const attributes = parseAttributes(texts);
  // Another clone may hold a blob that this one lacks.
  if (texts.size === paths.length) parsed.set(key, attributes);
  return attributes;
}
