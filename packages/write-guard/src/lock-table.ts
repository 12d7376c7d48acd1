import type { Writer } from '@cohabit/envelope-protocol';
import { ChurnMap } from './churn-map.js';
import type { NodeId, Place } from './tree.js';
import type { TreeView } from './tree-view.js';

export interface Owner extends Writer {
  readonly locks: Set<Lock>;
}

export interface Lock {
  readonly place: Place;
  readonly owner: Owner;
  /** Lower is older. */
  readonly order: number;
  /** Only a kept lock outlasts its running writes. One that succeeds keeps an undecided lock. */
  fate: 'undecided' | 'kept' | 'released';
  /** One entry per running write, called if the lock is taken from under it. */
  readonly running: Set<() => void>;
}

/** Which writer holds which place, and which locks overlap on the tree as it is now. */
export class LockTable {
  readonly #view: TreeView;
  readonly #onChange: () => void;
  readonly #locks = new ChurnMap<Place, Lock>();
  /** By sessionId, then agentId: one key made of both would cost a string per write. */
  readonly #sessions = new Map<string, Map<string, Owner>>();
  #nextOrder = 0;

  constructor(view: TreeView, onChange: () => void) {
    this.#view = view;
    this.#onChange = onChange;
  }

  ownerOf({ agentId, sessionId }: Writer): Owner | undefined {
    return this.#sessions.get(sessionId)?.get(agentId);
  }

  owners(): Owner[] {
    return [...this.#sessions.values()].flatMap((agents) => [...agents.values()]);
  }

  lockAt(place: Place): Lock | undefined {
    return this.#locks.get(place);
  }

  /** Oldest first. */
  all(): Lock[] {
    return [...this.#locks.values()].toSorted((one, other) => one.order - other.order);
  }

  /** The caller has found no blocker, so a lock that is already there is this writer's. */
  take(writer: Writer, place: Place): Lock {
    const held = this.#locks.get(place);
    if (held?.fate === 'released') held.fate = 'undecided';
    if (held) return held;
    const owner = this.ownerOf(writer) ?? this.#addOwner(writer);
    const lock: Lock = {
      place,
      owner,
      order: this.#nextOrder++,
      fate: 'undecided',
      running: new Set(),
    };
    this.#locks.set(place, lock);
    owner.locks.add(lock);
    this.#onChange();
    return lock;
  }

  drop(lock: Lock): void {
    const { place, owner } = lock;
    if (!owner.locks.delete(lock)) return;
    this.#locks.delete(place);
    if (place !== null) this.#view.forget(place);
    if (owner.locks.size === 0) this.#removeOwner(owner);
    this.#onChange();
    for (const tellWrite of lock.running) tellWrite();
  }

  /** Another writer's lock that overlaps the place at the start of `path`. */
  blockerOf(owner: Owner | undefined, path: readonly NodeId[]): Lock | undefined {
    for (const rival of this.#overlapping(owner, path)) {
      if (this.stands(rival)) return rival;
    }
    return undefined;
  }

  /** A move can nest two writers' locks unannounced. The younger is dropped here, when it shows. */
  stands(lock: Lock): boolean {
    if (!lock.owner.locks.has(lock)) return false;
    for (const rival of this.#overlapping(lock.owner, this.#view.pathOf(lock.place))) {
      if (rival.order < lock.order && this.stands(rival)) {
        this.drop(lock);
        return false;
      }
    }
    return true;
  }

  /** Drops the younger of every pair of locks that a move has nested. */
  settle(): void {
    for (let pairs = this.#nestedPairs(); pairs.length > 0; pairs = this.#nestedPairs()) {
      const before = this.#locks.size;
      for (const pair of pairs) {
        if (pair.every((lock) => lock.owner.locks.has(lock)))
          pair.every((lock) => this.stands(lock));
      }
      if (this.#locks.size === before) return;
    }
  }

  #nestedPairs(): [Lock, Lock][] {
    const lockedAbove = this.#view.ancestorFinder((id) => this.#locks.get(id) !== undefined);
    return this.all().flatMap((lock): [Lock, Lock][] => {
      const above = lock.place === null ? lock : this.#locks.get(lockedAbove(lock.place) ?? null);
      return above && above.owner !== lock.owner ? [[lock, above]] : [];
    });
  }

  *#overlapping(owner: Owner | undefined, path: readonly NodeId[]): Generator<Lock> {
    const foreignCount = this.#locks.size - (owner?.locks.size ?? 0);
    if (foreignCount === 0) return;
    const [top] = path;
    if (top === undefined) return yield* this.#foreignLocks(owner);

    yield* this.#foreignLocksAt(owner, path);
    yield* this.#foreignLocksAt(owner, [null]);
    if (this.#view.isFlat) return;

    // Walk down while that is shorter than walking each of the others' locks up.
    const below = this.#view.descendantsOf(top, foreignCount);
    const topAbove = this.#view.ancestorFinder((id) => id === top);
    for (const lock of below ? this.#foreignLocksAt(owner, below) : this.#foreignLocks(owner)) {
      if (lock.place !== null && topAbove(lock.place) !== undefined) yield lock;
    }
  }

  *#foreignLocksAt(owner: Owner | undefined, places: Iterable<Place>): Generator<Lock> {
    for (const place of places) {
      const lock = this.#locks.get(place);
      if (lock && lock.owner !== owner) yield lock;
    }
  }

  *#foreignLocks(owner: Owner | undefined): Generator<Lock> {
    for (const agents of this.#sessions.values()) {
      for (const other of agents.values()) if (other !== owner) yield* other.locks;
    }
  }

  #addOwner({ agentId, sessionId }: Writer): Owner {
    const owner: Owner = { agentId, sessionId, locks: new Set() };
    const agents = this.#sessions.get(sessionId) ?? new Map<string, Owner>();
    this.#sessions.set(sessionId, agents.set(agentId, owner));
    return owner;
  }

  #removeOwner({ agentId, sessionId }: Owner): void {
    const agents = this.#sessions.get(sessionId);
    agents?.delete(agentId);
    if (agents?.size === 0) this.#sessions.delete(sessionId);
  }
}
