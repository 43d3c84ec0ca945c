/** Each service's own answer, as recorded or reported, given by the stand-ins. */
import { describe, expect, test } from 'vitest';
import { createModelSource } from '../../shared/model/model.ts';
import { openAiProvider } from '../../shared/model/openai.ts';
import { modelSettingsFrom } from '../../shared/model/settings.ts';
import { reply, startGeminiServer, startOpenAiServer, type ScriptedRequest } from '../support/model/index.ts';
import type { ChatRequest } from '../support/model/openai-server.ts';
import { BUG, CLASSIFY, connect, EXPLORE, fileTool, ISSUE, open } from './stages.ts';

const FOUND = { files: ['a.ts'] };
const VIEW = reply.call('view_file', { path: 'a.ts' });
const words = (count: number) => 'some words '.repeat(count / 2);
const reading = (content = 'let a;') => ({ ...ISSUE, tools: [fileTool({ 'a.ts': content })] });
const failing = (status: number, message: string, more = {}) =>
  reply.raw(status, { error: { message, ...more } });
const completion = (message: object) => reply.raw(200, { choices: [{ message, finish_reason: 'stop' }] });

const OPENAI_TOOLS =
  "Function tools with reasoning_effort are not supported for this model in /v1/chat/completions. To use function tools, use /v1/responses or set reasoning_effort to 'none'.";
const VENDORS: Record<string, (request: ChatRequest) => string | false | undefined> = {
  OpenAI: ({ max_tokens: limit, tools, reasoning_effort: effort }) =>
    limit
      ? "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."
      : tools && effort !== 'none' && OPENAI_TOOLS,
  DeepSeek: ({ tool_choice: choice, response_format: format }) =>
    typeof choice === 'object'
      ? 'deepseek-reasoner does not support this tool_choice'
      : format?.type === 'json_schema' && 'This response_format type is unavailable now',
  Anthropic: ({ tool_choice: choice, response_format: format }) =>
    typeof choice === 'object'
      ? 'Thinking may not be enabled when tool_choice forces tool use.'
      : format && 'response_format.json_schema.strict: Field required',
  'LM Studio': ({ tool_choice: choice, response_format: format }) =>
    typeof choice === 'object'
      ? "Invalid tool_choice type: 'object'. Supported string values: none, auto, required"
      : format?.type === 'json_object' && "'response_format.type' must be 'json_schema' or 'text'",
};

describe('optional fields', () => {
  test.each([
    ['OpenAI', 2],
    ['DeepSeek', 1],
    ['Anthropic', 1],
    ['LM Studio', 0],
  ])(
    '%s answers to the last turn, and refuses %i requests however many stages follow',
    async (vendor, refused) => {
      const explore = ({ mustAnswer }: ScriptedRequest) => (mustAnswer ? FOUND : VIEW);
      const starting = startOpenAiServer({ classify: BUG, explore }, { refuse: VENDORS[vendor] });
      const { server, model } = await connect(starting, { REPOKEEPER_MODEL: 'local-model' });

      for (const _ of [1, 2]) {
        expect(await model.run(EXPLORE, reading())).toEqual(FOUND);
        expect(await model.run(CLASSIFY, ISSUE)).toEqual(BUG);
      }
      expect(server.received).toHaveLength(8 + refused);
      expect(model.usage().turns).toBe(8);
    },
  );

  test('a Gemini model without thinking levels is asked without one', async () => {
    const classify = [failing(400, 'Thinking level is not supported for this model.'), BUG];
    const { server, model } = await connect(startGeminiServer({ classify }));
    expect(await model.run(CLASSIFY, ISSUE)).toEqual(BUG);
    expect(JSON.stringify(server.received[1]?.body)).not.toContain('thinking');
  });

  test('a refusal in words that we do not know is tried without a format, which is remembered', async () => {
    const refuse = ({ response_format: format }: ChatRequest) => format && 'Guided decoding is turned off';
    const starting = startOpenAiServer({ classify: BUG }, { refuse });
    const { server, model } = await connect(starting, { REPOKEEPER_MODEL: 'local-model' });
    for (const _ of [1, 2]) expect(await model.run(CLASSIFY, ISSUE)).toEqual(BUG);
    expect(server.received).toHaveLength(3);
  });

  test('a refusal that had another cause costs later requests no field', async () => {
    const refusal = failing(400, 'The model failed to load with max_tokens=8192');
    const classify = [refusal, refusal, refusal, BUG];
    const { server, model } = await connect(startOpenAiServer({ classify }));
    await expect(model.run(CLASSIFY, ISSUE)).rejects.toMatchObject({ reason: 'configuration' });
    await model.run(CLASSIFY, ISSUE);
    expect(server.received.at(-1)?.body).toMatchObject({ max_tokens: 8192, response_format: {} });
  });

  test('a hosted endpoint is sent the schema once', async () => {
    const { server } = await connect(startOpenAiServer({ classify: BUG }));
    const settings = modelSettingsFrom({}, 'openai');
    const provider = openAiProvider(
      { baseUrl: `${server.url}/v1`, apiKey: server.env.OPENAI_API_KEY },
      settings,
    );
    await open(createModelSource(provider, settings)).run(CLASSIFY, ISSUE);
    expect(JSON.stringify(server.received.at(-1)).match(/question/g)).toHaveLength(1);
  });
});

describe("Gemini's quotas", () => {
  test.each([
    'Quota exceeded for metric: generate_content_free_tier_requests, limit: 0, model: gemini-3.8-flash',
    'Your project has exceeded its monthly spending cap.',
    'Your prepayment credits are depleted.',
  ])('%j is a fault of the setup, and is not waited for', async (message) => {
    const classify = reply.status(429, { message, retryAfterSeconds: 5 });
    const { server, model } = await connect(startGeminiServer({ classify }));
    await expect(model.run(CLASSIFY, ISSUE)).rejects.toMatchObject({
      reason: 'configuration',
      message: expect.stringContaining(message),
    });
    expect(server.turns).toBe(1);
  });

  test('a limit per minute is waited out in the middle of a stage', async () => {
    const limited = reply.status(429, { retryAfterSeconds: 41 });
    const { model } = await connect(startGeminiServer({ explore: [VIEW, limited, FOUND] }));
    expect(await model.run(EXPLORE, reading())).toEqual(FOUND);
    expect(model.usage().turns).toBe(2);
  });
});

describe('a prompt that does not fit', () => {
  const counted = (inputTokens: number, value: unknown) => reply.costing({ inputTokens }, value);
  const tooSmall = {
    reason: 'configuration',
    message: expect.stringMatching(/too small.* needs about \d+ tokens/),
  };

  test.each([
    ['far', 20_000],
    ['just', 3000],
  ])('is an error when Ollama cuts one that is %s too long', async (_how, count) => {
    const { model } = await connect(startOpenAiServer({ classify: counted(4096, BUG) }));
    await expect(model.run(CLASSIFY, { untrusted: { issue: words(count) } })).rejects.toMatchObject(tooSmall);
  });

  test('is an error when Ollama drops the issue to make room for a file', async () => {
    const { model } = await connect(
      startOpenAiServer({ explore: [counted(1500, VIEW), counted(1700, FOUND)] }),
    );
    const input = { ...reading(words(1200)), untrusted: { issue: words(1000) } };
    await expect(model.run(EXPLORE, input)).rejects.toMatchObject(tooSmall);
  });

  test('is an error when that happens on the last turn, where the tools go too', async () => {
    const explore = [counted(1500, VIEW), counted(1900, VIEW), counted(1100, FOUND)];
    const { model } = await connect(startOpenAiServer({ explore }));
    const input = { ...reading(words(300)), untrusted: { issue: words(1000) } };
    await expect(model.run(EXPLORE, input)).rejects.toMatchObject(tooSmall);
  });

  test.each([
    ['an error when Ollama has dropped a short issue', 2400, tooSmall],
    ['not suspected when Ollama has kept it', 2424, FOUND],
  ])('is %s, though the count has grown', async (_what, probeCount, expected) => {
    const fromOllama = (count: number) =>
      reply.raw(200, {
        system_fingerprint: 'fp_ollama',
        choices: [{ message: { role: 'assistant', content: JSON.stringify(FOUND) } }],
        usage: { prompt_tokens: count },
      });
    const explore = [counted(1500, VIEW), fromOllama(2400), fromOllama(probeCount)];
    const { server, model } = await connect(startOpenAiServer({ explore }));
    expect(await model.run(EXPLORE, reading(words(600))).catch((error: unknown) => error)).toMatchObject(
      expected,
    );
    expect(server.requests[2]?.prompt).toContain('Go on.');
  });

  test.each([
    [96, tooSmall],
    [8192, { name: 'ModelAnswerError' }],
  ])('is told from a long answer when the reply stops after %i tokens', async (outputTokens, expected) => {
    const classify = reply.costing({ inputTokens: 4000, outputTokens }, reply.cutOff('{"kind'));
    const { model } = await connect(startOpenAiServer({ classify }));
    await expect(model.run(CLASSIFY, ISSUE)).rejects.toMatchObject(expected);
  });

  test('is not suspected of one that has 4,096 tokens by chance', async () => {
    const { model } = await connect(
      startOpenAiServer({ classify: [counted(4096, BUG), counted(4120, 'x')] }),
    );
    expect(await model.run(CLASSIFY, { untrusted: { issue: words(3000) } })).toEqual(BUG);
  });

  test.each(['a ', `${' '.repeat(60)}x\n`, '漢字', '}){'])(
    'is not suspected of %j at four characters a token',
    async (piece) => {
      const explore = ({ text, turn }: ScriptedRequest) =>
        counted(Math.floor(text.length / 4), turn < 3 ? VIEW : FOUND);
      const { model } = await connect(startOpenAiServer({ explore }));
      const content = piece.repeat(20_000 / piece.length);
      expect(await model.run(EXPLORE, { ...reading(content), untrusted: { issue: content } })).toEqual(FOUND);
    },
  );

  test('names the size that llama.cpp counted, with room for the answer', async () => {
    const classify = failing(400, 'request (20000 tokens) exceeds the available context size (4096 tokens)', {
      type: 'exceed_context_size_error',
      n_prompt_tokens: 20_000,
    });
    const { model } = await connect(startOpenAiServer({ classify }));
    await expect(model.run(CLASSIFY, ISSUE)).rejects.toThrow('needs about 28672 tokens');
  });

  test('is avoided by reading no more than the context holds', async () => {
    const { server, model } = await connect(startOpenAiServer({ explore: [VIEW, FOUND] }), {
      REPOKEEPER_MODEL_CONTEXT_TOKENS: '4096',
    });
    await model.run(EXPLORE, reading(words(4000)));
    expect(server.requests[1]).toMatchObject({ mustAnswer: true });
    expect(server.requests[1]?.text.length).toBeLessThan(model.maxPromptTokens * 4.5);
    expect(server.received.at(-1)?.body).toMatchObject({ max_tokens: 1024 });
  });
});

test.each([
  [{}, 1],
  [{ REPOKEEPER_MODEL_PARALLEL_REQUESTS: '3' }, 3],
])(
  'with %j a local server gets %i of 12 stages at once, and none times out in the queue',
  async (env, most) => {
    let underWay = 0;
    const counts: number[] = [];
    async function classify() {
      counts.push(++underWay);
      await new Promise((resolve) => setTimeout(resolve, 200));
      underWay--;
      return BUG;
    }
    const { model } = await connect(startOpenAiServer({ classify }), {
      ...env,
      REPOKEEPER_MODEL_TIMEOUT_SECONDS: '2',
    });
    await Promise.all(Array.from({ length: 12 }, () => model.run(CLASSIFY, ISSUE)));
    expect(Math.max(...counts)).toBe(most);
  },
);

describe('odd replies', () => {
  test.each([
    "error parsing tool call: raw='{', err=unexpected end of JSON input",
    'Failed to parse input at pos 12',
  ])('after the 500 %j twice, the model answers without tools', async (message) => {
    const explore = ({ mustAnswer }: ScriptedRequest) => (mustAnswer ? FOUND : failing(500, message));
    const { model } = await connect(startOpenAiServer({ explore }));
    expect(await model.run(EXPLORE, reading())).toEqual(FOUND);
  });

  test.each([
    [failing(200, 'Provider returned error', { code: 502 }), { reason: 'outage' }],
    [failing(200, 'Insufficient credits', { code: 402 }), { reason: 'configuration' }],
    [
      reply.raw(200, { choices: [{ finish_reason: 'error', error: { message: 'Down' } }] }),
      { reason: 'outage' },
    ],
    [failing(403, 'This model requires moderation. Your input was flagged'), { name: 'ModelAnswerError' }],
    [reply.raw(200, '<html>Sign in</html>'), { reason: 'configuration' }],
    [reply.raw(422, { detail: 'Extra inputs' }), { message: expect.stringContaining('Extra inputs') }],
  ])("a gateway's failure %# is put down to whoever caused it", async (classify, expected) => {
    const { model } = await connect(startOpenAiServer({ classify }));
    await expect(model.run(CLASSIFY, ISSUE)).rejects.toMatchObject(expected);
  });

  test('the text chunks of a reply are its answer, and its thinking is not', async () => {
    const json = JSON.stringify(BUG);
    const content = [
      { type: 'text', text: json.slice(0, 9) },
      { type: 'thinking', thinking: [{ type: 'text', text: '{"kind":"spam"}' }] },
      { type: 'text', text: json.slice(9) },
    ];
    const { model } = await connect(
      startOpenAiServer({ classify: completion({ role: 'assistant', content }) }),
    );
    expect(await model.run(CLASSIFY, ISSUE)).toEqual(BUG);
  });

  test('a lone text chunk is an answer too', async () => {
    const content = { type: 'text', text: JSON.stringify(BUG) };
    const { model } = await connect(
      startOpenAiServer({ classify: completion({ role: 'assistant', content }) }),
    );
    expect(await model.run(CLASSIFY, ISSUE)).toEqual(BUG);
  });

  test('a call with broken arguments is refused, and goes back to the server as JSON', async () => {
    const call = { id: 'a', type: 'function', function: { name: 'view_file', arguments: '{"path":' } };
    const explore = [completion({ role: 'assistant', content: null, tool_calls: [call] }), FOUND];
    const { server, model } = await connect(startOpenAiServer({ explore }));
    expect(await model.run(EXPLORE, reading())).toEqual(FOUND);
    expect(server.requests[1]?.toolResults).toMatchObject([{ isError: true }]);
    expect(JSON.stringify(server.received.at(-1))).toContain('"arguments":"{}"');
  });

  describe.each([
    ['Gemini', startGeminiServer],
    ['an OpenAI-compatible endpoint', startOpenAiServer],
  ])('from %s', (_name, start) => {
    test.each([
      ['of 10 MB', () => reply.raw(200, { text: 'x'.repeat(10_000_000) })],
      ['that is dropped after its 200', () => reply.raw(200, BUG, true)],
    ])('a reply %s costs an attempt and one full turn, no more and no less', async (_how, classify) => {
      const env = { REPOKEEPER_MODEL_PRICE: '0/0/25', REPOKEEPER_MODEL_MAX_OUTPUT_TOKENS: '8000' };
      const { model } = await connect(start({ classify }), env);
      await expect(model.run(CLASSIFY, ISSUE)).rejects.toMatchObject({ name: 'ModelAnswerError' });
      expect(model.usage()).toMatchObject({ turns: 1, dollars: 0.2 });
    });
  });
});
