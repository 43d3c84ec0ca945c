/** Assesses a repository's open items a page at a time. */
import { wasToldToIgnore } from '../../admit.ts';
import type { Config } from '../../config/schema.ts';
import { readDocuments } from '../../core/documents.ts';
import { itemId, ITEMS } from '../../core/item-record.ts';
import type { Store } from '../../core/ports.ts';
import { hasName, type Item } from '../../core/subject.ts';
import { listOpenItems, type ListPage } from '../../github/lists.ts';
import type { Repository } from '../../github/repository.ts';
import { readTimelines, readWholeTimeline } from '../../github/timelines.ts';
import { findingOf, isDue, type Finding, type Rules } from './finding.ts';
import { lastNotice } from './history.ts';
import { storedReading } from './reading.ts';

/** An issue with no comment and no mark was never answered, which the list already shows. */
function needsTimeline(item: Item, { labels, stale }: Config): boolean {
  if (item.isLocked) return false;
  if (item.isPullRequest || item.commentCount > 0 || stale.waitingOnMaintainers === 'close') return true;
  return [labels.stale, labels.autoClose, labels.needsInfo, stale.closedLabel].some(
    (name) => name && hasName(item.labels, name),
  );
}

export async function surveyPage(
  context: Rules & { github: Repository; store: Store },
  link: string | undefined,
): Promise<ListPage<Finding> & { requests: number }> {
  const { github, store, config } = context;
  const { rows: items, next } = await listOpenItems(github, link);
  const worthReading = items.filter((item) => needsTimeline(item, config));
  const { timelines, requests } = await readTimelines(github, worthReading);
  const conversations = items.map((item) => ({ item, events: timelines.get(item.number) ?? [] }));
  // A thumbs-down on the notice is an objection, and only the whole timeline shows it.
  const noticed = conversations.filter(
    (one) => hasName(one.item.labels, config.labels.autoClose) && lastNotice(one, 'auto-close'),
  );
  for (const conversation of noticed)
    conversation.events = await readWholeTimeline(github, conversation.item.number);

  // Only a step or a reading depends on the record, so it is read for the few items where one is due.
  const rows = conversations.map((conversation) => findingOf(conversation, context));
  const due = conversations.flatMap((conversation, index) =>
    isDue(rows[index]!) ? { conversation, index } : [],
  );
  const records = await readDocuments(
    store,
    ITEMS,
    due.map(({ conversation }) => itemId(github.id, conversation.item.number)),
  );
  for (const [place, { conversation, index }] of due.entries()) {
    const record = records[place];
    const row = findingOf(conversation, context, { record, reading: storedReading(record) });
    const { number, title, url } = row;
    // This store may never have seen a maintainer's `ignore`.
    const isIgnored = isDue(row) && (await wasToldToIgnore(github, conversation));
    rows[index] = isIgnored ? { number, title, url, action: 'none', reason: 'ignored' } : row;
  }
  return { rows, next, requests: 1 + requests + 2 * noticed.length };
}
