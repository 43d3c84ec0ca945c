/** Texts as sparse vectors, and the TF-IDF measures between them. */
import { TermIds } from './term-ids.ts';

/** One number for each distinct term: its id, then four bits for how often it occurs. */
export type Vector = readonly number[];

const COUNT_BITS = 4;
const MAX_COUNT = 2 ** COUNT_BITS - 1;
const WEIGHT_OF_COUNT = Float64Array.from({ length: MAX_COUNT + 1 }, (_, count) => 1 + Math.log(count));
/** Nearly flat: that a term is there matters, and hardly how often. */
const PRESENCE_OF_COUNT = WEIGHT_OF_COUNT.map((_, count) => count / (count + 0.3));
/** As if every title had one more rare word, so that matching a title of one word proves little. */
const COVERAGE_PRIOR = 4;
/** In a repository of two issues, a word that is in both is not thereby common. */
const UNSEEN_TEXTS = 20;

/** Numbers terms as it meets them, so that tables about them can be plain arrays, and counts the texts that hold each. */
export class Vocabulary {
  readonly #ids = new TermIds();
  readonly #tallies: number[] = [];
  readonly #textsWith: number[] = [];
  readonly #scratch: number[] = [];
  #texts = 0;

  vector(keys: ArrayLike<number>): Vector {
    const [tallies, terms] = [this.#tallies, this.#scratch];
    let length = 0;
    for (let index = 0; index < keys.length; index++) {
      const id = this.#ids.idOf(keys[index]!);
      if (id === tallies.length) {
        tallies.push(0);
        this.#textsWith.push(0);
      }
      if (tallies[id]!++ === 0) terms[length++] = id;
    }
    for (let index = 0; index < length; index++) {
      const id = terms[index]!;
      terms[index] = (id << COUNT_BITS) | Math.min(tallies[id]!, MAX_COUNT);
      tallies[id] = 0;
    }
    return terms.slice(0, length);
  }

  /** Counts a text in or out. */
  count(vector: Vector, step: 1 | -1): void {
    this.#texts += step;
    for (let index = 0; index < vector.length; index++)
      this.#textsWith[vector[index]! >> COUNT_BITS]! += step;
  }

  /** Inverse document frequency by term id, among the texts now counted in. */
  rarities(): Float64Array {
    const rarity = new Float64Array(this.#textsWith.length);
    const byCount = new Float64Array(this.#texts + 1);
    for (let id = 0; id < rarity.length; id++) {
      const count = this.#textsWith[id]!;
      rarity[id] = byCount[count] ||= Math.log((this.#texts + UNSEEN_TEXTS) / (count + 0.5));
    }
    return rarity;
  }
}

export function lengthOf(vector: Vector, rarity: Float64Array): number {
  let squares = 0;
  for (let index = 0; index < vector.length; index++) {
    const term = vector[index]!;
    squares += (WEIGHT_OF_COUNT[term & MAX_COUNT]! * rarity[term >> COUNT_BITS]!) ** 2;
  }
  return Math.sqrt(squares);
}

/** For each term, the texts that hold it. A query then touches only those with which it shares something. */
export class Postings {
  /** By term id. As in a vector, but with the text's slot in place of the id. */
  readonly #lists: (number[] | undefined)[] = [];

  add(slot: number, vector: Vector): void {
    for (const term of vector) {
      while (this.#lists.length <= term >> COUNT_BITS) this.#lists.push(undefined);
      (this.#lists[term >> COUNT_BITS] ??= []).push((slot << COUNT_BITS) | (term & MAX_COUNT));
    }
  }

  /** By slot: the dot product with `query`, over the query's length. */
  products(query: Vector, rarity: Float64Array, slots: number): Float64Array {
    const length = lengthOf(query, rarity);
    const weightOf = (term: number) =>
      (WEIGHT_OF_COUNT[term & MAX_COUNT]! * rarity[term >> COUNT_BITS]! ** 2) / length;
    return this.#sums(query, weightOf, WEIGHT_OF_COUNT, slots);
  }

  /** By slot: what `coverageBy` gives for `title`. */
  coverages(title: Vector, rarity: Float64Array, slots: number): Float64Array {
    const total = title.reduce((sum, term) => sum + rarity[term >> COUNT_BITS]!, COVERAGE_PRIOR);
    return this.#sums(title, (term) => rarity[term >> COUNT_BITS]! / total, PRESENCE_OF_COUNT, slots);
  }

  #sums(
    query: Vector,
    weightOf: (term: number) => number,
    byCount: Float64Array,
    slots: number,
  ): Float64Array {
    const sums = new Float64Array(slots);
    for (const term of query) {
      const weight = weightOf(term);
      const list = this.#lists[term >> COUNT_BITS] ?? [];
      for (let index = 0; index < list.length; index++) {
        const posting = list[index]!;
        sums[posting >> COUNT_BITS]! += weight * byCount[posting & MAX_COUNT]!;
      }
    }
    return sums;
  }
}

/** Gives the TF-IDF cosine of any vector with `query`. */
export function cosineWith(query: Vector, rarity: Float64Array): (other: Vector) => number {
  const weights = new Float64Array(rarity.length);
  let querySquares = 0;
  for (const term of query) {
    const weight = WEIGHT_OF_COUNT[term & MAX_COUNT]! * rarity[term >> COUNT_BITS]!;
    weights[term >> COUNT_BITS] = weight;
    querySquares += weight * weight;
  }
  return (other) => {
    let product = 0;
    let squares = 0;
    for (let index = 0; index < other.length; index++) {
      const term = other[index]!;
      const weight = WEIGHT_OF_COUNT[term & MAX_COUNT]! * rarity[term >> COUNT_BITS]!;
      product += weight * weights[term >> COUNT_BITS]!;
      squares += weight * weight;
    }
    return product === 0 ? 0 : product / Math.sqrt(squares * querySquares);
  };
}

/** Gives the share of a title's terms, by rarity, that a text holds. Unlike a cosine, it ignores what else is said. */
export function coverageBy(rarity: Float64Array): (title: Vector, text: Vector) => number {
  const wanted = new Uint8Array(rarity.length);
  return (title, text) => {
    let total = COVERAGE_PRIOR;
    let found = 0;
    for (const term of title) {
      wanted[term >> COUNT_BITS] = 1;
      total += rarity[term >> COUNT_BITS]!;
    }
    for (let index = 0; index < text.length; index++) {
      const term = text[index]!;
      if (wanted[term >> COUNT_BITS])
        found += rarity[term >> COUNT_BITS]! * PRESENCE_OF_COUNT[term & MAX_COUNT]!;
    }
    for (const term of title) wanted[term >> COUNT_BITS] = 0;
    return found / total;
  };
}
