import type { CollectionName, LoadedDocument, Store } from '../core/ports.ts';
import type { Services } from './services.ts';

/** A cache, which a dry run may fill for later runs. */
const SHARED: CollectionName = 'duplicates';

/** Reads through to the store, and keeps what is written in memory. Listings show the store alone. */
function scratchStore(store: Store): Store {
  const written = new Map<string, LoadedDocument | undefined>();
  let revisions = 0;
  return {
    isLocal: store.isLocal,
    list: (...query) => store.list(...query),
    close: async () => {},
    async get(collection, ids) {
      const stored = await store.get(collection, ids);
      return ids.map((id, index) =>
        written.has(`${collection}/${id}`) ? written.get(`${collection}/${id}`) : stored[index],
      );
    },
    async put(collection, id, document, expected) {
      if (collection === SHARED) return store.put(collection, id, document, expected);
      const revision = `scratch-${++revisions}`;
      written.set(`${collection}/${id}`, { ...document, id, revision });
      return revision;
    },
    async delete(collection, id) {
      if (collection === SHARED) return store.delete(collection, id);
      written.set(`${collection}/${id}`, undefined);
    },
  };
}

/** A dry run takes the same path as a real one, on services that keep nothing. Several runs can share them. */
export function dryServices(services: Services): Services {
  if (services.isDry) return services;
  return {
    ...services,
    isDry: true,
    store: scratchStore(services.store),
    queue: { enqueue: async () => {} },
  };
}
