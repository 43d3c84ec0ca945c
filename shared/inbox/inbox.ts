/** What needs a person, most urgent first. It reads the store alone. */
import { byUrgency, type Attention } from '../core/attention.ts';
import { mapConcurrently } from '../core/concurrency.ts';
import { listDocuments } from '../core/documents.ts';
import { InputError } from '../core/errors.ts';
import {
  attentionOf,
  DUE_TAG,
  ITEMS,
  REPOSITORY_TAG,
  type ItemRecord,
  readRecord,
} from '../core/item-record.ts';
import { groupBy } from '../core/lists.ts';
import { NEEDS_HUMAN } from '../core/plan.ts';
import type { Query, Store } from '../core/ports.ts';
import { sameName } from '../core/subject.ts';
import { WHOLE_REPOSITORY } from '../core/task.ts';
import { DAY_MS } from '../core/time.ts';
import { blockIn } from './blocked.ts';
import { archivedAtMs, scannedListOf } from './scanned.ts';
import { KINDS } from './wording.ts';

export interface InboxItem extends Attention {
  repositoryId: number;
  repository: string;
  /** 0 for the repository itself. */
  number: number;
  title: string;
  /** What to do. */
  action: string;
}

export interface Coverage {
  repository: string;
  /** When all its open items were last read. Unset if they never were. */
  lookedAtMs: number | undefined;
  /** There is no such look, or none from the last few days. */
  isBehind: boolean;
  /** Items that the daily run found and had no room for. They are the least urgent. */
  unlisted: number;
}

export interface Inbox {
  items: InboxItem[];
  repositories: Coverage[];
}

export function neverLookedAt(repository: string): Coverage {
  return { repository, lookedAtMs: undefined, isBehind: true, unlisted: 0 };
}

const RECENT_MS = 3 * DAY_MS;
const READS_AT_ONCE = 10;

/** Without the items' results, memory and attempts, which are most of a record and which no listing needs. */
export async function listRecords(store: Store, queries: Query[]): Promise<ItemRecord[]> {
  const records: ItemRecord[] = [];
  for (const query of queries) {
    for await (const record of listDocuments(store, ITEMS, query)) {
      if (record.number !== WHOLE_REPOSITORY)
        for (const job of Object.values(record.jobs)) job.result = job.memory = job.attempt = undefined;
      records.push(record);
    }
  }
  return records;
}

/** After a rename, older records still carry the old name. */
function nameOf(records: ItemRecord[]): string {
  return records.reduce((newest, one) => (one.updatedAtMs > newest.updatedAtMs ? one : newest)).repository;
}

/** `tagged` are the repository's records that need a person or owe work. It is never empty. */
async function inboxOf(store: Store, tagged: ItemRecord[], nowMs: number): Promise<Inbox> {
  const { repositoryId } = tagged[0]!;
  const repository = nameOf(tagged);
  const own = tagged.find(({ number }) => number === WHOLE_REPOSITORY);
  const lookedAtMs = archivedAtMs(own);
  if (lookedAtMs)
    return { items: [], repositories: [{ repository, lookedAtMs, isBehind: false, unlisted: 0 }] };
  const scan = scannedListOf(own);
  const settledSince = scan?.items.length
    ? await listRecords(store, [{ repositoryId, tag: 'settled', fromMs: scan.atMs }])
    : [];
  const records = new Map([...tagged, ...settledSince].map((record) => [record.number, record]));
  const scanned = new Map(scan?.items.map((item) => [item.number, item]));

  const items: InboxItem[] = [];
  for (const number of new Set([...records.keys(), ...scanned.keys()])) {
    if (number === WHOLE_REPOSITORY) continue;
    const [record, listed] = [records.get(number), scanned.get(number)];
    const isFollowedSince = (record?.jobs.stale?.finished?.atMs ?? 0) >= (scan?.atMs ?? 0);
    const attention = record ? attentionOf(record, isFollowedSince ? undefined : listed) : listed;
    if (!attention) continue;
    const { kind, reason, sinceMs } = attention;
    const title = record?.title || (listed?.title ?? '');
    const { action } = KINDS[kind];
    items.push({ repositoryId, repository, number, title, kind, reason, sinceMs, action });
  }
  const block = blockIn(tagged, nowMs);
  if (block) items.push({ repositoryId, repository, number: WHOLE_REPOSITORY, title: '', ...block });

  const isBehind = !scan || nowMs - scan.atMs > RECENT_MS;
  const unlisted = scan ? scan.count - scan.items.length : 0;
  return {
    items: items.sort(byUrgency),
    repositories: [{ repository, lookedAtMs: scan?.atMs, isBehind, unlisted }],
  };
}

export async function readRepositoryInbox(store: Store, repositoryId: number, nowMs: number): Promise<Inbox> {
  const own = await readRecord(store, repositoryId, WHOLE_REPOSITORY);
  const queries = [NEEDS_HUMAN, DUE_TAG].map((tag) => ({ repositoryId, tag }));
  const records = [own ?? [], await listRecords(store, queries)].flat();
  return records.length > 0 ? inboxOf(store, records, nowMs) : { items: [], repositories: [] };
}

function isWithin(scope: string | undefined, repository: string): boolean {
  return scope === undefined || sameName(scope, repository) || sameName(scope, repository.split('/')[0]);
}

/** A repository in which only single items were worked on has no tagged record. */
async function requireRecordOf(store: Store, scope: string, known: string[]): Promise<Coverage> {
  for await (const { repository } of listDocuments(store, ITEMS, {})) {
    if (isWithin(scope, repository)) return neverLookedAt(repository);
  }
  const others = known.length > 0 ? ` It knows ${known.slice(0, 10).join(', ')}.` : '';
  throw new InputError(
    `This store has no record of ${scope}.${others} Check the name; a deployment's store is read with --project.`,
  );
}

/** `scope` is an owner or a repository. One that the store does not know is an `InputError`. */
export async function readInbox(store: Store, scope: string | undefined, nowMs: number): Promise<Inbox> {
  const queries = [REPOSITORY_TAG, NEEDS_HUMAN, DUE_TAG].map((tag) => ({ tag }));
  const groups = [...groupBy(await listRecords(store, queries), (record) => record.repositoryId).values()];
  const wanted = groups.filter((records) => isWithin(scope, nameOf(records)));
  if (scope !== undefined && wanted.length === 0)
    return { items: [], repositories: [await requireRecordOf(store, scope, groups.map(nameOf))] };
  const parts = await mapConcurrently(wanted, READS_AT_ONCE, (records) => inboxOf(store, records, nowMs));
  return {
    items: parts.flatMap(({ items }) => items).sort(byUrgency),
    repositories: parts.flatMap(({ repositories }) => repositories),
  };
}
