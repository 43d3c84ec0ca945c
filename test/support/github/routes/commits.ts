import { changedFiles } from '../diffs.ts';
import { found, HttpError, ok, paged, pageOf, timeParameter, type Answer } from '../http.ts';
import { timestamp } from '../model.ts';
import { commitJson, fileJson } from '../render-pulls.ts';
import { repositoryUrl } from '../render.ts';
import { route, type Call } from '../router.ts';

const MAX_FILES = 300;
const MAX_COMPARED_COMMITS = 250;

function refJson({ github, repository }: Call, ref: string, sha: string) {
  const base = `${repositoryUrl(github, repository)}/git`;
  const object = { type: 'commit', sha, url: `${base}/commits/${sha}` };
  return { ref, node_id: `REF_${sha}`, url: `${base}/${ref}`, object };
}

function listCommits({ github, repository, url }: Call): Answer {
  const { history } = repository;
  if (!history.head) throw new HttpError(409, 'Git Repository is empty.');
  const { page, size } = pageOf(url);
  const bounds = ['since', 'until'].flatMap((name) => {
    const ms = timeParameter(url, name);
    return ms === undefined ? [] : `--${name}=${timestamp(ms)}`;
  });
  const start = found(history.resolve(url.searchParams.get('sha') ?? 'HEAD'));
  const paths = url.searchParams.getAll('path').map((path) => `:(literal)${path}`);
  // One more than the page needs is enough to know that there is a next one.
  const commits = history.log([`-${page * size + 1}`, ...bounds, start, '--', ...paths]);
  return paged(url, commits, (commit) => commitJson(github, repository, commit));
}

function getCommit(call: Call): Answer {
  const { github, repository } = call;
  const sha = repository.history.resolve(call.param('ref'));
  if (!sha) throw new HttpError(422, `No commit found for SHA: ${call.param('ref')}`);
  if (call.accept.includes('.sha')) {
    const headers = { 'content-type': 'application/vnd.github.sha; charset=utf-8' };
    return { status: 200, headers, body: Buffer.from(sha) };
  }
  const commit = repository.history.show(sha);
  const files = changedFiles(repository.history, commit.parents[0], sha).slice(0, MAX_FILES);
  return ok({
    ...commitJson(github, repository, commit),
    files: files.map((file) => fileJson(github, repository, sha, file)),
  });
}

function compare(call: Call): Answer {
  const { github, repository, url } = call;
  const { history } = repository;
  const [baseName = '', headName = ''] = call.param('basehead').split('...');
  const [base, head] = [found(history.resolve(baseName)), found(history.resolve(headName))];
  const mergeBase = history.mergeBase(base, head);
  if (!mergeBase) throw new HttpError(404, `No common ancestor between ${baseName} and ${headName}.`);
  const ahead = history.between(base, head);
  const behind = mergeBase === base ? 0 : history.between(head, base).length;
  const { page, size } = url.searchParams.has('per_page')
    ? pageOf(url)
    : { page: 1, size: MAX_COMPARED_COMMITS };
  const files = page === 1 ? changedFiles(history, mergeBase, head).slice(0, MAX_FILES) : [];
  const html = `${github.serverUrl}/${repository.fullName}/compare/${base}...${head}`;
  return ok({
    url: `${repositoryUrl(github, repository)}/compare/${base}...${head}`,
    html_url: html,
    permalink_url: html,
    diff_url: `${html}.diff`,
    patch_url: `${html}.patch`,
    base_commit: commitJson(github, repository, history.show(base)),
    merge_base_commit: commitJson(github, repository, history.show(mergeBase)),
    status: ahead.length > 0 ? (behind > 0 ? 'diverged' : 'ahead') : behind > 0 ? 'behind' : 'identical',
    ahead_by: ahead.length,
    behind_by: behind,
    total_commits: ahead.length,
    commits: ahead
      .slice((page - 1) * size, page * size)
      .map((commit) => commitJson(github, repository, commit)),
    files: files.map((file) => fileJson(github, repository, head, file)),
  });
}

export const COMMIT_ROUTES = [
  route('repos/list-commits', 'GET /repos/{owner}/{repo}/commits', 'contents', listCommits),
  route('repos/get-commit', 'GET /repos/{owner}/{repo}/commits/{ref}', 'contents', getCommit),
  route(
    'repos/compare-commits-with-basehead',
    'GET /repos/{owner}/{repo}/compare/{basehead}',
    'contents',
    compare,
  ),
  route('repos/get-branch', 'GET /repos/{owner}/{repo}/branches/{branch}', 'contents', (call) => {
    const { github, repository } = call;
    const name = call.param('branch');
    const sha = repository.history.resolve(`refs/heads/${name}`);
    if (!sha) throw new HttpError(404, 'Branch not found');
    const self = `${repositoryUrl(github, repository)}/branches/${name}`;
    return ok({
      name,
      commit: commitJson(github, repository, repository.history.show(sha)),
      protected: false,
      protection: { enabled: false },
      protection_url: `${self}/protection`,
      _links: { self, html: `${github.serverUrl}/${repository.fullName}/tree/${name}` },
    });
  }),
  route('git/get-ref', 'GET /repos/{owner}/{repo}/git/ref/{ref}', 'contents', (call) => {
    const { history } = call.repository;
    if (!history.head) throw new HttpError(409, 'Git Repository is empty.');
    const ref = `refs/${call.param('ref')}`;
    return ok(refJson(call, ref, found(history.resolve(ref))));
  }),
  route('git/list-matching-refs', 'GET /repos/{owner}/{repo}/git/matching-refs/{ref}', 'contents', (call) => {
    const refs = [...call.repository.history.refs()];
    const matching = refs.filter(([ref]) => ref.startsWith(`refs/${call.param('ref')}`));
    return ok(matching.map(([ref, sha]) => refJson(call, ref, sha)));
  }),
];
