/** `generateContent` of the Gemini API and of Vertex, refusing what the real service is documented to refuse. */
import { isDeepStrictEqual } from 'node:util';
import * as v from 'valibot';
import { digest } from '../../../shared/core/hash.ts';
import type { Script, Turn } from './script.ts';
import { demand, skillNameOf, startModelServer, type Answer, type Exchange } from './server.ts';

const ROUTE =
  /^\/(?:v1beta|v1beta1\/(?:projects\/[\w-]+\/locations\/(?:global|us|eu)\/)?publishers\/google)\/models\/gemini-(?:3\.[1-9]|4)[\w.-]*:generateContent$/;
const SCHEMA_KEYWORDS =
  /^(?:type|format|title|description|enum|properties|required|additionalProperties|items|prefixItems|m(?:in|ax)(?:Items|imum)|anyOf|oneOf|\$(?:id|defs|ref|anchor)|propertyOrdering)$/;

const Json = v.record(v.string(), v.unknown());
const Named = { id: v.optional(v.string()), name: v.string() };
const PartSchema = v.strictObject({
  text: v.optional(v.pipe(v.string(), v.nonEmpty())),
  thoughtSignature: v.optional(v.string()),
  functionCall: v.optional(v.strictObject({ ...Named, args: v.unknown() })),
  functionResponse: v.optional(v.strictObject({ ...Named, response: v.record(v.string(), v.string()) })),
});
const ContentSchema = v.strictObject({
  role: v.picklist(['user', 'model']),
  parts: v.pipe(v.array(PartSchema), v.nonEmpty()),
});
const DeclarationSchema = v.strictObject({
  name: v.pipe(v.string(), v.regex(/^[a-z_][\w.:-]{0,63}$/i)),
  description: v.string(),
  parametersJsonSchema: v.looseObject({ type: v.literal('object') }),
});
const RequestSchema = v.strictObject({
  contents: v.array(ContentSchema),
  systemInstruction: ContentSchema,
  tools: v.optional(v.strictTuple([v.strictObject({ functionDeclarations: v.array(DeclarationSchema) })])),
  toolConfig: v.optional(
    v.strictObject({
      functionCallingConfig: v.strictObject({
        mode: v.picklist(['AUTO', 'ANY']),
        allowedFunctionNames: v.optional(v.array(v.string())),
      }),
    }),
  ),
  generationConfig: v.strictObject({
    maxOutputTokens: v.pipe(v.number(), v.integer(), v.maxValue(65_536)),
    responseMimeType: v.optional(v.literal('application/json')),
    responseJsonSchema: v.optional(Json),
    thinkingConfig: v.optional(v.strictObject({ thinkingLevel: v.picklist(['LOW', 'MEDIUM', 'HIGH']) })),
  }),
});
type Content = v.InferOutput<typeof ContentSchema>;

function checkSchema(schema: unknown): void {
  if (!v.is(Json, schema)) return;
  for (const [keyword, value] of Object.entries(schema)) {
    demand(SCHEMA_KEYWORDS.test(keyword), `Unsupported schema keyword ${keyword}.`);
    if (keyword === 'enum') v.parse(v.array(v.union([v.string(), v.number()])), value);
    else if (keyword === 'properties') Object.values(value as object).forEach(checkSchema);
    else [value].flat().forEach(checkSchema);
  }
}

const signatureOf = (call: { id?: string; name: string } | undefined) => btoa(digest(call?.id, call?.name));

function checkHistory(contents: Content[]): void {
  demand(contents.at(-1)?.role === 'user', 'The history must end with a user turn.');
  contents.forEach(({ parts }, index) => {
    const first = parts.find((part) => part.functionCall);
    demand(
      !first || first.thoughtSignature === signatureOf(first.functionCall),
      'Missing thought signature.',
    );
    const calls = parts.flatMap(({ functionCall: call }) => (call ? [call.id, call.name] : []));
    const responses = (contents[index + 1]?.parts ?? []).flatMap(({ functionResponse: response }) =>
      response ? [response.id, response.name] : [],
    );
    demand(isDeepStrictEqual(calls, responses), 'Function responses must match the calls.');
  });
}

function failure(status: number, message: string, details: object[] = []): Answer {
  return { status, body: { error: { code: status, message, details } } };
}

function toAnswer({ error, http, raw, failure: ending, text, calls, tokens }: Turn): Answer {
  if (raw) return raw;
  if (error) return failure(500, error.message);
  if (http) {
    const quotaId = `GenerateRequestsPer${http.isDailyQuota ? 'Day' : 'Minute'}PerProjectPerModel`;
    const retry = http.retryAfterSeconds ? [{ retryDelay: `${http.retryAfterSeconds}s` }] : [];
    const details = http.status === 429 ? [{ violations: [{ quotaId }] }, ...retry] : retry;
    return failure(http.status, http.message ?? 'Scripted failure', details);
  }
  const usageMetadata = {
    promptTokenCount: tokens.inputTokens,
    cachedContentTokenCount: tokens.cachedTokens,
    candidatesTokenCount: tokens.outputTokens,
    thoughtsTokenCount: tokens.thinkingTokens,
  };
  if (ending?.kind === 'blocked') {
    return { status: 200, body: { promptFeedback: { blockReason: ending.reason }, usageMetadata } };
  }
  const parts = [
    ...(text ? [{ text }] : []),
    ...calls.map((call, index) => ({
      functionCall: { id: call.id, name: call.name, args: call.input },
      thoughtSignature: index === 0 ? signatureOf(call) : undefined,
    })),
  ];
  const content = parts.length > 0 ? { role: 'model', parts } : undefined;
  return {
    status: 200,
    body: { candidates: [{ content, finishReason: ending?.reason ?? 'STOP' }], usageMetadata },
  };
}

async function handle({ request, body, apiKey, player, signal }: Exchange): Promise<Answer> {
  if (request.headers['x-goog-api-key'] !== apiKey && request.headers.authorization !== `Bearer ${apiKey}`) {
    return failure(400, 'API key not valid.', [{ reason: 'API_KEY_INVALID' }]);
  }
  if (!ROUTE.test(request.url ?? '')) return failure(404, 'The model is not found.');
  const { contents, systemInstruction, tools, generationConfig } = v.parse(RequestSchema, body);
  const { responseJsonSchema: schema, responseMimeType } = generationConfig;
  const declarations = tools?.[0].functionDeclarations ?? [];
  demand(!schema || (responseMimeType && !tools), 'A response schema needs the JSON type, and no tools.');
  [schema, ...declarations.map((tool) => tool.parametersJsonSchema)].forEach(checkSchema);
  checkHistory(contents);

  const asked = contents.filter(({ role }) => role === 'user');
  const [prompt = '', ...followUps] = asked.flatMap(({ parts }) =>
    parts.flatMap((part) => part.text ?? Object.values(part.functionResponse?.response ?? {})),
  );
  const system = systemInstruction.parts[0]?.text ?? '';
  const seen = {
    skill: await skillNameOf(system),
    turn: asked.length,
    system,
    prompt,
    followUps,
    toolResults: (asked.at(-1)?.parts ?? [])
      .flatMap((part) => Object.entries(part.functionResponse?.response ?? {}))
      .map(([key, text]) => ({ text, isError: key === 'error' })),
    tools: declarations.map(({ name }) => name),
    mustAnswer: !tools,
    fixedText: system + JSON.stringify(schema ?? declarations),
  };
  return toAnswer(await player.play(seen, signal));
}

export function startGeminiServer(script: Script) {
  return startModelServer(script, handle, (url, apiKey) => ({
    GEMINI_API_KEY: apiKey,
    GOOGLE_GEMINI_BASE_URL: url,
  }));
}
