import {
  FunctionCallingConfigMode,
  GoogleGenAI,
  ThinkingLevel,
  type Content,
  type GenerateContentConfig,
  type GenerateContentResponse,
  type GoogleGenAIOptions,
} from '@google/genai';
import { fetchReply } from './http.ts';
import { adaptingToRefusals } from './optional-fields.ts';
import { replyOrDeferral } from './provider-errors.ts';
import type { Message, ModelReply, ModelRequest, Provider } from './provider.ts';
import { GEMINI_MODELS, type ModelSettings } from './settings.ts';

const THINKING = { low: ThinkingLevel.LOW, medium: ThinkingLevel.MEDIUM, high: ThinkingLevel.HIGH };
const CUT_OFF = /MAX_TOKENS|CONTINUATION/;
/** Slips that a second try can mend. The list of reasons is open, so any other counts as a block. */
const USABLE = /^(?:STOP|FINISH_REASON_UNSPECIFIED|MALFORMED_\w+|UNEXPECTED_TOOL_CALL|TOO_MANY_TOOL_CALLS)$/;

function toContent(message: Message): Content {
  if (message.role === 'user') return { role: 'user', parts: [{ text: message.text }] };
  if (message.role === 'model') return message.reply.original as Content;
  const parts = message.results.map(({ call: { id, name }, text, isError }) => ({
    functionResponse: { id, name, response: isError ? { error: text } : { output: text } },
  }));
  return { role: 'user', parts };
}

function answerConfig({ tools, answerSchema }: ModelRequest): GenerateContentConfig {
  if (answerSchema) return { responseMimeType: 'application/json', responseJsonSchema: answerSchema };
  const functionDeclarations = tools.map(({ parameters, ...tool }) => ({
    ...tool,
    parametersJsonSchema: parameters,
  }));
  return {
    tools: [{ functionDeclarations }],
    toolConfig: { functionCallingConfig: { mode: FunctionCallingConfigMode.ANY } },
  };
}

function failureOf({ candidates, promptFeedback }: GenerateContentResponse): ModelReply['failure'] {
  const reason: string = promptFeedback?.blockReason ?? candidates?.[0]?.finishReason ?? 'STOP';
  return USABLE.test(reason) ? undefined : { kind: CUT_OFF.test(reason) ? 'cut-off' : 'blocked', reason };
}

function toReply(response: GenerateContentResponse): ModelReply {
  const content = response.candidates?.[0]?.content;
  const parts = content?.parts ?? [];
  const usage = response.usageMetadata;
  return {
    text: parts.map((part) => (part.thought ? '' : (part.text ?? ''))).join(''),
    calls: parts.flatMap(({ functionCall: call }) =>
      call ? { id: call.id, name: call.name ?? '', input: call.args ?? {} } : [],
    ),
    failure: failureOf(response),
    tokens: usage?.promptTokenCount
      ? {
          inputTokens: usage.promptTokenCount + (usage.toolUsePromptTokenCount ?? 0),
          cachedTokens: usage.cachedContentTokenCount ?? 0,
          outputTokens: usage.candidatesTokenCount ?? 0,
          thinkingTokens: usage.thoughtsTokenCount ?? 0,
        }
      : undefined,
    original: { role: 'model', ...content },
  };
}

/** The Gemini API or Vertex, as `options` says. */
export function geminiProvider(options: GoogleGenAIOptions, ids: ModelSettings['ids']): Provider {
  const client = new GoogleGenAI({
    // The default version differs between releases of the SDK.
    apiVersion: options.vertexai ? 'v1beta1' : 'v1beta',
    ...options,
    httpOptions: { ...options.httpOptions, fetch: fetchReply },
  });
  const sendAdapted = adaptingToRefusals({ thinking: /thinking/i });
  return {
    generate(request, abortSignal) {
      const model = ids[request.tier] ?? GEMINI_MODELS[request.tier];
      const contents = request.messages.map(toContent);
      return sendAdapted(
        model,
        (refused): GenerateContentConfig => ({
          ...answerConfig(request),
          systemInstruction: request.system,
          maxOutputTokens: request.maxOutputTokens,
          thinkingConfig:
            request.thinking && !refused.has('thinking')
              ? { thinkingLevel: THINKING[request.thinking] }
              : undefined,
          // Otherwise the SDK sends further billed requests that the budget never saw.
          automaticContinuation: false,
        }),
        (config) => client.models.generateContent({ model, contents, config: { ...config, abortSignal } }),
      ).then(toReply, (error: unknown) => replyOrDeferral(error, request, options.apiKey));
    },
  };
}
