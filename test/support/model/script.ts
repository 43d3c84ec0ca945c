/** What a scripted model says. The in-process provider and both servers read the same script. */
import { setTimeout as sleep } from 'node:timers/promises';
import { estimateTokens } from '../../../shared/core/usage.ts';
import type { ModelReply, Tokens, ToolCall, ToolResult } from '../../../shared/model/provider.ts';

/** One request as a test sees it, whichever way it arrived. */
export interface ScriptedRequest {
  skill: string;
  /** Counts from 1 within its stage. */
  turn: number;
  system: string;
  /** The first user message: the fenced sections and the facts. */
  prompt: string;
  /** Every tool result and repair message so far, in order. */
  followUps: string[];
  /** The results of the calls of the turn before. */
  toolResults: Omit<ToolResult, 'call'>[];
  /** Names of the tools on offer, `submit` included. */
  tools: string[];
  mustAnswer: boolean;
  /** The skill, its schema and its tool declarations. */
  fixedText: string;
  /** All of the above that is text. */
  text: string;
}

/** A response exactly as a service was seen to send it. Only the servers can give one. */
export interface RawReply {
  status: number;
  /** A string is sent as it is. */
  body: unknown;
  /** The connection drops after half of the body. */
  isDropped?: boolean;
}

interface Direction {
  answer?: unknown;
  text?: string;
  calls?: ToolCall[];
  failure?: ModelReply['failure'];
  error?: Error;
  http?: { status: number; message?: string; retryAfterSeconds?: number; isDailyQuota?: boolean };
  raw?: RawReply;
  delayMs?: number;
  tokens?: Partial<Tokens>;
}

class Directed {
  readonly direction: Direction;
  constructor(direction: Direction) {
    this.direction = direction;
  }
}

function directionOf(value: unknown): Direction {
  if (value instanceof Directed) return value.direction;
  if (value instanceof Error) return { error: value };
  return typeof value === 'string' ? { text: value } : { answer: value };
}

/** A plain object is the stage's answer, a string is raw text, and an `Error` is thrown. These give the rest. */
export const reply = {
  call: (name: string, input: unknown = {}) => new Directed({ calls: [{ name, input }] }),
  calls: (...calls: ToolCall[]) => new Directed({ calls }),
  blocked: () => new Directed({ failure: { kind: 'blocked', reason: 'SAFETY' } }),
  cutOff: (text = '') => new Directed({ text, failure: { kind: 'cut-off', reason: 'MAX_TOKENS' } }),
  status: (status: number, more: Omit<NonNullable<Direction['http']>, 'status'> = {}) =>
    new Directed({ http: { status, ...more } }),
  raw: (status: number, body: unknown, isDropped = false) =>
    new Directed({ raw: { status, body, isDropped } }),
  after: (delayMs: number, value: unknown) => new Directed({ ...directionOf(value), delayMs }),
  costing: (tokens: Partial<Tokens>, value: unknown) => new Directed({ ...directionOf(value), tokens }),
};

type Replier = (request: ScriptedRequest) => unknown;

/** By skill name, or `*` for any. A list gives successive replies and then repeats its last. */
export type Script = Record<string, Replier | (Replier | object | string)[] | object | string>;

export type Turn = Pick<Direction, 'error' | 'http' | 'raw'> & ModelReply & { tokens: Tokens };

export class ScriptPlayer {
  /** May be changed between runs. */
  script: Script;
  readonly requests: ScriptedRequest[] = [];
  /** The longest chain of turns of which each began after the one before had ended. */
  serialTurns = 0;

  constructor(script: Script) {
    this.script = script;
  }

  get turns(): number {
    return this.requests.length;
  }

  requestsFor(skill: string): ScriptedRequest[] {
    return this.requests.filter((request) => request.skill === skill);
  }

  async play(seen: Omit<ScriptedRequest, 'text'>, signal?: AbortSignal): Promise<Turn> {
    const request = { ...seen, text: [seen.fixedText, seen.prompt, ...seen.followUps].join('\n') };
    const depth = this.serialTurns + 1;
    const index = this.requestsFor(request.skill).length;
    this.requests.push(request);
    const entry = this.script[request.skill] ?? this.script['*'];
    const step: unknown = Array.isArray(entry) ? entry[Math.min(index, entry.length - 1)] : entry;
    const value: unknown = typeof step === 'function' ? await step(request) : step;
    const direction = directionOf(value ?? new Error(`The script has no reply for ${request.skill}.`));
    if (direction.delayMs) await sleep(direction.delayMs, undefined, { signal });
    this.serialTurns = Math.max(this.serialTurns, depth);

    const { answer, failure, error, http, raw } = direction;
    const submits = answer !== undefined && request.tools.includes('submit');
    const text = direction.text ?? (answer === undefined || submits ? '' : JSON.stringify(answer));
    const calls = (submits ? [{ name: 'submit', input: answer }] : (direction.calls ?? [])).map(
      (call, position) => ({
        ...call,
        id: `call_${request.turn}_${position}`,
      }),
    );
    const tokens = {
      inputTokens: estimateTokens(request.text),
      cachedTokens: 0,
      outputTokens: estimateTokens(text + JSON.stringify(calls)),
      thinkingTokens: 0,
      ...direction.tokens,
    };
    return { text, calls, failure, error, http, raw, tokens };
  }
}
