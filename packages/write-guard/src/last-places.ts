import type { NodeId, Place } from './tree.js';

interface Entry {
  parent: Place;
  children: Set<NodeId> | undefined;
  locked: boolean;
}

/**
 * Where locked nodes and their ancestors were last seen, so that a deleted node keeps its place.
 * Paths share their common part, and an entry goes when no lock needs it.
 */
export class LastPlaces {
  readonly #entries = new Map<NodeId, Entry>();

  parentOf(id: NodeId): Place | undefined {
    return this.#entries.get(id)?.parent;
  }

  childrenOf(id: NodeId): Iterable<NodeId> {
    return this.#entries.get(id)?.children ?? [];
  }

  /** `path` runs from a locked node up to its root. */
  remember(path: readonly NodeId[]): void {
    const formerParents: Place[] = [];
    let parent: Place = null;
    let entry: Entry | undefined;
    for (const id of path.toReversed()) {
      const parentEntry = entry;
      entry = this.#entries.get(id);
      if (entry?.parent !== parent) {
        if (entry) formerParents.push(this.#detach(id, entry));
        else this.#entries.set(id, (entry = { parent, children: undefined, locked: false }));
        entry.parent = parent;
        if (parentEntry) (parentEntry.children ??= new Set()).add(id);
      }
      parent = id;
    }
    if (entry) entry.locked = true;
    for (const formerParent of formerParents) this.#prune(formerParent);
  }

  forget(id: NodeId): void {
    const entry = this.#entries.get(id);
    if (entry) entry.locked = false;
    this.#prune(id);
  }

  #prune(from: Place): void {
    for (let id = from; id !== null;) {
      const entry = this.#entries.get(id);
      if (!entry || entry.locked || entry.children?.size) return;
      this.#entries.delete(id);
      id = this.#detach(id, entry);
    }
  }

  #detach(id: NodeId, { parent }: Entry): Place {
    if (parent !== null) this.#entries.get(parent)?.children?.delete(id);
    return parent;
  }
}
