/** Finds lost work, a page at a time. The sweep job and the `sweep` command both walk with these. */
import * as v from 'valibot';
import { wasToldToIgnore } from '../../admit.ts';
import { decode } from '../../core/documents.ts';
import { DUE_TAG, ITEMS, type ItemRecord, readRecordsOf } from '../../core/item-record.ts';
import type { Store } from '../../core/ports.ts';
import { commentsIn, isMaintainersReply, hasSecurityLabel, type Item } from '../../core/subject.ts';
import { WHOLE_REPOSITORY } from '../../core/task.ts';
import { listChangedItems, listRecentComments } from '../../github/lists.ts';
import type { Repository } from '../../github/repository.ts';
import { readTimelines } from '../../github/timelines.ts';
import { dueWork, missedForComment, missedWork, type Owed, type Reach } from '../../missed.ts';

/** A walk reads the changed items, then the new comments, then those in review threads. */
export const CursorSchema = v.object({
  list: v.picklist(['items', 'comments', 'threads']),
  changedSinceMs: v.number(),
  link: v.optional(v.string()),
});
export type Cursor = v.InferOutput<typeof CursorSchema>;

export interface Finder extends Reach {
  github: Repository;
  store: Store;
  /** Commands written earlier do not count. */
  servedSinceMs: number;
  /** Set for a backlog that a person asked for. It then also leaves alone issues that a maintainer has answered. */
  backlog?: Backlog;
}

export interface Backlog {
  /** Keeps only the items that pass. */
  filter?: (item: Item) => boolean;
  newestFirst?: boolean;
  /** Also leaves alone the issues on which we have commented. */
  labelOnly?: boolean;
}

/** The longest overdue first. A sweep does not enqueue itself. */
export async function findDue(
  store: Store,
  repositoryId: number,
  nowMs: number,
  limit: number,
): Promise<Owed[]> {
  const documents = await store.list(ITEMS.name, { repositoryId, tag: DUE_TAG, toMs: nowMs }, { limit });
  return documents
    .flatMap((document) => dueWork(decode(ITEMS, document), nowMs))
    .filter(({ job }) => job !== 'sweep');
}

/** An event such as a push starts a job's first run on an older item, and only the timeline shows it. */
async function missedFirstRuns(
  finder: Finder,
  items: Item[],
  records: (ItemRecord | undefined)[],
): Promise<Owed[]> {
  const { jobs, github, openedSinceMs, servedSinceMs } = finder;
  const candidates = items.flatMap((item, index) =>
    item.createdAtMs < openedSinceMs && item.updatedAtMs >= servedSinceMs
      ? missedWork(item, records[index], { ...finder, openedSinceMs: 0 })
          .filter(({ job }) => jobs[job].missed.firstRunAfter && !records[index]?.jobs[job]?.finished)
          .map(({ job }) => ({ item, job }))
      : [],
  );
  const { timelines } = await readTimelines(github, [...new Set(candidates.map(({ item }) => item))]);
  return candidates.flatMap(({ item: { number }, job }) => {
    const events = timelines.get(number)?.filter(({ atMs }) => atMs >= servedSinceMs);
    const reason = events?.map((event) => jobs[job].missed.firstRunAfter?.(event)).find(Boolean);
    return reason ? { number, job, reason, isNew: true } : [];
  });
}

/** Only the comments show a maintainer's answer, or their `ignore` on an item that this store has never seen. */
async function leftAlone({ github, backlog }: Finder, items: Item[]): Promise<Set<number>> {
  const commented = items.filter(({ commentCount }) => commentCount > 0);
  const { timelines } = await readTimelines(github, commented);
  const numbers = new Set<number>();
  for (const item of commented) {
    const conversation = { item, events: timelines.get(item.number) ?? [] };
    const isAnswered = commentsIn(conversation).some(
      (event) => isMaintainersReply(event) || (backlog?.labelOnly && event.markers.length > 0),
    );
    // A confidential issue may hold an analysis that triage has to withdraw.
    const isTakenUp = backlog && isAnswered && !item.isPullRequest && !hasSecurityLabel(item.labels);
    if (isTakenUp || (await wasToldToIgnore(github, conversation))) numbers.add(item.number);
  }
  return numbers;
}

export async function findPage(
  finder: Finder,
  cursor: Cursor,
): Promise<{ owed: Owed[]; next: Cursor | undefined }> {
  const { github, store, servedSinceMs } = finder;
  const { changedSinceMs, link } = cursor;

  if (cursor.list === 'items') {
    const { rows: listed, next } = await listChangedItems(github, changedSinceMs, link);
    const rows = listed.filter(finder.backlog?.filter ?? (() => true));
    const records = await readRecordsOf(store, github.id, rows);
    // A page comes newest first. The older of two duplicates has to be looked at first.
    let owed = rows
      .map((item, index) => missedWork(item, records[index], finder))
      .reverse()
      .flat();
    owed.push(...(await missedFirstRuns(finder, rows, records)));
    // A record does not say whether a maintainer has answered, so a backlog asks before any new work.
    const toRead = rows.filter((item, index) =>
      owed.some(
        ({ number, isNew }) => number === item.number && (!records[index] || (finder.backlog && isNew)),
      ),
    );
    const ignored = await leftAlone(finder, toRead);
    owed = owed.filter(
      ({ number, job }) => !ignored.has(number) || finder.jobs[job].runsOn?.ignored === 'always',
    );
    if (!link && listed.length === 0) return { owed, next: undefined };
    return { owed, next: next ? { ...cursor, link: next } : { list: 'comments', changedSinceMs } };
  }

  const { rows, next } = await listRecentComments(
    github,
    cursor.list,
    Math.max(changedSinceMs, servedSinceMs),
    link,
  );
  const comments = rows.filter(({ isFromBot, createdAtMs }) => !isFromBot && createdAtMs >= servedSinceMs);
  const records = await readRecordsOf(store, github.id, comments);
  const owed = comments.flatMap((comment, index) => missedForComment(finder.jobs, comment, records[index]));
  if (next) return { owed, next: { ...cursor, link: next } };
  return { owed, next: cursor.list === 'comments' ? { list: 'threads', changedSinceMs } : undefined };
}

/** The first entry for each item and job. */
export function withoutRepeats(owed: Owed[]): Owed[] {
  const seen = new Set<string>();
  return owed.filter(({ number, job }) => !seen.has(`${job}/${number}`) && seen.add(`${job}/${number}`));
}

/** All that is owed on items, in one walk, for the `sweep` command. New work comes first. */
export async function findBacklog(finder: Finder, nowMs: number, maxDue: number): Promise<Owed[]> {
  const { filter, newestFirst } = finder.backlog ?? {};
  // Overdue work and comments are listed without their items, so a filter leaves them out.
  const found = filter ? [] : await findDue(finder.store, finder.github.id, nowMs, maxDue);
  for (let cursor: Cursor | undefined = { list: 'items', changedSinceMs: finder.openedSinceMs }; cursor;) {
    const { owed, next } = await findPage(finder, cursor);
    found.push(...owed);
    cursor = filter && next?.list === 'comments' ? undefined : next;
  }
  return withoutRepeats(found)
    .filter(({ number }) => number !== WHOLE_REPOSITORY)
    .sort(
      (first, second) =>
        Number(second.isNew) - Number(first.isNew) || (first.number - second.number) * (newestFirst ? -1 : 1),
    );
}
