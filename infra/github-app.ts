/** Finds or creates the App. Its key goes from GitHub's answer to Secret Manager and is written nowhere else. */
import { randomBytes } from 'node:crypto';
import * as v from 'valibot';
import { readSettings } from '../shared/config/settings.ts';
import type { Finding } from '../shared/core/check.ts';
import { InputError, messageOf, PermanentError } from '../shared/core/errors.ts';
import { parseInput } from '../shared/core/validate.ts';
import { appAccess, type Connection } from '../shared/github/client.ts';
import type { GitHubApi } from '../shared/github/repository.ts';
import { compareWithManifest } from './app-grants.ts';
import { saveDeployment, type Site } from './deployment.ts';
import { registerApp } from './manifest-flow.ts';
import { expectedWebhookUrl } from './names.ts';
import { addSecret, ensureSecret, newestVersion, readSecret } from './secrets.ts';

export const PRIVATE_KEY = 'GITHUB_PRIVATE_KEY';
export const WEBHOOK_SECRET = 'GITHUB_WEBHOOK_SECRET';

const WITH_NEW_KEY = "Generate a key in the App's settings on GitHub, and add --private-key-file FILE";

export interface AppOptions {
  appId?: string;
  privateKey?: string;
  appName?: string;
  organization?: string;
  browser: boolean;
  rotateWebhookSecret?: boolean;
}

export interface App {
  /** Signed as the App itself. */
  api: GitHubApi;
  slug: string;
  /** Undefined when an enterprise owns it. */
  owner: string | undefined;
  installUrl: string;
  grants: Finding;
}

const AppSchema = v.object({
  slug: v.string(),
  html_url: v.string(),
  owner: v.object({ login: v.optional(v.string()) }),
  permissions: v.record(v.string(), v.string()),
  events: v.array(v.string()),
});

export async function readApp(api: GitHubApi): Promise<App> {
  const app = parseInput(AppSchema, (await api.request('GET /app')).data, "GitHub's description of the App");
  return {
    api,
    slug: app.slug,
    owner: app.owner.login,
    installUrl: `${app.html_url}/installations/new`,
    grants: compareWithManifest(app, 'Add that under "Permissions & events" in the App\'s settings.'),
  };
}

export function connectionOf({ gcloud, deployment }: Site) {
  const { GITHUB_API_URL, GITHUB_SERVER_URL } = deployment.settings;
  return { ...readSettings({ GITHUB_API_URL, GITHUB_SERVER_URL }), clock: gcloud.host.clock };
}

export function openApp(connection: Connection, appId: string, privateKey: string): Promise<App> {
  return readApp(appAccess(connection, { appId, privateKey }).app as GitHubApi);
}

function saveAppId(site: Site, appId: string): Promise<void> {
  return saveDeployment(site, { settings: { ...site.deployment.settings, GITHUB_APP_ID: appId } });
}

async function createApp(site: Site, options: AppOptions): Promise<App> {
  const { gcloud, project, deployment } = site;
  const connection = connectionOf(site);
  const { appId, privateKey, webhookSecret } = await registerApp(gcloud.host, connection, {
    organization: options.organization,
    browser: options.browser,
    name: options.appName ?? `repokeeper-${project.id}`,
    webhookUrl: expectedWebhookUrl(project, deployment.region),
    recovery: `${WITH_NEW_KEY} and --app-id ID.`,
  });
  // GitHub shows the key only once. Both are attempted, so that a failure of one loses nothing else.
  const failures: string[] = [];
  await addSecret(gcloud, PRIVATE_KEY, privateKey).catch((error: unknown) => {
    failures.push(`The App's key could not be stored: ${messageOf(error)}\n${WITH_NEW_KEY}.`);
  });
  await saveAppId(site, appId).catch((error: unknown) => {
    failures.push(`The App's id could not be stored: ${messageOf(error)}\nAdd --app-id ${appId}.`);
  });
  if (failures.length > 0) throw new PermanentError(failures.join('\n'));
  if (webhookSecret) await addSecret(gcloud, WEBHOOK_SECRET, webhookSecret);
  return openApp(connection, appId, privateKey);
}

async function findOrCreateApp(site: Site, options: AppOptions): Promise<App> {
  const { gcloud, deployment } = site;
  const appId = options.appId ?? deployment.settings.GITHUB_APP_ID;
  const storedVersion = await newestVersion(gcloud, PRIVATE_KEY);
  if (appId === undefined) {
    if (!options.privateKey && !storedVersion) return createApp(site, options);
    throw new InputError(
      "There is a key, but the id of its App is not known. Add --app-id ID, from the App's settings on GitHub.",
    );
  }
  const privateKey =
    options.privateKey ?? (storedVersion && (await readSecret(gcloud, PRIVATE_KEY, storedVersion)));
  if (!privateKey) throw new InputError(`No key is stored for App ${appId}. ${WITH_NEW_KEY}.`);
  // Tried before it is stored: a wrong key must not replace a working one.
  const app = await openApp(connectionOf(site), appId, privateKey);
  if (options.privateKey) await ensureSecret(gcloud, PRIVATE_KEY, privateKey);
  if (appId !== deployment.settings.GITHUB_APP_ID) await saveAppId(site, appId);
  return app;
}

export async function ensureApp(site: Site, options: AppOptions): Promise<App> {
  const { gcloud } = site;
  const app = await findOrCreateApp(site, options);
  if (app.grants.status === 'failed') throw new InputError(`The App ${app.slug} ${app.grants.detail}`);
  gcloud.host.say(`  The App ${app.slug} ${app.grants.detail}`);
  if (options.rotateWebhookSecret || !(await newestVersion(gcloud, WEBHOOK_SECRET))) {
    await addSecret(gcloud, WEBHOOK_SECRET, randomBytes(32).toString('hex'));
  }
  return app;
}

export async function connectWebhook(app: App, url: string, secret: string): Promise<void> {
  // Under `data`, because Octokit takes a parameter named `url` for the address of the request.
  const data = { url, secret, content_type: 'json', insecure_ssl: '0' };
  await app.api.request('PATCH /app/hook/config', { data });
}
