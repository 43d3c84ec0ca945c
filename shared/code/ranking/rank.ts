import type { Checkout } from '../checkout.ts';
import { historySignals } from './history-signals.ts';
import { kindSignals } from './kind-signals.ts';
import { nameSignals, referenceSignals, soleHolders } from './name-signals.ts';
import { neighbourSignals } from './neighbour-signals.ts';
import { readPassages } from './passages.ts';
import type { IssueText } from './query.ts';
import { quoteSignals, type Quote } from './quotes.ts';
import { noScores, startSearch, topFiles, type Search } from './search.ts';
import { signal, SIGNAL_NAMES, type SignalName, type SignalValues } from './signals.ts';
import { testSignals } from './test-signals.ts';
import fittedWeights from './weights.json' with { type: 'json' };
import { wordSignals } from './word-signals.ts';

export const WEIGHTS: Readonly<Record<SignalName, number>> = fittedWeights;

export type Ranking = Awaited<ReturnType<typeof rankFiles>>;

const SHORTLIST_LENGTH = 50;
// The best of these are always read, so that a fix to the docs or a workflow is not crowded out by code.
const SHORTLISTED_NOT_CODE = 3;
const MAX_WITNESSES = 12;
const MAX_RARE_NAMES = 2;
// The files with a rare name come no later than just after this many others.
const PLACES_BEFORE_RARE_NAME = 5;
/** More than a file can gain from sharing a long log's words. Fitting would not grant it: few issues have such logs. */
export const WITNESS_LEAD = 3;

function weightedSum(
  search: Search,
  signals: Partial<SignalValues>,
  weightOf: (name: SignalName) => number,
): Float64Array {
  const scores = noScores(search);
  for (const name of SIGNAL_NAMES) {
    const values = signals[name];
    const weight = weightOf(name);
    if (values) for (let file = 0; file < scores.length; file++) scores[file]! += weight * values[file]!;
  }
  return scores;
}

function findWitnesses(
  search: Search,
  order: readonly number[],
  quotes: readonly Quote[],
  inTrace: Float64Array,
): Set<number> {
  const named = new Set([...quotes.map(({ file }) => file), ...search.workflows]);
  const all = order.filter(
    (file) => named.has(file) || (inTrace[file] === 1 && search.index.files[file]!.facts.kind === 'source'),
  );
  // A trace that reaches the product from an example or a script says nothing against those.
  const inProduct = all.filter((file) => search.isProduct[file] || search.workflows.has(file));
  return new Set((inProduct.length > 0 ? inProduct : all).slice(0, MAX_WITNESSES));
}

/** Scores every file from the index alone, reads the best few dozen, and scores those again. */
export async function rankFiles(checkout: Checkout, issue: IssueText) {
  const search = await startSearch(checkout, issue);
  const { signals: quoted, quotes } = quoteSignals(search);
  const words = wordSignals(search);
  const wordMatch = words.issueWords.map(
    (score, file) => (score + words.titleWords[file]! + 0.3 * words.titleInPath[file]!) / 2.3,
  );
  const fromIndex = {
    ...quoted,
    ...words,
    ...referenceSignals(search),
    ...nameSignals(search),
    ...historySignals(search),
    ...testSignals(search, wordMatch),
    ...kindSignals(search),
  };
  const rough = weightedSum(search, fromIndex, (name) => signal(name).shortlistWeight ?? 0);
  // Files declared generated are in the index only for their words.
  const roughOrder = topFiles(
    rough,
    Infinity,
    (file) => search.index.files[file]!.facts.kind !== 'generated',
  );

  const witnesses = findWitnesses(search, roughOrder, quotes, fromIndex.inTrace);
  const notCode = roughOrder.filter((file) => fromIndex.notCode[file] === 1).slice(0, SHORTLISTED_NOT_CODE);
  const rareNames = new Map([...soleHolders(search)].slice(0, MAX_RARE_NAMES));
  const listed = new Set([
    ...roughOrder.slice(0, SHORTLIST_LENGTH),
    ...witnesses,
    ...rareNames.keys(),
    ...notCode,
  ]);
  const shortlist = [...listed];

  const { readFiles, bestPassage } = await readPassages(search, shortlist);
  const pointers = Object.entries(fromIndex).filter(([name]) => signal(name as SignalName).reason);
  const matching = shortlist.filter((file) => pointers.some(([, values]) => values[file]! > 0));
  const signals: SignalValues = {
    ...fromIndex,
    bestPassage,
    ...neighbourSignals(search, matching, shortlist, rough, readFiles),
  };
  const scores = weightedSum(search, signals, (name) => WEIGHTS[name]);
  for (const file of witnesses) scores[file]! += WITNESS_LEAD;
  // One name adds little to a sum over all of a long report's words, yet a reader would search for it first.
  const floor = shortlist.map((file) => scores[file]!).sort((a, b) => b - a)[PLACES_BEFORE_RARE_NAME];
  for (const file of rareNames.keys()) scores[file] = Math.max(scores[file]!, (floor ?? -Infinity) + 0.001);
  const best = shortlist.toSorted((a, b) => scores[b]! - scores[a]!);
  const rest = roughOrder.filter((file) => !listed.has(file));
  // The weights were fitted to files that were read. The others keep their rough order, below those.
  const drop = (scores[best.at(-1) ?? 0] ?? 0) - (rough[rest[0] ?? 0] ?? 0);
  for (const file of rest) scores[file] = rough[file]! + drop;
  return {
    search,
    signals,
    /** The files that were read. */
    shortlist,
    readFiles,
    quotes,
    /** The files that alone hold a quoted error, that a stack frame names beyond doubt, or a named workflow. */
    witnesses,
    /** The files that alone have a name from the issue, with that name. */
    rareNames,
    /** How like the issue each file's words are, whatever kind of file it is. */
    wordMatch,
    scores,
    /** Every file's number, best first. */
    order: [...best, ...rest],
  };
}
