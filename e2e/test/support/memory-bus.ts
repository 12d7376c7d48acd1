import type { ClusterBus } from '@cohabit/bridge-server';
import type { Dice } from './dice.js';

/** Buses within this process. With dice, they lose, repeat and reorder what they carry. */
export class MemoryNetwork {
  /** The indexes of the buses that nothing reaches or leaves. */
  readonly cutOff = new Set<number>();
  /** Two indexes that cannot reach each other. */
  apart: number[] = [];
  mishaps = 0;
  delayMs = 0;
  dice: Dice | undefined;
  readonly #ends = new Map<number, { node: string; hear: (message: Uint8Array) => void }>();

  readonly busOf = (index: number): ClusterBus => ({
    maxMessageBytes: 2048,
    listen: (node, hear) => void this.#ends.set(index, { node, hear }),
    send: (message, node) => {
      for (const [to, end] of this.#ends)
        if ((node ?? end.node) === end.node && this.#joins(index, to))
          this.#carry(() => this.#ends.get(to)?.hear(message));
    },
    close: async () => void this.#ends.delete(index),
  });

  #joins(from: number, to: number) {
    if (this.cutOff.has(from) || this.cutOff.has(to)) return false;
    return from === to || !this.apart.includes(from) || !this.apart.includes(to);
  }

  #carry(deliver: () => void) {
    const mishap = this.dice?.chance(0.05) && this.dice.pick(['lost', 'repeated', 'late']);
    if (mishap) this.mishaps++;
    if (mishap === 'repeated' || mishap === 'late') setTimeout(deliver, 5);
    if (mishap && mishap !== 'repeated') return;
    if (this.delayMs > 0) setTimeout(deliver, this.delayMs);
    else setImmediate(deliver);
  }
}
