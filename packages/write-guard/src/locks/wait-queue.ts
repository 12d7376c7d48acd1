import type { Actor } from '../actor.js';
import { areSame, outlastsWrite, type Located, type Region } from '../tree/region.js';
import { OwnedIndex } from '../tree/region-index.js';
import type { TreeView } from '../tree/tree-view.js';
import { isHeld, type Lock, type LockTable } from './lock-table.js';
import { wakeSleepers, type Obstacle } from './obstacle.js';

export interface Waiter extends Obstacle {
  readonly actor: Actor;
  readonly order: number;
  readonly givesUpAt: number;
  readonly wake: () => void;
  wants: Want[];
  /** An earlier waiter is in its way, and not only a lock. */
  isBehindWaiter: boolean;
}

export interface Want extends Region {
  readonly actor: Actor;
  readonly waiter: Waiter;
}

/** Who waits for what, first come first served, and which waits could never end. */
export class WaitQueue {
  readonly waiters = new Set<Waiter>();
  readonly #wants: OwnedIndex<Want>;
  readonly #view: TreeView;
  readonly #table: LockTable;
  #nextOrder = 0;
  #isWaking = false;

  constructor(view: TreeView, table: LockTable) {
    this.#wants = new OwnedIndex(view);
    this.#view = view;
    this.#table = table;
  }

  join(actor: Actor, givesUpAt: number, wake: () => void): Waiter {
    const order = this.#nextOrder++;
    const waiter: Waiter = {
      actor,
      order,
      givesUpAt,
      wake,
      wants: [],
      isBehindWaiter: false,
      sleepers: undefined,
    };
    this.waiters.add(waiter);
    // A wait of someone whom others wait for can entitle third parties to pass.
    if (!this.#dependents(actor, new Set(), 'passing').next().done)
      for (const other of this.waiters) if (other.isBehindWaiter) other.wake();
    return waiter;
  }

  /** How many nodes a writer waits for. */
  wantsOf(actor: Actor): number {
    return this.#wants.of(actor).size;
  }

  want(waiter: Waiter, regions: readonly Region[]): void {
    if (areSame(waiter.wants, regions)) return;
    const { actor } = waiter;
    for (const want of waiter.wants) this.#wants.delete(want);
    waiter.wants = regions.map(({ place, scope }) => ({ place, scope, actor, waiter }));
    for (const want of waiter.wants) this.#wants.add(want);
    wakeSleepers(waiter);
  }

  leave(waiter: Waiter): void {
    this.want(waiter, []);
    this.waiters.delete(waiter);
    // What it has just locked may entitle its writer's other waits to pass.
    for (const { waiter: own } of this.#wants.of(waiter.actor)) if (own.isBehindWaiter) own.wake();
  }

  /** For what clears a way without freeing a lock, such as a move. Many calls wake each once. */
  wakeAll(): void {
    if (this.#isWaking || this.waiters.size === 0) return;
    this.#isWaking = true;
    queueMicrotask(() => {
      this.#isWaking = false;
      for (const { wake } of this.waiters) wake();
    });
  }

  /** An earlier wait for an overlapping region. One that waits for this writer can be passed. */
  ahead(
    actor: Actor,
    regions: readonly Located[],
    self?: Waiter,
  ): { region: Located; want: Want } | undefined {
    if (this.waiters.size === 0) return undefined;
    const dependents = new Set<Waiter>();
    const search = this.#dependents(actor, dependents, 'passing');
    const mustYieldTo = ({ waiter }: Want): boolean => {
      if (self && waiter.order > self.order) return false;
      while (!dependents.has(waiter)) if (search.next().done) return true;
      return false;
    };
    for (const region of regions) {
      if (this.#table.covering(actor, region).length > 0) continue;
      const want = this.#wants.findOthers(actor, region, mustYieldTo);
      if (want) return { region, want };
    }
    return undefined;
  }

  /** A lock in the way whose holder waits, directly or not, for a lock of this writer. */
  deadlockOf(actor: Actor, regions: readonly Located[]): Lock | undefined {
    const stuck = new Set(
      Array.from(this.#dependents(actor, new Set(), 'deadlock'), (waiter) => waiter.actor.key),
    );
    const isStuck = (lock: Lock): boolean => willStay(lock) && stuck.has(lock.actor.key);
    for (const region of stuck.size > 0 ? regions : []) {
      const lock = this.#table.blockerOf(actor, region, isStuck);
      if (lock) return lock;
    }
    return undefined;
  }

  /**
   * Gives, and adds to `found`, each waiter that cannot go on until `actor` lets go of a lock.
   * A place in line is no part of a deadlock, since a cycle through one is ended by passing.
   */
  *#dependents(
    actor: Actor,
    found: Set<Waiter>,
    purpose: 'passing' | 'deadlock',
  ): Generator<Waiter> {
    if (this.#wants.size === this.#wants.of(actor).size) return;
    const counts = purpose === 'passing' ? isHeld : willStay;
    const holders = new Map([[actor.key, actor]]);
    const earliestAt = new Map<string, number>();
    for (const holder of holders.values()) {
      for (const lock of this.#table.index.of(holder)) {
        const waiters = counts(lock) && !lock.lease.hasExpired ? this.#behind(lock, -1, found) : [];
        for (const waiter of waiters) {
          holders.set(waiter.actor.key, waiter.actor);
          yield waiter;
          for (const want of purpose === 'passing' ? waiter.wants : []) {
            const key = `${want.scope} ${want.place}`;
            if ((earliestAt.get(key) ?? Infinity) < waiter.order) continue;
            earliestAt.set(key, waiter.order);
            waiters.push(...this.#behind(want, waiter.order, found));
          }
        }
      }
    }
  }

  /** Other writers' waiters for the region that came after `order` and are new to `found`. */
  #behind(cause: Lock | Want, order: number, found: Set<Waiter>): Waiter[] {
    const waiters: Waiter[] = [];
    this.#wants.findOthers(cause.actor, this.#view.locate(cause), ({ waiter }) => {
      if (waiter.order <= order || found.has(waiter)) return false;
      found.add(waiter);
      waiters.push(waiter);
      return false;
    });
    return waiters.toReversed();
  }
}

/** False for a lock that ends by itself with a handler that is running. */
function willStay(lock: Lock): boolean {
  if (lock.fate === 'kept' || (lock.fate === 'undecided' && outlastsWrite(lock))) return true;
  return isHeld(lock) && [...lock.users].some(({ isWaiting }) => isWaiting);
}
