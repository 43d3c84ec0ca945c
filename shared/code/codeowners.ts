import { patternLines, patternMatcher } from '../text/globs.ts';

/** In the order in which GitHub looks. */
export const CODEOWNERS_PATHS = ['.github/CODEOWNERS', 'CODEOWNERS', 'docs/CODEOWNERS'];

export interface Owners {
  /** Logins, with no `@`. */
  people: string[];
  /** Teams and email addresses, as written. GitHub assigns issues to neither. */
  unassignable: string[];
}

export interface OwnerRule extends Owners {
  pattern: string;
}

/** Last line first, since that one decides. */
export function ownerRules(codeowners: string): OwnerRule[] {
  const isLogin = (owner: string) => /^@[\w-]+$/.test(owner);
  return patternLines(codeowners).map(({ pattern, words }) => ({
    pattern,
    people: words.filter(isLogin).map((owner) => owner.slice(1)),
    unassignable: words.filter((owner) => !isLogin(owner) && /^(@[\w-]+\/|[\w.+-]+@)[\w.-]+$/.test(owner)),
  }));
}

export function codeOwnersOf(codeowners: string, path: string): Owners {
  // Unlike .gitignore, CODEOWNERS has no ranges, and `docs/*` stops at the folder's own files.
  const rule = ownerRules(codeowners).find(({ pattern }) =>
    patternMatcher(pattern, { ranges: false, folders: !pattern.endsWith('/*') })(path),
  );
  return rule ?? { people: [], unassignable: [] };
}
