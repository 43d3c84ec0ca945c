import type { FileDiff } from '../code/diff.ts';
import { parseHunks } from '../code/diff.ts';
import { mapConcurrently } from '../core/concurrency.ts';
import { DeferredError, messageOf } from '../core/errors.ts';
import { markersIn } from '../core/marker.ts';
import { isRefusal, statusOf } from './errors.ts';
import type { RepositoryClient } from './repository.ts';

export interface PullRequest {
  number: number;
  /** The commit itself: a fork's branch name means nothing in this repository. */
  head: string;
  baseRef: string;
  baseCommit: string;
  fileCount: number;
  commitCount: number;
}

export interface Annotation {
  check: string;
  path: string;
  line: number;
  isFailure: boolean;
  message: string;
}

const STATUSES: Record<string, FileDiff['status']> = {
  added: 'added',
  copied: 'added',
  removed: 'removed',
  renamed: 'renamed',
};
const MAX_CHECK_RUNS = 10;

export async function readPullRequest(
  { api, address }: RepositoryClient,
  number: number,
): Promise<PullRequest> {
  const { data } = await api.request('GET /repos/{owner}/{repo}/pulls/{pull_number}', {
    ...address,
    pull_number: number,
  });
  return {
    number,
    head: data.head.sha,
    baseRef: data.base.ref,
    baseCommit: data.base.sha,
    fileCount: data.changed_files,
    commitCount: data.commits,
  };
}

function hunksOf(patch: string | undefined) {
  try {
    return patch ? parseHunks(patch) : [];
  } catch {
    // A patch that GitHub cut short counts as none, and git supplies the whole one.
    return [];
  }
}

/** GitHub gave up on computing a diff. Asking again does not help, and git can compute it. */
function isDiffUnavailable(error: unknown): boolean {
  return statusOf(error) === 422 || /taking too long to generate/i.test(messageOf(error));
}

/** A request that computes a diff answers 500 or times out on one that is too large. */
function mayBeTheDiff(error: unknown): boolean {
  return isDiffUnavailable(error) || (error instanceof DeferredError && error.reason === 'outage');
}

/**
 * Page by page, since GitHub refuses a large diff whole. It can list fewer than the pull request's `fileCount`:
 * 3,000 at most, and none when it cannot compute the diff.
 */
export async function listPullFiles({ api, address }: RepositoryClient, number: number): Promise<FileDiff[]> {
  const parameters = { ...address, pull_number: number, per_page: 100 };
  try {
    return await api.paginate('GET /repos/{owner}/{repo}/pulls/{pull_number}/files', parameters, (page) =>
      page.data.map(({ filename, previous_filename: previousPath, status, patch, changes }): FileDiff => {
        const hunks = hunksOf(patch);
        return {
          path: filename,
          ...(status === 'renamed' && previousPath ? { previousPath } : {}),
          status: STATUSES[status] ?? 'modified',
          hunks,
          takesComments: hunks.length > 0,
          isOpaque: hunks.length === 0 && !(status === 'renamed' && changes === 0),
        };
      }),
    );
  } catch (error) {
    if (isDiffUnavailable(error)) return [];
    throw error;
  }
}

/** The base commit that the branch started from or last merged. Undefined past the 250 commits that GitHub lists. */
async function mergeBaseFromCommits({ api, address }: RepositoryClient, pull: PullRequest) {
  const commits = await api.paginate('GET /repos/{owner}/{repo}/pulls/{pull_number}/commits', {
    ...address,
    pull_number: pull.number,
    per_page: 100,
  });
  const own = commits.map(({ sha }) => sha);
  return commits
    .slice(0, own.indexOf(pull.head) + 1)
    .flatMap(({ parents }) => parents.map(({ sha }) => sha))
    .findLast((sha) => !own.includes(sha));
}

export async function readMergeBase(github: RepositoryClient, pull: PullRequest): Promise<string> {
  try {
    const { data } = await github.api.request('GET /repos/{owner}/{repo}/compare/{basehead}', {
      ...github.address,
      basehead: `${pull.baseCommit}...${pull.head}`,
      per_page: 1,
    });
    return data.merge_base_commit.sha;
  } catch (error) {
    const base = mayBeTheDiff(error) && (await mergeBaseFromCommits(github, pull));
    if (base) return base;
    throw error;
  }
}

/** Each commit's patch, in one request. Empty for a single commit, and when GitHub finds them too large. */
export async function readCommitPatches(
  { api, address }: RepositoryClient,
  pull: PullRequest,
): Promise<string> {
  if (pull.commitCount < 2) return '';
  try {
    const { data } = await api.request('GET /repos/{owner}/{repo}/pulls/{pull_number}', {
      ...address,
      pull_number: pull.number,
      mediaType: { format: 'patch' },
    });
    return data as unknown as string;
  } catch (error) {
    if (statusOf(error) === 406 || mayBeTheDiff(error)) return '';
    throw error;
  }
}

/** For reads that a review can do without, and that an installation may not have granted. */
async function orNoneIfRefused<Row>(read: () => Promise<Row[]>): Promise<Row[]> {
  try {
    return await read();
  } catch (error) {
    if (isRefusal(error)) return [];
    throw error;
  }
}

/** What the repository's own CI has reported on a commit so far. */
export function listAnnotations({ api, address }: RepositoryClient, commit: string): Promise<Annotation[]> {
  return orNoneIfRefused(async () => {
    const { data } = await api.request('GET /repos/{owner}/{repo}/commits/{ref}/check-runs', {
      ...address,
      ref: commit,
      per_page: 100,
    });
    const runs = data.check_runs.filter((run) => run.output.annotations_count > 0).slice(0, MAX_CHECK_RUNS);
    const lists = await mapConcurrently(runs, 4, async (run) => {
      const page = await api.request('GET /repos/{owner}/{repo}/check-runs/{check_run_id}/annotations', {
        ...address,
        check_run_id: Number(run.id),
        per_page: 100,
      });
      return page.data.map(({ path, start_line: line, annotation_level: level, message }) => ({
        check: run.name,
        path,
        line,
        isFailure: level === 'failure',
        message: message ?? '',
      }));
    });
    return lists.flat();
  });
}

const THREADS_QUERY = `query ReviewThreads($owner: String!, $repo: String!, $number: Int!) {
  repository(owner: $owner, name: $repo) { pullRequest(number: $number) {
    reviewThreads(last: 100) { nodes { isResolved comments(first: 1) { nodes { body viewerDidAuthor } } } }
  } }
}`;

interface Thread {
  isResolved: boolean;
  comments: { nodes: { body: string; viewerDidAuthor: boolean }[] };
}

/** The marker keys of our inline comments whose threads a person has resolved, among the latest hundred. */
export function listResolvedMarkers({ api, address }: RepositoryClient, number: number): Promise<string[]> {
  return orNoneIfRefused(async () => {
    const { repository } = await api.graphql<{
      repository: { pullRequest: { reviewThreads: { nodes: Thread[] } } };
    }>(THREADS_QUERY, { ...address, number });
    return repository.pullRequest.reviewThreads.nodes
      .flatMap(({ isResolved, comments }) => (isResolved ? comments.nodes : []))
      .flatMap(({ body, viewerDidAuthor }) => (viewerDidAuthor ? markersIn(body) : []));
  });
}
