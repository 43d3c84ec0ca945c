/** One contract, run against both stores. */
import { randomUUID } from 'node:crypto';
import { describe, expect, onTestFinished, test } from 'vitest';
import {
  listDocuments,
  MAX_BODY_BYTES,
  readDocument,
  updateDocument,
  type Collection,
} from '../../shared/core/documents.ts';
import type { Store, StoredDocument } from '../../shared/core/ports.ts';
import { IN_MEMORY, openDatabase } from '../../shared/store/database.ts';
import { sqliteStore } from '../../shared/store/sqlite.ts';
import { STORES } from '../support/stores.ts';

interface Note {
  repositoryId: number;
  tag: string;
  atMs: number;
  value?: unknown;
}

const NOTES: Collection<Note> = {
  name: 'runs',
  formatVersion: 1,
  keys: ({ repositoryId, tag, atMs }) => ({ repositoryId, tag, atMs }),
};
const KEYS = { repositoryId: 1, tag: 'a', atMs: 1 };
const document = (body: string): StoredDocument => ({ ...KEYS, formatVersion: 1, body });

async function listed(store: Store, ...rest: [Parameters<Store['list']>[1], number?]) {
  const values = [];
  for await (const note of listDocuments(store, NOTES, ...rest)) values.push(note.value);
  return values;
}

for (const { name, isMissing, open } of STORES) {
  describe.skipIf(isMissing)(name, () => {
    test('a write succeeds only over the revision that it expects', async () => {
      const store = await open();
      const first = await store.put('items', 'one', document('1'), undefined);
      expect(await store.put('items', 'one', document('2'), undefined)).toBeUndefined();
      const second = await store.put('items', 'one', document('3'), first);
      expect(await store.put('items', 'one', document('4'), first)).toBeUndefined();
      expect(await store.get('items', ['none', 'one'])).toEqual([
        undefined,
        { ...document('3'), id: 'one', revision: second },
      ]);
      expect(await store.get('runs', ['one'])).toEqual([undefined]);

      await store.delete('items', 'one');
      expect(await store.put('items', 'one', document('5'), second)).toBeUndefined();
    });

    test('ten writers at once lose no update', async () => {
      const store = await open();
      const add = () =>
        updateDocument(store, NOTES, 'sum', (note) => ({ ...KEYS, value: Number(note?.value ?? 0) + 1 }));
      await Promise.all(Array.from({ length: 10 }, add));
      expect((await readDocument(store, NOTES, 'sum'))?.value).toBe(10);
    });

    test('any JSON comes back whole, up to the limit', async () => {
      const store = await open();
      const value = {
        'a.b/c': [[1], [null]],
        __x__: '\0 日本 \ud800',
        long: 'x'.repeat(MAX_BODY_BYTES - 200),
      };
      await updateDocument(store, NOTES, 'odd', () => ({ ...KEYS, value }));
      expect((await readDocument(store, NOTES, 'odd'))?.value).toEqual(value);
      await expect(
        updateDocument(store, NOTES, 'odd', () => ({ ...KEYS, value: 'x'.repeat(MAX_BODY_BYTES) })),
      ).rejects.toThrow('over the limit');
    });

    test('lists and counts by every key, across pages with equal times', async () => {
      const store = await open();
      const notes: [number, string, number][] = [
        [1, 'a', 30],
        [1, 'a', 10],
        [1, 'b', 20],
        [2, 'a', 20],
        [1, 'a', 20],
      ];
      for (const [value, [repositoryId, tag, atMs]] of notes.entries()) {
        await updateDocument(store, NOTES, `note-${value}`, () => ({ repositoryId, tag, atMs, value }));
      }
      expect(await listed(store, {}, 2)).toEqual([1, 2, 3, 4, 0]);
      expect(await listed(store, { repositoryId: 1, tag: 'a', toMs: 20 }, 1)).toEqual([1, 4]);
      expect(await listed(store, { tag: 'a', fromMs: 20 })).toEqual([3, 4, 0]);
      expect(await store.list('runs', { repositoryId: 1, fromMs: 20 }, { limit: 1000 })).toHaveLength(3);
    });

    test('an expiry time is kept, and can be taken off', async () => {
      const store = await open();
      const revision = await store.put('runs', 'one', { ...document('1'), expiresAtMs: 5000 }, undefined);
      expect((await store.get('runs', ['one']))[0]?.expiresAtMs).toBe(5000);
      await store.put('runs', 'one', document('2'), revision);
      expect((await store.get('runs', ['one']))[0]?.expiresAtMs).toBeUndefined();
    });

    test('a document from a newer release is refused, not overwritten', async () => {
      const store = await open();
      await store.put('runs', 'new', { ...document('{}'), formatVersion: 2 }, undefined);
      await expect(updateDocument(store, NOTES, 'new', () => KEYS)).rejects.toThrow('Upgrade Repokeeper');
      expect((await store.get('runs', ['new']))[0]?.formatVersion).toBe(2);
    });
  });
}

test('SQLite deletes expired run logs and nothing else', async () => {
  const store = sqliteStore(await openDatabase(IN_MEMORY));
  onTestFinished(() => store.close());
  for (const expiresAtMs of [1, 9, undefined])
    await store.put('runs', randomUUID(), { ...document('{}'), expiresAtMs }, undefined);
  store.deleteExpired(5);
  expect(await store.list('runs', {}, { limit: 1000 })).toHaveLength(2);
});
