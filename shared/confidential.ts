import type { Config } from './config/schema.ts';
import type { ItemRecord } from './core/item-record.ts';
import { hasName, isConfidential, type Item } from './core/subject.ts';
import { declaresVulnerability, mentionsVulnerability } from './text/vulnerability.ts';

export function suggestsVulnerability(title: string, texts: string[] = []): boolean {
  return declaresVulnerability(title, texts) || mentionsVulnerability([title, ...texts]);
}

/** Like `isConfidential`, but also true of an issue that looks like a vulnerability and has no verdict in this store. */
export function mayBeConfidential(
  item: Pick<Item, 'title' | 'body' | 'labels' | 'isPullRequest'>,
  record: ItemRecord | undefined,
  config: Config,
): boolean {
  const { title, body, labels, isPullRequest } = item;
  if (isConfidential(item, record)) return true;
  if (isPullRequest || record?.jobs.triage?.result) return false;
  // That label is all that triage leaves on a vulnerability.
  return hasName(labels, config.labels.needsHuman) || suggestsVulnerability(title, [body]);
}
