/**
 * The one glob matcher, with the meaning of `.gitignore`. It is not built on regular expressions, because a model
 * writes some of the patterns and `*a*a*a*…` would hang them.
 */
export type PathTest = (path: string) => boolean;

/** The ways in which GitHub's and git's own files differ from our configuration. */
export interface Dialect {
  /** Whether `[a-z]` is a range. It always matches itself too, as in `user[id].js`. */
  ranges?: boolean;
  /** Whether a pattern that matches a folder matches all that is under it. */
  folders?: boolean;
}

const MAX_ALTERNATIVES = 64;
const STAR = Symbol('any number of items');
type Step<Item> = typeof STAR | ((item: Item) => boolean);

/** Backtracks to the latest star only, so it takes at most steps × items comparisons. */
function matchesSteps(steps: Step<string>[], items: ArrayLike<string>): boolean {
  let [at, latestStar, resume] = [0, -1, 0];
  for (let position = 0; position < items.length;) {
    const step = steps[at];
    if (step === STAR) [latestStar, resume] = [at++, position];
    else if (step?.(items[position]!)) [at, position] = [at + 1, position + 1];
    else if (latestStar >= 0) [at, position] = [latestStar + 1, ++resume];
    else return false;
  }
  return steps.slice(at).every((step) => step === STAR);
}

function letterStep(token: string): Step<string> {
  if (token.startsWith('*')) return STAR;
  if (token === '?') return () => true;
  const [, negation, set] = /^\[([!^]?)(.+)\]$/.exec(token) ?? [];
  if (set === undefined) return (letter) => letter === token.at(-1);
  const ranges = set.match(/.-.|./g) ?? [];
  return (letter) =>
    ranges.some((range) => range[0]! <= letter && letter <= range.at(-1)!) !== Boolean(negation);
}

/**
 * The opening bracket of a route's parameter, as in `[slug]`, `[...path]` or `post-[id].js`: a word that stands alone.
 * A class holds a range or a negation, is part of a longer word (`[Bb]in`, `[ab]*`), or follows a dot (`*.[ch]`).
 */
const PARAMETER = /(?<![\w.*?\]\\])\[(?=(?:\.{3}|_?[a-z](?!-))[\w.=-]*\](?![\w*?[]))/gi;

function nameStep(pattern: string, ranges: boolean): Step<string> {
  if (pattern === '**') return STAR;
  if (!/[*?[\\]/.test(pattern)) return (name) => name === pattern;
  const tokenisers = [/\\.|\*+|./gs, ...(ranges && pattern.includes('[') ? [/\\.|\*+|\[[^[\]]+\]|./gs] : [])];
  const escaped = pattern.replace(PARAMETER, '\\[');
  const readings = tokenisers.map((tokens) => (escaped.match(tokens) ?? []).map(letterStep));
  return (name) => readings.some((steps) => matchesSteps(steps, name));
}

/** One pattern. With a slash before its end it starts at the root; without, it matches at any depth. */
export function patternMatcher(pattern: string, { ranges = true, folders = true }: Dialect = {}): PathTest {
  const names = pattern.split('/').filter((name) => name !== '' && name !== '.');
  if (!pattern.slice(0, -1).includes('/')) names.unshift('**');
  // `docs/` and `docs/**` match what is in the folder, and no file of that name.
  if (pattern.endsWith('/') || names.at(-1) === '**') names.push('*');
  if (folders) names.push('**');
  const steps = names
    .filter((name, at) => name !== '**' || names[at - 1] !== '**')
    .map((name) => nameStep(name, ranges));
  return (path) => pattern !== '' && matchesSteps(steps, path.split('/'));
}

/** `*.{js,ts}` gives both patterns, and itself: braces occur in real paths too. */
export function expandBraces(pattern: string): string[] {
  const patterns = new Set([pattern]);
  for (const one of patterns) {
    const match = /(?<!\\)\{([^{},]*,[^{}]*)\}/.exec(one);
    if (!match) continue;
    for (const choice of match[1]!.split(',').slice(0, MAX_ALTERNATIVES - patterns.size))
      patterns.add(one.replace(match[0], () => choice));
  }
  return [...patterns];
}

/**
 * A list of globs from the configuration. The last one that matches decides, and `!` makes it an exception.
 * Unlike in git, an exception also holds inside a folder that an earlier glob matched.
 */
export function globMatcher(globs: readonly string[]): PathTest {
  const rules = globs.map((glob) => ({
    isException: glob.startsWith('!'),
    tests: expandBraces(glob.replace(/^!/, '').trim()).map((pattern) => patternMatcher(pattern)),
  }));
  return (path) => {
    const rule = rules.findLast(({ tests }) => tests.some((test) => test(path)));
    // A list that starts with an exception means everything else.
    return rule ? !rule.isException : (rules[0]?.isException ?? false);
  };
}

/** The lines of CODEOWNERS or `.gitattributes`: a pattern, then words. Last line first, since that one decides. */
export function patternLines(text: string): { pattern: string; words: string[] }[] {
  return text
    .split('\n')
    .reverse()
    .flatMap((line) => {
      const [pattern, ...words] = line.replace(/(^|\s)#.*/s, '').match(/"[^"]*"|(?:\\.|\S)+/g) ?? [];
      return pattern && !pattern.startsWith('!')
        ? [{ pattern: pattern.replace(/^"(.*)"$/, '$1'), words }]
        : [];
    });
}
