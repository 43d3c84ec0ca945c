import {
  FieldPath,
  FieldValue,
  Firestore,
  Timestamp,
  type DocumentSnapshot,
  type Settings,
} from '@google-cloud/firestore';
import { DeferredError, messageOf } from '../core/errors.ts';
import type { CollectionName, LoadedDocument, Query, Store, StoredDocument } from '../core/ports.ts';

/** The gRPC codes of a lost compare-and-set: NOT_FOUND, ALREADY_EXISTS, FAILED_PRECONDITION, ABORTED. */
const LOST_RACE = new Set([5, 6, 9, 10]);

type Fields = Omit<StoredDocument, 'expiresAtMs'> & { expiresAt?: Timestamp };

function revisionOf({ seconds, nanoseconds }: Timestamp): string {
  return `${seconds}:${nanoseconds}`;
}

function timestampOf(revision: string): Timestamp {
  const [seconds, nanoseconds] = revision.split(':');
  return new Timestamp(Number(seconds), Number(nanoseconds));
}

function toDocument(snapshot: DocumentSnapshot): LoadedDocument | undefined {
  if (!snapshot.updateTime) return undefined;
  const { expiresAt, ...fields } = snapshot.data() as Fields;
  const document = { ...fields, id: snapshot.id, revision: revisionOf(snapshot.updateTime) };
  return expiresAt ? { ...document, expiresAtMs: expiresAt.toMillis() } : document;
}

/** A fault of the store is never the item's, so it puts work off rather than spending an attempt. */
function unavailable(error: unknown): never {
  throw new DeferredError('outage', `Firestore failed: ${messageOf(error)}`);
}

/** Uses preconditions, not transactions: they take no locks, and are several times faster under contention. */
export function firestoreStore(settings: Settings): Store {
  const firestore = new Firestore(settings);

  function select(collection: CollectionName, { repositoryId, tag, fromMs, toMs }: Query) {
    let query = firestore.collection(collection).orderBy('atMs');
    if (repositoryId !== undefined) query = query.where('repositoryId', '==', repositoryId);
    if (tag !== undefined) query = query.where('tag', '==', tag);
    if (fromMs !== undefined) query = query.where('atMs', '>=', fromMs);
    if (toMs !== undefined) query = query.where('atMs', '<=', toMs);
    return query;
  }

  return {
    async get(collection, ids) {
      if (ids.length === 0) return [];
      const references = ids.map((id) => firestore.collection(collection).doc(id));
      return (await firestore.getAll(...references).catch(unavailable)).map(toDocument);
    },
    async put(collection, id, { expiresAtMs, ...fields }, expected) {
      const reference = firestore.collection(collection).doc(id);
      const expiry = expiresAtMs === undefined ? undefined : { expiresAt: Timestamp.fromMillis(expiresAtMs) };
      try {
        const { writeTime } = await (expected === undefined
          ? reference.create({ ...fields, ...expiry })
          : reference.update(
              { ...fields, expiresAt: FieldValue.delete(), ...expiry },
              { lastUpdateTime: timestampOf(expected) },
            ));
        return revisionOf(writeTime);
      } catch (error) {
        return LOST_RACE.has((error as { code: number }).code) ? undefined : unavailable(error);
      }
    },
    async delete(collection, id) {
      await firestore.collection(collection).doc(id).delete().catch(unavailable);
    },
    async list(collection, query, { limit, after }) {
      const ordered = select(collection, query).orderBy(FieldPath.documentId()).limit(limit);
      const page = await (after ? ordered.startAfter(after.atMs, after.id) : ordered)
        .get()
        .catch(unavailable);
      return page.docs.flatMap((snapshot) => toDocument(snapshot) ?? []);
    },

    close: () => firestore.terminate(),
  };
}
