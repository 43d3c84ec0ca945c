/** Earlier items that may report a vulnerability are shown to no model and named in no comment. */
import { mayBeConfidential } from '../confidential.ts';
import { readRecordsOf } from '../core/item-record.ts';
import type { JobTools } from '../job.ts';
import type { Entry, ItemKind } from './entry.ts';

export async function withoutConfidential<Value>(
  values: Value[],
  entryOf: (value: Value) => Entry,
  kind: ItemKind,
  { store, github, config }: Pick<JobTools, 'store' | 'github' | 'config'>,
): Promise<Value[]> {
  const records = await readRecordsOf(store, github.id, values.map(entryOf));
  return values.filter((value, at) => {
    const { title, text: body, labels = [] } = entryOf(value);
    return !mayBeConfidential({ title, body, labels, isPullRequest: kind === 'pulls' }, records[at], config);
  });
}
