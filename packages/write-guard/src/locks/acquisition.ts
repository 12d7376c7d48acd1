import { PERSON_ACTOR, type Actor } from '../actor.js';
import { shareOf } from '../limits.js';
import type { Parts } from '../parts.js';
import {
  awaitedByOther,
  deadlock,
  heldByOther,
  refusal,
  tooManyLocks,
  tooManyWaiters,
  type Attempt,
  type Refusal,
} from '../refusals.js';
import type { Located, Region } from '../tree/region.js';
import { Unresolvable } from '../tree/tree.js';
import { isHeld, type Lock } from './lock-table.js';
import type { Obstacle } from './obstacle.js';
import type { Turn } from './turns.js';
import type { Waiter, Want } from './wait-queue.js';

export interface LockRequest {
  readonly actor: Actor;
  readonly verb: Attempt['verb'];
  /** Asked anew after each wait, since the tree may have changed. */
  locate(): Located[];
  /** What it asks for, even where that cannot be located. */
  named?: () => Region[];
  /** Called once nothing is in the way, before anything else can run. */
  grant(regions: Located[]): void;
  readonly waitMs?: number;
  /** When the wait began, if not now. */
  readonly since?: number;
  /** Orders it among its writer's writes. */
  readonly turn?: Turn;
  /** It comes after all of its writer's earlier writes, and before all later ones. */
  readonly isExclusive?: boolean;
}

/** Undefined when granted. */
export type Locking = Refusal | undefined | Promise<Refusal | undefined>;

const RECHECK_MS = 1000;

type Blocker = { region: Located } & ({ lock: Lock } | { want: Want });

/** One request for locks, from its first try through its waits to its grant or refusal. */
export class Acquisition {
  readonly #parts: Parts;
  readonly #request: LockRequest;
  #waiter: Waiter | undefined;
  #stoppedBy: Refusal | undefined;
  #since: number | undefined;
  #isOverdue = false;
  #cancelTimer: (() => void) | undefined;
  #endSleep: (() => void) | undefined;

  constructor(parts: Parts, request: LockRequest) {
    this.#parts = parts;
    this.#request = request;
  }

  get isInLine(): boolean {
    return this.#waiter !== undefined;
  }

  /** For a request that has neither a turn nor a wait. */
  tryOnce(): Refusal | undefined {
    const outcome = this.#try();
    return isObstacle(outcome) ? undefined : outcome;
  }

  /** A promise only if it has to wait. */
  complete(): Locking {
    const outcome = this.#stoppedBy ?? this.#try();
    return isObstacle(outcome) ? this.#waitBehind(outcome) : outcome;
  }

  stop(reason: Refusal): void {
    this.#stoppedBy ??= reason;
    this.#leaveLine();
    this.#wake();
  }

  readonly #wake = (): void => this.#endSleep?.();

  async #waitBehind(first: Obstacle): Promise<Refusal | undefined> {
    let outcome: Refusal | Obstacle | undefined = first;
    try {
      while (isObstacle(outcome)) {
        (outcome.sleepers ??= new Set()).add(this.#wake);
        await new Promise<void>((resolve) => (this.#endSleep = resolve));
        outcome.sleepers?.delete(this.#wake);
        outcome = this.#stoppedBy ?? this.#try();
      }
      return outcome;
    } finally {
      this.#leaveLine();
    }
  }

  /** Undefined once granted. */
  #try(): Refusal | Obstacle | undefined {
    const { turns, view } = this.#parts;
    const request = this.#request;
    const { turn } = request;
    try {
      const regions = request.locate();
      const earlier = turn && turns.place(turn, request.isExclusive ? undefined : regions);
      if (earlier) return (this.#leaveLine(), earlier);

      const blocker = view.strictly(() => this.#blockerOf(regions));
      if (blocker) return this.#waitFor(blocker, regions);
      const overload = this.#overload(regions);
      if (overload) return overload;
      if (turn) turn.isRunning = true;
      request.grant(regions);
      return undefined;
    } catch (thrown) {
      // An earlier write of the same writer may be about to create the node.
      const earlier = turn && !request.isExclusive && turns.creatorFor(turn, () => this.#guess());
      if (earlier) return (this.#leaveLine(), earlier);
      if (thrown instanceof Unresolvable) return refusal('unresolvable_target', thrown.message);
      throw thrown;
    }
  }

  #guess(): Region[] {
    try {
      return this.#request.named?.() ?? [];
    } catch {
      return [];
    }
  }

  #blockerOf(regions: readonly Located[]): Blocker | undefined {
    const { table, queue } = this.#parts;
    const { actor } = this.#request;
    // The person takes any lock that no handler is using.
    const isPerson = actor === PERSON_ACTOR;
    const isInTheWay = isPerson ? ({ users }: Lock): boolean => users.size > 0 : undefined;
    for (const region of regions) {
      const lock = table.blockerOf(actor, region, isInTheWay);
      // A trailing fence says least about who is doing what.
      const held = lock?.fate === 'trailing' && !isPerson && table.blockerOf(actor, region, isHeld);
      if (lock) return { region, lock: held || lock };
    }
    return isPerson ? undefined : queue.ahead(actor, regions, this.#waiter);
  }

  #waitFor(blocker: Blocker, regions: readonly Located[]): Refusal | Obstacle {
    const { queue, clock, limits } = this.#parts;
    const { actor, verb } = this.#request;
    const since = (this.#since ??= this.#request.since ?? clock.now());
    const waitMs = Math.min(this.#request.waitMs ?? 0, limits.maxWaitMs);
    const leftMs = since + waitMs - clock.now();
    if (this.#isOverdue || !(waitMs > 0 && leftMs > 0)) {
      const attempt = { verb, waitedMs: waitMs, ...limits };
      if ('lock' in blocker) return heldByOther(blocker.region, blocker.lock, attempt);
      const { region, want } = blocker;
      return awaitedByOther(region, want, want.waiter.givesUpAt - clock.now(), attempt);
    }

    const cycle = queue.deadlockOf(actor, regions);
    if (cycle) return deadlock(cycle);
    if (!this.#waiter) {
      const { size } = queue.waiters;
      if (size >= shareOf(limits.maxWaiters, queue.wantsOf(actor))) return tooManyWaiters(size);
      this.#waiter = queue.join(actor, since + waitMs, this.#wake);
    }
    queue.want(this.#waiter, regions);
    // Behind the nearest waiter, so that a freed lock wakes one of a long line and not all.
    const nearest =
      'want' in blocker ? blocker : (queue.ahead(actor, regions, this.#waiter) ?? blocker);
    this.#waiter.isBehindWaiter = 'want' in nearest;
    // A move that nobody announced frees no lock, so the first in line looks again now and then.
    const sleepMs = 'want' in nearest ? leftMs : Math.min(leftMs, RECHECK_MS);
    this.#cancelTimer?.();
    const look = (): void => ((this.#isOverdue = sleepMs === leftMs), this.#wake());
    this.#cancelTimer = clock.after(sleepMs, look, true);
    return 'want' in nearest ? nearest.want.waiter : nearest.lock;
  }

  #overload(regions: readonly Located[]): Refusal | undefined {
    const { table, limits } = this.#parts;
    const { actor } = this.#request;
    const held = table.index.of(actor).size;
    const ofOthers = table.index.size - held;
    const share = shareOf(limits.maxLocks, held + regions.length - 1) - ofOthers;
    const most = Math.min(limits.maxLocksPerWriter, Math.max(share, 0));
    const room = most - held;
    if (regions.length <= room) return undefined;
    const wanted = regions.filter((region) => !table.heldAt(actor, region));
    return wanted.length > Math.max(room, 0) ? tooManyLocks(most) : undefined;
  }

  #leaveLine(): void {
    this.#cancelTimer?.();
    if (this.#waiter) this.#parts.queue.leave(this.#waiter);
    this.#waiter = undefined;
  }
}

function isObstacle(outcome: Refusal | Obstacle | undefined): outcome is Obstacle {
  return outcome !== undefined && 'sleepers' in outcome;
}
