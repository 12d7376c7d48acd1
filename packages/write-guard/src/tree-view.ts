import { LastPlaces } from './last-places.js';
import { nameOf, Unresolvable, type NodeId, type Place, type Tree } from './tree.js';

/** The app's tree as it is now, with each deleted node that is still locked in its last place. */
export class TreeView {
  readonly #tree: Tree;
  readonly #lastPlaces = new LastPlaces();

  constructor(tree: Tree) {
    this.#tree = tree;
  }

  get isFlat(): boolean {
    return !this.#tree.parentOf;
  }

  assertKnown(id: NodeId): void {
    if (this.#liveParentOf(id) === undefined) {
      throw new Unresolvable(
        `The app has no node ${nameOf(id)}. It may have been deleted: read the current state and use an id from it.`,
      );
    }
  }

  /** From the node up to its root. Empty for the whole app. */
  pathOf(place: Place): NodeId[] {
    const path: NodeId[] = [];
    // Brent's method finds a cycle without a set of all that was visited.
    let landmark: Place = null;
    for (let id = place; id !== null;) {
      if (id === landmark) {
        throw new Unresolvable(
          `The app's tree has a cycle through ${nameOf(id)}, so nothing in or under it can be written. Report this to the app's developer.`,
        );
      }
      path.push(id);
      if ((path.length & (path.length - 1)) === 0) landmark = id;
      const parent = this.#parentOf(id);
      if (parent === undefined) {
        throw new Unresolvable(
          `The app does not know ${nameOf(id)}, an ancestor of ${nameOf(place)}. Report this to the app's developer: tree.parentOf must return null at a root.`,
        );
      }
      id = parent;
    }
    return path;
  }

  /** Every node under `top`, or undefined if listing them is impossible or passes `budget`. */
  descendantsOf(top: NodeId, budget: number): Set<NodeId> | undefined {
    if (!this.#tree.childrenOf) return undefined;
    const found = new Set([top]);
    let steps = 0;
    try {
      for (const id of found) {
        for (const child of this.#tree.childrenOf(id) ?? []) {
          if (++steps > budget) return undefined;
          found.add(child);
        }
        for (const { id: child } of this.#lastPlaces.childrenOf(id)) {
          if (++steps > budget) return undefined;
          if (this.#parentOf(child) === id) found.add(child);
        }
      }
    } catch (thrown) {
      throw thrown instanceof Unresolvable ? thrown : callbackFailed('childrenOf', top, thrown);
    }
    found.delete(top);
    return found;
  }

  /**
   * Makes a function that finds the nearest ancestor of a node for which `wanted` holds.
   * It shares its walks, so that many nodes on one deep branch cost that branch once.
   */
  ancestorFinder(wanted: (id: NodeId) => boolean): (id: NodeId) => NodeId | undefined {
    const answers = new Map<NodeId, NodeId | undefined>();
    return (start) => {
      const walked: NodeId[] = [];
      let id = this.#parentOf(start) ?? null;
      while (id !== null && !answers.has(id) && !wanted(id)) {
        // Marked before the answer is known, which also ends a walk around a cycle.
        answers.set(id, undefined);
        walked.push(id);
        id = this.#parentOf(id) ?? null;
      }
      if (id === null) return undefined;
      const answer = answers.has(id) ? answers.get(id) : id;
      for (const passed of walked) answers.set(passed, answer);
      return answer;
    };
  }

  remember(path: readonly NodeId[]): void {
    if (!this.isFlat) this.#lastPlaces.remember(path);
  }

  forget(id: NodeId): void {
    this.#lastPlaces.forget(id);
  }

  #parentOf(id: NodeId): Place | undefined {
    const parent = this.#liveParentOf(id);
    return parent === undefined ? this.#lastPlaces.parentOf(id) : parent;
  }

  #liveParentOf(id: NodeId): Place | undefined {
    if (!this.#tree.parentOf) return null;
    let parent: unknown;
    try {
      parent = this.#tree.parentOf(id);
    } catch (thrown) {
      throw callbackFailed('parentOf', id, thrown);
    }
    if (typeof parent === 'string' || parent === null || parent === undefined) return parent;
    throw callbackFailed('parentOf', id, new Error(`it gave a ${typeof parent}, not a string id`));
  }
}

function callbackFailed(callback: keyof Tree, id: NodeId, thrown: unknown): Unresolvable {
  const detail = thrown instanceof Error ? `: ${thrown.message}` : '';
  return new Unresolvable(
    `The app's tree.${callback} failed at ${nameOf(id)}${detail}. Check the id. For the app's developer: it must return undefined for an unknown node.`,
  );
}
