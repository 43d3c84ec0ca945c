/** Chat completions and the model list of an OpenAI-compatible endpoint. */
import { isDeepStrictEqual } from 'node:util';
import * as v from 'valibot';
import type { Script, Turn } from './script.ts';
import { demand, skillNameOf, startModelServer, type Answer, type Exchange } from './server.ts';

const functionOf = <Entries extends v.ObjectEntries>(entries: Entries) => ({
  type: v.literal('function'),
  function: v.strictObject({ name: v.string(), ...entries }),
});
const ObjectSchema = v.looseObject({ type: v.literal('object') });
const MessageSchema = v.strictObject({
  role: v.picklist(['system', 'user', 'assistant', 'tool']),
  content: v.nullable(v.string()),
  tool_call_id: v.optional(v.string()),
  tool_calls: v.optional(
    v.array(v.strictObject({ id: v.string(), ...functionOf({ arguments: v.string() }) })),
  ),
});
const RequestSchema = v.strictObject({
  model: v.string(),
  messages: v.array(MessageSchema),
  max_tokens: v.optional(v.number()),
  max_completion_tokens: v.optional(v.number()),
  reasoning_effort: v.optional(v.literal('none')),
  response_format: v.optional(
    v.variant('type', [
      v.strictObject({ type: v.literal('json_object') }),
      v.strictObject({
        type: v.literal('json_schema'),
        json_schema: v.strictObject({ name: v.string(), schema: ObjectSchema }),
      }),
    ]),
  ),
  tools: v.optional(
    v.pipe(
      v.array(v.strictObject(functionOf({ description: v.string(), parameters: ObjectSchema }))),
      v.nonEmpty(),
    ),
  ),
  tool_choice: v.optional(v.union([v.literal('auto'), v.strictObject(functionOf({}))])),
});

function failure(status: number, message: string, code?: string): Answer {
  return { status, body: { error: { message, code } } };
}

function toAnswer({ error, http, raw, failure: ending, text, calls, tokens }: Turn): Answer {
  if (raw) return raw;
  if (error) return failure(500, error.message);
  if (http) {
    const headers = http.retryAfterSeconds ? { 'retry-after': String(http.retryAfterSeconds) } : undefined;
    return { ...failure(http.status, http.message ?? 'Scripted failure'), headers };
  }
  const toolCalls = calls.map(({ id, name, input }) => ({
    id,
    type: 'function',
    function: { name, arguments: JSON.stringify(input) },
  }));
  const message = {
    role: 'assistant',
    content: text || null,
    ...(calls.length > 0 && { tool_calls: toolCalls }),
  };
  const usual = calls.length > 0 ? 'tool_calls' : 'stop';
  const reason = ending ? { blocked: 'content_filter', 'cut-off': 'length' }[ending.kind] : usual;
  const usage = {
    prompt_tokens: tokens.inputTokens,
    prompt_tokens_details: { cached_tokens: tokens.cachedTokens },
    completion_tokens: tokens.outputTokens + tokens.thinkingTokens,
    completion_tokens_details: { reasoning_tokens: tokens.thinkingTokens },
  };
  return { status: 200, body: { choices: [{ index: 0, message, finish_reason: reason }], usage } };
}

export type ChatRequest = v.InferOutput<typeof RequestSchema>;

export async function seenIn({ messages, tools }: ChatRequest) {
  const [system = '', prompt = '', ...followUps] = messages.flatMap(({ role, content }) =>
    role === 'assistant' ? [] : (content ?? ''),
  );
  return {
    skill: await skillNameOf(system),
    turn: messages.filter(({ role, tool_calls: calls }) => role === 'user' || calls).length,
    system,
    prompt,
    followUps,
    toolResults: messages
      .slice(messages.findLastIndex(({ role }) => role !== 'tool') + 1)
      .map(({ content }) => ({ text: content ?? '', isError: content?.startsWith('Error: ') ?? false })),
    tools: tools?.map((tool) => tool.function.name) ?? [],
    mustAnswer: !tools,
    fixedText: system + (tools ? JSON.stringify(tools) : ''),
  };
}

export interface OpenAiOptions {
  /** With null it has no list, and takes any model's name. */
  models?: string[] | null;
  /** Gives the message of a 400, for a request that this vendor does not take. */
  refuse?: (request: ChatRequest) => string | undefined | false;
}

export function startOpenAiServer(script: Script, options: OpenAiOptions = {}) {
  const { models = ['local-embedding', 'local-model'], refuse } = options;

  async function handle({ request, body, apiKey, player, signal }: Exchange): Promise<Answer> {
    const { authorization } = request.headers;
    if (authorization !== `Bearer ${apiKey}`)
      return failure(401, `Incorrect API key: ${authorization?.slice(7)}`);
    if (request.url === '/v1/models' && models) {
      return { status: 200, body: { object: 'list', data: models.map((id) => ({ id, object: 'model' })) } };
    }
    if (request.url !== '/v1/chat/completions') return failure(404, 'Not found');
    const chat = v.parse(RequestSchema, body);
    const { model, messages } = chat;
    const refusal = refuse?.(chat);
    if (refusal) return failure(400, refusal);
    if (models && !models.includes(model)) return failure(404, `No model ${model}`, 'model_not_found');
    const callIds = messages.flatMap((message) => message.tool_calls?.map(({ id }) => id) ?? []);
    const resultIds = messages.flatMap((message) => message.tool_call_id ?? []);
    demand(isDeepStrictEqual(callIds, resultIds), 'Every tool call needs its tool message.');

    return toAnswer(await player.play(await seenIn(chat), signal));
  }

  return startModelServer(script, handle, (url, apiKey) => ({
    OPENAI_BASE_URL: `${url}/v1`,
    OPENAI_API_KEY: apiKey,
  }));
}
