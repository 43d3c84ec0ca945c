import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { modelSettingsFrom, providerNameFrom } from '../../shared/model/settings.ts';
import { estimateDollars, modelFromEnvironment } from '../../shared/model/source.ts';
import { scratchFolder } from '../support/cli.ts';
import { reply, startGeminiServer } from '../support/model/index.ts';
import { CLASSIFY, EXPLORE, fileTool, ISSUE, open } from './stages.ts';

const GEMINI = { GEMINI_API_KEY: 'key' };
const BOTH = { ...GEMINI, OPENAI_BASE_URL: 'http://127.0.0.1:9/v1' };

test.each([{}, { GEMINI_API_KEY: ' ' }, { ...BOTH, REPOKEEPER_MODEL_PROVIDER: 'none' }])(
  '%j means no model',
  (env) => {
    expect(modelFromEnvironment(env)).toBeUndefined();
  },
);

test('warming up sends nothing, and leaves a fault for the first turn to report', async () => {
  const server = await startGeminiServer({});
  onTestFinished(() => server.close());
  const live = open(modelFromEnvironment(server.env));
  const broken = open(
    modelFromEnvironment({ REPOKEEPER_MODEL_REPLAY: join(scratchFolder(), 'absent.jsonl') }),
  );
  live.warmUp();
  broken.warmUp();

  await expect(broken.run(CLASSIFY, ISSUE)).rejects.toThrow('absent.jsonl');
  expect(server.requests).toEqual([]);
});

test.each([
  [BOTH, 'Choose with REPOKEEPER_MODEL_PROVIDER'],
  [{ ...GEMINI, GOOGLE_GENAI_USE_VERTEXAI: 'true' }, 'More than one'],
  [{ ...GEMINI, REPOKEEPER_MODEL_PROVIDER: 'openai' }, 'OPENAI_BASE_URL or OPENAI_API_KEY is not set'],
  [{ REPOKEEPER_MODEL_PROVIDER: 'other' }, 'must be gemini, vertex, openai or none'],
  [{ GOOGLE_GENAI_USE_VERTEXAI: 'true' }, 'GOOGLE_CLOUD_PROJECT'],
  [{ OPENAI_API_KEY: 'key' }, 'Name a model'],
  [{ OPENAI_BASE_URL: 'localhost:8000' }, 'OPENAI_BASE_URL: must be an http'],
  [{ ...GEMINI, REPOKEEPER_DAILY_DOLLARS: '$5' }, 'REPOKEEPER_DAILY_DOLLARS: must be a plain number'],
  [{ ...GEMINI, REPOKEEPER_MODEL_PARALLEL_REQUESTS: '0' }, 'must be a whole number above 0'],
  [{ ...GEMINI, REPOKEEPER_MODEL_TIMEOUT_SECONDS: '900' }, 'must be at most 480'],
  [
    { ...GEMINI, REPOKEEPER_MODEL_CONTEXT_TOKENS: '4096', REPOKEEPER_MODEL_MAX_OUTPUT_TOKENS: '4096' },
    'no room',
  ],
  [{ ...GEMINI, REPOKEEPER_MODEL_PRICE: '1,2' }, 'input/cached/output'],
])('refuses %j', (env, message) => {
  expect(() => modelFromEnvironment(env)).toThrow(message);
});

test('the operator settles which of two providers is used', () => {
  expect(providerNameFrom({ ...BOTH, REPOKEEPER_MODEL_PROVIDER: 'openai' })).toBe('openai');
});

test('a tier takes its own setting before the common one, and an unknown model is priced high', () => {
  const env = { REPOKEEPER_MODEL: 'unheard-of', REPOKEEPER_MODEL_CHEAP: 'gemini-3.8-flash' };
  expect(modelSettingsFrom(env).prices).toMatchObject({ cheap: { output: 7.5 }, strong: { output: 25 } });
});

test('estimates at the prices in force, and nothing without a model', () => {
  const work = [
    { tier: 'cheap', inputTokens: 1_000_000 },
    { tier: 'strong', outputTokens: 100_000 },
  ] as const;
  expect(estimateDollars(GEMINI, [...work])).toBeCloseTo(0.3 + 0.75);
  expect(estimateDollars({}, [...work])).toBe(0);
});

test('a recorded run replays with no key and the same usage, and a changed input is refused', async () => {
  const path = join(scratchFolder(), 'turns.jsonl');
  const server = await startGeminiServer({
    explore: [reply.call('view_file', { path: 'a.ts' }), { files: ['a.ts'] }],
  });
  onTestFinished(() => server.close());
  const input = { ...ISSUE, tools: [fileTool({ 'a.ts': 'private code' })] };
  const live = open(modelFromEnvironment({ ...server.env, REPOKEEPER_MODEL_RECORD: path }));
  const answer = await live.run(EXPLORE, input);

  const replayed = open(modelFromEnvironment({ REPOKEEPER_MODEL_REPLAY: path }));
  expect(await replayed.run(EXPLORE, input)).toEqual(answer);
  expect(replayed.usage()).toEqual(live.usage());
  expect(server.turns).toBe(2);
  expect(readFileSync(path, 'utf8')).not.toContain('private code');
  await expect(replayed.run(EXPLORE, { ...input, facts: 'More.' })).rejects.toThrow('Record it again');
});

test('names a recording that is missing or damaged', async () => {
  const folder = scratchFolder({ 'bad.jsonl': '\n{"formatVersion":2}' });
  const replay = (name: string) =>
    open(modelFromEnvironment({ REPOKEEPER_MODEL_REPLAY: join(folder, name) })).run(EXPLORE, ISSUE);
  await expect(replay('none.jsonl')).rejects.toThrow('Cannot read the model recording');
  await expect(replay('bad.jsonl')).rejects.toThrow('line 2: formatVersion');
});
