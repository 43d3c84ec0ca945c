/** A repository's items as terms, in memory. Each query names the items that count, and pays only for the difference. */
import type { Comparable } from '../entry.ts';
import { mentionsIn, pathKeys, wordKeys } from './terms.ts';
import { cosineWith, coverageBy, lengthOf, Postings, Vocabulary, type Vector } from './vectors.ts';

/** `words` holds title, text and paths together, so that a file which one item names meets the file another changes. */
const FIELDS = ['words', 'paths', 'mentions'] as const;
type ByField<Value> = Record<(typeof FIELDS)[number], Value>;

/** The first pass divides by lengths that follow from rarity. They are measured anew once this share has changed. */
const MAX_DRIFT = 0.02;

interface Reading {
  item: Comparable;
  slot: number;
  vectors: ByField<Vector>;
  /** Its terms are counted towards rarity. */
  isCounted: boolean;
  /** The last query that named it. */
  round: number;
}

function byField<Value>(make: (field: keyof ByField<Value>) => Value): ByField<Value> {
  return { words: make('words'), paths: make('paths'), mentions: make('mentions') };
}

function readsTheSame(first: Comparable, second: Comparable): boolean {
  const rest = ({ closes, change }: Comparable) =>
    JSON.stringify([closes, change?.files.map(({ path }) => path)]);
  return first.title === second.title && first.text === second.text && rest(first) === rest(second);
}

export class Corpus {
  readonly #vocabularies = byField(() => new Vocabulary());
  readonly #postings = byField(() => new Postings());
  readonly #lengths = byField((): number[] => []);
  /** By slot. An edited item gets a new slot, and its old one lies idle. */
  readonly #readings: Reading[] = [];
  readonly #byNumber = new Map<number, Reading>();
  #round = 0;
  #drift = 0;

  get isMostlyOutdated(): boolean {
    return this.#readings.length > 2 * this.#byNumber.size;
  }

  #vectorsOf(item: Comparable): ByField<Vector> {
    const { title, text, closes } = item;
    const paths = pathKeys(item);
    const keys = {
      words: wordKeys(`${title}\n${title}\n${text}`, [...paths]),
      paths,
      mentions: [...new Set([...closes, ...mentionsIn(`${title}\n${text}`)])],
    };
    return byField((field) => this.#vocabularies[field].vector(keys[field]));
  }

  #read(item: Comparable): Reading {
    const known = this.#byNumber.get(item.number);
    if (known?.item === item) return known;
    if (known && readsTheSame(known.item, item)) return Object.assign(known, { item });
    const reading = {
      item,
      slot: this.#readings.length,
      vectors: this.#vectorsOf(item),
      isCounted: false,
      round: 0,
    };
    for (const field of FIELDS) this.#postings[field].add(reading.slot, reading.vectors[field]);
    this.#readings.push(reading);
    this.#byNumber.set(item.number, reading);
    return reading;
  }

  #count(vectors: ByField<Vector>, step: 1 | -1): void {
    for (const field of FIELDS) this.#vocabularies[field].count(vectors[field], step);
  }

  #countOnly(items: readonly Comparable[]): void {
    const round = ++this.#round;
    for (const item of items) this.#read(item).round = round;
    for (const reading of this.#readings) {
      if (reading.isCounted === (reading.round === round)) continue;
      reading.isCounted = !reading.isCounted;
      this.#count(reading.vectors, reading.isCounted ? 1 : -1);
      this.#drift++;
    }
  }

  #measureLengths(rarity: ByField<Float64Array>, itemCount: number): void {
    const hasDrifted = this.#drift > MAX_DRIFT * itemCount;
    if (hasDrifted) this.#drift = 0;
    for (const field of FIELDS) {
      const lengths = this.#lengths[field];
      for (let slot = hasDrifted ? 0 : lengths.length; slot < this.#readings.length; slot++) {
        lengths[slot] = lengthOf(this.#readings[slot]!.vectors[field], rarity[field]) || 1;
      }
    }
  }

  /** The answer holds for the members of `items`, until the next call. */
  compare(query: Comparable, items: readonly Comparable[]) {
    this.#countOnly(items);
    const titleOf = ({ title }: Comparable) => this.#vocabularies.words.vector(wordKeys(title));
    const [own, ownTitle] = [this.#vectorsOf(query), titleOf(query)];
    this.#count(own, 1);
    const rarity = byField((field) => this.#vocabularies[field].rarities());
    this.#count(own, -1);
    this.#measureLengths(rarity, items.length);

    const slots = this.#readings.length;
    const [words, paths, mentions] = FIELDS.map((field) => {
      const cosines = this.#postings[field].products(own[field], rarity[field], slots);
      const lengths = this.#lengths[field];
      for (let slot = 0; slot < slots; slot++) cosines[slot]! /= lengths[slot]!;
      return cosines;
    });
    const titles = this.#postings.words.coverages(ownTitle, rarity.words, slots);
    const cosine = byField((field) => cosineWith(own[field], rarity[field]));
    const covers = coverageBy(rarity.words);
    return {
      /** Cheap enough for every item. */
      rough: (item: Comparable) => {
        const { slot } = this.#read(item);
        return Math.sqrt(words![slot]!) + (titles[slot]! + Math.sqrt(paths![slot]!) + mentions![slot]!) / 2;
      },
      /** Cosines, and how far each title is found in the other's words. */
      exact: (item: Comparable) => {
        const { vectors } = this.#read(item);
        const titleWords = covers(ownTitle, vectors.words) + covers(titleOf(item), own.words);
        return { ...byField((field) => cosine[field](vectors[field])), titleWords };
      },
    };
  }
}
