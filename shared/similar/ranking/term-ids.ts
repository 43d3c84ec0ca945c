const FIRST_BITS = 12;

/** Numbers 32-bit keys 0, 1, 2… as it meets them. A `Map` would do, but this lookup is most of the cost of reading a text. */
export class TermIds {
  readonly #keys: number[] = [];
  #bits = FIRST_BITS;
  /** Open addressing. Each cell holds an id plus one, or zero. */
  #cells = new Int32Array(2 ** FIRST_BITS);

  idOf(key: number): number {
    const cell = this.#cellOf(key);
    if (this.#cells[cell] !== 0) return this.#cells[cell]! - 1;
    const count = (this.#cells[cell] = this.#keys.push(key));
    if (2 * count > this.#cells.length) {
      this.#cells = new Int32Array(2 ** (this.#bits += 2));
      this.#keys.forEach((known, id) => (this.#cells[this.#cellOf(known)] = id + 1));
    }
    return count - 1;
  }

  #cellOf(key: number): number {
    const cells = this.#cells;
    let cell = Math.imul(key, 0x9e3779b1) >>> (32 - this.#bits);
    while (cells[cell] !== 0 && this.#keys[cells[cell]! - 1] !== key) cell = (cell + 1) & (cells.length - 1);
    return cell;
  }
}
