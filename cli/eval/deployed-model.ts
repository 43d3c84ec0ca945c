import { findSite, type Deployment } from '../../infra/deployment.ts';
import { jobSettings, PLAIN_SETTINGS } from '../../infra/operator-settings.ts';
import { InputError } from '../../shared/core/errors.ts';
import type { Environment } from '../../shared/core/ports.ts';
import { withHost } from '../deploy/host.ts';
import type { Terminal } from '../terminal.ts';

const KEYS = ['GEMINI_API_KEY', 'OPENAI_API_KEY'];
const MODEL_SETTINGS = [
  ...PLAIN_SETTINGS.filter((name) => /^(?:GOOGLE_|OPENAI_|REPOKEEPER_MODEL)/.test(name)),
  'GOOGLE_GENAI_USE_VERTEXAI',
];

/**
 * Replaces every model setting of this shell by the deployment's. Keys stay in Secret Manager: the shell gives
 * its own, and one that the deployment does not use is dropped, so that it reaches no endpoint it was not made for.
 */
export function modelSettingsOf(
  deployment: Pick<Deployment, 'settings' | 'secretSettings'>,
  project: string,
  env: Environment,
): Environment {
  const settings = jobSettings(deployment);
  const keys = KEYS.filter((name) => deployment.secretSettings.includes(name));
  const missing = keys.find((name) => !env[name]);
  if (missing)
    throw new InputError(`The deployment in ${project} uses ${missing}. Set it in this shell too.`);
  return {
    ...Object.fromEntries(MODEL_SETTINGS.map((name) => [name, settings[name]])),
    ...Object.fromEntries(KEYS.map((name) => [name, keys.includes(name) ? env[name] : undefined])),
    GOOGLE_CLOUD_PROJECT: project,
  };
}

export async function deployedModel(terminal: Terminal, project: string): Promise<Environment> {
  const { deployment } = await withHost(terminal, (host) => findSite(host, project));
  return modelSettingsOf(deployment, project, terminal.env);
}
