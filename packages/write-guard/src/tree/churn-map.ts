const SPARE_SLOTS = 64;

/**
 * A map for keys that come and go. V8 keeps each deleted entry in its bucket until the table is
 * rebuilt, so locking one node over and over would cost time in proportion to all other locks.
 * Here a deleted key keeps its slot for its return, and empty slots are swept in bulk.
 */
export class ChurnMap<Key, Value extends object> {
  readonly #slots = new Map<Key, Value | undefined>();
  #size = 0;

  get size(): number {
    return this.#size;
  }

  get(key: Key): Value | undefined {
    return this.#slots.get(key);
  }

  set(key: Key, value: Value): void {
    if (!this.get(key)) this.#size++;
    this.#slots.set(key, value);
  }

  delete(key: Key): void {
    if (!this.get(key)) return;
    this.#slots.set(key, undefined);
    if (this.#slots.size <= 2 * --this.#size + SPARE_SLOTS) return;
    for (const [slot, value] of this.#slots) if (!value) this.#slots.delete(slot);
  }

  /** In no particular order. */
  *values(): Generator<Value> {
    for (const value of this.#slots.values()) if (value) yield value;
  }
}
