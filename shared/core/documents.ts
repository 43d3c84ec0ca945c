import { setTimeout as sleep } from 'node:timers/promises';
import { DeferredError, InputError, PermanentError } from './errors.ts';
import type { CollectionName, DocumentKeys, LoadedDocument, Query, Store, StoredDocument } from './ports.ts';

/** One kind of stored value. `migrations.ts` says how to change its shape. */
export interface Collection<Value> {
  name: CollectionName;
  formatVersion: number;
  /** Each step takes a value from the format that it is filed under to the next. */
  migrations?: Record<number, (old: Value) => Value>;
  keys(value: Value): DocumentKeys & { expiresAtMs?: number };
}

/** Small values in the `state` collection, each kind under a tag of its own. */
export function stateCollection<Value>(
  tag: string,
  keys?: (value: Value) => Partial<DocumentKeys>,
): Collection<Value> {
  return {
    name: 'state',
    formatVersion: 1,
    keys: (value) => ({ repositoryId: 0, atMs: 0, ...keys?.(value), tag }),
  };
}

/** Firestore's limit less room for the keys. SQLite is held to it too, so the two behave alike. */
export const MAX_BODY_BYTES = 1_040_000;
const MAX_WRITE_RACES = 40;
const PAGE_SIZE = 300;

export function encode<Value>(collection: Collection<Value>, value: Value): StoredDocument {
  const body = JSON.stringify(value);
  if (Buffer.byteLength(body) > MAX_BODY_BYTES) {
    throw new PermanentError(
      `A document in ${collection.name} is over the limit of ${MAX_BODY_BYTES} bytes.`,
    );
  }
  return { ...collection.keys(value), formatVersion: collection.formatVersion, body };
}

export function decode<Value>(collection: Collection<Value>, document: LoadedDocument): Value {
  // This release would drop the fields that a newer one added, and the next write would lose them.
  if (document.formatVersion > collection.formatVersion) {
    throw new InputError(
      `${collection.name}/${document.id} has format ${document.formatVersion}, and this release reads up to ${collection.formatVersion}. Upgrade Repokeeper.`,
    );
  }
  let value = JSON.parse(document.body) as Value;
  for (let format = document.formatVersion; format < collection.formatVersion; format++) {
    const migrate = collection.migrations?.[format];
    if (!migrate) throw new Error(`${collection.name} has no migration from format ${format}.`);
    value = migrate(value);
  }
  return value;
}

export async function readDocuments<Value>(
  store: Store,
  collection: Collection<Value>,
  ids: string[],
): Promise<(Value | undefined)[]> {
  if (ids.length === 0) return [];
  const documents = await store.get(collection.name, ids);
  return documents.map((document) => document && decode(collection, document));
}

export async function readDocument<Value>(store: Store, collection: Collection<Value>, id: string) {
  const [value] = await readDocuments(store, collection, [id]);
  return value;
}

/**
 * Reads, changes and writes one document, starting again if someone else wrote in between.
 * `change` must be pure. It returns undefined to leave the document alone. Gives what is stored afterwards.
 */
export async function updateDocument<Value>(
  store: Store,
  collection: Collection<Value>,
  id: string,
  change: (current: Value | undefined) => Value | undefined,
): Promise<Value | undefined> {
  for (let race = 0; race < MAX_WRITE_RACES; race++) {
    const [document] = await store.get(collection.name, [id]);
    const current = document && decode(collection, document);
    const next = change(current);
    if (next === undefined) return current;
    if (await store.put(collection.name, id, encode(collection, next), document?.revision)) return next;
    if (race > 0) await sleep(Math.random() * Math.min(500, 5 * 2 ** race));
  }
  throw new DeferredError('busy', `Too many writers on ${collection.name}/${id}.`);
}

/** Every match in order of `atMs`, a page in memory at a time. */
export async function* listStored(store: Store, name: CollectionName, query: Query, pageSize = PAGE_SIZE) {
  let page: LoadedDocument[] = [];
  do {
    page = await store.list(name, query, { limit: pageSize, after: page.at(-1) });
    yield* page;
  } while (page.length === pageSize);
}

export async function* listDocuments<Value>(
  store: Store,
  collection: Collection<Value>,
  query: Query,
  pageSize?: number,
): AsyncGenerator<Value> {
  for await (const document of listStored(store, collection.name, query, pageSize))
    yield decode(collection, document);
}
