/** Finds the labels that a repository already has for what ours mean, so that we create no second set. */
import { hasName } from '../core/subject.ts';
import { DEFAULT_CONFIG, type Config } from './schema.ts';

type LabelKey = keyof Config['labels'];

const KIND = '(?:(?:kind|type|t|c|category|issue) )?';
const STATUS = '(?:(?:status|state|s|triage|resolution) )?';
const effort = (size: string) => `(?:effort|estimate) (?:${size})`;

/**
 * By a label's words. The marks that lead to closing or start a coding agent are left out: a project's own may
 * set off its own automation. `size/S` is too, since it measures pull requests.
 */
const MEANINGS: Partial<Record<LabelKey, string>> = {
  bug: `${KIND}(?:bug|defect)`,
  feature: `${KIND}(?:enhancement|feature|feature request|new feature)`,
  question: `${KIND}(?:question|support)`,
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
