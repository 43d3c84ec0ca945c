import { randomUUID } from 'node:crypto';
import type { CollectionName, LoadedDocument, Query, Store } from '../core/ports.ts';
import type { Database } from './database.ts';

const SCHEMA = `
  CREATE TABLE IF NOT EXISTS documents (
    collection TEXT NOT NULL, id TEXT NOT NULL, revision TEXT NOT NULL,
    repositoryId INTEGER NOT NULL, tag TEXT NOT NULL, atMs REAL NOT NULL,
    formatVersion INTEGER NOT NULL, expiresAtMs REAL, body TEXT NOT NULL,
    PRIMARY KEY (collection, id)
  );
  CREATE INDEX IF NOT EXISTS by_time ON documents (collection, atMs, id);
  CREATE INDEX IF NOT EXISTS by_repository ON documents (collection, repositoryId, atMs, id);
  CREATE INDEX IF NOT EXISTS by_repository_and_tag ON documents (collection, repositoryId, tag, atMs, id);
  CREATE INDEX IF NOT EXISTS by_tag ON documents (collection, tag, atMs, id);
  CREATE INDEX IF NOT EXISTS by_expiry ON documents (expiresAtMs) WHERE expiresAtMs IS NOT NULL;`;

const COLUMNS = 'id, revision, repositoryId, tag, atMs, formatVersion, expiresAtMs, body';

type Row = Omit<LoadedDocument, 'expiresAtMs'> & { expiresAtMs: number | null };

function toDocument({ expiresAtMs, ...row }: Row): LoadedDocument {
  return expiresAtMs === null ? row : { ...row, expiresAtMs };
}

function whereClause(collection: CollectionName, query: Query) {
  const conditions = Object.entries({
    'collection = ?': collection,
    'repositoryId = ?': query.repositoryId,
    'tag = ?': query.tag,
    'atMs >= ?': query.fromMs,
    'atMs <= ?': query.toMs,
  }).filter((condition): condition is [string, string | number] => condition[1] !== undefined);
  return {
    where: conditions.map(([sql]) => sql).join(' AND '),
    values: conditions.map(([, value]) => value),
  };
}

export interface SqliteStore extends Store {
  /** What Firestore's time-to-live policy does by itself. */
  deleteExpired(nowMs: number): void;
  /** Rewrites the file. Until then, deleted text stays in its free pages and its journal. */
  compact(): void;
}

export function sqliteStore(database: Database): SqliteStore {
  database.execute(SCHEMA);
  return {
    isLocal: true,
    async get(collection, ids) {
      return ids.map((id) => {
        const [row] = database.rows<Row>(
          `SELECT ${COLUMNS} FROM documents WHERE collection = ? AND id = ?`,
          collection,
          id,
        );
        return row && toDocument(row);
      });
    },
    async put(collection, id, { repositoryId, tag, atMs, formatVersion, expiresAtMs, body }, expected) {
      // Not a counter: a document that is deleted and made again must not repeat a revision.
      const revision = randomUUID();
      const keys = [repositoryId, tag, atMs];
      const values = [id, revision, ...keys, formatVersion, expiresAtMs ?? null, body, collection];
      const written =
        expected === undefined
          ? database.rows(
              `INSERT INTO documents (${COLUMNS}, collection) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING RETURNING 1`,
              ...values,
            )
          : database.rows(
              `UPDATE documents SET (${COLUMNS}) = (?, ?, ?, ?, ?, ?, ?, ?) WHERE collection = ? AND id = ? AND revision = ? RETURNING 1`,
              ...values,
              id,
              expected,
            );
      return written.length > 0 ? revision : undefined;
    },
    async delete(collection, id) {
      database.rows('DELETE FROM documents WHERE collection = ? AND id = ?', collection, id);
    },
    async list(collection, query, { limit, after }) {
      const { where, values } = whereClause(collection, query);
      const sql = `SELECT ${COLUMNS} FROM documents WHERE ${where} ${after ? 'AND (atMs, id) > (?, ?)' : ''} ORDER BY atMs, id LIMIT ?`;
      return database
        .rows<Row>(sql, ...values, ...(after ? [after.atMs, after.id] : []), limit)
        .map(toDocument);
    },

    deleteExpired(nowMs) {
      database.rows('DELETE FROM documents WHERE expiresAtMs < ?', nowMs);
    },
    compact: () => database.execute('VACUUM; PRAGMA wal_checkpoint(TRUNCATE)'),
    close: async () => database.close(),
  };
}
