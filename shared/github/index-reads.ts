/** The reads that keep an index of a repository's issues and pull requests current. */
import * as v from 'valibot';
import type { Item } from '../core/subject.ts';
import { type Quota, type RepositoryClient, quotaIn } from './repository.ts';
import { orUndefinedIfMissing, statusOf } from './errors.ts';
import { type ListPage, BY_CHANGE } from './lists.ts';
import { RestIssueSchema, toItem, toItems } from './rest-shapes.ts';
import { request, requestPage } from './rest.ts';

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

/** The issue list holds both kinds. */
export async function listByChange(
  github: RepositoryClient,
  list: 'pulls' | 'issues',
  { state, pageSize, link }: { state: 'open' | 'all'; pageSize: number; link?: string },
): Promise<ListPage<ListedItem> & { allowance: Quota | undefined }> {
  const reading = requestPage(github, `GET /${list}`, { ...BY_CHANGE, state, per_page: pageSize }, link);
  // A repository that has pull requests turned off has no such list.
  const page = await (list === 'pulls' && !link ? orUndefinedIfMissing(reading) : reading);
  const { data = [], next, headers = {} } = page ?? {};
  return { rows: list === 'pulls' ? data.map(toPull) : toItems(data), next, allowance: quotaIn(headers) };
}

export async function readListedPull(github: RepositoryClient, pull_number: number) {
  const answer = await orUndefinedIfMissing(request(github, 'GET /pulls/{pull_number}', { pull_number }));
  return answer && toPull(answer.data);
}

/** One request, however large the pull request is. It gives no files if GitHub has lost the diff or cannot make it. */
export async function readFirstFiles(github: RepositoryClient, pull_number: number) {
  try {
    const { data, next } = await requestPage(github, 'GET /pulls/{pull_number}/files', { pull_number });
    return { files: v.parse(v.array(RestFileSchema), data), isWhole: !next };
  } catch (error) {
    if ([404, 410, 422].includes(statusOf(error) ?? 0)) return { files: [], isWhole: false };
    throw error;
  }
}

const PULLS_A_QUERY = 40;
const PathsSchema = v.object({
  repository: v.record(
    v.string(),
    v.object({
      number: v.number(),
      files: v.object({ totalCount: v.number(), nodes: v.array(v.object({ path: v.string() })) }),
    }),
  ),
});

/**
 * The paths that each pull request changes, forty to a request. It is a short cut, so a pull request is left out
 * if its list is cut or the query fails, as it does with no token or with a diff that takes GitHub too long.
 */
export async function readChangedPaths({ api, address }: RepositoryClient, numbers: number[]) {
  const paths = new Map<number, string[]>();
  for (let start = 0; start < numbers.length; start += PULLS_A_QUERY) {
    const fields = numbers
      .slice(start, start + PULLS_A_QUERY)
      .map(
        (number) =>
          `pull${number}: pullRequest(number: ${number}) { number files(first: 100) { totalCount nodes { path } } }`,
      );
    const query = `query ChangedPaths($owner: String!, $repo: String!) { repository(owner: $owner, name: $repo) { ${fields.join(' ')} } }`;
    const answer = await api.graphql(query, address).catch(() => undefined);
    if (!v.is(PathsSchema, answer)) break;
    for (const { number, files } of Object.values(answer.repository))
      if (files.nodes.length === files.totalCount)
        paths.set(
          number,
          files.nodes.map(({ path }) => path),
        );
  }
  return paths;
}
