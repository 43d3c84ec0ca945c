import * as v from 'valibot';
import { mapConcurrently } from '../core/concurrency.ts';
import { InputError } from '../core/errors.ts';
import type { ModelTool } from '../core/ports.ts';
import { describeIssues } from '../core/validate.ts';
import { fence } from './fence.ts';
import type { ToolCall, ToolResult } from './provider.ts';
import { repaired } from './repair.ts';

const MAX_CALLS_PER_TURN = 12;
const MAX_RESULT_CHARACTERS = 24_000;
const MIN_RESULT_CHARACTERS = 1000;

/** `isOurs` marks our own words, which need no fence. */
type RawResult = ToolResult & { isOurs?: boolean };

async function answerCall(call: ToolCall, index: number, tools: ModelTool[]): Promise<RawResult> {
  const refusal = (text: string, isOurs = false) => ({ call, text, isError: true, isOurs });
  if (index >= MAX_CALLS_PER_TURN)
    return refusal(`Not run: at most ${MAX_CALLS_PER_TURN} calls a turn.`, true);
  const tool = tools.find(({ name }) => name === call.name);
  if (!tool) return refusal('That tool is not available.', true);
  const input = v.safeParse(tool.parameters, repaired(tool.parameters, call.input));
  if (!input.success) return refusal(describeIssues(input.issues));
  try {
    return { call, text: await tool.run(input.output), isError: false };
  } catch (error) {
    if (error instanceof InputError) return refusal(error.message);
    throw error;
  }
}

/** The length at which to cut the longest results, so that all fit in the room. */
function longestThatFits(lengths: number[], room: number): number {
  for (const [index, length] of lengths.toSorted((first, second) => first - second).entries()) {
    const share = Math.floor(room / (lengths.length - index));
    if (length > share) return Math.min(MAX_RESULT_CHARACTERS, Math.max(MIN_RESULT_CHARACTERS, share));
    room -= length;
  }
  return MAX_RESULT_CHARACTERS;
}

/** Every call gets a result, in order: providers refuse a history in which one is missing. */
export async function answerCalls(
  calls: ToolCall[],
  tools: ModelTool[],
  roomCharacters: number,
): Promise<ToolResult[]> {
  const results = await mapConcurrently(calls, MAX_CALLS_PER_TURN, (call, index) =>
    answerCall(call, index, tools),
  );
  const longest = longestThatFits(
    results.map(({ text }) => text.length),
    roomCharacters,
  );
  return results.map(({ call, text, isError, isOurs }) => ({
    call,
    isError,
    text: isOurs ? text : fence(text, longest),
  }));
}
