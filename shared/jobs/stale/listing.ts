/** What a walk over the open items does for the inbox: it lists them, and finds the records that are out of date. */
import { byUrgency } from '../../core/attention.ts';
import { decode } from '../../core/documents.ts';
import { DUE_TAG, hasEnded, ITEMS } from '../../core/item-record.ts';
import { NEEDS_HUMAN } from '../../core/plan.ts';
import type { Store } from '../../core/ports.ts';
import { WHOLE_REPOSITORY } from '../../core/task.ts';
import type { ScannedList } from '../../inbox/scanned.ts';
import { cleanText } from '../../text/visible.ts';
import type { Finding } from './finding.ts';

/** These bound the repository's record, and the requests that one day's rechecks cost. */
const MAX_LISTED = 500;
const MAX_COMPARED = 2000;
const MAX_RECHECKS = 100;

export function listing(list: ScannedList, findings: Finding[]): ScannedList {
  const found = findings.flatMap(({ number, title, attention }) =>
    attention ? { number, title: cleanText(title), ...attention } : [],
  );
  const items = [...list.items, ...found].sort(byUrgency).slice(0, MAX_LISTED);
  return { ...list, count: list.count + found.length, items };
}

/** By item number, the kind of attention that the stale job has stored and the walk has yet to confirm. */
export type Unconfirmed = Record<number, string>;

const UNSEEN = 'unseen';
const NOTHING = 'nothing';

export async function readUnconfirmed(store: Store, repositoryId: number): Promise<Unconfirmed> {
  const list = (tag: string) => store.list(ITEMS.name, { repositoryId, tag }, { limit: MAX_COMPARED });
  const pages = await Promise.all([NEEDS_HUMAN, DUE_TAG].map(list));
  const records = pages.flat().map((document) => decode(ITEMS, document));
  return Object.fromEntries(
    records
      .filter((record) => record.number !== WHOLE_REPOSITORY && !hasEnded(record))
      .map(({ number, closed, jobs }) => [
        number,
        closed === undefined ? UNSEEN : (jobs.stale?.attention?.kind ?? NOTHING),
      ]),
  );
}

export function confirm(unconfirmed: Unconfirmed, findings: Finding[]): Unconfirmed {
  const left = { ...unconfirmed };
  for (const { number, attention } of findings) {
    if (left[number] === (attention?.kind ?? NOTHING)) delete left[number];
  }
  return left;
}

/** What is left after the walk is closed, has changed, or was stored before items were followed. */
export function rechecksOf(unconfirmed: Unconfirmed): number[] {
  return Object.keys(unconfirmed).slice(0, MAX_RECHECKS).map(Number);
}
