import { type FileDiff, parseHunks } from '../code/diff.ts';
import { mapConcurrently } from '../core/concurrency.ts';
import { DeferredError, messageOf, recoverIf } from '../core/errors.ts';
import { markersIn } from '../core/marker.ts';
import { sameName } from '../core/subject.ts';
import { statusOf, ifRefused } from './errors.ts';
import type { RepositoryClient } from './repository.ts';
import { request, requestAll, requestPage } from './rest.ts';

export type PullRequest = Awaited<ReturnType<typeof readPullRequest>>;

export type Annotation = Awaited<ReturnType<typeof listAnnotations>>[number];

const STATUSES: Record<string, FileDiff['status']> = {
  added: 'added',
  copied: 'added',
  removed: 'removed',
  renamed: 'renamed',
};
const MAX_CHECK_RUNS = 10;

export async function readPullRequest(github: RepositoryClient, number: number) {
  const { data } = await request(github, 'GET /pulls/{pull_number}', { pull_number: number });
  return {
    number,
    /** The commit itself: a fork's branch name means nothing in this repository. */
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

/** A diff that is too large can also answer 500 or time out, which looks like an outage. */
export function mayBeTheDiff(error: unknown): boolean {
  return isDiffUnavailable(error) || (error instanceof DeferredError && error.reason === 'outage');
}

/**
 * Page by page, since GitHub refuses a large diff whole. It can list fewer than the pull request's `fileCount`:
 * 3,000 at most, and none when it cannot compute the diff.
 */
export async function listPullFiles(github: RepositoryClient, pull_number: number): Promise<FileDiff[]> {
  const listing = requestAll(github, 'GET /pulls/{pull_number}/files', { pull_number });
  const files = await listing.catch(recoverIf(isDiffUnavailable, []));
  return files.map(({ filename, previous_filename: previousPath, status, patch, changes }) => {
    const hunks = hunksOf(patch);
    return {
      path: filename,
      ...(status === 'renamed' && previousPath ? { previousPath } : {}),
      status: STATUSES[status] ?? 'modified',
      hunks,
      takesComments: hunks.length > 0,
      isOpaque: hunks.length === 0 && !(status === 'renamed' && changes === 0),
    };
  });
}

/** The base commit that the branch started from or last merged. Undefined past the 250 commits that GitHub lists. */
async function mergeBaseFromCommits(github: RepositoryClient, pull: PullRequest) {
  const commits = await requestAll(github, 'GET /pulls/{pull_number}/commits', { pull_number: pull.number });
  const own = commits.map(({ sha }) => sha);
  return commits
    .slice(0, own.indexOf(pull.head) + 1)
    .flatMap(({ parents }) => parents.map(({ sha }) => sha))
    .findLast((sha) => !own.includes(sha));
}

export async function readMergeBase(github: RepositoryClient, pull: PullRequest): Promise<string> {
  try {
    const basehead = `${pull.baseCommit}...${pull.head}`;
    const { data } = await request(github, 'GET /compare/{basehead}', { basehead, per_page: 1 });
    return data.merge_base_commit.sha;
  } catch (error) {
    const base = mayBeTheDiff(error) && (await mergeBaseFromCommits(github, pull));
    if (base) return base;
    throw error;
  }
}

/** Each commit's patch, in one request. Empty for a single commit, and undefined when GitHub finds them too large. */
export async function readCommitPatches(github: RepositoryClient, pull: PullRequest) {
  if (pull.commitCount < 2) return '';
  const fields = { pull_number: pull.number, mediaType: { format: 'patch' } };
  const isTooLarge = (error: unknown) => statusOf(error) === 406 || isDiffUnavailable(error);
  const answer = await request(github, 'GET /pulls/{pull_number}', fields).catch(
    recoverIf(isTooLarge, undefined),
  );
  return answer?.data as string | undefined;
}

/** The commits that a merge queue has made for it. */
export async function listQueuedCommits(github: RepositoryClient, { baseRef, number }: PullRequest) {
  const ref = `heads/gh-readonly-queue/${baseRef}/pr-${number}-`;
  const { data } = await request(github, 'GET /git/matching-refs/{ref}', { ref });
  return data.map(({ object }) => object.sha);
}

/** Two pull requests can have the same head commit, so ours carries the number as its `external_id`. */
export async function findOurCheckRun(github: RepositoryClient, number: number, name: string, ref: string) {
  const { data } = await requestPage(github, 'GET /commits/{ref}/check-runs', { ref, check_name: name });
  return data.check_runs.find(
    (run) => run.external_id === String(number) && sameName(`${run.app?.slug}[bot]`, github.botLogin),
  );
}

/** What the repository's own CI has reported on a commit so far. An installation may not have granted this read. */
export async function listAnnotations(github: RepositoryClient, ref: string) {
  const listed = await requestPage(github, 'GET /commits/{ref}/check-runs', { ref }).catch(
    ifRefused(undefined),
  );
  const runs = listed?.data.check_runs.filter((run) => run.output.annotations_count > 0) ?? [];
  const lists = await mapConcurrently(runs.slice(0, MAX_CHECK_RUNS), 4, async ({ id, name }) => {
    const page = await requestPage(github, 'GET /check-runs/{check_run_id}/annotations', {
      check_run_id: Number(id),
    });
    return page.data.map(({ path, start_line: line, annotation_level: level, message }) => ({
      check: name,
      path,
      line,
      isFailure: level === 'failure',
      message: message ?? '',
    }));
  }).catch(ifRefused([]));
  return lists.flat();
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

/** The latest hundred review threads. `markers` are those of the first comment, if we wrote it. */
export async function listThreads({ api, address }: RepositoryClient, number: number) {
  type Answer = { repository: { pullRequest: { reviewThreads: { nodes: Thread[] } } } };
  const answer = await api.graphql<Answer>(THREADS_QUERY, { ...address, number }).catch(ifRefused(undefined));
  return (answer?.repository.pullRequest.reviewThreads.nodes ?? []).map(({ isResolved, comments }) => ({
    isResolved,
    markers: comments.nodes.flatMap(({ body, viewerDidAuthor }) => (viewerDidAuthor ? markersIn(body) : [])),
  }));
}
