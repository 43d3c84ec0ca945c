import { join } from 'node:path';
import { encode } from '../../shared/core/documents.ts';
import { itemId, ITEMS, type ItemRecord, type JobRecord } from '../../shared/core/item-record.ts';
import { RUNS, type RunRecord } from '../../shared/core/run-record.ts';
import { NO_USAGE } from '../../shared/core/usage.ts';
import { openDatabase } from '../../shared/store/database.ts';
import { sqliteStore } from '../../shared/store/sqlite.ts';

/** A triage that labelled a new issue ten seconds after it was opened. */
export function sampleRun(number: number, atMs: number, fields: Partial<RunRecord> = {}): RunRecord {
  return {
    id: `run-${number}-${atMs}`,
    installationId: 1,
    repositoryId: 1,
    repository: 'acme/widgets',
    number,
    title: `Report number ${number}`,
    job: 'triage',
    cause: 'issues.opened',
    attempt: 1,
    firstSeenAtMs: atMs - 2000,
    startedAtMs: atMs,
    finishedAtMs: atMs + 8000,
    outcome: 'done',
    summary: 'OK: triaged.',
    shadow: false,
    plan: { summary: 'OK: triaged.', verdict: 'OK', effects: [] },
    changes: [{ type: 'label-added', label: 'effort/small' }],
    usage: { ...NO_USAGE, turns: 4, dollars: 0.05 },
    stageMs: {},
    ...fields,
  };
}

/** The record that a run leaves. */
export function recordOf(run: RunRecord, job: JobRecord = {}): ItemRecord {
  const { installationId, repositoryId, repository, number, title, finishedAtMs: updatedAtMs } = run;
  return {
    installationId,
    repositoryId,
    repository,
    number,
    title,
    jobs: { [run.job]: job },
    posted: {},
    updatedAtMs,
  };
}

/** Into a data folder, in one transaction: a commit for each run would wait for the disk each time. */
export async function storeRuns(
  folder: string,
  runs: RunRecord[],
  records: ItemRecord[] = [],
): Promise<void> {
  const database = await openDatabase(join(folder, 'repokeeper.db'));
  const store = sqliteStore(database);
  database.execute('BEGIN');
  for (const run of runs) await store.put(RUNS.name, run.id, encode(RUNS, run), undefined);
  for (const record of records)
    await store.put(ITEMS.name, itemId(record.repositoryId, record.number), encode(ITEMS, record), undefined);
  database.execute('COMMIT');
  await store.close();
}
