import type { Writer } from '@cohabit/app-client';
import { Knowledge } from './knowledge.js';
import type { Part, Store } from './store.js';

export type Rule =
  | 'overlap'
  | 'lost update'
  | 'trace'
  | 'erased'
  | 'stuck'
  | 'needless refusal'
  | 'leak';

export interface Held {
  /** Undefined for the person. */
  writer: Writer | undefined;
  parts: Part[];
  until: number;
}

/** Watches the handlers, knows nothing of the guard, and compares everything with everything. */
export class Oracle {
  /** Handlers that run, and the person's take-overs. */
  readonly busy = new Set<Held>();
  readonly knowledge: Knowledge;
  /** Locks that a writer may rely on. */
  #promised: Held[] = [];
  readonly #store: Store;
  readonly #now: () => number;
  #violation: string | undefined;

  constructor(store: Store, now: () => number) {
    this.knowledge = new Knowledge(store);
    this.#store = store;
    this.#now = now;
  }

  /** It does not throw, since the app would take that for a handler's failure. */
  demand(holds: unknown, rule: Rule, detail: unknown) {
    const needsNoticing = rule === 'lost update' || rule === 'erased';
    if (holds || (needsNoticing && this.#store.wiring === 'silent')) return;
    this.#violation ??= `${rule}: ${JSON.stringify(detail)}`;
  }

  throwIfBroken() {
    if (this.#violation) throw new Error(this.#violation);
  }

  /** A handler starts. With `sentAt`, it must overwrite nothing that its writer has not seen. */
  enter(writer: Writer, parts: Part[], sentAt: number | undefined): Held {
    const promises = this.#promised.filter((held) => held.writer !== writer);
    const rival = this.inTheWay(parts, [...this.busy, ...promises]);
    this.demand(!rival, 'overlap', { writer, parts, rival });
    for (const part of parts) {
      const id = sentAt === undefined ? undefined : this.knowledge.unseenIn(part, writer, sentAt);
      this.demand(!id, 'lost update', { writer, part, id });
    }
    const run = { writer, parts, until: Infinity };
    this.busy.add(run);
    return run;
  }

  inTheWay(parts: Part[], among: Iterable<Held> = this.busy) {
    const isLive = (held: Held) => held.until > this.#now();
    return [...among].find((held) => isLive(held) && this.collide(held.parts, parts));
  }

  /** Deleted nodes are left out, since the guard may have last seen them elsewhere. */
  collide(some: Part[], others: Part[]) {
    const exists = ({ id }: Part) => id === null || this.#store.nodes.has(id);
    return this.#store.overlap(some.filter(exists), others.filter(exists));
  }

  promise(writer: Writer, parts: Part[], leaseMs: number) {
    const until = this.#now() + leaseMs;
    for (const part of parts) this.#promised.push({ writer, parts: [part], until });
  }

  revoke(isOver: (held: Held) => boolean) {
    this.#promised = this.#promised.filter((held) => !isOver(held) && held.until > this.#now());
  }
}
