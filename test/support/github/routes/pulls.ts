import * as v from 'valibot';
import { filesOf } from '../diffs.ts';
import { found, HttpError, ok, ordered, paged, parseBody, validationFailed, type Answer } from '../http.ts';
import { isPullRequest } from '../model.ts';
import { commitJson, fileJson, fullPullJson, pullJson } from '../render-pulls.ts';
import { route, type Call } from '../router.ts';
import { inState } from './issues.ts';

export const PULL = '/repos/{owner}/{repo}/pulls/{pull_number}';
const MAX_LISTED_FILES = 3000;
const MAX_LISTED_COMMITS = 250;

const PullUpdate = v.strictObject({
  title: v.optional(v.string()),
  body: v.optional(v.string()),
  state: v.optional(v.picklist(['open', 'closed'])),
});

function wholeDiff({ pullRequest }: Call): Answer {
  const files = filesOf(pullRequest);
  const sections = files.map(({ filename, previous_filename: previous = filename, status, patch }) => {
    const from = status === 'added' ? '/dev/null' : `a/${previous}`;
    const to = status === 'removed' ? '/dev/null' : `b/${filename}`;
    return `diff --git a/${previous} b/${filename}\n${patch ? `--- ${from}\n+++ ${to}\n${patch}\n` : ''}`;
  });
  const body = Buffer.from(sections.join(''));
  const lines = files.reduce((sum, file) => sum + file.additions + file.deletions, 0);
  if (files.length > 300 || lines > 20_000 || body.length > 1024 * 1024) {
    const errors = [{ resource: 'PullRequest', field: 'diff', code: 'too_large' }];
    throw new HttpError(406, 'Sorry, the diff exceeded the maximum size.', {}, { errors });
  }
  return { status: 200, headers: { 'content-type': 'application/vnd.github.diff; charset=utf-8' }, body };
}

function commitPatches({ pullRequest: { repository, pull } }: Call): Answer {
  const text = repository.history.git(['format-patch', '--stdout', `${pull.baseSha}..${pull.headSha}`]);
  const headers = { 'content-type': 'application/vnd.github.patch; charset=utf-8' };
  return { status: 200, headers, body: Buffer.from(text) };
}

function listPulls(call: Call): Answer {
  const { github, repository } = call;
  found(repository.hasPullRequests);
  const url = new URL(call.url);
  // Unlike the issues list, this one has no `since`.
  url.searchParams.delete('since');
  const base = url.searchParams.get('base');
  const pulls = github
    .itemsOf(repository)
    .filter(isPullRequest)
    .filter((item) => inState(call, item) && (base === null || item.pull.baseRef === base));
  const direction = url.searchParams.get('sort') === 'updated' ? 'asc' : 'desc';
  return paged(url, ordered(url, pulls, direction), (item) => pullJson(github, item));
}

function updatePull({ github, pullRequest, caller, body }: Call): Answer {
  const { state, ...edit } = parseBody(PullUpdate, body);
  if (state === 'open' && pullRequest.pull.mergedAt) {
    throw validationFailed({ resource: 'PullRequest', field: 'state', code: 'invalid' });
  }
  github.editIssue(pullRequest, { ...edit, by: caller.login });
  if (state === 'closed') github.closeItem(pullRequest, caller.login);
  if (state === 'open') github.reopenItem(pullRequest, caller.login);
  return ok(fullPullJson(github, pullRequest));
}

export const PULL_ROUTES = [
  route('pulls/list', 'GET /repos/{owner}/{repo}/pulls', 'pull_requests', listPulls),
  route('pulls/get', `GET ${PULL}`, 'pull_requests', (call) =>
    call.accept.includes('.patch')
      ? commitPatches(call)
      : call.accept.includes('.diff')
        ? wholeDiff(call)
        : ok(fullPullJson(call.github, call.pullRequest)),
  ),
  route('pulls/update', `PATCH ${PULL}`, 'pull_requests', updatePull),
  route('pulls/list-files', `GET ${PULL}/files`, 'pull_requests', ({ github, pullRequest: item, url }) =>
    paged(url, filesOf(item).slice(0, MAX_LISTED_FILES), (file) =>
      fileJson(github, item.repository, item.pull.headSha, file),
    ),
  ),
  route(
    'pulls/list-commits',
    `GET ${PULL}/commits`,
    'pull_requests',
    ({ github, pullRequest: item, url }) => {
      const commits = item.timeline.flatMap((entry) => (entry.kind === 'commit' ? entry.commit : []));
      return paged(url, commits.slice(0, MAX_LISTED_COMMITS), (commit) =>
        commitJson(github, item.repository, commit),
      );
    },
  ),
  route(
    'repos/list-pull-requests-associated-with-commit',
    'GET /repos/{owner}/{repo}/commits/{commit_sha}/pulls',
    'pull_requests',
    (call) => {
      const sha = found(call.repository.history.resolve(call.param('commit_sha')));
      const pulls = call.github
        .itemsOf(call.repository)
        .filter(isPullRequest)
        .filter(({ timeline }) =>
          timeline.some((entry) => entry.kind === 'commit' && entry.commit.sha === sha),
        );
      return paged(call.url, pulls, (item) => pullJson(call.github, item));
    },
  ),
];
