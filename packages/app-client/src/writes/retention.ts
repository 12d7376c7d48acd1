import type { Clock } from '@cohabit/write-guard';

/**
 * Keys that are kept up to a number and for a time. They expire when their owner next looks,
 * because a timer would keep a closed app and all its data alive for that long.
 */
export class Retention {
  /** When each was added, oldest first. */
  readonly #addedAt = new Map<string, number>();
  readonly #terms: { maxSize: number; forMs: number; clock: Clock };
  readonly #onExpired: (key: string, addedAt: number) => void;
  #nextExpiry = Infinity;

  constructor(
    terms: { maxSize: number; forMs: number; clock: Clock },
    onExpired: (key: string, addedAt: number) => void,
  ) {
    this.#terms = terms;
    this.#onExpired = onExpired;
  }

  /** A key that is there already keeps its time. */
  add(key: string): void {
    const { clock, forMs } = this.#terms;
    if (!this.#addedAt.has(key)) this.#addedAt.set(key, clock.now());
    this.#nextExpiry = Math.min(this.#nextExpiry, clock.now() + forMs);
    this.expire();
  }

  delete(key: string): void {
    this.#addedAt.delete(key);
  }

  expire(): void {
    const { clock, forMs, maxSize } = this.#terms;
    const isDue = (): boolean => this.#addedAt.size > maxSize || this.#nextExpiry <= clock.now();
    if (!isDue()) return;
    for (const [key, addedAt] of this.#addedAt) {
      this.#nextExpiry = addedAt + forMs;
      if (!isDue()) return;
      this.#addedAt.delete(key);
      this.#onExpired(key, addedAt);
    }
    this.#nextExpiry = Infinity;
  }
}
