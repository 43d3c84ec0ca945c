import * as v from 'valibot';
import { mapConcurrently } from '../core/concurrency.ts';
import { InputError } from '../core/errors.ts';
import type { ModelTool } from '../core/ports.ts';
import { describeIssues } from '../core/validate.ts';
import { fence } from './fence.ts';
import type { ToolCall, ToolResult } from './provider.ts';
import { repaired } from './repair.ts';

export const MAX_CALLS_PER_TURN = 12;
export const MAX_RESULT_CHARACTERS = 24_000;
const MIN_RESULT_CHARACTERS = 1000;

function refusal(call: ToolCall, text: string): ToolResult {
  return { call, text, isError: true };
}

async function answerCall(call: ToolCall, tools: ModelTool[], maxCharacters: number): Promise<ToolResult> {
  const tool = tools.find(({ name }) => name === call.name);
  if (!tool) return refusal(call, 'That tool is not available.');
  const input = v.safeParse(tool.parameters, repaired(tool.parameters, call.input));
  if (!input.success) return refusal(call, fence(describeIssues(input.issues)));
  try {
    return { call, text: fence(await tool.run(input.output), maxCharacters), isError: false };
  } catch (error) {
    if (error instanceof InputError) return refusal(call, fence(error.message, maxCharacters));
    throw error;
  }
}

/** Every call gets a result, in order: providers refuse a history in which one is missing. */
export function answerCalls(calls: ToolCall[], tools: ModelTool[], roomCharacters: number): Promise<ToolResult[]> {
  const share = Math.floor(roomCharacters / Math.min(calls.length, MAX_CALLS_PER_TURN));
  const maxCharacters = Math.min(MAX_RESULT_CHARACTERS, Math.max(MIN_RESULT_CHARACTERS, share));
  return mapConcurrently(calls, MAX_CALLS_PER_TURN, async (call, index) =>
    index < MAX_CALLS_PER_TURN
      ? answerCall(call, tools, maxCharacters)
      : refusal(call, `Not run: at most ${MAX_CALLS_PER_TURN} calls a turn.`),
  );
}
