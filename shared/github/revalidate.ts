/**
 * Conditional requests: a read names the version that we last saw. A 304 does not count against the hourly limit,
 * and a job reads much that has not changed.
 */
import { deserialize, serialize } from 'node:v8';
import { LRUCache } from 'lru-cache';
import type { GitHubApi } from './repository.ts';

const MAX_CACHED_BYTES = 8_000_000;
const DEFAULT_PAGE_SIZE = 30;

type Answer = Awaited<ReturnType<GitHubApi['request']>>;

/** A full page can stay the same while another grows behind it, and only a 200 is sure to link to that one. */
function mayHaveNextPage({ data, headers }: Answer, url: string): boolean {
  const pageSize = Number(new URL(url).searchParams.get('per_page') ?? DEFAULT_PAGE_SIZE);
  const lists: unknown[] = Array.isArray(data) ? [data] : Object.values(data);
  return headers.link !== undefined || lists.some((list) => Array.isArray(list) && list.length >= pageSize);
}

/**
 * Gives a function that makes a client's reads conditional. GitHub checks the caller's rights before any 304.
 * With `readsOnce`, what was read is not asked for again.
 */
export function revalidation(readsOnce = false): (api: GitHubApi) => void {
  // Not kept as JSON: Octokit gives an id past 2^53 as a bigint.
  const cache = new LRUCache<string, { etag: string; body: Buffer }>({
    maxSize: MAX_CACHED_BYTES,
    sizeCalculation: ({ body }) => body.length,
  });

  return (api) =>
    api.hook.wrap('request', async (request, options) => {
      if (options.method !== 'GET' || options.headers['if-none-match']) return request(options);
      const { url } = api.request.endpoint.parse(options);
      const key = `${options.mediaType?.format} ${url}`;
      const earlier = cache.get(key);
      if (earlier && readsOnce)
        return { url, status: 200, headers: { etag: earlier.etag }, data: deserialize(earlier.body) };
      if (earlier) options.headers['if-none-match'] = earlier.etag;
      try {
        const answer = await request(options);
        const { etag } = answer.headers;
        if (etag && !mayHaveNextPage(answer, url)) cache.set(key, { etag, body: serialize(answer.data) });
        else cache.delete(key);
        return answer;
      } catch (error) {
        const { response } = error as { response?: Answer };
        if (!earlier || response?.status !== 304) throw error;
        return { ...response, status: 200, data: deserialize(earlier.body) };
      }
    });
}
