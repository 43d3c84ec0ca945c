/** Ranks earlier items by their likeness to one item, in two passes: a cheap one over all, a close one over the best. */
import { DAY_MS } from '../../core/time.ts';
import type { Comparable, ItemKind } from '../entry.ts';
import { Corpus } from './corpus.ts';
import { compareHunks } from './hunks.ts';
import { spellingKeys, wordKeys } from './terms.ts';
import { cosineWith, coverageBy, Vocabulary } from './vectors.ts';
import fitted from './weights.json' with { type: 'json' };

export const SIGNALS = [
  'words',
  'openingWords',
  'titleWords',
  'titleSpelling',
  'spelling',
  'mentions',
  'paths',
  'hunkNearness',
  'hunkOverlap',
  'sameSize',
  'timeApart',
] as const;
export type Signals = Record<(typeof SIGNALS)[number], number>;

export interface Ranked<Candidate> {
  candidate: Candidate;
  score: number;
  signals: Signals;
}

const WEIGHTS: Record<ItemKind, Signals> = fitted;
const FINALISTS = 120;
const OPENING_CHARACTERS = 300;
/** What one step of `timeApart` costs in the first pass, against a likeness of about 0 to 1. */
const FIRST_PASS_TIME_WEIGHT = 0.015;

export function scoreOf(signals: Signals, weights: Signals): number {
  return SIGNALS.reduce((score, name) => score + signals[name] * weights[name], 0);
}

function timeApart(firstMs: number, secondMs: number): number {
  return Math.log1p(Math.abs(firstMs - secondMs) / DAY_MS);
}

/** Serves one repository, and keeps what it has read of its items from one query to the next. */
export class Ranker {
  readonly #kind: ItemKind;
  #corpus = new Corpus();

  constructor(kind: ItemKind) {
    this.#kind = kind;
  }

  /** The best `candidates`, best first. `items` holds them, and any others that show which words are rare. */
  rank<Candidate extends Comparable>(
    query: Comparable,
    candidates: readonly Candidate[],
    items: readonly Comparable[] = candidates,
  ): Ranked<Candidate>[] {
    if (candidates.length === 0) return [];
    if (this.#corpus.isMostlyOutdated) this.#corpus = new Corpus();
    const likeness = this.#corpus.compare(query, items);
    const finalists = best(
      candidates,
      FINALISTS,
      (candidate) =>
        likeness.rough(candidate) -
        FIRST_PASS_TIME_WEIGHT * timeApart(query.createdAtMs, candidate.createdAtMs),
    );

    const spellings = compareSpellings(query, finalists);
    const openings = compareOpenings(query, finalists);
    return finalists
      .map((candidate, index) => {
        const { words, paths, mentions, titleWords } = likeness.exact(candidate);
        const { spelling, titleSpelling } = spellings[index]!;
        const { nearness, overlap, sameSize } = compareHunks(
          query.change?.files ?? [],
          candidate.change?.files ?? [],
        );
        // Square roots, because the step from nothing shared to a little says more than the same step higher up.
        const signals: Signals = {
          words: Math.sqrt(words),
          openingWords: Math.sqrt(openings[index]!),
          // Titles name the part they change, so between two changes to the same files they add little.
          titleWords: titleWords * (1 - Math.sqrt(paths)),
          titleSpelling,
          spelling: Math.sqrt(spelling),
          mentions,
          paths: Math.sqrt(paths),
          hunkNearness: nearness,
          hunkOverlap: overlap,
          sameSize,
          timeApart: timeApart(query.createdAtMs, candidate.createdAtMs),
        };
        return { candidate, signals, score: scoreOf(signals, WEIGHTS[this.#kind]) };
      })
      .sort(
        (first, second) => second.score - first.score || first.candidate.number - second.candidate.number,
      );
  }
}

/** The `count` highest, in one pass: most values fall below the bar and cost one comparison. */
function best<Value>(values: readonly Value[], count: number, scoreOne: (value: Value) => number): Value[] {
  let kept: { value: Value; score: number }[] = [];
  const highest = () => kept.sort((first, second) => second.score - first.score).slice(0, count);
  let bar = -Infinity;
  for (let index = values.length - 1; index >= 0; index--) {
    const score = scoreOne(values[index]!);
    if (score <= bar || kept.push({ value: values[index]!, score }) < 2 * count) continue;
    kept = highest();
    bar = kept.at(-1)!.score;
  }
  return highest().map(({ value }) => value);
}

/** People say first what the matter is. Over a whole text, the logs and examples that follow can drown that. */
function compareOpenings(query: Comparable, finalists: readonly Comparable[]): number[] {
  const vocabulary = new Vocabulary();
  const [own, ...others] = [query, ...finalists].map(({ title, text }) => {
    const opening = vocabulary.vector(wordKeys(`${title}\n${text.slice(0, OPENING_CHARACTERS)}`));
    vocabulary.count(opening, 1);
    return opening;
  });
  return others.map(cosineWith(own!, vocabulary.rarities()));
}

/** Rarity is counted among the finalists, which favours whatever tells them apart. */
function compareSpellings(query: Comparable, finalists: readonly Comparable[]) {
  const vocabulary = new Vocabulary();
  function read({ title, text }: Comparable) {
    const whole = vocabulary.vector(spellingKeys(`${title} ${title} ${text}`));
    vocabulary.count(whole, 1);
    return { title: vocabulary.vector(spellingKeys(title)), whole };
  }
  const own = read(query);
  const others = finalists.map(read);
  const rarity = vocabulary.rarities();
  const cosine = cosineWith(own.whole, rarity);
  const covers = coverageBy(rarity);
  return others.map((other) => ({
    spelling: cosine(other.whole),
    titleSpelling: covers(own.title, other.whole) + covers(other.title, own.whole),
  }));
}
