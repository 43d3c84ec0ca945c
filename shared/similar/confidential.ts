/** Earlier items that may report a vulnerability are shown to no model and named in no comment. */
import { readRecordsOf } from '../core/item-record.ts';
import { hasName, isConfidential } from '../core/subject.ts';
import type { JobTools } from '../job.ts';
import { mentionsVulnerability } from '../text/vulnerability.ts';
import type { Entry, ItemKind } from './entry.ts';

export async function withoutConfidential<Value>(
  values: Value[],
  entryOf: (value: Value) => Entry,
  kind: ItemKind,
  { store, github, config }: Pick<JobTools, 'store' | 'github' | 'config'>,
): Promise<Value[]> {
  const records = await readRecordsOf(store, github.id, values.map(entryOf));
  return values.filter((value, at) => {
    const { title, text, labels = [] } = entryOf(value);
    if (isConfidential({ labels }, records[at])) return false;
    if (kind === 'pulls' || records[at]?.jobs.triage?.result) return true;
    // This store has no verdict on it, and `needs-human` is all that triage leaves on a vulnerability.
    return !hasName(labels, config.labels.needsHuman) && !mentionsVulnerability([title, text]);
  });
}
