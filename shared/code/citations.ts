/** Places in a repository that a model names as its evidence, checked against the commit. */
import * as v from 'valibot';
import type { Checkout } from './checkout.ts';
import { splitLines } from './excerpts.ts';

export const ClaimedCitationSchema = v.object({
  path: v.string(),
  line: v.optional(v.number(), 1),
  end_line: v.optional(v.number()),
  quote: v.string(),
});
export type ClaimedCitation = v.InferOutput<typeof ClaimedCitationSchema>;

/** Lines are counted from 1, and both ends are included. */
export interface Citation {
  path: string;
  line: number;
  end_line: number;
}

const MAX_CITED_LINES = 60;
/** A shorter quote, such as a brace, is found in any file. */
const MIN_QUOTE_CHARACTERS = 6;

/** Models often write `./src/a.ts`. Nothing else is mended: `../` and `/etc` must fail the look-up. */
export function tidyPath(path: string): string {
  return path.trim().replace(/^\.\//, '');
}

const withoutSpaces = (text: string) => text.replace(/\s+/g, '');

/** The lines that hold the quote, however it is wrapped or indented. Of several, those nearest to `near`. */
export function findQuote(text: string, quote: string, near = 1): [first: number, last: number] | undefined {
  const wanted = withoutSpaces(quote.replace(/^\s*\d+: /gm, ''));
  if (wanted.length < MIN_QUOTE_CHARACTERS) return undefined;
  const lines = splitLines(text).map(withoutSpaces);
  const joined = lines.join('');
  const nearOffset = lines.slice(0, Math.max(0, near - 1)).join('').length;
  const lineAt = (offset: number) => {
    let end = 0;
    return lines.findIndex((line) => (end += line.length) > offset) + 1;
  };
  const [nearest] = [joined.indexOf(wanted, nearOffset), joined.lastIndexOf(wanted, nearOffset)]
    .filter((offset) => offset >= 0)
    .map((offset): [number, number] => [lineAt(offset), lineAt(offset + wanted.length - 1)])
    .sort(([first], [second]) => Math.abs(first - near) - Math.abs(second - near));
  return nearest;
}

/** Keeps those whose quote stands in the file. One with wrong line numbers is moved to its quote. */
export async function checkCitations(checkout: Checkout, claims: ClaimedCitation[]): Promise<Citation[]> {
  const texts = await checkout.readTexts(claims.map(({ path }) => tidyPath(path)));
  const citations = claims.flatMap((claim): Citation[] => {
    const path = tidyPath(claim.path);
    const text = texts.get(path) ?? '';
    const start = Math.max(1, Math.trunc(claim.line));
    const found = findQuote(text, claim.quote, start);
    if (!found) return [];
    const [first, last] = found;
    const end = Math.min(Math.trunc(claim.end_line ?? start), splitLines(text).length);
    if (first < start || last > end) return [{ path, line: first, end_line: last }];
    const line = Math.max(start, Math.min(first - MAX_CITED_LINES / 2, end - MAX_CITED_LINES + 1));
    return [{ path, line, end_line: Math.min(end, line + MAX_CITED_LINES - 1) }];
  });
  return [...new Map(citations.map((one) => [JSON.stringify(one), one])).values()];
}
