import { OAuth2Client } from 'google-auth-library';
import { describe, expect, test } from 'vitest';
import { HOUR_MS } from '../../shared/core/time.ts';
import { geminiProvider } from '../../shared/model/gemini.ts';
import { modelSettingsFrom } from '../../shared/model/settings.ts';
import { createModelSource } from '../../shared/model/model.ts';
import { modelFromEnvironment, vertexOptions } from '../../shared/model/source.ts';
import { reply, startGeminiServer, startOpenAiServer } from '../support/model/index.ts';
import { BUG, CLASSIFY, connect, EXPLORE, fileTool, HURRY, ISSUE, open } from './stages.ts';

describe.each([
  ['Gemini', startGeminiServer, 'GEMINI_API_KEY'],
  ['an OpenAI-compatible endpoint', startOpenAiServer, 'OPENAI_API_KEY'],
])('%s', (_name, start, keyVariable) => {
  test('answers a stage without tools in one turn, and prices every kind of token', async () => {
    const tokens = { inputTokens: 3000, cachedTokens: 1000, outputTokens: 100, thinkingTokens: 400 };
    const prices = { REPOKEEPER_MODEL_PRICE_CHEAP: '2/1/10' };
    const { model } = await connect(start({ classify: reply.costing(tokens, BUG) }), prices);

    expect(await model.run(CLASSIFY, ISSUE)).toEqual(BUG);
    expect(model.usage()).toEqual({ turns: 1, ...tokens, dollars: 0.01 });
  });

  test('keeps a history the service accepts through parallel, denied and refused calls', async () => {
    const calls = reply.calls({ name: 'view_file', input: { path: 'a.ts' } }, { name: 'shell', input: {} });
    const { server, model } = await connect(
      start({ explore: [calls, calls, { files: 1 }, { files: ['a.ts'] }] }),
    );

    const answer = await model.run(EXPLORE, { ...ISSUE, tools: [fileTool({ 'a.ts': 'let a;' })] });

    expect(answer).toEqual({ files: ['a.ts'] });
    expect(server.requests.map(({ mustAnswer }) => mustAnswer)).toEqual([false, false, true, true]);
    expect(server.requests[1]?.toolResults.map(({ isError }) => isError)).toEqual([false, true]);
  });

  test.each(['', 'I think it is a bug.'])('asks again after the reply %j', async (text) => {
    const { model } = await connect(start({ classify: [text, BUG] }));
    expect(await model.run(CLASSIFY, ISSUE)).toEqual(BUG);
  });

  test.each([
    [reply.status(503), { reason: 'outage' }],
    [reply.status(429, { retryAfterSeconds: 600 }), { reason: 'rate-limit', retryAfterMs: 600_000 }],
    [reply.status(403), { reason: 'configuration', retryAfterMs: HOUR_MS }],
    [
      reply.status(413, { message: 'Too long' }),
      { reason: 'configuration', message: expect.stringContaining('Too long') },
    ],
    [reply.blocked(), { name: 'ModelAnswerError', message: expect.stringContaining('was blocked') }],
    [
      reply.cutOff(JSON.stringify(BUG)),
      { name: 'ModelAnswerError', message: expect.stringContaining('cut off') },
    ],
  ])('sorts failure %#, after one request', async (failure, expected) => {
    const { server, model } = await connect(start({ classify: failure }));
    await expect(model.run(CLASSIFY, ISSUE)).rejects.toMatchObject(expected);
    expect(server.turns).toBe(1);
  });

  test.each([{ [keyVariable]: 'not-the-right-one' }, { REPOKEEPER_MODEL: 'gemini-2.0-flash' }])(
    'puts work off, without costing an attempt or quoting the key, given %j',
    async (env) => {
      const { model } = await connect(start({ classify: BUG }), env);
      await expect(model.run(CLASSIFY, ISSUE)).rejects.toMatchObject({
        reason: 'configuration',
        message: expect.not.stringContaining('not-the-right-one'),
      });
    },
  );

  test('puts work off when the connection is refused', async () => {
    const { server, model } = await connect(start({}));
    await server.close();
    await expect(model.run(CLASSIFY, ISSUE)).rejects.toMatchObject({ reason: 'outage' });
    expect(model.usage().turns).toBe(0);
  });

  test('counts a time-out as a failure, not as an outage', async () => {
    const hurry = reply.after(30_000, BUG);
    const { model } = await connect(start({ hurry }), { REPOKEEPER_MODEL_TIMEOUT_SECONDS: '1' });
    await expect(model.run(HURRY, ISSUE)).rejects.toThrow('did not finish hurry in 1 s');
  });
});

test('waits for the next quota day, not for the seconds that Gemini suggests', async () => {
  const daily = reply.status(429, { isDailyQuota: true, retryAfterSeconds: 1 });
  const { model } = await connect(startGeminiServer({ classify: daily }));
  const error = await model.run(CLASSIFY, ISSUE).catch((thrown: unknown) => thrown);
  const { retryAfterMs } = error as { retryAfterMs: number };
  expect(new Date(Date.now() + retryAfterMs).toISOString()).toMatch(/T08:00:/);
});

test("reaches a project's global Vertex endpoint with its credentials", async () => {
  const { server } = await connect(startGeminiServer({ classify: BUG }));
  const authClient = new OAuth2Client();
  authClient.setCredentials({ access_token: server.env.GEMINI_API_KEY });
  const options = vertexOptions({ GOOGLE_CLOUD_PROJECT: 'test-project', GOOGLE_VERTEX_BASE_URL: server.url });
  const settings = modelSettingsFrom({});
  const provider = geminiProvider({ ...options, googleAuthOptions: { authClient } }, settings.ids);
  expect(await open(createModelSource(provider, settings)).run(CLASSIFY, ISSUE)).toEqual(BUG);
  expect(server.received[0]?.path).toContain('/v1beta1/projects/test-project/locations/global/');
});

test('reaches Vertex in express mode, with the tier and thinking level of the skill', async () => {
  const { server } = await connect(startGeminiServer({ classify: BUG }));
  const env = {
    GOOGLE_GENAI_USE_VERTEXAI: 'true',
    GOOGLE_API_KEY: server.env.GEMINI_API_KEY,
    GOOGLE_VERTEX_BASE_URL: server.url,
  };
  expect(await open(modelFromEnvironment(env)).run(CLASSIFY, ISSUE)).toEqual(BUG);
  expect(server.received).toMatchObject([
    {
      path: '/v1beta1/publishers/google/models/gemini-3.5-flash-lite:generateContent',
      body: { generationConfig: { thinkingConfig: { thinkingLevel: 'LOW' } } },
    },
  ]);
});

test.each([
  [['nomic-embed', 'coder'], 'coder'],
  [null, 'default'],
])('with no model named and the list %j, asks for %s at the assumed price', async (models, expected) => {
  const classify = reply.costing({ inputTokens: 1_000_000, outputTokens: 0 }, BUG);
  const { server, model } = await connect(startOpenAiServer({ classify }, { models }));
  await model.run(CLASSIFY, ISSUE);
  expect(server.received.at(-1)?.body).toMatchObject({ model: expected });
  expect(model.usage().dollars).toBe(5);
});

test('does not pick a model out of a catalogue', async () => {
  const models = Array.from({ length: 30 }, (_, index) => `model-${index}`);
  const { model } = await connect(startOpenAiServer({ classify: BUG }, { models }));
  await expect(model.run(CLASSIFY, ISSUE)).rejects.toThrow('Name one in REPOKEEPER_MODEL');
});
