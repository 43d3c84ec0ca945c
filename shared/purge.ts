/** Everything that the store holds on one repository. It needs no GitHub, since the App may be gone by then. */
import { mapConcurrently } from './core/concurrency.ts';
import { listDocuments, listStored } from './core/documents.ts';
import { ITEMS, type ItemRecord } from './core/item-record.ts';
import type { CollectionName, Store } from './core/ports.ts';
import { sameName } from './core/subject.ts';

/** `items` comes last: the repository is found by them, so an interrupted purge can be run again. */
const COLLECTIONS: CollectionName[] = ['runs', 'duplicates', 'state', 'items'];
const DELETES_AT_ONCE = 20;

/** A renamed repository goes by the name in its newest record. A name that was used again has several ids. */
export async function repositoriesNamed(store: Store, name: string): Promise<number[]> {
  const newest = new Map<number, Pick<ItemRecord, 'repository' | 'updatedAtMs'>>();
  for await (const { repositoryId, repository, updatedAtMs } of listDocuments(store, ITEMS, {})) {
    if (updatedAtMs >= (newest.get(repositoryId)?.updatedAtMs ?? 0))
      newest.set(repositoryId, { repository, updatedAtMs });
  }
  return [...newest].flatMap(([id, { repository }]) => (sameName(repository, name) ? id : []));
}

/** Gives how many documents each collection held. */
export async function purgeStore(store: Store, repositoryId: number, { apply }: { apply: boolean }) {
  const counts: Partial<Record<CollectionName, number>> = {};
  for (const name of COLLECTIONS) {
    const ids: string[] = [];
    for await (const { id } of listStored(store, name, { repositoryId })) ids.push(id);
    if (apply) await mapConcurrently(ids, DELETES_AT_ONCE, (id) => store.delete(name, id));
    counts[name] = ids.length;
  }
  return counts;
}
