import { PERSON_ACTOR, type Actor } from '../actor.js';
import type { Clock } from '../clock.js';
import { covers, type Located, type Region } from '../tree/region.js';
import { OwnedIndex } from '../tree/region-index.js';
import type { TreeView } from '../tree/tree-view.js';
import { Lease } from './lease.js';
import { wakeSleepers, type Obstacle } from './obstacle.js';

/** Why a lock was taken from under a running write. */
export type Loss = { to: Lock | 'release' | 'operator' | 'abandonment' };

/** A running write, or the person's take-over. */
export interface LockUser {
  lose(loss: Loss): void;
  /** For another lock, as a transaction may between its steps. */
  readonly isWaiting?: boolean;
}

export interface Lock extends Region, Obstacle {
  readonly actor: Actor;
  /** Lower is older. */
  readonly order: number;
  /**
   * Only a kept lock outlasts its users. A write that succeeds keeps an undecided one.
   * Lost and trailing ones are fences: nobody holds them, and they keep other agents out until
   * their users stop.
   */
  fate: 'undecided' | 'kept' | 'released' | 'lost' | 'trailing' | 'dropped';
  readonly users: Set<LockUser>;
  readonly lease: Lease;
  note?: string;
}

export function isHeld({ fate }: Lock): boolean {
  return fate === 'undecided' || fate === 'kept' || fate === 'released';
}

/** Which writer holds which region, and which locks overlap on the tree as it is now. */
export class LockTable {
  readonly index: OwnedIndex<Lock>;
  readonly #view: TreeView;
  readonly #clock: Clock;
  readonly #onChange: () => void;
  #nextOrder = 0;

  constructor(view: TreeView, clock: Clock, onChange: () => void) {
    this.index = new OwnedIndex(view);
    this.#view = view;
    this.#clock = clock;
    this.#onChange = onChange;
  }

  heldAt({ key }: Actor, { place, scope }: Region): Lock | undefined {
    return this.index
      .at(place)
      .find((lock) => lock.actor.key === key && lock.scope === scope && this.#isInForce(lock));
  }

  /** The writer's own locks that hold all of the region. */
  covering(actor: Actor, region: Located): Lock[] {
    const found: Lock[] = [];
    if (this.index.of(actor).size === 0) return found;
    this.index.findOnPath(region, (lock) => {
      const isAbove = lock.place !== region.place;
      if (
        lock.actor.key === actor.key &&
        (isAbove || covers(lock, region)) &&
        this.#isInForce(lock)
      )
        found.push(lock);
      return false;
    });
    return found;
  }

  touch(actor: Actor, region: Located): void {
    for (const lock of this.covering(actor, region)) if (lock.fate === 'kept') lock.lease.renew();
  }

  /** Another writer's lock or fence that overlaps the region. */
  blockerOf(actor: Actor, region: Located, test?: (lock: Lock) => boolean): Lock | undefined {
    return this.index.findOthers(
      actor,
      region,
      (rival) => (this.stands(rival) || rival.fate !== 'dropped') && (!test || test(rival)),
    );
  }

  /** The caller has found no blocker. The lock lasts until `user` lets go, or longer if kept. */
  take(actor: Actor, region: Located, user: LockUser): Lock {
    const lock = this.heldAt(actor, region) ?? this.#add(actor, region);
    if (lock.fate === 'released') lock.fate = 'undecided';
    if (!lock.users.has(user)) lock.lease.pause();
    lock.users.add(user);
    return lock;
  }

  /** Fences a region that a running write's node may be leaving. */
  trail(actor: Actor, region: Located, user: LockUser): Lock {
    const lock = this.#add(actor, region);
    lock.fate = 'trailing';
    lock.users.add(user);
    lock.lease.pause();
    return lock;
  }

  /** The person waits for nobody. */
  seize(region: Located, user: LockUser): Lock {
    const seized = this.take(PERSON_ACTOR, region, user);
    this.index.findOthers(
      PERSON_ACTOR,
      region,
      (rival) => (this.lose(rival, { to: seized }), false),
    );
    return seized;
  }

  keep(lock: Lock, leaseMs: number): void {
    if (!isHeld(lock) || lock.fate === 'released') return;
    lock.fate = 'kept';
    lock.lease.renew(leaseMs);
    this.#onChange();
  }

  letGo(lock: Lock, user: LockUser): void {
    if (!lock.users.delete(user)) return;
    if (lock.users.size === 0 && lock.fate !== 'kept') this.#drop(lock);
    lock.lease.resume();
  }

  /** A running write finishes first. */
  release(lock: Lock): void {
    if (!isHeld(lock)) return;
    lock.fate = 'released';
    if (lock.users.size === 0) this.#drop(lock);
  }

  lose(lock: Lock, loss: Loss): void {
    if (!isHeld(lock)) return;
    if (lock.users.size === 0) return this.#drop(lock);
    lock.fate = 'lost';
    this.#onChange();
    for (const user of lock.users) user.lose(loss);
  }

  /** A move can nest two writers' locks unannounced. The younger is lost here, when it shows. */
  stands(lock: Lock): boolean {
    if (!this.#isInForce(lock)) return false;
    if (lock.actor === PERSON_ACTOR || this.index.size === this.index.of(lock.actor).size)
      return true;
    const winner = this.index.findOthers(
      lock.actor,
      this.#view.locate(lock),
      (rival) => (rival.actor === PERSON_ACTOR || rival.order < lock.order) && this.stands(rival),
    );
    if (winner) this.lose(lock, { to: winner });
    return !winner;
  }

  /** Oldest first, without the younger of any pair that a move has nested. */
  standing(actor?: Actor): Lock[] {
    if (actor) return [...this.index.of(actor)].filter((lock) => this.stands(lock));
    for (;;) {
      const locks = [...this.index].filter((lock) => this.#isInForce(lock));
      locks.sort((one, other) => one.order - other.order);
      for (const pair of this.#nestedPairs(locks)) {
        if (pair.every(isHeld)) pair.every((lock) => this.stands(lock));
      }
      if (locks.every(isHeld)) return locks;
    }
  }

  #nestedPairs(locks: readonly Lock[]): [Lock, Lock][] {
    const subtrees = new Map(locks.flatMap((l) => (l.scope === 'subtree' ? [[l.place, l]] : [])));
    const lockedAbove = this.#view.ancestorFinder((id) => subtrees.has(id));
    return locks.flatMap((lock): [Lock, Lock][] => {
      const above = lock.place === null ? lock : subtrees.get(lockedAbove(lock.place) ?? null);
      return above && above.actor.key !== lock.actor.key ? [[lock, above]] : [];
    });
  }

  #isInForce(lock: Lock): boolean {
    if (lock.lease.hasExpired) this.#drop(lock);
    return isHeld(lock);
  }

  #add(actor: Actor, { place, scope, path }: Located): Lock {
    const lock: Lock = {
      place,
      scope,
      actor,
      order: this.#nextOrder++,
      fate: 'undecided',
      users: new Set(),
      lease: new Lease(this.#clock, () => this.#drop(lock)),
      sleepers: undefined,
    };
    this.index.add(lock);
    this.#view.pin(place, path);
    this.#onChange();
    return lock;
  }

  #drop(lock: Lock): void {
    lock.fate = 'dropped';
    lock.lease.stop();
    this.index.delete(lock);
    this.#view.unpin(lock.place);
    this.#onChange();
    wakeSleepers(lock);
  }
}
