/** What `doctor` asks GitHub about an App, wherever the App runs. */
import { compareWithManifest } from '../../infra/app-grants.ts';
import { readApp } from '../../infra/github-app.ts';
import { namesLabels, auditLabels } from '../../shared/config/audit.ts';
import { isAllowedOwner } from '../../shared/config/environment.ts';
import { configFrom, parseFiles } from '../../shared/config/load.ts';
import { formatProblem } from '../../shared/config/problems.ts';
import { failed, ok, runCheck, warning, type Check, type Finding } from '../../shared/core/check.ts';
import { mapConcurrently } from '../../shared/core/concurrency.ts';
import { messageOf } from '../../shared/core/errors.ts';
import { findOwnFile, findSharedFile } from '../../shared/github/config-files.ts';
import { readLabelNames } from '../../shared/github/reads.ts';
import { openRepository, repositoryClient, type GitHubApi } from '../../shared/github/repository.ts';
import type { GitHubAccess } from '../../shared/github/client.ts';

const REPOSITORIES_AT_ONCE = 8;

/** The configuration on the default branch, as these credentials see it. */
async function examineConfig(api: GitHubApi, fullName: string): Promise<Finding> {
  // Opened first: a repository that cannot be seen would read as one with no configuration file.
  const github = await openRepository(repositoryClient(api, fullName, ''));
  const [own, { file: shared }] = await Promise.all([findOwnFile(github), findSharedFile(github)]);
  const { mode } = configFrom({ own, shared });
  const { settings } = parseFiles({ own, shared });
  const remarks = namesLabels(settings) ? auditLabels(settings, await readLabelNames(github)) : [];
  if (remarks.length > 0)
    return (remarks.some(({ isFatal }) => isFatal) ? failed : warning)(remarks.map(formatProblem).join('\n'));
  return ok(`valid${mode === 'shadow' ? ', in shadow mode' : ''}${shared ? `, with ${shared.path}` : ''}`);
}

export function checkRepository(api: GitHubApi, fullName: string): Promise<Check> {
  return runCheck(`configuration of ${fullName}`, () => examineConfig(api, fullName));
}

async function examineWebhook(app: GitHubApi, expectedUrl: string | undefined): Promise<Finding> {
  const { url, secret } = (await app.request('GET /app/hook/config')).data;
  if (!url) return failed('the App has no webhook address');
  if (!secret) return failed('the App has no webhook secret, so every delivery is refused');
  if (!expectedUrl || new URL(url).origin === new URL(expectedUrl).origin)
    return ok(`GitHub delivers to ${url}`);
  return failed(`GitHub delivers to ${url}, not to ${expectedUrl}. Run \`repokeeper deploy\` again`);
}

interface AppSetup {
  github: GitHubAccess;
  app: GitHubApi;
  /** Undefined: the App's owner. */
  allowedOwners: string[] | undefined;
  /** Left out, the App is used from a terminal and needs no webhook. */
  webhook?: { expectedUrl?: string };
  /** `owner/name`. Empty means all. */
  only: string[];
}

export async function* checkApp({
  github,
  app: api,
  allowedOwners,
  webhook,
  only,
}: AppSetup): AsyncGenerator<Check> {
  try {
    const app = await readApp(api);
    yield { name: `App ${app.slug}`, ...app.grants };
    if (webhook) yield await runCheck("the App's webhook", () => examineWebhook(api, webhook.expectedUrl));

    const installations = await api.paginate('GET /app/installations', { per_page: 100 });
    if (installations.length === 0)
      yield { name: 'installations', ...warning(`none yet. Install it: ${app.installUrl}`) };
    const unseen = new Set(only.map((name) => name.toLowerCase()));
    for (const installation of installations) {
      const { id, account, suspended_at, html_url } = installation;
      const owner = account && 'login' in account ? account.login : '';
      const name = `installation on ${owner}`;
      if (suspended_at) yield { name, ...warning('is suspended') };
      else if (!isAllowedOwner(allowedOwners ?? [app.owner ?? ''], owner)) {
        yield { name, ...warning('is not served: it is not in REPOKEEPER_ALLOWED_OWNERS') };
      } else {
        yield { name, ...compareWithManifest(installation, `An owner has to accept that at ${html_url}`) };
        const names = (await github.api(id).paginate('GET /installation/repositories', { per_page: 100 }))
          .filter(({ archived, full_name }) =>
            only.length > 0 ? unseen.delete(full_name.toLowerCase()) : !archived,
          )
          .map(({ full_name }) => full_name);
        yield* await mapConcurrently(names, REPOSITORIES_AT_ONCE, (fullName) =>
          checkRepository(github.api(id), fullName),
        );
      }
    }
    for (const name of unseen)
      yield { name, ...failed(`the App does not serve it. Install it: ${app.installUrl}`) };
  } catch (error) {
    yield { name: 'App', ...failed(messageOf(error)) };
  }
}
