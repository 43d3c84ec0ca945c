/** Notices a prompt that did not fit. Ollama drops what is too long and answers 200, so only its count shows it. */
import { BYTES_PER_TOKEN, estimateTokens } from '../core/usage.ts';
import { textOfMessages, textOfRequest, withNote, type ModelRequest } from './provider.ts';

/** Code takes about a third more tokens than `estimateTokens` says. */
export const ESTIMATE_MARGIN = 4 / 3;
/** No server has a smaller context, so a smaller count is not that of a full one. */
const SMALLEST_CONTEXT = 2048;
/** The most that a prompt loses when its tools are withdrawn. */
const TOOL_TOKENS = 1500;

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

/** True when the server counted fewer tokens than the prompt, or its growth since the last turn, must have. */
export function isTooFewTokens(request: ModelRequest, counted: number): boolean {
  const fewest = fewestTokens(textOfRequest(request));
  if (counted >= SMALLEST_CONTEXT && counted < fewest) return true;

  // In a conversation Ollama drops whole messages, the issue first, and the count may be anything.
  const index = request.messages.findLastIndex(({ role }) => role === 'model');
  const previous = request.messages[index];
  const before = previous?.role === 'model' ? (previous.reply.tokens?.inputTokens ?? 0) : 0;
  const added = fewestTokens(textOfMessages(request.messages.slice(index + 1)));
  const wasWhole = before >= fewest - added && before !== counted;
  return wasWhole && counted < before + added - (request.tools.length === 0 ? TOOL_TOKENS : 0);
}

/** A count that is exactly a context's size is either a cut or chance. A longer prompt tells which. */
export function longerProbe(request: ModelRequest, counted: number, contextTokens: number) {
  if (![contextTokens, SMALLEST_CONTEXT].includes(counted) && counted % 4096 !== 0) return undefined;
  return { ...request, messages: withNote(request.messages, 'Go on. '.repeat(8)), maxOutputTokens: 1 };
}
