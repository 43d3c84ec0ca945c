/** Assesses a repository's open items a page at a time. */
import { wasToldToIgnore } from '../../admit.ts';
import { readRecordsOf } from '../../core/item-record.ts';
import type { Store } from '../../core/ports.ts';
import { hasName } from '../../core/subject.ts';
import { listItems, type ListPage } from '../../github/lists.ts';
import type { Repository } from '../../github/repository.ts';
import { readTimelines, readWholeTimeline } from '../../github/timelines.ts';
import { findingOf, isDue, type Finding, type Rules } from './finding.ts';
import { lastNotice, needsTimeline } from './history.ts';
import { storedReading } from './reading.ts';

export async function surveyPage(
  context: Rules & { github: Repository; store: Store },
  link: string | undefined,
): Promise<ListPage<Finding> & { requests: number }> {
  const { github, store, config } = context;
  const { rows: items, next } = await listItems(
    github,
    { state: 'open', sort: 'created', direction: 'asc' },
    link,
  );
  const worthReading = items.filter((item) => needsTimeline(item, config));
  const { timelines, requests } = await readTimelines(github, worthReading);
  const conversations = items.map((item) => ({ item, events: timelines.get(item.number) ?? [] }));
  // A thumbs-down on the notice is an objection, and only the whole timeline shows it.
  const noticed = conversations.filter(
    (one) => hasName(one.item.labels, config.labels.autoClose) && lastNotice(one, 'auto-close'),
  );
  for (const conversation of noticed)
    conversation.events = await readWholeTimeline(github, conversation.item.number);

  // The record is read only where it can matter: a step, a reading or a line in the inbox.
  const rows = conversations.map((conversation) => findingOf(conversation, context));
  const due = [...conversations.entries()].filter(([index]) => {
    const row = rows[index]!;
    return isDue(row) || row.attention || row.isForPerson;
  });
  const dueItems = due.map(([, { item }]) => item);
  const records = await readRecordsOf(store, github.id, dueItems);
  for (const [place, [index, conversation]] of due.entries()) {
    const record = records[place];
    const isToldToIgnore = await wasToldToIgnore(github, conversation);
    rows[index] = findingOf(conversation, context, {
      record,
      reading: storedReading(record),
      isToldToIgnore,
    });
  }
  return { rows, next, requests: 1 + requests + 2 * noticed.length };
}
