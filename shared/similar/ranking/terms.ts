/** What the ranker reads in an item: words, the words of its paths, runs of letters, and the items it mentions. */
import { wordsOf } from '../../code/indexing/words.ts';
import { isStopKey } from '../../code/ranking/stop-words.ts';
import type { Comparable } from '../entry.ts';

const MENTION = /(?:(?<![\w&])#|\/(?:issues|pull)\/)([1-9]\d{0,8})(?!\w|\.\d)/g;
const SPACE = 32;
/** Anything between words but a single space, which needs no replacing. */
const SEPARATOR = /[^\p{L}\p{N}]{2,}|[^\p{L}\p{N} ]/gu;

/** A key for each stem. An identifier gives its parts as well as itself, and none of those is filler. */
export function wordKeys(text: string, keys: number[] = []): number[] {
  for (const { terms, whole } of wordsOf(text)) {
    if (terms.length > 1) for (const { key } of terms) keys.push(key);
    else if (!isStopKey(whole.key)) keys.push(whole.key);
  }
  return keys;
}

/** Nor is any word of a path: `examples/http` says where a change is. */
export function pathKeys({ change }: Comparable): number[] {
  const keys: number[] = [];
  for (const { terms } of change ? wordsOf(change.files.map((file) => file.path).join('\n')) : []) {
    for (const { key } of terms) keys.push(key);
  }
  return keys;
}

/** A key for each run of four characters. These still match across typos, compounds and unspaced scripts. */
export function spellingKeys(text: string): Int32Array {
  const letters = `${text.toLowerCase().replace(SEPARATOR, ' ').trim()} `;
  const keys = new Int32Array(letters.length);
  let window = SPACE;
  for (let index = 0; index < letters.length; index++) {
    keys[index] = window = ((window << 7) ^ letters.charCodeAt(index)) & 0xfffffff;
  }
  return keys.subarray(2);
}

export function mentionsIn(text: string): number[] {
  return [...text.matchAll(MENTION)].map((match) => Number(match[1]));
}
