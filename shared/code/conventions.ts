/** What the repository tells its contributors and their coding agents. */
import type { Checkout } from './checkout.ts';
import { cut } from './excerpts.ts';
import { globMatcher } from '../text/globs.ts';

export interface Convention {
  path: string;
  text: string;
  appliesTo(path: string): boolean;
}

/** The first group is the folder that the file speaks for. */
const CONVENTION_FILE =
  /^(.*\/)?(?:(?:AGENTS|CLAUDE|GEMINI|REVIEW)\.md|\.cursorrules)$|^\.(?:github\/(?:copilot-instructions|instructions\/.+\.instructions)\.md|gemini\/styleguide\.md|cursor\/rules\/.+\.mdc)$/;
const FRONT_MATTER = /^---\r?\n([^]*?)\n---\r?\n/;
/** Only a file's own text says whether it applies, so many more are read than are kept. */
const MAX_FILES = { read: 300, kept: 30 };

/** Those that apply to any of `changed`, the deepest folder first. `base` must be trusted: never the head. */
export async function readConventions(base: Checkout, changed: string[]): Promise<Convention[]> {
  const folderOf = (path: string) =>
    CONVENTION_FILE.exec(path)?.[1]?.replace(/^\.(github|claude|gemini)\/$/, '') ?? '';
  const paths = [...(await base.blobIds()).keys()]
    .filter((path) => CONVENTION_FILE.test(path) && changed.some((one) => one.startsWith(folderOf(path))))
    .sort((first, second) => folderOf(second).length - folderOf(first).length);
  const conventions = [...(await base.readTexts(paths.slice(0, MAX_FILES.read)))].map(
    ([path, text]): Convention => {
      // Copilot and Cursor name a file's scope in its front matter.
      const globs = /^(?:applyTo|globs):(.*)/m.exec(FRONT_MATTER.exec(text)?.[1] ?? '')?.[1];
      const scope = globs?.match(/(?:\{[^{}]*\}|[^\s,'"[\]{}])+/g);
      return {
        path,
        text: text.replace(FRONT_MATTER, '').trim(),
        appliesTo: scope ? globMatcher(scope) : (one) => one.startsWith(folderOf(path)),
      };
    },
  );
  return conventions.filter((one) => changed.some((path) => one.appliesTo(path))).slice(0, MAX_FILES.kept);
}

/** Short files are given whole, and the long ones share what is left of `characters`. */
export function conventionsFor(paths: string[], conventions: Convention[], characters: number): string[] {
  const applicable = conventions.filter((one) => one.text && paths.some((path) => one.appliesTo(path)));
  const distinct = [...new Map(applicable.map((one) => [one.text, one])).values()];
  return distinct
    .sort((first, second) => first.text.length - second.text.length)
    .map(({ path, text }, index) => {
      const start = cut(text, Math.floor(characters / (distinct.length - index)));
      const kept = start === text || !start.includes('\n') ? start : start.slice(0, start.lastIndexOf('\n'));
      characters -= kept.length;
      return `${path}:\n${kept}${kept.length < text.length ? '\n⋮' : ''}`;
    });
}
