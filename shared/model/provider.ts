/** One turn with a model, in a form that every provider can translate. Providers hold no rules. */
import { digest } from '../core/hash.ts';
import type { Usage } from '../core/usage.ts';

export const TIERS = ['cheap', 'strong'] as const;
export type Tier = (typeof TIERS)[number];

export const THINKING_LEVELS = ['low', 'medium', 'high'] as const;
export type ThinkingLevel = (typeof THINKING_LEVELS)[number];

export type JsonSchema = Record<string, unknown>;

/** The tool that takes a stage's answer. */
export const SUBMIT_TOOL = 'submit';

export interface ToolCall {
  id?: string;
  name: string;
  input: unknown;
}

export interface ToolResult {
  call: ToolCall;
  text: string;
  isError: boolean;
}

export type Tokens = Omit<Usage, 'turns' | 'dollars'>;

export interface ModelReply {
  text: string;
  calls: ToolCall[];
  /** Why the reply cannot be used, with the provider's own word for it. */
  failure?: { kind: 'blocked' | 'cut-off'; reason: string };
  /** Left out when the provider does not say. */
  tokens?: Tokens;
  /** The server leaves out the oldest messages of a long conversation, and does not say so. */
  mayDropMessages?: boolean;
  /** The turn as the provider sent it. It goes back whole, since it carries signed reasoning. */
  original?: unknown;
}

export type Message =
  | { role: 'user'; text: string }
  | { role: 'model'; reply: ModelReply }
  | { role: 'tool'; results: ToolResult[] };

export interface ModelRequest {
  skill: string;
  tier: Tier;
  thinking?: ThinkingLevel;
  system: string;
  messages: Message[];
  /** Empty on a turn that must give the answer. */
  tools: { name: string; description: string; parameters: JsonSchema }[];
  /** Set when there are no tools: not every model takes both. */
  answerSchema?: JsonSchema;
  maxOutputTokens: number;
}

export interface Provider {
  /** Throws a `DeferredError` when the fault is the service's or the operator's. */
  generate(request: ModelRequest, signal: AbortSignal): Promise<ModelReply>;
  /** Loads its SDK ahead of the first turn. */
  load?(): Promise<unknown>;
}

export function textOfMessages(messages: Message[]): string {
  const turns = messages.map((message) => {
    if (message.role === 'user') return message.text;
    if (message.role === 'model') return textOfReply(message.reply);
    return message.results.map((result) => result.text).join('\n');
  });
  return turns.join('\n');
}

/** Everything in a request that we or a tool wrote, or the model said. */
export function textOfRequest({ system, tools, answerSchema, messages }: ModelRequest): string {
  return [system, JSON.stringify(answerSchema ?? tools), textOfMessages(messages)].join('\n');
}

/** Identifies a request on any day, so that a saved reply outlives midnight. */
export function requestKey(request: ModelRequest): string {
  const system = request.system.replace(/Today is [\d-]+\.$/, '');
  return digest(request.skill, request.tier, textOfRequest({ ...request, system }));
}

/** Adds our words to the last message. Some servers refuse a user message straight after a tool's. */
export function withNote(messages: Message[], note: string): Message[] {
  const noted = <Part extends { text: string }>(part: Part) => ({ ...part, text: `${part.text}\n\n${note}` });
  const last = messages.at(-1);
  if (last?.role === 'user') return messages.with(-1, noted(last));
  if (last?.role !== 'tool') return [...messages, { role: 'user', text: note }];
  const results = last.results.map((result) => (result === last.results.at(-1) ? noted(result) : result));
  return messages.with(-1, { ...last, results });
}

export function textOfReply({ text, calls }: ModelReply): string {
  return text + calls.map(({ name, input }) => JSON.stringify({ name, input })).join('');
}
