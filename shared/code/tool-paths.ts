import { InputError } from '../core/errors.ts';
import { expandBraces, patternMatcher } from '../text/globs.ts';

/** A path as the commit's tree spells it, from the ways a model may write it. '' is the root. */
export function cleanPath(written: string): string {
  const segments: string[] = [];
  for (const segment of written.trim().split(/[/\\]/)) {
    if (segment === '..') {
      if (segments.pop() === undefined) throw new InputError('That path leads outside the repository.');
    } else if (segment !== '' && segment !== '.') {
      segments.push(segment);
    }
  }
  return segments.join('/');
}

/** A test for paths, ignoring case. Plain text matches anywhere; a glob may start in any folder. */
export function matchesGlob(written: string): (path: string) => boolean {
  const cleaned = written
    .trim()
    .toLowerCase()
    .replaceAll('\\', '/')
    .replace(/^\.?\//, '');
  const tests = expandBraces(cleaned).map((pattern) =>
    /[*?]/.test(pattern)
      ? patternMatcher(`**/${pattern}`, { folders: false })
      : (path: string) => path.includes(pattern),
  );
  return (path) => tests.some((test) => test(path.toLowerCase()));
}
