import * as v from 'valibot';
/** A repository's long lists, a page at a time, so that a reader can stop and go on in a later task. */
import { digest } from '../core/hash.ts';
import type { Item } from '../core/subject.ts';
import { ifRefused } from './errors.ts';
import type { RepositoryClient } from './repository.ts';
import { toItems } from './rest-shapes.ts';
import { type Fields, request, requestPage } from './rest.ts';

export interface ListPage<Row> {
  rows: Row[];
  /** GitHub's own link to the next page. Deep pages cannot be asked for by number. */
  next: string | undefined;
}

export type ListedComment = Awaited<ReturnType<typeof listRecentComments>>['rows'][number];

/** To the second, as GitHub keeps its times. */
const sinceParameter = (timeMs: number) => `${new Date(timeMs).toISOString().slice(0, 19)}Z`;

export async function listItems(
  github: RepositoryClient,
  query: Fields<'GET /issues'>,
  link?: string,
): Promise<ListPage<Item>> {
  const { data, next } = await requestPage(github, 'GET /issues', query, link);
  return { rows: toItems(data), next };
}

/** Closed ones too, last changed first: a change during a walk then repeats a row, and never hides one. */
export const BY_CHANGE = { state: 'all', sort: 'updated', direction: 'desc' } as const;

export function listChangedItems(github: RepositoryClient, sinceMs: number, link?: string) {
  return listItems(github, { ...BY_CHANGE, since: sinceParameter(sinceMs) }, link);
}

export async function listRecentComments(
  github: RepositoryClient,
  list: 'comments' | 'threads',
  sinceMs: number,
  link?: string,
) {
  const query = { sort: 'created', direction: 'desc', since: sinceParameter(sinceMs) } as const;
  const route = list === 'threads' ? 'GET /pulls/comments' : 'GET /issues/comments';
  const { data, next } = await requestPage(github, route, query, link);
  const rows = data.map((comment) => ({
    number: Number(('issue_url' in comment ? comment.issue_url : comment.pull_request_url).split('/').at(-1)),
    body: comment.body ?? '',
    isFromBot: comment.user?.type === 'Bot',
    /** It answers another comment in a review thread. */
    isReply: 'in_reply_to_id' in comment && Boolean(comment.in_reply_to_id),
    createdAtMs: Date.parse(comment.created_at),
  }));
  return { rows, next };
}

/** Stands for the state of a repository's most recently changed items. */
export const PulseSchema = v.object({
  etag: v.optional(v.string()),
  /** Compared when the ETag differs, as it can with nothing changed but our token. */
  digest: v.string(),
  latestMs: v.optional(v.number()),
});
type Pulse = v.InferOutput<typeof PulseSchema>;

/** One request, which costs no rate limit when nothing has changed since `last`. */
export async function readPulse(github: RepositoryClient, last: Pulse | undefined): Promise<Pulse> {
  const headers = last?.etag ? { 'if-none-match': last.etag } : {};
  // More than one, since several items can change within the same second.
  return request(github, 'GET /issues', { ...BY_CHANGE, per_page: 10, headers }).then(
    ({ data, headers: { etag } }) => ({
      etag,
      digest: digest(
        data.map((row) => [row.number, row.updated_at, row.comments, row.state, row.title, row.body]),
      ),
      latestMs: data[0] && Date.parse(data[0].updated_at),
    }),
    last && ifRefused(last, 304),
  );
}
