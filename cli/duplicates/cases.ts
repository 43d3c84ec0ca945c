/** A folder of duplicate cases: `items.jsonl` and `cases.jsonl`. */
import { join } from 'node:path';
import * as v from 'valibot';
import { InputError } from '../../shared/core/errors.ts';
import { getOrInsert } from '../../shared/core/lists.ts';
import { toComparable, type Entry, type ItemKind } from '../../shared/similar/entry.ts';
import { Ranker } from '../../shared/similar/ranking/ranker.ts';
import { readJsonLines } from '../eval/harness.ts';
import type { Terminal } from '../terminal.ts';

const FileSchema = v.object({
  path: v.string(),
  additions: v.nullish(v.number(), 0),
  deletions: v.nullish(v.number(), 0),
  hunks: v.nullish(v.array(v.tuple([v.number(), v.number()])), []),
});

const ItemSchema = v.object({
  repo: v.string(),
  number: v.number(),
  title: v.nullish(v.string(), ''),
  body: v.nullish(v.string(), ''),
  created_at: v.pipe(v.string(), v.transform(Date.parse), v.number('Expected an ISO date')),
  files: v.nullish(v.array(FileSchema)),
});

const CaseSchema = v.object({
  repo: v.string(),
  number: v.number(),
  duplicate_of: v.nullish(v.array(v.number()), []),
  candidates: v.nullish(v.array(v.number())),
});
export type DuplicateCase = v.InferOutput<typeof CaseSchema>;

export type CaseSet = Awaited<ReturnType<typeof readCaseSet>>;

export async function readCaseSet(terminal: Terminal, folder: string) {
  const cases = await readJsonLines(terminal, join(folder, 'cases.jsonl'), CaseSchema);
  const items = await readJsonLines(terminal, join(folder, 'items.jsonl'), ItemSchema);
  const isPullRequest = items.some((item) => item.files);
  const kind: ItemKind = isPullRequest ? 'pulls' : 'issues';

  const repositories = new Map<string, { ranker: Ranker; items: Map<number, Entry> }>();
  for (const { repo, created_at: createdAtMs, files, ...item } of items) {
    const repository = getOrInsert(repositories, repo, () => ({
      ranker: new Ranker(kind),
      items: new Map(),
    }));
    const comparable = toComparable({ ...item, createdAtMs, isPullRequest }, repo);
    // The cases say neither who wrote an item nor whether it was still open. `ghost` is never the same author.
    const unknown = { author: 'ghost', state: 'open', updatedAtMs: createdAtMs } as const;
    repository.items.set(item.number, { ...comparable, ...unknown, change: files ? { files } : undefined });
  }

  /** Against the case's candidates, or against every earlier item if it has none or `allEarlier` is set. */
  function rank({ repo, number, candidates }: DuplicateCase, allEarlier = false) {
    const repository = repositories.get(repo);
    const itemOf = (wanted: number) => {
      const item = repository?.items.get(wanted);
      if (!item) throw new InputError(`items.jsonl has no ${repo}#${wanted}.`);
      return item;
    };
    const query = itemOf(number);
    // As in production, rarity comes from what the repository held at the time.
    const earlier = [...repository!.items.values()].filter((item) => item.number < number);
    if (allEarlier || !candidates) return repository!.ranker.rank(query, earlier);
    const pool = [...new Set(candidates)].filter((candidate) => candidate !== number).map(itemOf);
    return repository!.ranker.rank(query, pool, [...earlier, ...pool.filter((item) => item.number > number)]);
  }
  const queryOf = ({ repo, number }: DuplicateCase) => repositories.get(repo)!.items.get(number)!;
  const all = [...repositories.values()].flatMap((one) => [...one.items.values()]);
  return { kind, cases, queryOf, items: all, rank };
}

export const RECALL_DEPTHS = [1, 5, 10, 20];

/** For each case, how deep in its ranking the first true duplicate is: by repository, and then for all. */
export function depthsByRepository(cases: { repo: string; position: number }[]): Record<string, number[]> {
  const depths = (some: typeof cases) => some.map(({ position }) => position + 1 || Infinity);
  const names = [...new Set(cases.map(({ repo }) => repo))].sort();
  const groups = names.map((name) => [name, depths(cases.filter(({ repo }) => repo === name))]);
  return { ...Object.fromEntries(groups), all: depths(cases) };
}
