import { randomBytes } from 'node:crypto';
import { accessSync, constants, mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { connectWebhook, openApp } from '../../infra/github-app.ts';
import { registerApp, type AppRequest } from '../../infra/manifest-flow.ts';
import { readSettings } from '../../shared/config/settings.ts';
import { InputError, messageOf } from '../../shared/core/errors.ts';
import { withHost } from '../deploy/host.ts';
import type { Terminal } from '../terminal.ts';
import { appFileOf, withStoredApp, type StoredApp } from './stored-app.ts';

export interface CreateAppOptions extends Partial<Pick<AppRequest, 'organization' | 'browser'>> {
  appName?: string;
}

/** Does nothing once there is an App, so the same command line can start the server again. */
export async function createApp(
  terminal: Terminal,
  address: string,
  options: CreateAppOptions,
): Promise<void> {
  const settings = readSettings(withStoredApp(terminal));
  if (settings.app) return;
  if (!URL.canParse(address)) throw new InputError(`"${address}" is not an address.`);
  const file = appFileOf(terminal);
  // GitHub shows the key only once, so we first make sure that it can be stored.
  try {
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    accessSync(dirname(file), constants.W_OK);
  } catch (error) {
    throw new InputError(`Cannot keep the App's key in ${dirname(file)}: ${messageOf(error)}.`);
  }
  const webhookUrl = `${address.replace(/(\/webhook)?\/*$/, '')}/webhook`;
  await withHost(terminal, async (host) => {
    const connection = { ...settings, clock: host.clock };
    const { appId, privateKey, webhookSecret } = await registerApp(host, connection, {
      organization: options.organization,
      browser: options.browser ?? true,
      name: options.appName ?? `repokeeper-${new URL(address).hostname.replaceAll('.', '-')}`,
      webhookUrl,
      recovery:
        "Generate a key in the App's settings on GitHub, and set GITHUB_APP_ID and GITHUB_PRIVATE_KEY.",
    });
    const secret = terminal.env.GITHUB_WEBHOOK_SECRET || (webhookSecret ?? randomBytes(32).toString('hex'));
    const stored: StoredApp = {
      GITHUB_APP_ID: appId,
      GITHUB_PRIVATE_KEY: privateKey,
      GITHUB_WEBHOOK_SECRET: secret,
    };
    writeFileSync(file, `${JSON.stringify(stored, null, 2)}\n`, { mode: 0o600, flag: 'wx', flush: true });
    host.say(`The App's credentials are in ${file}, which only you can read.`);
    const app = await openApp(connection, appId, privateKey);
    if (secret !== webhookSecret) await connectWebhook(app, webhookUrl, secret);
    host.say(`Install it on your repositories: ${app.installUrl}`);
  });
}
