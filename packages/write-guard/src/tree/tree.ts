export type NodeId = string;

/** How the guard sees the app's data. It asks afresh for every call. */
export interface Tree {
  /** The parent's id, null at a root, undefined for an unknown node. Without it, ids are flat. */
  parentOf?(id: NodeId): NodeId | null | undefined;
  /** Makes the cost of a write to a small subtree independent of what others hold and changed. */
  childrenOf?(id: NodeId): Iterable<NodeId> | null | undefined;
  /** The nodes without a parent; with flat ids, all of them. Lets `versionOf` cover `all`. */
  roots?(): Iterable<NodeId>;
  /** Anything that changes identity when the node changes. It shows the person's edits. */
  versionOf?(id: NodeId): unknown;
}

/** Thrown inside the guard, and returned from it as a refusal. */
export class Unresolvable extends Error {}
