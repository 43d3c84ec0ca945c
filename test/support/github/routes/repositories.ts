import { objectId } from '../git-objects.ts';
import { found, HttpError, ok, type Answer } from '../http.ts';
import type { Json, Role } from '../model.ts';
import { repositoryJson, repositoryUrl, userJson } from '../render.ts';
import { route, type Call } from '../router.ts';
import { WRITERS } from '../world.ts';

const MAX_INLINE_BYTES = 1024 * 1024;
const COARSE_ROLES: Partial<Record<Role, Role>> = { maintain: 'write', triage: 'read' };

function entryJson({ github, repository }: Call, path: string, content: Buffer | undefined): Json {
  const self = `${repositoryUrl(github, repository)}/contents/${encodeURI(path)}`;
  const html = `${github.serverUrl}/${repository.fullName}/blob/HEAD/${encodeURI(path)}`;
  return {
    type: content ? 'file' : 'dir',
    name: path.split('/').at(-1),
    path,
    size: content?.length ?? 0,
    sha: objectId('blob', content ?? Buffer.from(path)),
    url: self,
    html_url: html,
    git_url: null,
    download_url: null,
    _links: { self, html, git: null },
  };
}

function getContent(call: Call, path = call.param('path')): Answer {
  const { history, defaultBranch } = call.repository;
  const ref = call.url.searchParams.get('ref') ?? defaultBranch;
  const sha = history.resolve(ref);
  if (!sha) throw new HttpError(404, `No commit found for the ref ${ref}`);
  const overlay = ref === defaultBranch || sha === history.head ? history.overlay : new Map<string, null>();
  const read = (path: string) =>
    overlay.has(path) ? (overlay.get(path) ?? undefined) : history.read(sha, path);
  const content = read(path);
  if (!content) {
    const folder = path && `${path}/`;
    const names = [...history.snapshot(sha).keys(), ...overlay.keys()]
      .filter((other) => other.startsWith(folder) && overlay.get(other) !== null)
      .map((other) => folder + other.slice(folder.length).split('/')[0]);
    found(names[0]);
    return ok([...new Set(names)].map((name) => entryJson(call, name, read(name))));
  }
  if (call.accept.includes('.raw')) {
    return {
      status: 200,
      headers: { 'content-type': 'application/vnd.github.raw; charset=utf-8' },
      body: content,
    };
  }
  const inline =
    content.length > MAX_INLINE_BYTES
      ? { encoding: 'none', content: '' }
      : { encoding: 'base64', content: content.toString('base64').replace(/.{1,60}/g, '$&\n') };
  return ok({ ...entryJson(call, path, content), ...inline });
}

function getReadme(call: Call): Answer {
  const { history } = call.repository;
  const paths = [...history.snapshot(found(history.head)).keys(), ...history.overlay.keys()];
  return getContent(call, found(paths.find((path) => /^(\.github\/|docs\/)?readme(\.\w+)?$/i.test(path))));
}

export const REPOSITORY_ROUTES = [
  route('repos/get', 'GET /repos/{owner}/{repo}', 'metadata', ({ github, repository }) => {
    const open = github.itemsOf(repository).filter(({ state }) => state === 'open').length;
    return ok({ ...repositoryJson(github, repository), open_issues: open, open_issues_count: open });
  }),
  route('repos/get-content', 'GET /repos/{owner}/{repo}/contents/{path}', 'contents', getContent),
  route('repos/get-readme', 'GET /repos/{owner}/{repo}/readme', 'contents', getReadme),
  route(
    'repos/get-collaborator-permission-level',
    'GET /repos/{owner}/{repo}/collaborators/{username}/permission',
    'metadata',
    (call) => {
      const { caller, github, repository } = call;
      if (caller.kind === 'anonymous') throw new HttpError(401, 'Requires authentication');
      if (caller.kind === 'user' && !WRITERS.includes(github.roleOf(repository, caller.login)))
        throw new HttpError(403, 'Must have push access to view collaborator permission.');
      const login = call.param('username');
      if (login === 'ghost') throw new HttpError(404, `${login} is not a user`);
      const role = login.endsWith('[bot]') ? 'none' : call.github.roleOf(call.repository, login);
      const role_name = role === 'none' ? '' : role;
      const user = { ...userJson(call.github, login), role_name };
      return ok({ permission: COARSE_ROLES[role] ?? role, role_name, user });
    },
  ),
];
