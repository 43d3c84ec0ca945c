import { findSite } from '../../infra/deployment.ts';
import { connectionOf, PRIVATE_KEY } from '../../infra/github-app.ts';
import type { Host } from '../../infra/host.ts';
import { deployedWebhook, ping, pingDeployment } from '../../infra/ping.ts';
import { readSecret } from '../../infra/secrets.ts';
import { checkWorkflows } from '../../infra/workflow/checks.ts';
import { readSettings } from '../../shared/config/settings.ts';
import { describeCheck, failed, hasFailed, warning, type Check } from '../../shared/core/check.ts';
import { InputError, messageOf } from '../../shared/core/errors.ts';
import { requireRepositoryName } from '../../shared/core/task.ts';
import { MINUTE_MS } from '../../shared/core/time.ts';
import { appAccess } from '../../shared/github/client.ts';
import { repositoryClient, type GitHubApi } from '../../shared/github/repository.ts';
import { checkRuntime } from '../../shared/runner/ping.ts';
import { EXIT } from '../failure.ts';
import { repositoryOfRemote } from '../remote.ts';
import { withLocalServices, type LocalServices } from '../local.ts';
import { print, printJson } from '../output.ts';
import { withStoredApp } from '../serve/stored-app.ts';
import type { Terminal, Flags } from '../terminal.ts';
import { checkApp, checkRepository } from './app-checks.ts';
import { withHost } from '../deploy/host.ts';

/** Long enough for a cold start and both model calls. */
const ANSWER_MS = 4 * MINUTE_MS;

const SHADOW_SWITCH = {
  name: 'shadow mode',
  ...warning('REPOKEEPER_SHADOW is on, so nothing is written to GitHub'),
};

export async function* checkDeployed(host: Host, projectId: string, only: string[]): AsyncGenerator<Check> {
  const site = await findSite(host, projectId);
  const { gcloud, project, deployment } = site;
  const { GITHUB_APP_ID: appId, REPOKEEPER_ALLOWED_OWNERS, REPOKEEPER_SHADOW } = deployment.settings;
  if (!deployment.queueSuffix || !appId) {
    yield {
      name: 'deployment',
      ...failed(`is stopped or unfinished. Run: repokeeper deploy --project ${project.id}`),
    };
    return;
  }
  let expectedUrl: string | undefined;
  try {
    const webhook = await deployedWebhook(site, deployment.connectedSecretVersion);
    expectedUrl = webhook.url;
    yield* await pingDeployment(site, webhook, { acceptMs: MINUTE_MS, answerMs: ANSWER_MS });
  } catch (error) {
    yield { name: 'deployment', ...failed(messageOf(error)) };
  }
  const github = appAccess(connectionOf(site), { appId, privateKey: await readSecret(gcloud, PRIVATE_KEY) });
  const { allowedOwners, isShadow } = readSettings({ REPOKEEPER_ALLOWED_OWNERS, REPOKEEPER_SHADOW });
  if (isShadow) yield SHADOW_SWITCH;
  yield* checkApp({ github, app: github.app as GitHubApi, allowedOwners, webhook: { expectedUrl }, only });
}

function serverUrl({ env }: Terminal): string {
  const host = !env.HOST || ['0.0.0.0', '::'].includes(env.HOST) ? '127.0.0.1' : env.HOST;
  return `http://${host.includes(':') ? `[${host}]` : host}:${env.PORT || 3000}/webhook`;
}

async function* checkLocal(
  terminal: Terminal,
  services: LocalServices,
  only: string[],
  url?: string,
): AsyncGenerator<Check> {
  const { github, store, clock, settings } = services;
  const secret = withStoredApp(terminal).GITHUB_WEBHOOK_SECRET;
  if (url && !secret) throw new InputError('--url needs GITHUB_WEBHOOK_SECRET, to sign the ping.');
  // A server that answers has made the runtime checks itself, with its own settings.
  const pinged = secret
    ? await ping({ url: url ?? serverUrl(terminal), secret }, store, clock, {
        acceptMs: 0,
        answerMs: ANSWER_MS,
      })
    : [];
  yield* pinged;
  if (pinged[0]?.status !== 'ok') yield* await checkRuntime(services);
  if (settings.isShadow) yield SHADOW_SWITCH;

  if (github.app) {
    yield* checkApp({
      github,
      app: github.app,
      allowedOwners: settings.allowedOwners,
      webhook: secret ? {} : undefined,
      only,
    });
    return;
  }
  const here =
    only.length === 0 &&
    settings.token &&
    (await repositoryOfRemote(terminal, terminal.cwd).catch(() => undefined));
  const names = here ? [here] : only;
  if (names.length === 0)
    yield {
      name: 'configuration',
      ...warning('no repository was checked. Name one: repokeeper doctor owner/name'),
    };
  for (const name of names) {
    yield await checkRepository(github.api(0), name);
    yield* checkWorkflows(repositoryClient(github.api(0), name, ''), services.jobs);
  }
}

async function report(
  terminal: Terminal,
  pending: AsyncIterable<Check>,
  json: boolean | undefined,
): Promise<void> {
  const checks: Check[] = [];
  for await (const check of pending) {
    checks.push(check);
    print(json ? terminal.stderr : terminal.stdout, describeCheck(check));
  }
  if (json) printJson(terminal, { ok: !hasFailed(checks), checks });
  if (hasFailed(checks)) terminal.exitCode = EXIT.needsPerson;
}

export function runDoctor(
  terminal: Terminal,
  only: string[],
  { project, url, json }: Flags & { url?: string },
): Promise<void> {
  only.forEach(requireRepositoryName);
  if (project && url)
    throw new InputError('Pass --project for a deployment or --url for a server on this machine, not both.');
  if (project)
    return withHost(terminal, (host) => report(terminal, checkDeployed(host, project, only), json));
  return withLocalServices(
    terminal,
    (services) => report(terminal, checkLocal(terminal, services, only, url), json),
    { prefer: 'app' },
  );
}
