import { execFileSync } from 'node:child_process';
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { updateDocument } from '../../shared/core/documents.ts';
import { itemId, ITEMS } from '../../shared/core/item-record.ts';
import { openDatabase } from '../../shared/store/database.ts';
import { sqliteStore } from '../../shared/store/sqlite.ts';
import { PROJECT_ROOT } from '../support/processes.ts';

/** Leaves a triaged issue waiting for a person, so that `retry` has something to do. */
export async function giveUpOnIssue(dataFolder: string, repositoryId: number, number: number): Promise<void> {
  const store = sqliteStore(await openDatabase(join(dataFolder, 'repokeeper.db')));
  const jobs = { triage: { state: 'NEEDS_HUMAN' } };
  await updateDocument(store, ITEMS, itemId(repositoryId, number), (record) => record && { ...record, jobs });
  await store.close();
}

export function median(values: number[]): number {
  return values.toSorted((first, second) => first - second)[Math.floor(values.length / 2)] ?? NaN;
}

/** Compiles the source into a folder laid out as the package is, and gives that folder. Users run this, not tsx. */
export function buildForBenchmark(name = 'bench'): string {
  const folder = join(PROJECT_ROOT, '.cache', name);
  execFileSync(process.execPath, [
    join(PROJECT_ROOT, 'scripts/build.mjs'),
    join(folder, 'dist'),
    '--noCheck',
  ]);
  // What the command line reads beside `dist`.
  for (const path of ['package.json', 'cloudbuild.yaml', 'firebase.json', 'infra', 'schemas'])
    cpSync(join(PROJECT_ROOT, path), join(folder, path), {
      recursive: true,
      filter: (file) => !/\.(ts|terraform)$/.test(file),
    });
  return folder;
}
