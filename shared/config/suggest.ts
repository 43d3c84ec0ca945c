/** "Did you mean", for keys that are misspelt or misplaced and for misspelt values. */
import { distance } from 'fastest-levenshtein';
import type * as v from 'valibot';

export interface SchemaNode {
  type: string;
  wrapped?: SchemaNode;
  item?: SchemaNode;
  entries?: Record<string, SchemaNode>;
}

function keyPaths(schema: SchemaNode, above: string[]): string[][] {
  const inner = schema.wrapped ?? schema.item;
  if (inner) return keyPaths(inner, above);
  return Object.entries(schema.entries ?? {}).flatMap(([key, child]) => [
    [...above, key],
    ...keyPaths(child, [...above, key]),
  ]);
}

/** From 0 for the same word, whatever its case and separators, to 1 for nothing in common. */
function unlikeness(first: string, second: string): number {
  const [a = '', b = ''] = [first, second].map((word) =>
    word
      .slice(0, 100)
      .toLowerCase()
      .replace(/[^a-z0-9]/g, ''),
  );
  const edits = distance(a, b) / Math.max(a.length, b.length, 1);
  const oneHoldsTheOther = Math.min(a.length, b.length) >= 4 && (a.includes(b) || b.includes(a));
  return oneHoldsTheOther ? Math.min(edits, 0.4) : edits;
}

function nearest(candidates: { name: string; cost: number }[]): string | undefined {
  return candidates.filter(({ cost }) => cost <= 0.5).sort((first, second) => first.cost - second.cost)[0]
    ?.name;
}

export function suggestKey(schema: SchemaNode, path: (string | number)[]): string | undefined {
  const keys = path.filter((key) => typeof key === 'string');
  const written = keys.at(-1) ?? '';
  const parent = keys.slice(0, -1).join('.');
  return nearest(
    keyPaths(schema, []).map((candidate) => {
      const isSibling = candidate.slice(0, -1).join('.') === parent;
      // The second form catches `ignoreAuthors` for `ignore.authors`.
      const cost = Math.min(
        unlikeness(written, candidate.at(-1) ?? ''),
        unlikeness(written, candidate.slice(-2).join('')),
      );
      return { name: candidate.join('.'), cost: cost + (isSibling ? 0 : 0.1) };
    }),
  );
}

export function suggestValue({ type, input, expected }: v.BaseIssue<unknown>): string | undefined {
  if (typeof input !== 'string') return undefined;
  if (type === 'boolean') return { yes: 'true', on: 'true', no: 'false', off: 'false' }[input.toLowerCase()];
  const options = [...(expected ?? '').matchAll(/"([^"]+)"/g)].flatMap((match) => match[1] ?? []);
  return nearest(options.map((name) => ({ name, cost: unlikeness(input, name) })));
}
