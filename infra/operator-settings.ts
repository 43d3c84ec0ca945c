/** The job's environment settings that an operator may choose at deploy. They are kept until changed. */
import { readSettings } from '../shared/config/settings.ts';
import { InputError } from '../shared/core/errors.ts';
import type { Environment } from '../shared/core/ports.ts';
import { MODEL_VARIABLES } from '../shared/model/settings.ts';
import { modelFromEnvironment } from '../shared/model/source.ts';
import type { Deployment } from './deployment.ts';

/** An address of a chat room or a workflow often holds its own token. */
export const SECRET_SETTINGS = [
  'GEMINI_API_KEY',
  'OPENAI_API_KEY',
  'REPOKEEPER_CHAT_URL',
  'REPOKEEPER_EVENT_SECRET',
  'REPOKEEPER_EVENT_URL',
];

export const PLAIN_SETTINGS = [
  'GITHUB_API_URL',
  'GITHUB_SERVER_URL',
  'GOOGLE_CLOUD_LOCATION',
  'GOOGLE_GEMINI_BASE_URL',
  'OPENAI_BASE_URL',
  'REPOKEEPER_ALLOWED_OWNERS',
  'REPOKEEPER_SHADOW',
  ...MODEL_VARIABLES,
];

const OTHER_PROVIDERS = ['GEMINI_API_KEY', 'OPENAI_API_KEY', 'OPENAI_BASE_URL'];

export interface SettingChanges {
  /** Each is `NAME=value`. */
  set: string[];
  /** Names. The values are taken from the environment, so that none is on a command line. */
  setSecret: string[];
  unset: string[];
}

type Chosen = Pick<Deployment, 'settings' | 'secretSettings'>;

/** Never echoes what follows the name: it may be a secret in the wrong place. */
function nameIn(argument: string): string {
  const [name = ''] = argument.split('=');
  if (PLAIN_SETTINGS.includes(name) || SECRET_SETTINGS.includes(name)) return name;
  const what = /^[A-Za-z_]{1,60}$/.test(name) ? name : 'That';
  throw new InputError(
    `${what} is not a setting.\nFor --set: ${PLAIN_SETTINGS.join(', ')}.\nFor --set-secret: ${SECRET_SETTINGS.join(', ')}.`,
  );
}

const valueIn = (argument: string) => argument.slice(nameIn(argument).length + 1).trim();

export function checkSettingChanges({ set, setSecret, unset }: SettingChanges): void {
  for (const argument of [...set, ...setSecret]) {
    const name = nameIn(argument);
    if (SECRET_SETTINGS.includes(name)) {
      if (argument === name && !set.includes(argument)) continue;
      throw new InputError(
        `${name} is a secret. Put it in the environment and pass only its name: --set-secret ${name}`,
      );
    }
    if (setSecret.includes(argument) || !valueIn(argument))
      throw new InputError(`Write it as --set ${name}=VALUE.`);
  }
  const contested = unset.map(nameIn).find((name) => [...set, ...setSecret].map(nameIn).includes(name));
  if (contested) throw new InputError(`${contested} is both set and unset.`);
}

/** Vertex, through the job's own account, unless the operator has named another provider. */
export function jobSettings({ settings, secretSettings }: Chosen): Record<string, string> {
  const hasOther = OTHER_PROVIDERS.some((name) => name in settings || secretSettings.includes(name));
  return hasOther ? settings : { ...settings, GOOGLE_GENAI_USE_VERTEXAI: 'true' };
}

/** Applies the changes and reads the result as the job will, so that a mistake stops the deploy and not the bot. */
export function changeSettings(before: Chosen, { set, setSecret, unset }: SettingChanges, env: Environment) {
  const secrets = Object.fromEntries(
    setSecret.map((name) => {
      const value = env[name]?.trim();
      if (!value)
        throw new InputError(
          `--set-secret ${name} takes its value from the environment, where ${name} is not set.`,
        );
      return [name, value];
    }),
  );
  const isKept = (name: string) => !unset.map(nameIn).includes(name);
  const settings = Object.fromEntries([
    ...Object.entries(before.settings).filter(([name]) => isKept(name)),
    ...set.map((argument) => [nameIn(argument), valueIn(argument)] as const),
  ]);
  const secretSettings = [...new Set([...before.secretSettings.filter(isKept), ...setSecret])];

  // Stored secrets were checked when they were set. An address passes for any of them.
  const stored = Object.fromEntries(secretSettings.map((name) => [name, 'https://stored.invalid']));
  const trial = {
    ...jobSettings({ settings, secretSettings }),
    ...stored,
    ...secrets,
    GITHUB_APP_ID: undefined,
  };
  readSettings(trial);
  modelFromEnvironment({ ...trial, GOOGLE_CLOUD_PROJECT: 'any' });
  return { settings, secretSettings, secrets };
}
