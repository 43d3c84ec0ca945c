import * as v from 'valibot';
import { holds, isGranted } from '../auth.ts';
import { found, HttpError, ok, paged, parseBody, type Answer } from '../http.ts';
import { timestamp, type Installation } from '../model.ts';
import { appJson, installationJson, repositoryJson, userJson } from '../render.ts';
import { route, type Call } from '../router.ts';

const TokenRequest = v.strictObject({
  repositories: v.optional(v.pipe(v.array(v.string()), v.maxLength(500))),
  repository_ids: v.optional(v.pipe(v.array(v.number()), v.maxLength(500))),
  permissions: v.optional(v.record(v.string(), v.picklist(['read', 'write']))),
});

function installationOf(call: Call): Installation {
  return found(call.github.installations.find(({ id }) => id === Number(call.param('installation_id'))));
}

function createToken(call: Call): Answer {
  const { github } = call;
  const installation = installationOf(call);
  if (installation.suspended) throw new HttpError(403, 'This installation has been suspended');
  const asked = parseBody(TokenRequest, call.body);
  const permissions = { metadata: 'read' as const, ...(asked.permissions ?? installation.permissions) };
  if (Object.entries(permissions).some(([name, level]) => !holds(installation.permissions, name, level))) {
    throw new HttpError(422, 'The permissions requested are not granted to this installation.');
  }
  const narrowed = [...(asked.repository_ids ?? []), ...(asked.repositories ?? [])].map((key) => {
    const repository = github.repositories.find(
      (one) => (one.id === key || one.name === key) && github.installationOf(one) === installation,
    );
    if (repository) return repository;
    const message =
      'There is at least one repository that does not exist or is not accessible to the parent installation.';
    throw new HttpError(422, message);
  });
  const repositoryIds = narrowed.length > 0 ? narrowed.map(({ id }) => id) : undefined;
  const { token, expiresAtMs } = call.auth.mint({ installation, permissions, repositoryIds });
  const body = {
    token,
    expires_at: timestamp(expiresAtMs),
    permissions,
    repository_selection: 'selected',
    ...(repositoryIds && { repositories: narrowed.map((one) => repositoryJson(github, one)) }),
  };
  return { status: 201, body };
}

function profile({ github }: Call, login: string): Answer {
  return ok({
    ...userJson(github, login),
    ...Object.fromEntries(
      ['name', 'company', 'blog', 'location', 'email', 'hireable', 'bio'].map((key) => [key, null]),
    ),
    ...Object.fromEntries(['public_repos', 'public_gists', 'followers', 'following'].map((key) => [key, 0])),
    user_view_type: 'public',
    created_at: github.timestamp(),
    updated_at: github.timestamp(),
  });
}

export const APP_ROUTES = [
  route('apps/get-authenticated', 'GET /app', 'app', ({ github }) =>
    ok({ ...appJson(github), installations_count: github.installations.length }),
  ),
  route('apps/list-installations', 'GET /app/installations', 'app', ({ github, url }) =>
    paged(url, github.installations, (installation) => installationJson(github, installation)),
  ),
  route('apps/get-installation', 'GET /app/installations/{installation_id}', 'app', (call) =>
    ok(installationJson(call.github, installationOf(call))),
  ),
  route(
    'apps/get-repo-installation',
    'GET /repos/{owner}/{repo}/installation',
    'app',
    ({ github, repository }) => ok(installationJson(github, found(github.installationOf(repository)))),
  ),
  route(
    'apps/create-installation-access-token',
    'POST /app/installations/{installation_id}/access_tokens',
    'app',
    createToken,
  ),
  route(
    'apps/list-repos-accessible-to-installation',
    'GET /installation/repositories',
    'installation',
    (call) => {
      const { github, caller, url } = call;
      const granted = github.repositories.filter((repository) => isGranted(github, caller, repository));
      return paged(
        url,
        granted,
        (repository) => repositoryJson(github, repository),
        (repositories) => ({ total_count: granted.length, repository_selection: 'selected', repositories }),
      );
    },
  ),
  route('users/get-authenticated', 'GET /user', 'user', (call) => profile(call, call.caller.login)),
  route('users/get-by-username', 'GET /users/{username}', 'anyone', (call) => {
    // Here every login exists that GitHub's rules allow.
    found(/^[a-z\d](-?[a-z\d]){0,38}(\[bot\])?$/i.test(call.param('username')));
    return profile(call, call.param('username'));
  }),
];
