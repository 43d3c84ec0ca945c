/** Finds the labels that a repository already has for what ours mean, so that we create no second set. */
import { distance } from 'fastest-levenshtein';
import { hasName } from '../core/subject.ts';
import { globMatcher } from '../text/globs.ts';
import { DEFAULT_CONFIG, type Config } from './schema.ts';

type LabelKey = keyof Config['labels'];

const KIND = '(?:(?:kind|type|t|c|category|issue) )?';
const STATUS = '(?:(?:status|state|s|triage|resolution) )?';
const effort = (size: string) => `(?:effort|estimate) (?:${size})`;

/**
 * By a label's words. The marks that lead to closing or start a coding agent are left out: a project's own may
 * set off its own automation, as `support` often does. `size/S` is too, since it measures pull requests.
 */
const MEANINGS: Partial<Record<LabelKey, string>> = {
  bug: `${KIND}(?:bug|defect)`,
  feature: `${KIND}(?:enhancement|feature|feature request|new feature)`,
  question: `${KIND}question`,
  needsInfo: `${STATUS}(?:(?:needs?|awaiting|waiting for) (?:more )?info(?:rmation)?|(?:more )?info(?:rmation)? needed)`,
  duplicate: `${STATUS}duplicate`,
  effortSmall: effort('small|s|low'),
  effortMedium: effort('medium|m'),
  effortLarge: effort('large|l|high'),
};

/** A label's words, without case, punctuation or emoji. */
export function wordsOf(label: string): string {
  return (
    label
      .toLowerCase()
      .replace(/[^\p{L}\p{N}]+/gu, ' ')
      .trim() || label
  );
}

const KIND_NAME = new RegExp(`^(?:${MEANINGS.bug}|${MEANINGS.feature}|${MEANINGS.question})$`);

/** It plainly means a bug, a feature or a question. */
export function namesKind(label: string): boolean {
  return KIND_NAME.test(wordsOf(label));
}

/** A name that the configuration changed stays, and so does one that the repository has. */
export function adoptLabels(config: Config, existing: string[]): Config {
  const labels = { ...config.labels };
  for (const key of Object.keys(labels) as LabelKey[]) {
    const ours = labels[key];
    if (ours !== DEFAULT_CONFIG.labels[key] || hasName(existing, ours)) continue;
    const meaning = new RegExp(`^(?:${MEANINGS[key] ?? wordsOf(ours)})$`);
    labels[key] = existing.find((label) => meaning.test(wordsOf(label))) ?? ours;
  }
  return { ...config, labels };
}

/** The same but for punctuation or a slip of the hand. `p1` is not like `p2`, nor `unconfirmed` like `confirmed`. */
export function similarLabel(name: string, existing: string[]): string | undefined {
  const squeezed = (label: string) => wordsOf(label).replaceAll(' ', '');
  const written = squeezed(name);
  return existing.find((label) => {
    const other = squeezed(label);
    if (written.replace(/\D/g, '') !== other.replace(/\D/g, '')) return false;
    const length = Math.min(written.length, other.length);
    const slips = length >= 8 && written[0] === other[0] ? 2 : Number(length >= 5);
    return distance(written, other) <= slips;
  });
}

export function labelMatcher(globs: string[]): (label: string) => boolean {
  // Anchored, or `bug` would also allow `release/bug`.
  const matches = globMatcher(globs.map((glob) => glob.toLowerCase().replace(/^!?/, '$&/')));
  return (label) => matches(label.toLowerCase());
}
