/** A comment or review is ours only when our account wrote it and it carries one of these markers. */

const MARKER = /<!-- repokeeper:([\w./-]{1,200}) -->/g;

/** Keys hold letters, digits and `_ . / -`. */
export function marker(key: string): string {
  return `<!-- repokeeper:${key} -->`;
}

export function markersIn(body: string): string[] {
  return [...body.matchAll(MARKER)].flatMap((match) => match[1] ?? []);
}

/** Starts the key of each reply in a review thread. Those are not on the item's timeline. */
export const THREAD_KEY = 'thread/';

/** Starts the key of a question to the reporter that, unlike a `needs-info` notice, starts no countdown. */
export const OPEN_QUESTION_KEY = 'question/';

/** Our comment as a reader sees it. */
export function withoutMarkers(body: string): string {
  return body.replace(/<!-- repokeeper[:-][^>]*-->/g, '').trim();
}
