export type NodeId = string;

/** A node stands for itself and all under it. Inside an array, `all` and `none` are plain ids. */
export type Target = 'all' | 'none' | (NodeId & {}) | readonly NodeId[];

/** How the guard sees the app's data. It asks afresh for every write. */
export interface Tree {
  /** The parent's id, null at a root, undefined for an unknown node. Without it, ids are flat. */
  parentOf?(id: NodeId): NodeId | null | undefined;
  /** Makes the cost of locking a small subtree independent of how many locks others hold. */
  childrenOf?(id: NodeId): Iterable<NodeId> | null | undefined;
}

/** A node, or null for the whole app, which stands above every root. */
export type Place = NodeId | null;

/** Thrown inside the guard, and returned from it as a refusal. */
export class Unresolvable extends Error {}

export function placesOf(target: Target): readonly Place[] {
  if (target === 'all') return [null];
  if (target === 'none') return [];
  const ids: readonly unknown[] = Array.isArray(target) ? target : [target];
  if (ids.every((id) => typeof id === 'string')) return ids;
  const stray = ids.find((id) => typeof id !== 'string');
  throw new Unresolvable(
    `The target of this write is ${stray === null ? 'null' : typeof stray}, where a node's id must be a string. ${adviceOn(stray)}`,
  );
}

function adviceOn(stray: unknown): string {
  if (stray instanceof Promise) return "For the app's developer: a target cannot be async.";
  if (typeof stray === 'number') return "For the app's developer: give String(id).";
  return 'Check that the params name the node.';
}

export function nameOf(place: Place): string {
  return place === null ? 'the whole app' : JSON.stringify(place.slice(0, 100));
}
