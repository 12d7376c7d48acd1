import type { BridgeLimits } from './limits.js';

interface Debtor {
  readonly queuedBytes: number;
  overflow(): void;
}

/** Keeps what waits in outboxes within its limits, at the cost of the fullest. */
export class Backlog {
  readonly #limits: BridgeLimits;
  readonly #bytesByOutbox = new Map<Debtor, number>();
  #bytes = 0;

  constructor(limits: BridgeLimits) {
    this.#limits = limits;
  }

  get bytes(): number {
    return this.#bytes;
  }

  set(outbox: Debtor, bytes: number): void {
    const growth = bytes - (this.#bytesByOutbox.get(outbox) ?? 0);
    this.#bytes += growth;
    if (bytes === 0) this.#bytesByOutbox.delete(outbox);
    else this.#bytesByOutbox.set(outbox, bytes);
    if (growth <= 0) return;

    if (outbox.queuedBytes > this.#limits.maxUnsentBytes) outbox.overflow();
    // One frame alone is never too much.
    while (
      this.#bytes > this.#limits.maxUnsentBytesInAll &&
      (this.#bytesByOutbox.size > 1 || outbox.queuedBytes > 0)
    ) {
      const [fullest] = [...this.#bytesByOutbox].reduce((a, b) => (b[1] >= a[1] ? b : a));
      fullest.overflow();
    }
  }
}
