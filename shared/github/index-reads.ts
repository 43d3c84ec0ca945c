/** The reads that keep an index of a repository's issues and pull requests current. */
import * as v from 'valibot';
import type { Item } from '../core/subject.ts';
import { SECOND_MS } from '../core/time.ts';
import type { Quota } from './client.ts';
import { orUndefinedIfMissing, statusOf } from './errors.ts';
import { nextLink, type ListPage } from './lists.ts';
import type { RepositoryClient } from './repository.ts';
import { RestIssueSchema, toItem } from './rest-shapes.ts';

/** A pull request comes with the branch it targets and its newest commit. */
export type ListedItem = Item & { base?: string; head?: string };

const RestPullSchema = v.object({
  ...RestIssueSchema.entries,
  merged_at: v.nullish(v.string()),
  base: v.nullish(v.object({ ref: v.nullish(v.string()) })),
  head: v.nullish(v.object({ sha: v.nullish(v.string()) })),
});

const RestFileSchema = v.object({
  filename: v.string(),
  previous_filename: v.nullish(v.string()),
  status: v.nullish(v.string()),
  sha: v.nullish(v.string()),
  additions: v.nullish(v.number(), 0),
  deletions: v.nullish(v.number(), 0),
  patch: v.nullish(v.string()),
});
export type PatchedFile = v.InferOutput<typeof RestFileSchema>;

function toPull(row: unknown): ListedItem {
  const pull = v.parse(RestPullSchema, row);
  const item = toItem({ ...pull, pull_request: { merged_at: pull.merged_at } });
  return { ...item, base: pull.base?.ref ?? undefined, head: pull.head?.sha ?? undefined };
}

/** Last changed first: a change during a walk then repeats a row, and never hides one. The issue list holds both kinds. */
export async function listByChange(
  { api, address }: RepositoryClient,
  list: 'pulls' | 'issues',
  from: { state: 'open' | 'all'; pageSize: number; link?: string },
): Promise<ListPage<ListedItem> & { allowance: Quota | undefined }> {
  const query = { state: from.state, sort: 'updated', direction: 'desc', per_page: from.pageSize };
  const request = from.link
    ? api.request(`GET ${from.link}`)
    : api.request(`GET /repos/{owner}/{repo}/${list}` as string, { ...address, ...query });
  // A repository that has pull requests turned off has no such list.
  const answer = await (list === 'pulls' && !from.link ? orUndefinedIfMissing(request) : request);
  if (!answer) return { rows: [], next: undefined, allowance: undefined };
  const { data, headers } = answer;
  const rows = (data as unknown[]).map((row) =>
    list === 'pulls' ? toPull(row) : toItem(v.parse(RestIssueSchema, row)),
  );
  // Enterprise Server has no limits by default, and then sends none of these.
  const [limit, remaining, reset] = ['limit', 'remaining', 'reset'].map((name) =>
    Number(headers[`x-ratelimit-${name}`]),
  );
  const allowance =
    limit && reset ? { limit, remaining: remaining ?? 0, resetAtMs: reset * SECOND_MS } : undefined;
  return { rows, next: nextLink(headers.link), allowance };
}

export async function readListedPull({ api, address }: RepositoryClient, number: number) {
  const answer = await orUndefinedIfMissing(
    api.request('GET /repos/{owner}/{repo}/pulls/{pull_number}', { ...address, pull_number: number }),
  );
  return answer && toPull(answer.data);
}

/** One request, however large the pull request is. It gives no files if GitHub has lost the diff or cannot make it. */
export async function readFirstFiles(
  { api, address }: RepositoryClient,
  number: number,
): Promise<{ files: PatchedFile[]; isWhole: boolean }> {
  try {
    const { data, headers } = await api.request('GET /repos/{owner}/{repo}/pulls/{pull_number}/files', {
      ...address,
      pull_number: number,
      per_page: 100,
    });
    return { files: v.parse(v.array(RestFileSchema), data), isWhole: !nextLink(headers.link) };
  } catch (error) {
    if ([404, 410, 422].includes(statusOf(error) ?? 0)) return { files: [], isWhole: false };
    throw error;
  }
}
