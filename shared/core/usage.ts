import * as v from 'valibot';

export const UsageSchema = v.object({
  turns: v.number(),
  /** Includes `cachedTokens`. */
  inputTokens: v.number(),
  cachedTokens: v.number(),
  /** Excludes `thinkingTokens`, which are billed at the same price. */
  outputTokens: v.number(),
  thinkingTokens: v.number(),
  dollars: v.number(),
});
export type Usage = v.InferOutput<typeof UsageSchema>;

export const NO_USAGE: Readonly<Usage> = {
  turns: 0,
  inputTokens: 0,
  cachedTokens: 0,
  outputTokens: 0,
  thinkingTokens: 0,
  dollars: 0,
};

export function addUsage(first: Usage, second: Usage): Usage {
  return {
    turns: first.turns + second.turns,
    inputTokens: first.inputTokens + second.inputTokens,
    cachedTokens: first.cachedTokens + second.cachedTokens,
    outputTokens: first.outputTokens + second.outputTokens,
    thinkingTokens: first.thinkingTokens + second.thinkingTokens,
    dollars: first.dollars + second.dollars,
  };
}

export const totalTokens = (usage: Usage) => usage.inputTokens + usage.outputTokens + usage.thinkingTokens;

export const BYTES_PER_TOKEN = 4;

/** A rough count for budgets and estimates, from the text's size in UTF-8. */
export function estimateTokens(text: string): number {
  return Math.ceil(Buffer.byteLength(text) / BYTES_PER_TOKEN);
}
