import { join } from 'node:path';
import { systemClock } from '../shared/core/time.ts';
import { sqliteQueue } from '../shared/queue/sqlite.ts';
import { openDatabase } from '../shared/store/database.ts';
import { sqliteStore } from '../shared/store/sqlite.ts';
import { dataDirectory } from './data-directory.ts';
import type { Terminal } from './terminal.ts';

/** The SQLite store and queue alone, for a command that needs neither GitHub nor a model. Close `store` when done. */
export async function openLocalData(terminal: Terminal, directory = dataDirectory(terminal)) {
  const database = await openDatabase(join(directory, 'repokeeper.db'));
  return { store: sqliteStore(database), queue: sqliteQueue(database, systemClock) };
}
