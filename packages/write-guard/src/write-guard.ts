import type { CallContext, HeldLock, Writer } from '@cohabit/envelope-protocol';
import { LockTable, type Lock } from './lock-table.js';
import { nameOf, placesOf, Unresolvable, type Place, type Target, type Tree } from './tree.js';
import { TreeView } from './tree-view.js';

export interface WriteGuardOptions {
  tree?: Tree;
}

export interface WriteRequest extends Partial<CallContext> {
  target: Target;
}

export interface Refusal {
  granted: false;
  reason: 'conflict' | 'incomplete_identity' | 'unresolvable_target';
  /** Says why, and what to do next. */
  message: string;
  /** The lock that is in the way. */
  conflict?: HeldLock;
}

/** The locks of one write while it runs. */
export interface Hold {
  granted: true;
  /** False once one of them has been lost, to `releaseAll` or to a move. */
  isHeld(): boolean;
  /** Ends the write. Unless it succeeded, it leaves no new lock behind. */
  finish(succeeded: boolean): void;
}

/** Locks subtrees per writer, so that no two writers ever hold overlapping ones. */
export class WriteGuard {
  readonly #view: TreeView;
  readonly #table: LockTable;
  readonly #listeners = new Set<() => void>();
  #changeIsQueued = false;

  constructor({ tree = {} }: WriteGuardOptions = {}) {
    this.#view = new TreeView(tree);
    this.#table = new LockTable(this.#view, () => this.#queueChange());
  }

  /** Locks every target or none, until `releaseWrite` or `releaseAll`. */
  requestWrite(request: WriteRequest): { granted: true; conflict?: undefined } | Refusal {
    const locks = this.#acquire(request);
    if (!Array.isArray(locks)) return locks;
    for (const lock of locks) lock.fate = 'kept';
    return { granted: true };
  }

  /** Like `requestWrite`, for a write that may fail. A lock on `all` ends with the write. */
  beginWrite(request: WriteRequest, onLost?: () => void): Hold | Refusal {
    const locks = this.#acquire(request);
    if (!Array.isArray(locks)) return locks;
    let lost = false;
    const lose = (): void => {
      if (lost) return;
      lost = true;
      onLost?.();
    };
    for (const lock of locks) lock.running.add(lose);
    return {
      granted: true,
      isHeld: () =>
        unlessUnresolvable(() => locks.every((lock) => this.#table.stands(lock))) ?? false,
      finish: (succeeded) => {
        for (const lock of locks) {
          if (!lock.running.delete(lose) || !lock.owner.locks.has(lock)) continue;
          if (succeeded && lock.place !== null && lock.fate === 'undecided') lock.fate = 'kept';
          if (lock.fate !== 'kept') this.#dropIfIdle(lock);
          // The write may have moved its own node.
          else unlessUnresolvable(() => this.#view.remember(this.#view.pathOf(lock.place)));
        }
      },
    };
  }

  /** Gives up this writer's locks on exactly these targets. A running write finishes first. */
  releaseWrite(request: WriteRequest): void {
    const owner = isWriter(request) ? this.#table.ownerOf(request) : undefined;
    for (const place of unlessUnresolvable(() => placesOf(request.target)) ?? []) {
      const lock = this.#table.lockAt(place);
      if (!lock || lock.owner !== owner) continue;
      lock.fate = 'released';
      this.#dropIfIdle(lock);
    }
  }

  /** Frees all that this writer holds. Without both ids it frees nothing. */
  releaseAll(writer: Partial<CallContext>): void {
    const owner = isWriter(writer) ? this.#table.ownerOf(writer) : undefined;
    for (const lock of Array.from(owner?.locks ?? [])) this.#table.drop(lock);
  }

  /** Oldest first. */
  heldLocks(): HeldLock[] {
    unlessUnresolvable(() => this.#table.settle());
    return this.#table.all().map(described);
  }

  /** All who hold a lock. Unlike `heldLocks`, it drops no lock that a move has nested. */
  writers(): Writer[] {
    return this.#table.owners().map(({ agentId, sessionId }) => ({ agentId, sessionId }));
  }

  /** Calls `listener` in a microtask after locks were taken or freed. Returns what stops that. */
  subscribe(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  #acquire(request: WriteRequest): Lock[] | Refusal {
    if (!isWriter(request)) return incompleteIdentity();
    try {
      const wanted = placesOf(request.target).map((place) => {
        if (place !== null) this.#view.assertKnown(place);
        return { place, path: this.#view.pathOf(place) };
      });
      for (const { place, path } of wanted) {
        const blocker = this.#table.blockerOf(this.#table.ownerOf(request), path);
        if (blocker) return conflict(place, blocker);
      }
      return wanted.map(({ place, path }) => {
        this.#view.remember(path);
        return this.#table.take(request, place);
      });
    } catch (thrown) {
      if (!(thrown instanceof Unresolvable)) throw thrown;
      return { granted: false, reason: 'unresolvable_target', message: thrown.message };
    }
  }

  #dropIfIdle(lock: Lock): void {
    if (lock.running.size === 0) this.#table.drop(lock);
  }

  #queueChange(): void {
    if (this.#changeIsQueued || this.#listeners.size === 0) return;
    this.#changeIsQueued = true;
    queueMicrotask(() => {
      this.#changeIsQueued = false;
      for (const listener of Array.from(this.#listeners)) listener();
    });
  }
}

function isWriter<Stamp extends Partial<CallContext>>(stamp: Stamp): stamp is Stamp & Writer {
  const { agentId, sessionId } = stamp;
  return typeof agentId === 'string' && typeof sessionId === 'string' && !!agentId && !!sessionId;
}

/** A broken tree refuses writes. It must not also break releasing and listing. */
function unlessUnresolvable<Result>(look: () => Result): Result | undefined {
  try {
    return look();
  } catch (thrown) {
    if (thrown instanceof Unresolvable) return undefined;
    throw thrown;
  }
}

function described({ owner: { agentId, sessionId }, place }: Lock): HeldLock {
  return { agentId, sessionId, target: place ?? 'all' };
}

function conflict(wanted: Place, blocker: Lock): Refusal {
  const { agentId, sessionId } = blocker.owner;
  const held = blocker.place === wanted ? 'it' : `${nameOf(blocker.place)}, which overlaps it`;
  return {
    granted: false,
    reason: 'conflict',
    message: `Cannot write ${nameOf(wanted)}: agent ${JSON.stringify(agentId)} (session ${sessionId}) holds ${held}. Nothing was changed. Work on another part, or try again after that agent has left.`,
    conflict: described(blocker),
  };
}

function incompleteIdentity(): Refusal {
  return {
    granted: false,
    reason: 'incomplete_identity',
    message:
      'The write came without both an agentId and a sessionId, so it cannot hold a lock. Nothing was changed. Connect through a Bridge that stamps both.',
  };
}
