import { LastPlaces } from './last-places.js';
import { isPath, parentOfPath, type Located, type Place, type Region } from './region.js';
import { nameOf } from './spelling.js';
import { Unresolvable, type NodeId, type Tree } from './tree.js';

const NOTHING: readonly string[] = [];

/**
 * The app's tree as it is now, with each deleted node that is still pinned in its last place.
 * A broken tree refuses the writes that it affects, and must not break reading, releasing or listing:
 * only `resolve` and `strictly` throw.
 */
export class TreeView {
  readonly tree: Tree;
  readonly lastPlaces = new LastPlaces();
  #isStrict = false;
  /** How often a last place has stood in for the tree's answer. */
  #guesses = 0;

  constructor(tree: Tree) {
    this.tree = tree;
  }

  /** Whether the place is an id that can neither move nor have children. */
  isFlat(place: string): boolean {
    return !this.tree.parentOf && !isPath(place);
  }

  /** Locates the target of a write, or throws `Unresolvable`. */
  resolve({ place, scope }: Region): Located {
    const path = this.#pathOf(place, (id) => {
      const parent = this.#askParent(id);
      if (parent !== undefined) return parent;
      const lastParent = id === place ? undefined : this.lastPlaces.parentOf(id);
      if (lastParent !== undefined) return lastParent;
      throw new Unresolvable(
        id === place
          ? `The app has no node ${nameOf(id)}. It may have been deleted: read the current state and use an id from it.`
          : `The app does not know ${nameOf(id)}, an ancestor of ${nameOf(place)}. Report this to the app's developer: tree.parentOf must return null at a root.`,
      );
    });
    const top = path.at(-1);
    if (top === null) return { place, scope, path, isLive: false };
    throw new Unresolvable(
      `The app's tree has a cycle through ${nameOf(top ?? null)}, so nothing in or under it can be written. Report this to the app's developer.`,
    );
  }

  locate({ place, scope }: Region): Located {
    const guessesBefore = this.#guesses;
    const path = this.#pathOf(place, this.parentOf);
    if (path.at(-1) !== null)
      return { place, scope, path: [...new Set(path), null], isLive: false };
    return { place, scope, path, isLive: this.#guesses === guessesBefore };
  }

  /** Lets a `childrenOf` that throws refuse what `look` is deciding. */
  strictly<Result>(look: () => Result): Result {
    this.#isStrict = true;
    try {
      return look();
    } finally {
      this.#isStrict = false;
    }
  }

  readonly parentOf = (id: string): Place => {
    const parent = this.liveParentOf(id);
    if (parent !== undefined) return parent;
    this.#guesses++;
    return this.lastPlaces.parentOf(id) ?? null;
  };

  /** Undefined for a node that is gone. */
  liveParentOf(id: string): Place | undefined {
    try {
      return this.#askParent(id);
    } catch {
      return undefined;
    }
  }

  /** Undefined if they cannot be listed. */
  liveChildrenOf(id: string): Iterable<NodeId> | undefined {
    if (isPath(id) || !this.tree.parentOf) return NOTHING;
    try {
      return this.tree.childrenOf && (this.tree.childrenOf(id) ?? NOTHING);
    } catch (thrown) {
      if (this.liveParentOf(id) === undefined) return NOTHING;
      if (this.#isStrict) throw callbackFailed('childrenOf', id, thrown);
      return undefined;
    }
  }

  /** Undefined if they cannot be listed. */
  liveRoots(): NodeId[] | undefined {
    try {
      return this.tree.roots && [...this.tree.roots()];
    } catch {
      return undefined;
    }
  }

  /** Every node under `top`, or undefined if listing them is impossible or passes `budget`. */
  descendantsOf(top: Place, budget: number): Iterable<string> | undefined {
    if (top === null) return undefined;
    let found: Set<string> | undefined;
    let steps = 0;
    const listChildren = (id: string): boolean => {
      const children = this.liveChildrenOf(id);
      for (const child of children ?? NOTHING) {
        if (++steps > budget) return false;
        (found ??= new Set()).add(child);
      }
      for (const { id: child } of this.lastPlaces.childrenOf(id) ?? []) {
        if (++steps > 2 * budget) return false;
        if (this.parentOf(child) === id) (found ??= new Set()).add(child);
      }
      return children !== undefined;
    };
    if (!listChildren(top)) return undefined;
    for (const id of found ?? NOTHING) if (!listChildren(id)) return undefined;
    found?.delete(top);
    return found ?? NOTHING;
  }

  /**
   * Makes a function that finds the nearest ancestor of a node for which `wanted` holds.
   * It shares its walks, so that many nodes on one deep branch cost that branch once.
   */
  ancestorFinder(wanted: (id: string) => boolean): (id: string) => string | undefined {
    const answers = new Map<string, string | undefined>();
    return (start) => {
      let id = this.parentOf(start);
      if (id !== null && answers.has(id)) return answers.get(id);
      const walked: string[] = [];
      while (id !== null && !answers.has(id) && !wanted(id)) {
        // Marked before the answer is known, which also ends a walk around a cycle.
        answers.set(id, undefined);
        walked.push(id);
        id = this.parentOf(id);
      }
      if (id === null) return undefined;
      const answer = answers.has(id) ? answers.get(id) : id;
      for (const passed of walked) answers.set(passed, answer);
      return answer;
    };
  }

  /** Makes a test of whether a place is a descendant of `top`. */
  belowTest(top: Place): (place: Place) => boolean {
    if (top === null) return (place) => place !== null;
    const topAbove = this.ancestorFinder((id) => id === top);
    return (place) => place !== null && place !== top && topAbove(place) !== undefined;
  }

  /** Keeps the node's last place until `unpin`. With `path`, it also brings that up to date. */
  pin(place: Place, path?: readonly Place[]): void {
    if (place === null || this.isFlat(place)) return;
    if (!path && this.lastPlaces.pin(place)) return;
    let parent: Place = null;
    for (const id of (path ?? this.locate({ place, scope: 'only' }).path).toReversed()) {
      if (id !== null) this.lastPlaces.put(id, parent);
      parent = id;
    }
    this.lastPlaces.pin(place);
  }

  /** Brings one node's last place up to date, when that of its parent just was. */
  put(id: string, parent: Place): void {
    if (this.isFlat(id)) return;
    if (parent === null || this.lastPlaces.parentOf(parent) !== undefined)
      this.lastPlaces.put(id, parent);
  }

  unpin(place: Place): void {
    if (place !== null) this.lastPlaces.unpin(place);
  }

  /** It ends in null, unless it ran into a cycle. */
  #pathOf(place: Place, parentOf: (id: string) => Place): Place[] {
    const path = [place];
    // Brent's method finds a cycle without a set of all that was visited.
    let landmark = place;
    for (let id = place; id !== null;) {
      path.push((id = parentOf(id)));
      if (id === landmark) break;
      if ((path.length & (path.length - 1)) === 0) landmark = id;
    }
    return path;
  }

  #askParent(id: string): Place | undefined {
    if (isPath(id)) return parentOfPath(id);
    if (!this.tree.parentOf) return null;
    let parent: unknown;
    try {
      parent = this.tree.parentOf(id);
    } catch (thrown) {
      throw callbackFailed('parentOf', id, thrown);
    }
    if (typeof parent === 'string' || parent === null || parent === undefined) return parent;
    throw callbackFailed('parentOf', id, new Error(`it gave a ${typeof parent}, not a string id`));
  }
}

export function callbackFailed(callback: keyof Tree, id: NodeId, thrown: unknown): Unresolvable {
  const detail = thrown instanceof Error ? `: ${thrown.message}` : '';
  return new Unresolvable(
    `The app's tree.${callback} failed at ${nameOf(id)}${detail}. Check the id. For the app's developer: it must return undefined for an unknown node.`,
  );
}
