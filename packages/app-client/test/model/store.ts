import type { Target, Tree } from '@cohabit/app-client';

/** A part of the data. Ids that start with a slash are addressed by path. */
export interface Part {
  id: string | null;
  scope: 'subtree' | 'only' | 'under';
}

/** Each value and each position is unique, so that any overwrite shows. */
export interface Node {
  readonly parent: string | null;
  readonly value: number;
  readonly position: number;
}

export interface Effect {
  id: string;
  before: Node | undefined;
  after: Node | undefined;
}

/** How the app lets the guard notice the person. `silent` lets it notice nothing. */
export type Wiring =
  | 'versions'
  | 'nested versions'
  | 'changed'
  | 'changed, no childrenOf'
  | 'silent';

const isPath = (id: string) => id.startsWith('/');

export function targetOf(parts: readonly Part[]): Target {
  if (parts[0]?.id === null) return 'all';
  return parts.map(({ id, scope }) => {
    const node = id === null || isPath(id) ? { path: id?.split('/').slice(1) ?? [] } : { id };
    return scope === 'under' ? { under: node.id ?? null } : { ...node, only: scope === 'only' };
  });
}

/** The app's data, and overlap as plainly as it can be written. */
export class Store {
  readonly nodes = new Map<string, Node>();
  readonly wiring: Wiring;
  announce: (target: Target) => void = () => {};
  readonly #lastParents = new Map<string, string | null>();
  readonly #versions = new Map<string, number>();
  #counter = 0;

  constructor(wiring: Wiring) {
    this.wiring = wiring;
    const parents = { a: null, b: null, c: 'a', d: 'a', e: 'b', f: 'c', g: 'c', h: 'e' };
    const paths = { '/p': null, '/p/q': '/p', '/p/r': '/p' };
    for (const [id, parent] of Object.entries({ ...parents, ...paths }))
      this.put(id, { parent, value: this.fresh(), position: this.fresh() });
  }

  get tree(): Tree {
    const { wiring } = this;
    return {
      parentOf: (id) => (isPath(id) ? undefined : this.nodes.get(id)?.parent),
      ...(wiring !== 'changed, no childrenOf' && { childrenOf: (id) => this.childrenOf(id) }),
      ...(wiring.includes('versions') && {
        roots: () => this.childrenOf(null).filter((id) => !isPath(id)),
      }),
      ...(wiring === 'versions' && { versionOf: (id) => this.nodes.get(id) }),
      ...(wiring === 'nested versions' && { versionOf: (id) => this.#versions.get(id) }),
    };
  }

  fresh() {
    return ++this.#counter;
  }

  /** Any number names a live node. Only those of the tree can move, or have children added. */
  pick(index: number, ofTree = false) {
    const ids = [...this.nodes.keys()].filter((id) => !ofTree || !isPath(id)).toSorted();
    return ids[index % ids.length] ?? 'a';
  }

  childrenOf(id: string | null) {
    return [...this.nodes].flatMap(([child, { parent }]) => (parent === id ? child : []));
  }

  /** A deleted node counts as in its last place. */
  isWithin(id: string | null, top: string | null): boolean {
    return id === top || (id !== null && this.isWithin(this.#lastParents.get(id) ?? null, top));
  }

  idsIn({ id: top, scope }: Part) {
    if (scope === 'under') return [];
    const isIn = (id: string) => (scope === 'only' ? id === top : this.isWithin(id, top));
    return [...this.nodes.keys()].filter(isIn);
  }

  overlap(some: readonly Part[], others: readonly Part[]) {
    const holds = (outer: Part, inner: Part) =>
      outer.scope === 'subtree'
        ? this.isWithin(inner.id, outer.id)
        : outer.scope === 'only' && inner.scope === 'only' && outer.id === inner.id;
    return some.some((one) => others.some((other) => holds(one, other) || holds(other, one)));
  }

  put(id: string, after: Node | undefined): Effect {
    const before = this.nodes.get(id);
    const isEdit = before?.position === after?.position;
    const announce = () => {
      if (isPath(id) || this.wiring.startsWith('changed'))
        this.announce(targetOf([{ id, scope: isEdit ? 'only' : 'subtree' }]));
    };
    // Without childrenOf, the guard may not know where a node was.
    if (before && !isEdit && this.wiring === 'changed, no childrenOf') announce();
    this.#renewVersions(id);
    if (after) this.#lastParents.set(id, after.parent);
    if (after) this.nodes.set(id, after);
    else this.nodes.delete(id);
    this.#renewVersions(id);
    announce();
    return { id, before, after };
  }

  #renewVersions(from: string) {
    let id: string | null = from;
    for (; id !== null; id = this.#lastParents.get(id) ?? null)
      this.#versions.set(id, this.fresh());
  }
}
