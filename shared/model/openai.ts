import OpenAI from 'openai';
import { DeferredError } from '../core/errors.ts';
import { parseJson } from '../core/validate.ts';
import { fetchReply, HttpFailure, unwrapped } from './http.ts';
import { adaptingToRefusals } from './optional-fields.ts';
import { replyOrDeferral, setupFault } from './provider-errors.ts';
import type { Message, ModelReply, ModelRequest, Provider } from './provider.ts';
import type { ModelSettings } from './settings.ts';

type WireMessage = OpenAI.ChatCompletionMessageParam;
type WireRequest = Omit<OpenAI.ChatCompletionCreateParamsNonStreaming, 'model'>;

/** A longer list is a vendor's catalogue, in which the first model could be any size and any price. */
const MAX_MODELS_TO_PICK_FROM = 8;
const NOT_FOR_CHAT = /embed|rerank|whisper|tts|moderation/i;

function toWireMessages(message: Message): WireMessage[] {
  if (message.role === 'user') return [{ role: 'user', content: message.text }];
  if (message.role === 'model') return [message.reply.original as WireMessage];
  return message.results.map(({ call, text, isError }) => ({
    role: 'tool',
    tool_call_id: call.id ?? '',
    content: isError ? `Error: ${text}` : text,
  }));
}

/**
 * In the order tried. `default_reasoning` is no field of ours: some models take tools only with reasoning off.
 * Servers have too many names for a `response_format`, so any refusal may mean that.
 */
const OPTIONAL_FIELDS = {
  max_tokens: /max_tokens/,
  max_completion_tokens: /max_completion_tokens/,
  default_reasoning: /reasoning_effort/,
  response_format: /^/,
};
type Refused = ReadonlySet<keyof typeof OPTIONAL_FIELDS>;

function answerFields({ answerSchema: schema, tools }: ModelRequest, refused: Refused, isLocal: boolean) {
  if (!schema) {
    return {
      tools: tools.map((tool) => ({ type: 'function', function: tool }) as const),
      ...(refused.has('default_reasoning') && ({ reasoning_effort: 'none' } as const)),
    };
  }
  if (refused.has('response_format')) return {};
  // A local server turns the schema into a grammar, at no cost. A hosted one would bill it a second time.
  return isLocal
    ? ({ response_format: { type: 'json_schema', json_schema: { name: 'answer', schema } } } as const)
    : ({ response_format: { type: 'json_object' } } as const);
}

function toWireRequest(request: ModelRequest, refused: Refused, isLocal: boolean): WireRequest {
  const { system, answerSchema: schema } = request;
  // The prompt is the only place where every server shows the model a schema.
  const content = schema ? `${system}\n\nAnswer in JSON: ${JSON.stringify(schema)}` : system;
  // Ollama honours only the older name, and OpenAI only the newer.
  const limit = (['max_tokens', 'max_completion_tokens'] as const).find((name) => !refused.has(name));
  return {
    messages: [{ role: 'system', content }, ...request.messages.flatMap(toWireMessages)],
    ...(limit && { [limit]: request.maxOutputTokens }),
    ...answerFields(request, refused, isLocal),
  };
}

/** Some servers give a list of parts, with the model's thinking among them. */
function textOf(content: string | { type: string; text?: string }[] | null): string {
  if (typeof content === 'string') return content;
  return [content]
    .flat()
    .map((part) => (part?.type === 'text' ? (part.text ?? '') : ''))
    .join('');
}

function failureOf({ finish_reason: reason, message }: OpenAI.ChatCompletion.Choice): ModelReply['failure'] {
  if (reason === 'length') return { kind: 'cut-off', reason };
  if (message.refusal) return { kind: 'blocked', reason: 'refusal' };
  return reason === 'content_filter' ? { kind: 'blocked', reason } : undefined;
}

function toReply({ choices, usage, system_fingerprint: server }: Partial<OpenAI.ChatCompletion>): ModelReply {
  const choice = choices?.[0];
  if (!choice?.message) {
    throw new DeferredError(
      'outage',
      'The model endpoint answered without a completion. Check OPENAI_BASE_URL.',
    );
  }
  const wireCalls = (choice.message.tool_calls ?? []).filter((call) => 'function' in call);
  const calls = wireCalls.map(({ id, function: { name, arguments: input } }) => ({
    id,
    name,
    input: typeof input === 'string' ? parseJson(input || '{}') : input,
  }));
  // A server refuses a history in which a call's arguments are not JSON.
  for (const [index, call] of wireCalls.entries())
    call.function.arguments = JSON.stringify(calls[index]?.input ?? {});
  const thinkingTokens = usage?.completion_tokens_details?.reasoning_tokens ?? 0;
  return {
    text: textOf(choice.message.content),
    calls,
    failure: failureOf(choice),
    tokens: usage?.prompt_tokens
      ? {
          inputTokens: usage.prompt_tokens,
          cachedTokens: usage.prompt_tokens_details?.cached_tokens ?? 0,
          outputTokens: Math.max(0, (usage.completion_tokens ?? 0) - thinkingTokens),
          thinkingTokens,
        }
      : undefined,
    ...(server === 'fp_ollama' && { mayDropMessages: true }),
    original: choice.message,
  };
}

/** The first chat model that the endpoint lists. A server without a list has one model and ignores its name. */
async function pickModel(client: OpenAI, signal: AbortSignal): Promise<string> {
  const listed = await client.models.list({ signal }).then(
    (page) => page.data.map(({ id }) => id).filter((id) => !NOT_FOR_CHAT.test(id)),
    (thrown: unknown) => {
      const error = unwrapped(thrown);
      if (error instanceof HttpFailure && [400, 404, 405, 501].includes(error.status)) return [];
      throw thrown;
    },
  );
  if (listed.length <= MAX_MODELS_TO_PICK_FROM) return listed[0] ?? 'default';
  throw setupFault(`The model endpoint offers ${listed.length} models. Name one in REPOKEEPER_MODEL.`);
}

export function openAiProvider(
  { baseUrl, apiKey }: { baseUrl: string; apiKey?: string },
  { ids, isLocal }: Pick<ModelSettings, 'ids' | 'isLocal'>,
): Provider {
  const client = new OpenAI({
    baseURL: baseUrl,
    // The SDK insists on a key, which a self-hosted server may not.
    apiKey: apiKey ?? 'none',
    maxRetries: 0,
    logLevel: 'off',
    fetch: fetchReply,
  });
  const sendAdapted = adaptingToRefusals(OPTIONAL_FIELDS);
  let picked = ids.strong ?? ids.cheap;
  return {
    async generate(request, signal) {
      try {
        const model = ids[request.tier] ?? (picked ??= await pickModel(client, signal));
        const completion = await sendAdapted(
          model,
          (refused) => toWireRequest(request, refused, isLocal),
          (body) => client.chat.completions.create({ model, ...body }, { signal }),
        );
        return toReply(completion);
      } catch (error) {
        if (error instanceof DeferredError) throw error;
        return replyOrDeferral(error, request, apiKey);
      }
    },
  };
}
