/** The only file that names the SQLite binding. Its API is that of `node:sqlite`. */
import { mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { DatabaseSync } from '@photostructure/sqlite';
import { InputError, messageOf } from '../core/errors.ts';
import { getOrInsert } from '../core/lists.ts';

const SQLITE_BUSY = 5;
const BUSY_TIMEOUT_MS = 10_000;

type Parameter = string | number | null;

export type Database = Awaited<ReturnType<typeof openDatabase>>;

export const IN_MEMORY = ':memory:';

export async function openDatabase(file: string) {
  try {
    if (file !== IN_MEMORY) mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    const connection = new DatabaseSync(file, { timeout: BUSY_TIMEOUT_MS });
    await useWriteAheadLog(connection);
    const statements = new Map<string, ReturnType<typeof connection.prepare>>();
    return {
      execute: (sql: string) => connection.exec(sql),
      /** Runs one statement, which is atomic, and gives its rows. */
      rows<Row>(sql: string, ...parameters: Parameter[]) {
        return getOrInsert(statements, sql, () => connection.prepare(sql)).all(...parameters) as Row[];
      },
      close() {
        if (connection.isOpen) connection.close();
      },
    };
  } catch (error) {
    throw new InputError(`Cannot open the database ${file}: ${messageOf(error)}.`);
  }
}

/** Switching the journal ignores the busy timeout, so processes that start together must take turns. */
async function useWriteAheadLog(connection: { exec(sql: string): void }): Promise<void> {
  for (const deadline = Date.now() + BUSY_TIMEOUT_MS; ; await sleep(10)) {
    try {
      return connection.exec('PRAGMA journal_mode = WAL');
    } catch (error) {
      const isBusy = (((error as { errcode?: number }).errcode ?? 0) & 255) === SQLITE_BUSY;
      if (!isBusy || Date.now() > deadline) throw error;
    }
  }
}
