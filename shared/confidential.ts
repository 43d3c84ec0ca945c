import type { Config } from './config/schema.ts';
import type { ItemRecord } from './core/item-record.ts';
import { hasName, isConfidential, type Item } from './core/subject.ts';
import { declaresVulnerability, mentionsVulnerability } from './text/vulnerability.ts';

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
  if (hasName(labels, config.labels.needsHuman)) return true;
  return declaresVulnerability(title, [body]) || mentionsVulnerability([title, body]);
}
