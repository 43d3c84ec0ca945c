/** The operator's settings. They come from the environment, never from a repository's file. */
import { createPrivateKey } from 'node:crypto';
import * as v from 'valibot';
import { InputError } from '../core/errors.ts';
import type { Environment } from '../core/ports.ts';
import { AllowedOwners, HttpUrl, parseEnvironment } from './environment.ts';

const Text = v.optional(v.pipe(v.string(), v.trim()));

/** Any other value is refused: a slip must not leave the bot live. */
const SwitchSchema = v.object({
  REPOKEEPER_SHADOW: v.pipe(
    v.optional(v.string(), 'false'),
    v.trim(),
    v.toLowerCase(),
    v.picklist(['true', '1', 'false', '0'], 'must be true or false'),
    v.transform((text) => text === 'true' || text === '1'),
  ),
});

export function readShadowSwitch(env: Environment): boolean {
  return parseEnvironment(SwitchSchema, env).REPOKEEPER_SHADOW;
}

export const SettingsSchema = v.object({
  ...SwitchSchema.entries,
  GITHUB_API_URL: v.optional(HttpUrl),
  GITHUB_SERVER_URL: v.optional(HttpUrl),
  GITHUB_ACTIONS: Text,
  GITHUB_TOKEN: Text,
  GITHUB_APP_ID: Text,
  GITHUB_PRIVATE_KEY: Text,
  REPOKEEPER_BOT_LOGIN: Text,
  REPOKEEPER_ALLOWED_OWNERS: AllowedOwners,
  REPOKEEPER_EVENT_URL: v.optional(HttpUrl),
  REPOKEEPER_EVENT_SECRET: Text,
  REPOKEEPER_CHAT_URL: v.optional(HttpUrl),
});

export type Settings = ReturnType<typeof readSettings>;

/** One address follows from the other, so an Enterprise token is never sent to github.com. */
function gitHubAddresses(api: string | undefined, server: string | undefined) {
  const [givenApi, givenServer] = [api, server].map((url) => url?.replace(/\/+$/, ''));
  const serverUrl =
    givenServer ?? givenApi?.replace(/\/api\/v3$/, '').replace('://api.', '://') ?? 'https://github.com';
  const hasApiHost = /^https:\/\/(github\.com|[\w-]+\.ghe\.com)$/.test(serverUrl);
  return {
    serverUrl,
    apiUrl: givenApi ?? (hasApiHost ? serverUrl.replace('://', '://api.') : `${serverUrl}/api/v3`),
  };
}

/** Left to the first request, a bad key would look like an outage at GitHub, and be retried for ever. */
function checkPrivateKey(text: string): void {
  if (!text.includes('PRIVATE KEY-----')) {
    throw new InputError("GITHUB_PRIVATE_KEY must hold the text of the App's .pem file, not its path.");
  }
  try {
    // Octokit also takes it on one line, as an environment file holds it.
    createPrivateKey(text.replaceAll('\\n', '\n'));
  } catch {
    throw new InputError(
      "GITHUB_PRIVATE_KEY is damaged. Give the App's whole .pem file, with its line breaks.",
    );
  }
}

export function readSettings(env: Environment) {
  const given = parseEnvironment(SettingsSchema, env);
  const { GITHUB_APP_ID: appId, GITHUB_PRIVATE_KEY: privateKey } = given;
  if (Boolean(appId) !== Boolean(privateKey))
    throw new InputError('Set both GITHUB_APP_ID and GITHUB_PRIVATE_KEY, or neither.');
  if (privateKey) checkPrivateKey(privateKey);
  if (given.REPOKEEPER_EVENT_URL && !given.REPOKEEPER_EVENT_SECRET) {
    throw new InputError('REPOKEEPER_EVENT_URL needs REPOKEEPER_EVENT_SECRET, which signs the events.');
  }
  return {
    ...gitHubAddresses(given.GITHUB_API_URL, given.GITHUB_SERVER_URL),
    token: given.GITHUB_TOKEN,
    app: appId && privateKey ? { appId, privateKey } : undefined,
    botLogin: given.REPOKEEPER_BOT_LOGIN,
    /** Undefined: the App's owner. */
    allowedOwners: given.REPOKEEPER_ALLOWED_OWNERS,
    channels: { event: given.REPOKEEPER_EVENT_URL, chat: given.REPOKEEPER_CHAT_URL },
    isWorkflow: given.GITHUB_ACTIONS === 'true',
    /** Every repository is in shadow mode, whatever its files say. */
    isShadow: given.REPOKEEPER_SHADOW,
    signingSecret: given.REPOKEEPER_EVENT_SECRET,
  };
}
