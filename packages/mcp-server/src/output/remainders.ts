import { MAX_KEPT_CHARS } from '../limits.js';
import type { Rendered } from './images.js';

/** The whole of answers that were cut, so that the rest comes from the same moment as the start. */
export class Remainders {
  readonly #kept = new Map<number, { owner: string; whole: Rendered; chars: number }>();
  #chars = 0;
  #nextId = 1;

  keep(owner: string, whole: Rendered): number {
    const chars = whole.images.reduce((sum, { data }) => sum + data.length, whole.text.length);
    this.#chars += chars;
    for (const id of this.#kept.keys()) {
      if (this.#chars <= MAX_KEPT_CHARS) break;
      this.#drop(id);
    }
    this.#kept.set(this.#nextId, { owner, whole, chars });
    return this.#nextId++;
  }

  get(owner: string, id: number): Rendered | undefined {
    const kept = this.#kept.get(id);
    return kept?.owner === owner ? kept.whole : undefined;
  }

  forget(owner: string): void {
    for (const [id, kept] of this.#kept) if (kept.owner === owner) this.#drop(id);
  }

  #drop(id: number): void {
    this.#chars -= this.#kept.get(id)?.chars ?? 0;
    this.#kept.delete(id);
  }
}
