export interface TreeNode {
  id: string;
  parentId: string | null;
  childIds: string[];
  version: number;
  title: string;
  set(properties: { title: string }): void;
}

/** Under one root, so many branches of so many nodes each. */
export interface Shape {
  branches: number;
  depth: number;
}

export const ROOT = 'root';

const idOf = (branch: number, level: number): string => `node-${branch}-${level}`;

/** Up to 100, spread over the tree. */
export function leavesOf({ branches, depth }: Shape): string[] {
  const count = Math.min(branches, 100);
  return Array.from({ length: count }, (_, n) => idOf((n * branches) / count, depth - 1));
}

function set(this: TreeNode, { title }: { title: string }): void {
  this.title = title;
  this.version++;
}

/** The state of the app that each stack serves. It draws nothing, so the stack is what is measured. */
export function treeOf({ branches, depth }: Shape): Map<string, TreeNode> {
  const nodes = new Map<string, TreeNode>();
  const add = (id: string, parentId: string | null): void => {
    const parent = nodes.get(parentId ?? '');
    nodes.set(id, { id, parentId: parent?.id ?? null, childIds: [], version: 0, title: id, set });
    parent?.childIds.push(id);
  };
  add(ROOT, null);
  for (let branch = 0; branch < branches; branch++)
    for (let level = 0; level < depth; level++)
      add(idOf(branch, level), level === 0 ? ROOT : idOf(branch, level - 1));
  return nodes;
}
