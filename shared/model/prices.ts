import type { Tokens } from './provider.ts';

/** US dollars for a million tokens. Thinking is billed as output. */
export interface Price {
  input: number;
  cached: number;
  output: number;
}

/** List prices in January 2027. Where the cached price is not known, it is the input price. */
const LIST_PRICES = new Map<string, Price>([
  ['gemini-3.5-flash-lite', { input: 0.3, cached: 0.03, output: 2.5 }],
  ['gemini-3.8-flash', { input: 1.5, cached: 0.15, output: 7.5 }],
  ['gemini-4-hydrogen', { input: 1.5, cached: 0.075, output: 7.5 }],
  ['gemini-4-neon', { input: 3, cached: 3, output: 15 }],
  ['gemini-4-argon', { input: 4, cached: 0.2, output: 20 }],
  ['gemini-4-carbon', { input: 4, cached: 0.2, output: 20 }],
]);

/** Above every listed price, so that a model we know nothing about does not escape the budget. */
const ASSUMED_PRICE: Price = { input: 5, cached: 5, output: 25 };

export function priceOf(modelId: string | undefined): Price {
  return LIST_PRICES.get(modelId ?? '') ?? ASSUMED_PRICE;
}

export function dollarsFor(price: Price, tokens: Partial<Tokens>): number {
  const { inputTokens = 0, cachedTokens = 0, outputTokens = 0, thinkingTokens = 0 } = tokens;
  const input = Math.max(0, inputTokens - cachedTokens) * price.input + cachedTokens * price.cached;
  return (input + (outputTokens + thinkingTokens) * price.output) / 1_000_000;
}
