/** Chooses the provider. Cheap to import: each SDK is loaded by the first stage that needs it. */
import { lazy } from '../core/concurrency.ts';
import { InputError } from '../core/errors.ts';
import type { Environment, ModelSource } from '../core/ports.ts';
import { createModelSource } from './model.ts';
import { dollarsFor } from './prices.ts';
import type { Provider, Tier, Tokens } from './provider.ts';
import {
  modelSettingsFrom,
  providerNameFrom,
  setting,
  urlSetting,
  type ModelSettings,
  type ProviderName,
} from './settings.ts';

/** Checks the settings now, and loads the SDK when called. */
function providerLoader(
  env: Environment,
  name: ProviderName,
  settings: ModelSettings,
): () => Promise<Provider> {
  const { ids } = settings;
  if (name === 'openai') {
    const baseUrl = urlSetting(env, 'OPENAI_BASE_URL');
    if (!baseUrl && !ids.cheap && !ids.strong) {
      throw new InputError(
        'OPENAI_API_KEY is set. Name a model in REPOKEEPER_MODEL, or set REPOKEEPER_MODEL_PROVIDER=none to run without one.',
      );
    }
    const endpoint = {
      baseUrl: baseUrl ?? 'https://api.openai.com/v1',
      apiKey: setting(env, 'OPENAI_API_KEY'),
    };
    return async () => (await import('./openai.ts')).openAiProvider(endpoint, settings);
  }
  const options =
    name === 'vertex'
      ? vertexOptions(env)
      : {
          vertexai: false,
          apiKey: setting(env, 'GEMINI_API_KEY'),
          httpOptions: { baseUrl: urlSetting(env, 'GOOGLE_GEMINI_BASE_URL') },
        };
  return async () => (await import('./gemini.ts')).geminiProvider(options, ids);
}

export function vertexOptions(env: Environment) {
  const common = { vertexai: true, httpOptions: { baseUrl: urlSetting(env, 'GOOGLE_VERTEX_BASE_URL') } };
  const project = setting(env, 'GOOGLE_CLOUD_PROJECT');
  // Not the function's region: the default models are served only globally or from a multi-region.
  if (project) return { ...common, project, location: setting(env, 'GOOGLE_CLOUD_LOCATION') ?? 'global' };
  const apiKey = setting(env, 'GOOGLE_API_KEY');
  if (apiKey) return { ...common, apiKey };
  throw new InputError('Vertex needs GOOGLE_CLOUD_PROJECT, or GOOGLE_API_KEY in express mode.');
}

function onFirstUse(make: () => Promise<Provider>): Provider {
  const load = lazy(make);
  return { load, generate: async (request, signal) => (await load()).generate(request, signal) };
}

/**
 * Undefined when no model is configured. Throws an `InputError` for settings that cannot work.
 * `notify` tells a person at a terminal why a stage is waiting.
 */
export function modelFromEnvironment(
  env: Environment,
  notify?: (line: string) => void,
): ModelSource | undefined {
  const recordPath = setting(env, 'REPOKEEPER_MODEL_RECORD');
  const replayPath = setting(env, 'REPOKEEPER_MODEL_REPLAY');
  if (recordPath && replayPath)
    throw new InputError('Set REPOKEEPER_MODEL_RECORD or REPOKEEPER_MODEL_REPLAY, not both.');
  const name = providerNameFrom(env);
  if (replayPath) {
    const replaying = onFirstUse(async () => (await import('./recording.ts')).replayingProvider(replayPath));
    const source = createModelSource(replaying, modelSettingsFrom(env, name));
    // It reports what the recorded run cost, and spends nothing.
    return { ...source, open: (run) => source.open({ ...run, account: undefined }) };
  }
  if (!name) return undefined;
  const settings = modelSettingsFrom(env, name);
  const load = providerLoader(env, name, settings);
  const record = async (path: string) =>
    (await import('./recording.ts')).recordingProvider(await load(), path);
  return createModelSource(onFirstUse(recordPath ? () => record(recordPath) : load), settings, notify);
}

/** What this many tokens would cost at the configured prices. Zero with no model, and in a replay. */
export function estimateDollars(env: Environment, work: (Partial<Tokens> & { tier: Tier })[]): number {
  const name = providerNameFrom(env);
  if (!name || setting(env, 'REPOKEEPER_MODEL_REPLAY')) return 0;
  const { prices } = modelSettingsFrom(env, name);
  return work.reduce((sum, tokens) => sum + dollarsFor(prices[tokens.tier], tokens), 0);
}
