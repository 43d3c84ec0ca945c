/** Brings an index up to date with GitHub, within a budget of requests. */
import { mapConcurrently } from '../../core/concurrency.ts';
import type { Quota, Repository } from '../../github/repository.ts';
import { listByChange, readFirstFiles, type ListedItem } from '../../github/index-reads.ts';
import { summariseChange } from '../change.ts';
import { isInboxIssue } from '../../core/subject.ts';
import { kindOf, toEntry, type Entry } from '../entry.ts';
import type { Walk } from './documents.ts';
import { CLOSED_PULL_MS, type ItemIndex } from './item-index.ts';

/** Usually far more than has changed since the last look. A listed pull request weighs about 20 KB. */
const TOP_UP_PAGE_SIZE = 30;
const FULL_PAGE_SIZE = 100;
const CONCURRENT_READS = 5;

function addItems(index: ItemIndex, github: Repository, rows: ListedItem[]): void {
  for (const row of rows) {
    if (kindOf(row) !== index.kind || isInboxIssue(row)) continue;
    index.justListed.add(row.number);
    const known = index.entries.get(row.number);
    // GitHub's times are whole seconds, so the newest second may hold a change that we have not seen.
    const isSettled = row.updatedAtMs < (index.syncedToMs ?? 0);
    if (isSettled && known?.labels && known.updatedAtMs === row.updatedAtMs && known.head === row.head)
      continue;
    index.put(toEntry(row, github.fullName));
  }
}

function endsWalk(rows: ListedItem[], untilMs: number): boolean {
  return (rows.at(-1)?.updatedAtMs ?? 0) <= untilMs;
}

/** One request for the latest changes. If there are more than it holds, the rest become walks. */
export async function topUp(index: ItemIndex, github: Repository, nowMs: number): Promise<Quota | undefined> {
  const { kind, syncedToMs } = index;
  const pageSize = syncedToMs === undefined ? FULL_PAGE_SIZE : TOP_UP_PAGE_SIZE;
  const { rows, next, allowance } = await listByChange(github, kind, { state: 'all', pageSize });
  addItems(index, github, rows);
  const newestMs = Math.max(syncedToMs ?? 0, ...rows.map((row) => row.updatedAtMs));
  const untilMs = syncedToMs ?? (kind === 'pulls' ? nowMs - CLOSED_PULL_MS : 0);
  const walks: Walk[] = [];
  // Open items matter most, and an open pull request matters however long it has been quiet.
  if (next && syncedToMs === undefined) walks.push({ id: 'open', state: 'open', pagesRead: 0, untilMs: 0 });
  if (next && !endsWalk(rows, untilMs)) {
    const isHistory = kind === 'pulls' && syncedToMs === undefined;
    walks.push({
      id: `${syncedToMs ?? 0}-${newestMs}`,
      state: 'all',
      link: next,
      pagesRead: 1,
      untilMs,
      isHistory,
    });
  }
  if (walks.length > 0) index.walks = [...walks, ...index.walks];
  index.syncedToMs = newestMs;
  return allowance;
}

/** Reads at most `pages` pages of the backlog, and gives how many it read. */
export async function walkOn(
  index: ItemIndex,
  github: Repository,
  pages: number,
  withHistory: boolean,
): Promise<number> {
  for (let read = 0; read < pages; read++) {
    const [walk, ...others] = index.walks;
    if (!walk || (walk.isHistory && !withHistory)) return read;
    const { rows, next } = await listByChange(github, index.kind, { ...walk, pageSize: FULL_PAGE_SIZE });
    addItems(index, github, rows);
    const isOver = !next || endsWalk(rows, walk.untilMs);
    index.walks = isOver ? others : [{ ...walk, link: next, pagesRead: walk.pagesRead + 1 }, ...others];
  }
  return pages;
}

export function hasCurrentChange({ change, head }: Entry): boolean {
  return change !== undefined && change.head === head;
}

/** One request for each pull request. */
export async function readChanges(index: ItemIndex, github: Repository, pulls: Entry[]): Promise<void> {
  await mapConcurrently(pulls, CONCURRENT_READS, async (pull) => {
    index.put({ ...pull, change: summariseChange(await readFirstFiles(github, pull.number), pull.head) });
  });
}
