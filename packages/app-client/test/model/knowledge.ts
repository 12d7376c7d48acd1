import type { Writer } from '@cohabit/app-client';
import type { Effect, Node, Part, Store } from './store.js';

interface Look {
  writer: Writer;
  at: number;
  /** A write that was sent before this cannot rest on it. */
  learntAt: number;
  /** A write's look counts once it has succeeded, and may count a moment sooner. */
  status: () => 'counts' | 'may count' | 'void';
  node: Node;
  children: string[] | undefined;
}

const same = (one: Node | undefined, other: Node | undefined) =>
  one?.value === other?.value && one?.position === other?.position;

/** Every look and every change there ever was, to tell what a write would overwrite unseen. */
export class Knowledge {
  readonly #looks = new Map<string, Look[]>();
  readonly #effects: (Effect & {
    by: Writer | undefined;
    owner: Writer | undefined;
    at: number;
  })[] = [];
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
  }

  /** `owner` differs from `by` where the person undoes a writer's work. */
  record(by: Writer | undefined, effects: readonly Effect[], owner = by) {
    for (const effect of effects)
      this.#effects.push({ ...effect, by, owner, at: this.#store.fresh() });
  }

  /** Gives what counts the nodes as seen as they are now. */
  look(writer: Writer, ids: readonly string[], showsChildren: boolean) {
    const store = this.#store;
    const at = store.fresh();
    const seen = ids.map((id) => [id, store.nodes.get(id), store.childrenOf(id)] as const);
    return (learntAt: number, status: Look['status'] = () => 'counts') => {
      for (const [id, node, children] of seen) {
        if (!node) continue;
        const look = {
          writer,
          at,
          learntAt,
          status,
          node,
          children: showsChildren ? children : undefined,
        };
        this.#looks.set(id, [...(this.#looks.get(id) ?? []), look]);
      }
    };
  }

  lastLook(writer: Writer, id: string, sentAt = Infinity) {
    const looks = (this.#looks.get(id) ?? []).filter(
      (look) => look.writer === writer && look.learntAt < sentAt && look.status() !== 'void',
    );
    if (!looks.some((look) => look.status() === 'counts')) return undefined;
    return looks.toSorted((one, other) => one.at - other.at).at(-1);
  }

  /** A node that someone else has changed, added or taken out since the writer saw that part. */
  unseenIn(part: Part, writer: Writer, sentAt: number) {
    return this.#store.idsIn(part).find((id) => {
      const look = this.lastLook(writer, id, sentAt);
      if (!look) return false;
      if (!same(this.#believed(id, look, look.node), this.#store.nodes.get(id))) return true;
      if (!look.children || part.scope !== 'subtree') return false;
      const children = this.#store.childrenOf(id);
      return [...children, ...look.children].some((child) => {
        if (children.includes(child) === look.children?.includes(child)) return false;
        const since = Math.max(look.at, this.lastLook(writer, child, sentAt)?.at ?? 0);
        // The first to put it where it is, since a rollback only restores.
        const position = this.#store.nodes.get(child)?.position;
        const cause = this.#effects.find(
          (effect) =>
            effect.id === child &&
            effect.after?.position === position &&
            effect.before?.position !== position,
        );
        const crossing = this.#effects.findLast(
          (effect) =>
            effect.id === child && (effect.before?.parent === id) !== (effect.after?.parent === id),
        );
        return [cause, crossing].every(
          (effect) => effect && effect.by !== writer && effect.at > since,
        );
      });
    });
  }

  /** Whether the effect's node, or a child of it, now stands as someone else has since made it. */
  hasOthersWorkOn({ id, before, after }: Effect, writer: Writer) {
    const store = this.#store;
    const index = this.#effects.findIndex((each) => each.before === before && each.after === after);
    const isOthers = (of: string, field: 'value' | 'position') => {
      const now = store.nodes.get(of)?.[field];
      const isCause = (each: Effect) => each.id === of && each.after?.[field] === now;
      const cause = now ? this.#effects.findIndex(isCause) : this.#effects.findLastIndex(isCause);
      return cause > index && this.#effects[cause]?.owner !== writer;
    };
    const children = store.childrenOf(id);
    return isOthers(id, 'value') || [id, ...children].some((each) => isOthers(each, 'position'));
  }

  /** A writer knows what its own changes did to what it knew. */
  #believed(id: string, { writer, at }: Look, seen: Node | undefined) {
    return this.#effects
      .filter((effect) => effect.id === id && effect.by === writer && effect.at > at)
      .reduce((node, { before, after }) => (same(node, before) ? after : node), seen);
  }
}
