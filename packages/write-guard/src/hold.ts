import type { Writer } from '@cohabit/envelope-protocol';
import { PERSON_ACTOR, writerOf, type Actor } from './actor.js';
import { Acquisition, type Locking, type LockRequest } from './locks/acquisition.js';
import { isHeld, type Lock, type LockUser, type Loss } from './locks/lock-table.js';
import type { Turn } from './locks/turns.js';
import type { Parts } from './parts.js';
import {
  cancelled,
  changedMeanwhile,
  lost,
  refusal,
  stale,
  undoConflict,
  type Refusal,
} from './refusals.js';
import { addsUnnamed, Edit, type EditOptions } from './revisions/edit.js';
import type { Finding } from './revisions/revisions.js';
import type { Arrival } from './revisions/staleness.js';
import type { Located, Place, Region } from './tree/region.js';
import { regionsOf, type Target } from './tree/target.js';

export interface HoldOptions {
  /** How long it may wait for other writers, in all. Default: not at all. */
  waitMs?: number;
  /** Skips the check for a stale read. */
  overwrite?: boolean;
  /** Counts what the writer has never seen as stale. */
  needsRead?: boolean;
  /**
   * Which of its writer's other writes it waits for. Default: earlier ones that overlap it.
   * One that locks more than once needs `all`, and one made by a running write needs `none`.
   */
  follows?: 'overlapping' | 'all' | 'none';
  /** Called once, if a lock is taken from under it. */
  onLost?(refusal: Refusal): void;
}

/** The locks of one write or transaction, from its arrival until `finish`. */
export class Hold implements LockUser {
  readonly actor: Actor;
  readonly #parts: Parts;
  readonly #options: HoldOptions;
  readonly #turn: Turn | undefined;
  readonly #since: number | undefined;
  /** The person is never stale, and needs none. */
  readonly #arrival: Arrival | undefined;
  /** True for each that a success keeps. */
  readonly #locks = new Map<Lock, boolean>();
  /** The writer's wider locks, whose leases stand still meanwhile. */
  readonly #within = new Set<Lock>();
  readonly #edits: Edit[] = [];
  readonly #unmarks: (() => void)[] = [];
  /** What it locked last. */
  #target: readonly Lock[] = [];
  #acquisition: Acquisition | undefined;
  #reverting: Edit | undefined;
  #endedBy: Refusal | undefined;
  #isLost = false;
  #cancelTimer: (() => void) | undefined;

  constructor(parts: Parts, actor: Actor, options: HoldOptions) {
    this.#parts = parts;
    this.actor = actor;
    this.#options = options;
    this.#since = options.waitMs ? parts.clock.now() : undefined;
    const isNested = parts.revisions.authorship.acting?.actor.key === actor.key;
    this.#turn = isNested || options.follows === 'none' ? undefined : parts.turns.open(actor);
    this.#arrival = actor === PERSON_ACTOR ? undefined : parts.revisions.arrive(actor);
    parts.holds.add(this);
  }

  get isFinished(): boolean {
    return !this.#parts.holds.has(this);
  }

  get writer(): Writer {
    return writerOf(this.actor);
  }

  /** Locks all of the target or none. A function is asked anew after each wait. */
  lock(target: Target | (() => Target)): Locking {
    const locate = (): Located[] =>
      regionsOf(typeof target === 'function' ? target() : target).map((region) => {
        const located = this.#parts.view.resolve(region);
        this.#parts.revisions.survey.assertUsable(region);
        return located;
      });
    return this.#acquire('write', locate, outlastsWrite);
  }

  /** Starts a change to what it locked last, unless the writer's knowledge of that is stale. */
  edit(options: EditOptions = {}): Edit | Refusal {
    if (this.#endedBy) return this.#endedBy;
    const { view, revisions } = this.#parts;
    const { actor } = this;
    const arrival = this.#arrival;
    const regions = this.#target.map((lock) => view.locate(lock));
    const isWide = addsUnnamed(regions, options.creates);
    for (const region of regions)
      revisions.authorship.notice(isWide ? { ...region, scope: 'subtree' } : region, options.keep);

    const refused = arrival && !this.#options.overwrite && this.#staleness(arrival, regions);
    if (refused) return refused;

    const seenAt = revisions.log.tick();
    const mark = (seen: readonly Region[]): void => {
      for (const region of seen)
        if (arrival) this.#unmarks.push(arrival.sightings.markWritten(region, seenAt));
    };
    mark(regions);
    const edit = new Edit(revisions, actor, regions, options, {
      suspended: () => this.#fenceParents(regions),
      spread: (spread) => (mark(spread), this.#takeIfFree(spread)),
    });
    this.#edits.push(edit);
    return edit;
  }

  /** The fence to pass after each await. A refusal means that the handler must change nothing. */
  check(): Refusal | undefined {
    for (const lock of this.#endedBy ? [] : this.#target) this.#parts.table.stands(lock);
    if (this.#endedBy) return this.#endedBy;
    const finding = this.#edits.at(-1)?.resume();
    return finding && !this.#options.overwrite ? changedMeanwhile(finding) : undefined;
  }

  /** Whether an edit can be put back now without touching anyone else's work, or later edits that stay. */
  mayRevert(edit: Edit, staying: readonly Edit[] = []): boolean {
    const { table, view } = this.#parts;
    const isWriting = (lock: Lock): boolean => {
      const addsAlongside = lock.scope === 'under' && isHeld(lock) && edit.addsTo(lock.place);
      return lock.users.size > 0 && !addsAlongside;
    };
    const isOthers = (region: Region): boolean => {
      const test = edit.unnamed.includes(region) ? isWriting : undefined;
      return table.blockerOf(this.actor, view.locate(region), test) !== undefined;
    };
    const isOnTop = ({ reach }: Edit): boolean =>
      reach.some((region) => edit.overlaps(view.locate(region)));
    if (edit.isTakenOver || edit.reach.some(isOthers) || staying.some(isOnTop)) return false;
    return !edit.laterChange();
  }

  /** Locks what earlier edits changed, deleted nodes too, unless that has changed again since. */
  async revisit(edits: () => readonly Edit[], verb: 'undo' | 'redo'): Promise<Refusal | undefined> {
    const { view } = this.#parts;
    let finding: Finding | undefined;
    let unnamed = new Set<Place>();
    const locate = (): Located[] => {
      finding = undefined;
      for (const edit of edits()) finding ??= edit.laterChange();
      unnamed = new Set(edits().flatMap((edit) => edit.unnamed.map(({ place }) => place)));
      // With a later change in the way, a wait for locks would be in vain.
      return finding ? [] : edits().flatMap(({ reach }) => reach.map((each) => view.locate(each)));
    };
    const outlasts = (lock: Lock): boolean => outlastsWrite(lock) && !unnamed.has(lock.place);
    const refused = await this.#acquire(verb, locate, outlasts);
    return refused ?? (finding && undoConflict(finding, verb));
  }

  /** Runs what puts one edit back, in a rollback or after `revisit`. */
  revert(edit: Edit, undo: () => unknown): Promise<void> {
    this.#reverting = edit;
    return edit.revert(this.actor, undo);
  }

  /** The caller has given up. A wait ends at once, and a handler has `claimMs` to stop. */
  cancel(): void {
    const { clock, limits } = this.#parts;
    this.#acquisition?.stop(cancelled());
    if (this.#endedBy) return;
    this.#cancelTimer ??= clock.after(limits.claimMs, () => this.lose({ to: 'abandonment' }));
  }

  /** Its locks keep other agents out until it finishes, or until the grace is over. */
  lose(loss: Loss): void {
    if (this.#endedBy) return;
    const { clock, limits } = this.#parts;
    this.#endedBy = lost(loss);
    this.#isLost = true;
    this.#acquisition?.stop(this.#endedBy);
    this.#cancelTimer?.();
    this.#cancelTimer = clock.after(limits.graceMs, () => {
      for (const edit of [...this.#edits, this.#reverting]) edit?.abandon();
      // After the rollback that this may set off.
      this.#cancelTimer = clock.after(0, () => this.finish(false));
    });
    this.#options.onLost?.(this.#endedBy);
  }

  noteTakeOver(region: Located): void {
    for (const edit of [...this.#edits, this.#reverting]) edit?.noteTakeOver(region);
  }

  /** Puts its edits on record and lets go. Unless it succeeded, it leaves no new lock behind. */
  finish(succeeded: boolean): void {
    const { table, turns, holds, revisions } = this.#parts;
    if (!holds.delete(this)) return;
    this.#cancelTimer?.();
    this.#endedBy ??= refusal('lease_lost', 'The write has ended, and its locks with it.');
    this.#acquisition?.stop(this.#endedBy);
    for (const edit of this.#edits) edit.commit();
    if (!succeeded) for (const unmark of this.#unmarks.toReversed()) unmark();

    const hasRun = succeeded || this.#edits.length > 0;
    for (const lock of this.#within) {
      if (hasRun && lock.fate === 'kept') lock.lease.renew();
      lock.lease.resume();
    }
    const keeps = succeeded && !this.#isLost && this.actor !== PERSON_ACTOR;
    for (const [lock, outlasts] of this.#locks) {
      if (keeps && outlasts) this.#keep(lock);
      table.letGo(lock, this);
    }
    if (this.#turn) turns.close(this.#turn);
    if (this.#arrival) revisions.depart(this.#arrival);
    revisions.trim();
  }

  /** The first refusal keeps the locks, so that a slow writer can read and try again. */
  #staleness(arrival: Arrival, regions: readonly Located[]): Refusal | undefined {
    const { revisions, table } = this.#parts;
    const finding = revisions.staleness(arrival, regions, this.#options.needsRead);
    if (!finding) return undefined;
    const { region } = finding;
    const { refusedAt } = arrival.sightings;
    if (!outlastsWrite(region) || refusedAt.has(region.place)) return stale(finding, undefined);
    refusedAt.add(region.place);
    for (const lock of this.#target) if (outlastsWrite(lock)) this.#keep(lock);
    return stale(finding, table.heldAt(this.actor, region)?.lease.lengthMs);
  }

  #acquire(
    verb: LockRequest['verb'],
    locate: () => Located[],
    outlasts: (lock: Lock) => boolean,
  ): Locking {
    if (this.#endedBy) return this.#endedBy;
    const { waitMs, follows } = this.#options;
    this.#acquisition = new Acquisition(this.#parts, {
      actor: this.actor,
      verb,
      locate,
      grant: (regions) => (this.#target = regions.map((each) => this.#take(each, outlasts))),
      waitMs,
      since: this.#since,
      turn: this.#turn,
      isExclusive: follows === 'all',
    });
    return this.#acquisition.complete();
  }

  #take(region: Located, outlasts: (lock: Lock) => boolean): Lock {
    const { table } = this.#parts;
    for (const wider of table.covering(this.actor, region)) {
      if (!this.#within.has(wider)) wider.lease.pause();
      this.#within.add(wider);
    }
    const lock =
      this.actor === PERSON_ACTOR
        ? table.seize(region, this)
        : table.take(this.actor, region, this);
    this.#locks.set(lock, this.#locks.get(lock) || outlasts(lock));
    return lock;
  }

  #takeIfFree(regions: readonly Region[]): void {
    const { view, table } = this.#parts;
    for (const region of this.#endedBy ? [] : regions) {
      const located = view.locate(region);
      const exists = region.place === null || view.liveParentOf(region.place) !== undefined;
      if (exists && !table.blockerOf(this.actor, located)) this.#take(located, outlastsWrite);
    }
  }

  /** If the handler moves a node, nothing else shows that where it was until the write has ended. */
  #fenceParents(regions: readonly Located[]): void {
    const { view, table } = this.#parts;
    const parents = regions.flatMap(({ scope, path }) =>
      scope === 'under' ? [] : (path[1] ?? []),
    );
    for (const place of this.isFinished ? [] : new Set(parents))
      this.#locks.set(table.trail(this.actor, view.locate({ place, scope: 'under' }), this), false);
  }

  #keep(lock: Lock): void {
    if (isHeld(lock))
      this.#parts.table.keep(lock, Math.max(lock.lease.lengthMs, this.#parts.leaseMs));
  }
}

function outlastsWrite({ place, scope }: Region): boolean {
  return place !== null && scope !== 'under';
}
