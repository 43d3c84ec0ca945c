import type { Item } from './subject.ts';

const SECURITY_WORD = /(?<!\bno[nt]? (?:an? )?)\b(?:security|vulnerabilit(?:y|ies)|cve)\b/i;

/** A label with such a word, as in `type-security` or `security: high`. It counts whoever set it, and whenever. */
export function hasSecurityLabel(labels: readonly string[]): boolean {
  return labels.some((label) => SECURITY_WORD.test(label.replace(/[\W_]+/g, ' ')));
}

/** The item may report a vulnerability, so nothing we know of it may be posted. The label holds with an empty store too. */
export function isConfidential(
  item: Pick<Item, 'labels'>,
  record: { confidential?: boolean } | undefined,
): boolean {
  return record?.confidential === true || hasSecurityLabel(item.labels);
}
