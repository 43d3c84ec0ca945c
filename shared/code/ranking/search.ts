import type { Checkout } from '../checkout.ts';
import { indexCheckout, type IndexedFile } from '../indexing/code-index.ts';
import { findPostings, rarity, postingsIn } from '../indexing/postings.ts';
import { parseQuery, type IssueText } from './query.ts';
import { resolveReferences } from './resolve-references.ts';
import { namedWorkflows } from './workflows.ts';

/** Term keys and how much each counts. */
export type WeightedTerms = ReadonlyMap<number, number>;

/** What every signal starts from: one issue, looked up in one commit's index. */
export type Search = Awaited<ReturnType<typeof startSearch>>;

function isProductCode({ facts, isGenerated }: IndexedFile): boolean {
  return facts.kind === 'source' && !facts.isAside && !isGenerated;
}

/** A word that a log repeats a thousand times is not a thousand times as telling. */
const saturated = (count: number) => (4 * count) / (count + 3);

export async function startSearch(checkout: Checkout, issue: IssueText) {
  const index = await indexCheckout(checkout);
  const { files, history } = index;
  const query = parseQuery(issue, index);
  const isProduct = files.map(isProductCode);
  const textPostings = postingsIn(index, 'terms', query.terms.keys());
  const commitPostings = findPostings(
    history.map(({ terms }) => terms),
    query.terms.keys(),
  );
  const rarityOf = (key: number) => rarity(textPostings.get(key)?.documents.length ?? 0, files.length);

  const namedInProse = new Set(query.identifiers.flatMap(({ key, place }) => (place === 'code' ? [] : key)));
  const emphasis = new Map<number, number>();
  for (const [key, { position }] of query.terms) {
    const holders = textPostings.get(key)?.documents ?? [];
    if (holders.length === 0) continue;
    // Commit messages show which words this project says about everything.
    const commitRarity = rarity(commitPostings.get(key)?.documents.length ?? 0, history.length);
    // A word found mostly in docs and tests is the users' vocabulary, not the code's.
    const productShare = (holders.filter((file) => isProduct[file]).length + 0.5) / (holders.length + 1);
    const prominence = (namedInProse.has(key) ? 1.5 : 1) * (1 + 0.7 / (1 + position / 30));
    emphasis.set(key, Math.sqrt(rarityOf(key) * commitRarity) * productShare ** 0.3 * prominence);
  }

  const references = await resolveReferences(checkout, index, query.references);
  const terms = [...query.terms];
  return {
    checkout,
    index,
    query,
    references,
    /** The workflow files that the issue names. */
    workflows: await namedWorkflows(checkout, index, issue, references),
    /** The files whose text has each of the issue's terms. */
    textPostings,
    /** The earlier commits whose message has each of them. */
    commitPostings,
    /** The terms by how often the issue uses them. */
    issueTerms: new Map(terms.map(([key, { count }]) => [key, saturated(count)])),
    titleTerms: new Map(
      terms.filter(([, term]) => term.inTitle).map(([key, { count }]) => [key, Math.sqrt(saturated(count))]),
    ),
    /** How much a term says, from how few files have it. */
    rarityOf,
    /** The terms, weighted further by how likely each is to be what the issue is about. */
    emphasised: (chosen: WeightedTerms) =>
      new Map([...chosen].map(([key, weight]) => [key, weight * (emphasis.get(key) ?? 0)])),
    /** By file number: it is source code that ships and that a person wrote. */
    isProduct,
  };
}

/** A score of zero for each file. */
export function noScores({ index }: Search): Float64Array {
  return new Float64Array(index.files.length);
}

const MAX_RELATIVE_SCORE = 2;

/**
 * Scales scores in place so that the best of the product's code has 1, which makes issues and repositories
 * comparable. A best score under `floor` is too weak to be called 1.
 */
export function relative({ isProduct }: Search, scores: Float64Array, floor = 0): Float64Array {
  let bestProduct = floor;
  let best = 0;
  for (let file = 0; file < scores.length; file++) {
    const score = scores[file]!;
    if (score > best) best = score;
    if (score > bestProduct && isProduct[file]) bestProduct = score;
  }
  const unit = bestProduct || best / MAX_RELATIVE_SCORE || 1;
  for (let file = 0; file < scores.length; file++)
    scores[file] = Math.min(MAX_RELATIVE_SCORE, scores[file]! / unit);
  return scores;
}

/** The numbers of the best-scoring files that pass `accept`, best first. */
export function topFiles(scores: Float64Array, count: number, accept: (file: number) => boolean): number[] {
  return [...scores.keys()]
    .filter(accept)
    .sort((a, b) => scores[b]! - scores[a]!)
    .slice(0, count);
}
