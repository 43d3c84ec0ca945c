import type { Item } from './subject.ts';

/** `security` or `vulnerability`, alone or after a prefix such as `kind/`. It counts whoever set it, and whenever. */
export function hasSecurityLabel(labels: readonly string[]): boolean {
  return labels.some((label) => /(?:^|[/:]\s*)(?:security|vulnerability)$/i.test(label));
}

/** The item may report a vulnerability, so nothing we know of it may be posted. The label holds with an empty store too. */
export function isConfidential(
  item: Pick<Item, 'labels'>,
  record: { confidential?: boolean } | undefined,
): boolean {
  return record?.confidential === true || hasSecurityLabel(item.labels);
}
