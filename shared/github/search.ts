import * as v from 'valibot';
import { sameName, type Item } from '../core/subject.ts';
import { ifRefused } from './errors.ts';
import type { Repository } from './repository.ts';
import { repositoryOf, RestIssueSchema, toItem } from './rest-shapes.ts';
import { PAGE_SIZE } from './rest.ts';

/** GitHub's limits. */
const MAX_TERM_CHARACTERS = 256;
export const MAX_SEARCH_RESULTS = 1000;

export interface Search {
  scope: 'open-pulls' | 'issues';
  /** Untrusted. Only its words are used, and an item must hold them all. */
  text: string;
  limit: number;
  offset?: number;
}

/** Words alone, in lower case: a qualifier or an operator could widen the search to other repositories. */
export function searchWords(text: string): string[] {
  const words = text
    .split(/\s+/)
    .filter((token) => !/^[-("']*[a-z-]+:[^:]/i.test(token))
    .flatMap((token) => token.toLowerCase().match(/[\p{L}\p{M}\p{N}_]+/gu) ?? [])
    .filter((word) => !['and', 'or', 'not'].includes(word));
  let length = -1;
  return [...new Set(words)].filter((word) => (length += word.length + 1) <= MAX_TERM_CHARACTERS);
}

/** Best match first, and never anything from outside the scope or the repository. Undefined if GitHub refuses the search. */
export async function searchItems(
  { api, fullName }: Repository,
  { scope, text, limit, offset = 0 }: Search,
): Promise<Item[] | undefined> {
  const words = searchWords(text);
  if (words.length === 0) return [];
  const q = `repo:${fullName} ${scope === 'issues' ? 'is:issue' : 'is:pr is:open'} ${words.join(' ')}`;
  const end = Math.min(offset + limit, MAX_SEARCH_RESULTS);
  const size = offset % limit === 0 ? Math.min(limit, PAGE_SIZE) : PAGE_SIZE;
  const rows: unknown[] = [];
  for (let page = Math.floor(offset / size); page * size < end; page++) {
    const query = { q, per_page: size, page: page + 1 };
    const answer = await api.request('GET /search/issues', query).catch(ifRefused(undefined, 422));
    if (!answer) return undefined;
    rows.push(...answer.data.items);
    if (answer.data.items.length < size) break;
  }
  return v
    .parse(v.array(RestIssueSchema), rows.slice(offset % size).slice(0, limit))
    .filter((row) => sameName(repositoryOf(row) ?? fullName, fullName))
    .map(toItem)
    .filter((item) => (scope === 'issues' ? !item.isPullRequest : item.isPullRequest && item.isOpen));
}
