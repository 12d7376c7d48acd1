import { createHash } from 'node:crypto';

/** Seeded choices, for runs that decide as they go. */
export class Dice {
  #block: Buffer;
  #used = 0;

  constructor(seed: number | string) {
    this.#block = Buffer.from(String(seed));
    this.#refill();
  }

  /** From 0 up to 1. */
  roll() {
    if (this.#used === this.#block.length) this.#refill();
    this.#used += 4;
    return this.#block.readUInt32LE(this.#used - 4) / 2 ** 32;
  }

  between(least: number, most: number) {
    return least + Math.floor(this.roll() * (most - least + 1));
  }

  chance(probability: number) {
    return this.roll() < probability;
  }

  pick<const Item>(items: readonly Item[]): Item {
    const index = this.between(0, items.length - 1);
    for (const item of items.slice(index, index + 1)) return item;
    throw new RangeError('There is nothing to pick from.');
  }

  #refill() {
    this.#block = createHash('shake128', { outputLength: 4096 }).update(this.#block).digest();
    this.#used = 0;
  }
}
