/** What the item records say about the present: who waits for whom. */
import { listDocuments } from './core/documents.ts';
import { InputError } from './core/errors.ts';
import {
  DUE_TAG,
  hasEnded,
  isParked,
  itemId,
  ITEMS,
  jobsOf,
  REPOSITORY_TAG,
  type ItemRecord,
  readRecord,
} from './core/item-record.ts';
import { NEEDS_HUMAN, REFERRED } from './core/plan.ts';
import type { Store } from './core/ports.ts';
import { RUNS } from './core/run-record.ts';
import { sameName } from './core/subject.ts';
import type { JobKind } from './core/task.ts';
import { listRecords } from './inbox/inbox.ts';
import { readResult, type JobDefinition, type WaitingItem } from './job.ts';
import { JOBS } from './jobs/table.ts';

/** `number` is 0 for a job on the whole repository. */
export interface ListedItem extends WaitingItem {
  repository: string;
  job?: JobKind;
}

/** Every record that has pending work or waits for a person, and the rest as far back as `sinceMs`. */
export async function readRecords(store: Store, sinceMs: number, repository?: string): Promise<ItemRecord[]> {
  const tagged = [REPOSITORY_TAG, NEEDS_HUMAN, DUE_TAG].map((tag) => ({ tag }));
  const records = await listRecords(store, [{ tag: 'settled', fromMs: sinceMs }, ...tagged]);
  const wanted = records.filter(
    (record) => repository === undefined || sameName(record.repository, repository),
  );
  // A record whose tag changed between two queries is listed twice.
  return [...new Map(wanted.map((record) => [itemId(record.repositoryId, record.number), record])).values()];
}

const longestFirst = (first: ListedItem, second: ListedItem) => (first.sinceMs ?? 0) - (second.sinceMs ?? 0);

export function needingPerson(records: ItemRecord[]): ListedItem[] {
  const parked = records
    .filter((record) => !hasEnded(record))
    .flatMap((record) =>
      jobsOf(record)
        .filter(([job, { state }]) => state === REFERRED || isParked(record, job))
        .map(([job, { summary = '', finished }]) => {
          const { repository, number, title } = record;
          return { repository, number, title, job, reason: summary, sinceMs: finished?.atMs };
        }),
    );
  return parked.sort(longestFirst);
}

export function waitingOnMaintainers(records: ItemRecord[]): { count: number; items: ListedItem[] } {
  const lists = records.flatMap((record) =>
    jobsOf(record).flatMap(([job, stored]) => {
      const definition: JobDefinition = JOBS[job];
      const result = readResult(definition, stored.result);
      const list = result === undefined ? undefined : definition.waiting?.(result);
      return list ? { ...list, repository: record.repository } : [];
    }),
  );
  return {
    count: lists.reduce((sum, { count }) => sum + count, 0),
    items: lists
      .flatMap(({ repository, items }) => items.map((item) => ({ repository, ...item })))
      .sort(longestFirst),
  };
}

/** Records are kept by id. Finding one by name without asking GitHub means that no token is needed. */
export async function findRecord(
  store: Store,
  { repository, number }: { repository: string; number: number },
): Promise<ItemRecord> {
  let repositoryId: number | undefined;
  // The newest wins, since a name can pass from one repository to another.
  for await (const run of listDocuments(store, RUNS, { tag: String(number) })) {
    if (sameName(run.repository, repository)) repositoryId = run.repositoryId;
  }
  if (repositoryId === undefined) {
    for await (const record of listDocuments(store, ITEMS, {})) {
      if (!sameName(record.repository, repository)) continue;
      repositoryId = record.repositoryId;
      if (record.number === number) break;
    }
  }
  const record = repositoryId && (await readRecord(store, repositoryId, number));
  if (record) return record;
  throw new InputError(
    `There is no record of ${repository}#${number}. A dry run leaves none, and a deployment's are read with --project.`,
  );
}
