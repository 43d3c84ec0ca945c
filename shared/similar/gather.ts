/** Gets the index ready for one query. When sweeps have kept it current, that takes two requests. */
import { wordOf } from '../code/indexing/words.ts';
import { isStopKey } from '../code/ranking/stop-words.ts';
import type { Conversation, Item } from '../core/subject.ts';
import { readChangedPaths, readListedPull } from '../github/index-reads.ts';
import type { Repository } from '../github/repository.ts';
import { searchItems, searchWords } from '../github/search.ts';
import { toEntry, type Entry } from './entry.ts';
import type { ItemIndex } from './index/item-index.ts';
import { hasCurrentChange, readChanges, walkOn } from './index/sync.ts';
import { rejectedNumbers, replyToNotice } from './notices.ts';

/** The most that one query spends on an index that is behind, or empty as it is in a workflow. */
const MAX_PAGES = 8;
const MAX_CHANGES = 60;
/** With more unread pull requests than this, it pays to ask first which files they change. */
const FEW_CHANGES = 10;
/** The closest by their words may do the same thing in other files. */
const ALWAYS_READ = 5;
const RESULTS_PER_SEARCH = 30;

export type Inquiry = ReturnType<typeof inquiryOf>;

export function inquiryOf(conversation: Conversation, asOf: { timeMs?: number } | undefined) {
  return {
    item: conversation.item,
    /** False when the item's text came from a file, or from the past. It is then kept out of the index. */
    isLive: !asOf,
    /** Takes items that were closed after this time for open. */
    asOfMs: asOf?.timeMs,
    /** Items that the author has said are something else. */
    rejected: rejectedNumbers(conversation),
    /** Left to the model, which can tell in any language whether it agrees. */
    reply: replyToNotice(conversation),
  };
}

export type Gathered = Awaited<ReturnType<typeof gather>>;

/** Reaches past the pages we have read, with each pair of the title's three rarest words. */
async function searchByTitle(index: ItemIndex, github: Repository, title: string): Promise<void> {
  const titles = [...index.entries.values()].map((entry) => entry.title.toLowerCase());
  const words = searchWords(title.replaceAll(':', ' '))
    .filter((word) => word.length > 2 && !isStopKey(wordOf(word).whole.key))
    .map((word) => ({ word, count: titles.filter((other) => other.includes(word)).length }))
    .sort((first, second) => first.count - second.count)
    .slice(0, 3)
    .map(({ word }) => word);
  const pairs = words.length < 3 ? [words] : words.map((omitted) => words.filter((word) => word !== omitted));
  for (const pair of pairs) {
    const scope = index.kind === 'pulls' ? 'open-pulls' : 'issues';
    const found = await searchItems(github, { scope, text: pair.join(' '), limit: RESULTS_PER_SEARCH });
    for (const item of found ?? []) {
      if (!index.entries.has(item.number)) index.put(toEntry(item, github.fullName));
    }
  }
}

/** The item's own words, with what only GitHub knows of a pull request. */
async function readQuery(index: ItemIndex, github: Repository, { item, isLive }: Inquiry): Promise<Entry> {
  const given = toEntry(item, github.fullName);
  if (index.kind === 'issues') {
    // The list may lag. This way the next issue meets this one all the same.
    if (isLive) index.put(given);
    return given;
  }
  let pull = index.entries.get(item.number);
  if (!pull?.head) {
    const listed = await readListedPull(github, item.number);
    pull = listed && index.put(toEntry(listed, github.fullName));
  }
  if (!pull) return given;
  if (!hasCurrentChange(pull)) await readChanges(index, github, [pull]);
  const { title, text } = given;
  const closes = [...new Set([...given.closes, ...pull.closes])];
  return { ...index.entries.get(item.number)!, title, text, closes };
}

async function sharingNoFile(github: Repository, query: Entry, pulls: Entry[]): Promise<Entry[]> {
  const own = new Set(query.change?.files.map(({ path }) => path));
  const paths = await readChangedPaths(
    github,
    pulls.map(({ number }) => number),
  );
  return pulls.filter(({ number }) => paths.get(number)?.every((path) => !own.has(path)));
}

/** Call `topUp` first. */
export async function gather(index: ItemIndex, github: Repository, inquiry: Inquiry) {
  const { item, asOfMs = Infinity, rejected } = inquiry;
  const needsHistory = inquiry.asOfMs !== undefined;
  await walkOn(index, github, MAX_PAGES, needsHistory);
  const lacksCandidates = index.walks.some((walk) => needsHistory || !walk.isHistory);
  if (lacksCandidates) await searchByTitle(index, github, item.title);
  const query = await readQuery(index, github, inquiry);

  const asItWas = (entry: Entry): Entry =>
    entry.state !== 'gone' && (entry.closedAtMs ?? 0) > asOfMs ? { ...entry, state: 'open' } : entry;
  // Numbers are given out in order, and unlike times they never tie.
  const isOlder = (entry: Entry) => entry.number < query.number;
  const mayBeNamed = ({ number, state }: Entry) =>
    !rejected.includes(number) && (index.kind === 'pulls' ? state === 'open' : state !== 'gone');
  const olderItems = () => [...index.entries.values()].filter(isOlder).map(asItWas);

  let corpus = olderItems();
  const unread = index.kind === 'pulls' ? corpus.filter((pull) => !pull.change && mayBeNamed(pull)) : [];
  let worthReading = unread;
  if (unread.length > FEW_CHANGES) {
    // Their words against our words and paths, and their age, say whose files are most worth a request.
    const ranked = index.ranker.rank(query, unread, corpus).map(({ candidate }) => candidate);
    // A replay asks about many pull requests, and soon needs them all.
    const apart = needsHistory ? [] : await sharingNoFile(github, query, ranked.slice(ALWAYS_READ));
    worthReading = [...new Set([...ranked, ...unread])].filter((pull) => !apart.includes(pull));
  }
  if (unread.length > 0) {
    const chosen = worthReading.slice(0, MAX_CHANGES);
    await readChanges(
      index,
      github,
      chosen.map(({ number }) => index.entries.get(number)!),
    );
    corpus = olderItems();
  }

  return {
    query,
    /** Every older item. */
    corpus,
    /** Those of them that may be named. */
    candidates: corpus.filter(mayBeNamed),
    /** The candidate for an item that a search found, if it may be named. */
    admit(found: Item) {
      // Search lags, so the index is believed first.
      const entry = asItWas(index.entries.get(found.number) ?? toEntry(found, github.fullName));
      return isOlder(entry) && mayBeNamed(entry) ? entry : undefined;
    },
    /** No item or change was left unread. */
    isComplete: !lacksCandidates && worthReading.length <= MAX_CHANGES,
  };
}
