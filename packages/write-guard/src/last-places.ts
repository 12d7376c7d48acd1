import { ChurnMap } from './churn-map.js';
import type { NodeId, Place } from './tree.js';

interface Entry {
  readonly id: NodeId;
  parent: Entry | null;
  children: ChurnMap<NodeId, Entry> | undefined;
  locked: boolean;
}

/**
 * Where locked nodes and their ancestors were last seen, so that a deleted node keeps its place.
 * Paths share their common part, and an entry goes when no lock needs it.
 */
export class LastPlaces {
  readonly #entries = new ChurnMap<NodeId, Entry>();

  parentOf(id: NodeId): Place | undefined {
    const entry = this.#entries.get(id);
    return entry && (entry.parent?.id ?? null);
  }

  childrenOf(id: NodeId): Iterable<{ id: NodeId }> {
    return this.#entries.get(id)?.children?.values() ?? [];
  }

  /** `path` runs from a locked node up to its root. */
  remember(path: readonly NodeId[]): void {
    const formerParents: Entry[] = [];
    let parent: Entry | null = null;
    for (const id of path.toReversed()) {
      const entry: Entry = this.#entries.get(id) ?? this.#add(id);
      if (entry.parent !== parent) {
        if (entry.parent) formerParents.push(entry.parent);
        entry.parent?.children?.delete(id);
        entry.parent = parent;
        if (parent) (parent.children ??= new ChurnMap()).set(id, entry);
      }
      parent = entry;
    }
    if (parent) parent.locked = true;
    for (const formerParent of formerParents) this.#prune(formerParent);
  }

  forget(id: NodeId): void {
    const entry = this.#entries.get(id);
    if (!entry) return;
    entry.locked = false;
    this.#prune(entry);
  }

  #add(id: NodeId): Entry {
    const entry: Entry = { id, parent: null, children: undefined, locked: false };
    this.#entries.set(id, entry);
    return entry;
  }

  #prune(from: Entry): void {
    let entry: Entry | null = from;
    for (; entry && !entry.locked && !entry.children?.size; entry = entry.parent) {
      this.#entries.delete(entry.id);
      entry.parent?.children?.delete(entry.id);
    }
  }
}
