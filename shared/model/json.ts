/** Finds JSON in what a model wrote. */
import { parseJson } from '../core/validate.ts';

/** Where the object that opens at `start` ends, or the end of the text. */
function endOfObject(text: string, start: number): number {
  let depth = 0;
  let inString = false;
  for (let index = start; index < text.length; index++) {
    const character = text[index];
    if (character === '"') inString = !inString;
    else if (inString) index += character === '\\' ? 1 : 0;
    else if (character === '{') depth++;
    else if (character === '}' && --depth === 0) return index + 1;
  }
  return text.length;
}

/** The objects in a reply that may wrap them in prose or fences. Part of a broken object is never offered. */
export function jsonValuesIn(reply: string): unknown[] {
  const whole = parseJson(reply);
  if (whole !== undefined) return [whole];
  // Some self-hosted models think aloud before they answer.
  const text = reply.replace(/^\s*<think>[^]*?<\/think>/, '');
  const values: unknown[] = [];
  const opening = /\{\s*"/g;
  for (let match = opening.exec(text); match; match = opening.exec(text)) {
    opening.lastIndex = endOfObject(text, match.index);
    values.push(parseJson(text.slice(match.index, opening.lastIndex)));
  }
  // If the last one is broken, an earlier one is a draft or a quotation.
  return values.at(-1) === undefined ? [] : values.filter((value) => value !== undefined);
}
