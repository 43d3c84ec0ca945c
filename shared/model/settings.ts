/** The operator's model settings. No repository can change them. */
import * as v from 'valibot';
import { HttpUrl, parseEnvironment } from '../config/environment.ts';
import { InputError } from '../core/errors.ts';
import { JOB_ABORT_SECONDS } from '../core/limits.ts';
import type { Environment } from '../core/ports.ts';
import { priceOf, type Price } from './prices.ts';
import type { Tier } from './provider.ts';

const PROVIDERS = ['gemini', 'vertex', 'openai'] as const;
export type ProviderName = (typeof PROVIDERS)[number];

/** US dollars in one UTC day. */
export type DailyLimits = Record<keyof typeof LIMIT_VARIABLES, number>;

export type ModelSettings = ReturnType<typeof modelSettingsFrom>;

export const GEMINI_MODELS: Record<Tier, string> = {
  cheap: 'gemini-3.5-flash-lite',
  strong: 'gemini-3.8-flash',
};

export const LIMIT_VARIABLES = {
  overall: 'REPOKEEPER_DAILY_DOLLARS',
  repository: 'REPOKEEPER_DAILY_DOLLARS_PER_REPOSITORY',
  author: 'REPOKEEPER_DAILY_DOLLARS_PER_AUTHOR',
  item: 'REPOKEEPER_DAILY_DOLLARS_PER_ITEM',
};

const CAPACITY_VARIABLES = {
  maxOutputTokens: 'REPOKEEPER_MODEL_MAX_OUTPUT_TOKENS',
  contextTokens: 'REPOKEEPER_MODEL_CONTEXT_TOKENS',
  parallelRequests: 'REPOKEEPER_MODEL_PARALLEL_REQUESTS',
  timeoutSeconds: 'REPOKEEPER_MODEL_TIMEOUT_SECONDS',
};

/** Every setting of this file that is no key and no address. */
export const MODEL_VARIABLES = [
  'REPOKEEPER_MODEL_PROVIDER',
  ...['', '_CHEAP', '_STRONG'].flatMap((tier) => [
    `REPOKEEPER_MODEL${tier}`,
    `REPOKEEPER_MODEL_PRICE${tier}`,
  ]),
  ...Object.values(CAPACITY_VARIABLES),
  ...Object.values(LIMIT_VARIABLES),
];

const CAPACITY = {
  gemini: {
    contextTokens: 1_048_576,
    maxOutputTokens: 32_768,
    parallelRequests: 64,
    timeoutSeconds: undefined,
  },
  hosted: { contextTokens: 128_000, maxOutputTokens: 8192, parallelRequests: 16, timeoutSeconds: undefined },
  // Ollama serves one request at a time, and the rest would time out in its queue.
  local: { contextTokens: 32_768, maxOutputTokens: 8192, parallelRequests: 1, timeoutSeconds: 300 },
};

const AMOUNT = String.raw`\s*\d{1,9}(?:\.\d+)?\s*`;
const Text = v.pipe(v.string(), v.trim());
const Amount = v.pipe(
  v.string(),
  v.regex(new RegExp(`^${AMOUNT}$`), 'must be a plain number of dollars, such as 7.50'),
  v.transform(Number),
);
const Count = v.pipe(Text, v.regex(/^[1-9]\d{0,7}$/, 'must be a whole number above 0'), v.transform(Number));
const Seconds = v.pipe(
  Count,
  v.maxValue(JOB_ABORT_SECONDS, `must be at most ${JOB_ABORT_SECONDS}, a job's own limit`),
);
const PriceSchema = v.pipe(
  v.string(),
  v.regex(
    new RegExp(`^${AMOUNT}/${AMOUNT}/${AMOUNT}$`),
    'must be dollars for a million tokens as input/cached/output, such as 1.5/0.15/7.5',
  ),
  v.transform((text): Price => {
    const [input = 0, cached = 0, output = 0] = text.split('/').map(Number);
    return { input, cached, output };
  }),
);

function read<Value>(
  env: Environment,
  name: string,
  schema: v.GenericSchema<string, Value>,
): Value | undefined {
  return parseEnvironment(v.object({ [name]: v.optional(schema) }), { [name]: env[name] })[name];
}

export const setting = (env: Environment, name: string) => read(env, name, Text);
export const urlSetting = (env: Environment, name: string) => read(env, name, HttpUrl);

const PROVIDER_VARIABLES: Record<ProviderName, string> = {
  gemini: 'GEMINI_API_KEY',
  vertex: 'GOOGLE_GENAI_USE_VERTEXAI',
  openai: 'OPENAI_BASE_URL or OPENAI_API_KEY',
};

/** Undefined when there is none. Never guesses between two: code may not be allowed to reach one of them. */
export function providerNameFrom(env: Environment): ProviderName | undefined {
  const isSet = {
    gemini: setting(env, 'GEMINI_API_KEY'),
    vertex: /^(?:true|1)$/i.test(setting(env, 'GOOGLE_GENAI_USE_VERTEXAI') ?? ''),
    openai: setting(env, 'OPENAI_BASE_URL') ?? setting(env, 'OPENAI_API_KEY'),
  };
  const available = PROVIDERS.filter((name) => isSet[name]);
  const choice = setting(env, 'REPOKEEPER_MODEL_PROVIDER')?.toLowerCase();
  if (choice === 'none') return undefined;
  if (choice === undefined) {
    if (available.length <= 1) return available[0];
    const names = available.map((name) => `${name} (${PROVIDER_VARIABLES[name]})`).join(' and ');
    throw new InputError(
      `More than one model provider is set: ${names}. Choose with REPOKEEPER_MODEL_PROVIDER.`,
    );
  }
  const chosen = PROVIDERS.find((name) => name === choice);
  if (!chosen) throw new InputError(`REPOKEEPER_MODEL_PROVIDER must be ${PROVIDERS.join(', ')} or none.`);
  if (chosen === 'vertex' || isSet[chosen]) return chosen;
  throw new InputError(
    `REPOKEEPER_MODEL_PROVIDER is ${chosen}, but ${PROVIDER_VARIABLES[chosen]} is not set.`,
  );
}

export function dailyLimitsFrom(env: Environment): DailyLimits {
  return {
    overall: read(env, LIMIT_VARIABLES.overall, Amount) ?? 25,
    repository: read(env, LIMIT_VARIABLES.repository, Amount) ?? 10,
    author: read(env, LIMIT_VARIABLES.author, Amount) ?? 3,
    item: read(env, LIMIT_VARIABLES.item, Amount) ?? 1.5,
  };
}

function capacityFrom(env: Environment, usual: (typeof CAPACITY)[keyof typeof CAPACITY]) {
  const chosenOutput = read(env, CAPACITY_VARIABLES.maxOutputTokens, Count);
  const contextTokens =
    read(env, CAPACITY_VARIABLES.contextTokens, Count) ??
    Math.max(usual.contextTokens, 2 * (chosenOutput ?? 0));
  // Some servers refuse a request whose output could overflow their context.
  const maxOutputTokens = chosenOutput ?? Math.min(usual.maxOutputTokens, Math.ceil(contextTokens / 4));
  if (maxOutputTokens >= contextTokens) {
    throw new InputError(
      `${CAPACITY_VARIABLES.maxOutputTokens} leaves no room for a prompt in a context of ${contextTokens} tokens. Lower it, or raise ${CAPACITY_VARIABLES.contextTokens}.`,
    );
  }
  return {
    /** Prompt and output together. */
    contextTokens,
    /** Of one turn, thinking included. */
    maxOutputTokens,
    /** Stages under way at once, in one process. */
    parallelRequests: read(env, CAPACITY_VARIABLES.parallelRequests, Count) ?? usual.parallelRequests,
    /** For one stage. Undefined leaves it to the skill. */
    timeoutSeconds: read(env, CAPACITY_VARIABLES.timeoutSeconds, Seconds) ?? usual.timeoutSeconds,
  };
}

export function modelSettingsFrom(env: Environment, provider: ProviderName = 'gemini') {
  const isGemini = provider !== 'openai';
  const idOf = (tier: Tier) =>
    setting(env, `REPOKEEPER_MODEL_${tier.toUpperCase()}`) ??
    setting(env, 'REPOKEEPER_MODEL') ??
    (isGemini ? GEMINI_MODELS[tier] : undefined);
  const priceFor = (tier: Tier) =>
    read(env, `REPOKEEPER_MODEL_PRICE_${tier.toUpperCase()}`, PriceSchema) ??
    read(env, 'REPOKEEPER_MODEL_PRICE', PriceSchema) ??
    priceOf(idOf(tier));
  const isLocal = !isGemini && /^http:/i.test(setting(env, 'OPENAI_BASE_URL') ?? '');
  return {
    /** Undefined leaves the choice to an OpenAI-compatible endpoint. */
    ids: { cheap: idOf('cheap'), strong: idOf('strong') },
    prices: { cheap: priceFor('cheap'), strong: priceFor('strong') },
    ...capacityFrom(env, isGemini ? CAPACITY.gemini : CAPACITY[isLocal ? 'local' : 'hosted']),
    /** An OpenAI-compatible server on plain http, as no hosted one is. */
    isLocal,
    /** Gemini refuses a prompt that is too long. Other servers may cut it without a word. */
    mayCutPrompts: !isGemini,
    limits: dailyLimitsFrom(env),
  };
}
