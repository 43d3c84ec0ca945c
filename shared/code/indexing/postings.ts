import { RECORD_LISTS } from './blob-record.ts';
import type { CodeIndex } from './code-index.ts';

/** The documents that hold one key, in order, and how often each does. */
export interface Posting {
  documents: number[];
  counts: number[];
}

export type Postings = ReadonlyMap<number, Posting>;

export const FILTER_MASK = 0xffff;

/** A table that is 0 at `key & FILTER_MASK` for nearly every other key, which is quicker to ask than a map. */
export function keyFilter(keys: Iterable<number>): Uint8Array {
  const filter = new Uint8Array(FILTER_MASK + 1);
  for (const key of keys) filter[key & FILTER_MASK] = 1;
  return filter;
}

/**
 * Finds the keys in every document's list. Scanning all lists takes milliseconds, and spares an inverted index
 * that each new commit would have to rebuild. Lists hold key and count pairs, or bare keys when `stride` is 1.
 */
export function findPostings(
  lists: readonly Int32Array[],
  keys: Iterable<number>,
  stride: 1 | 2 = 2,
): Postings {
  const postings = new Map<number, Posting>();
  for (const key of keys) postings.set(key, { documents: [], counts: [] });
  if (postings.size === 0) return postings;
  const filter = keyFilter(postings.keys());
  for (let document = 0; document < lists.length; document++) {
    const list = lists[document]!;
    for (let index = 0; index < list.length; index += stride) {
      const key = list[index]!;
      if (filter[key & FILTER_MASK] === 0) continue;
      const posting = postings.get(key);
      // A bare list, or one of declarations, can hold a key twice.
      if (!posting || posting.documents.at(-1) === document) continue;
      posting.documents.push(document);
      posting.counts.push(stride === 2 ? list[index + 1]! : 1);
    }
  }
  return postings;
}

/** How much a term says when `holders` of `total` documents have it. */
export function rarity(holders: number, total: number): number {
  return Math.log(1 + (total - holders + 0.5) / (holders + 0.5));
}

/** `findPostings` over one list of every file. */
export function postingsIn(
  { files }: CodeIndex,
  list: (typeof RECORD_LISTS)[number],
  keys: Iterable<number>,
) {
  const lists = files.map(({ record }) => record[list]);
  return findPostings(lists, keys, list === 'phrases' ? 1 : 2);
}

/** BM25 for paths, names and commit messages. */
export function shortTextScores(
  lists: Int32Array[],
  query: ReadonlyMap<number, number>,
  postings = findPostings(lists, query.keys()),
) {
  const lengths = lists.map((list) => list.length);
  return bm25(postings, query, lengths, { saturation: 1.2, lengthPenalty: 0.5 });
}

/** Each document's BM25 score for a query of weighted keys. */
export function bm25(
  postings: Postings,
  query: ReadonlyMap<number, number>,
  lengths: readonly number[],
  { saturation, lengthPenalty }: { saturation: number; lengthPenalty: number },
): Float64Array {
  const scores = new Float64Array(lengths.length);
  const filled = lengths.filter((length) => length > 0);
  const meanLength = filled.reduce((sum, length) => sum + length, 0) / filled.length;
  for (const [key, weight] of query) {
    const posting = postings.get(key);
    if (!posting) continue;
    const { documents, counts } = posting;
    const worth = weight * rarity(documents.length, filled.length);
    for (let index = 0; index < documents.length; index++) {
      const document = documents[index]!;
      const count = counts[index]!;
      const damping = saturation * (1 - lengthPenalty + (lengthPenalty * lengths[document]!) / meanLength);
      scores[document]! += (worth * count) / (count + damping);
    }
  }
  return scores;
}
