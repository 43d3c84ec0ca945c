/** Notices a prompt that did not fit. Ollama drops what is too long and answers 200, so only its count shows it. */
import { BYTES_PER_TOKEN, estimateTokens } from '../core/usage.ts';
import {
  SUBMIT_TOOL,
  textOfMessages,
  textOfRequest,
  withNote,
  type ModelReply,
  type ModelRequest,
} from './provider.ts';

/** Code takes about a third more tokens than `estimateTokens` says. */
export const ESTIMATE_MARGIN = 4 / 3;
/** No server has a smaller context, so a smaller count is not that of a full one. */
const SMALLEST_CONTEXT = 2048;
/** A chat template wraps tools in instructions and layout of its own. */
const TOOL_OVERHEAD = { factor: 1.5, tokens: 200 };

export function contextTooSmall(request: ModelRequest, evidence: string, countedTokens = 0): string {
  const prompt = Math.max(countedTokens, estimateTokens(textOfRequest(request)) * ESTIMATE_MARGIN);
  const needed = Math.ceil((prompt + request.maxOutputTokens) / 1024) * 1024;
  return (
    `The model's context is too small for ${request.skill}, which needs about ${needed} tokens. ` +
    "Raise it on the server (Ollama's OLLAMA_CONTEXT_LENGTH, llama.cpp's --ctx-size), " +
    `and set REPOKEEPER_MODEL_CONTEXT_TOKENS to its size. ${evidence}`
  );
}

/** A count that any tokenizer passes: a word or a run of punctuation takes at least one token. */
function fewestTokens(text: string): number {
  const pieces = text.match(/[\p{L}\p{N}]+|[^\s\p{L}\p{N}]+/gu)?.length ?? 0;
  return 0.7 * Math.min(pieces, text.length / BYTES_PER_TOKEN);
}

/** A request, and the tokens that the server says it held. */
export interface CountedRequest {
  request: ModelRequest;
  counted: number;
}

/** The most that the prompt shrinks by when the tools give way to the answer's schema. */
function withdrawnTokens({ request, counted }: CountedRequest, next: ModelRequest): number {
  if (request.tools.length === next.tools.length) return 0;
  const characters =
    JSON.stringify(request.tools).length * TOOL_OVERHEAD.factor - JSON.stringify(next.answerSchema).length;
  return (characters * counted) / textOfRequest(request).length + TOOL_OVERHEAD.tokens;
}

/** True when the server counted fewer tokens than the prompt, or its growth since the last turn, must have. */
export function isTooFewTokens({ request, counted }: CountedRequest, previous?: CountedRequest): boolean {
  if (counted >= SMALLEST_CONTEXT && counted < fewestTokens(textOfRequest(request))) return true;
  // A server that makes its counts up gives nothing to compare.
  if (
    !previous ||
    previous.counted === counted ||
    previous.counted < fewestTokens(textOfRequest(previous.request))
  )
    return false;
  // In a conversation Ollama drops whole messages, the issue first, and the count may be anything.
  // The model's own message is left out, since templates remove its thinking.
  const added = textOfMessages(request.messages.slice(previous.request.messages.length + 1));
  return counted < previous.counted + fewestTokens(added) - withdrawnTokens(previous, request);
}

/**
 * Where a cut cannot be ruled out, the same request with a longer first message. Ollama drops that message first,
 * so if the count does not grow, the model has not read it.
 */
export function longerProbe(request: ModelRequest, reply: ModelReply, contextTokens: number) {
  const counted = reply.tokens?.inputTokens ?? 0;
  const isContextSize = [contextTokens, SMALLEST_CONTEXT].includes(counted) || counted % 4096 === 0;
  // A turn that only reads is not checked: the answer is what has to rest on the whole conversation.
  const isAnswer = reply.calls.length === 0 || reply.calls.some(({ name }) => name === SUBMIT_TOOL);
  if (!isContextSize && !(reply.mayDropMessages && isAnswer && request.messages.length > 1)) return undefined;
  const longer = withNote(request.messages.slice(0, 1), 'Go on. '.repeat(8));
  return { ...request, messages: [...longer, ...request.messages.slice(1)], maxOutputTokens: 1 };
}

/** The answer stopped short of its own limit, where it and the prompt add up to a context's size. */
export function hasFilledContext(
  { maxOutputTokens }: ModelRequest,
  { failure, tokens }: ModelReply,
): boolean {
  if (failure?.kind !== 'cut-off' || !tokens) return false;
  const written = tokens.outputTokens + tokens.thinkingTokens;
  // Servers round a context to 256 tokens, and stop up to two short of its end.
  return written < maxOutputTokens && (tokens.inputTokens + written + 2) % 256 <= 2;
}
