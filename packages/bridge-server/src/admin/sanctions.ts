import type { Sanction } from '@cohabit/envelope-protocol';

/** Ids that are paused or revoked, by space. They outlast the space's last peer. */
export class Sanctions {
  readonly #bySpace = new Map<string, Map<string, Sanction>>();

  has(space: string, id: string): boolean {
    return this.#bySpace.get(space)?.has(id) ?? false;
  }

  list(space: string): Sanction[] {
    return [...(this.#bySpace.get(space)?.values() ?? [])];
  }

  /** False if it was there already. */
  add(space: string, sanction: Sanction): boolean {
    if (this.has(space, sanction.id)) return false;
    this.#bySpace.getOrInsertComputed(space, () => new Map()).set(sanction.id, sanction);
    return true;
  }

  /** False if it was not there. */
  delete(space: string, id: string): boolean {
    const ofSpace = this.#bySpace.get(space);
    if (!ofSpace?.delete(id)) return false;
    if (ofSpace.size === 0) this.#bySpace.delete(space);
    return true;
  }
}
