import type { Actor } from '../actor.js';
import { overlap, type Located, type Place, type Region } from '../tree/region.js';
import { regionsOf, type Target } from '../tree/target.js';
import type { Run } from './authorship.js';
import { latestByOther, type Trace } from './change-log.js';
import { accountForUnnamed, footprintOf, type Change, type Footprint } from './footprint.js';
import type { Finding, Revisions } from './revisions.js';

export interface EditOptions {
  /** Names the nodes that the handler made. */
  creates?: (result: unknown) => Target;
  /** Keeps it fit for an undo after its hold has finished, until `dispose`. */
  keep?: boolean;
}

export interface RunListener {
  /** The handler has reached its first await. */
  suspended(): void;
  /** It has ended, and reached this far beyond its target. */
  spread(regions: readonly Region[]): void;
}

/** One handler's change: from the check before it, through its record, to its undo. */
export class Edit {
  readonly actor: Actor;
  /** What must be locked to take it back. */
  readonly reach: Region[] = [];
  /** Parts of `reach` that it may not have changed at all. */
  unnamed: readonly Region[] = [];
  /** Whether anything of it is known to be in effect. */
  hasChanged = false;
  isTakenOver = false;
  readonly #revisions: Revisions;
  readonly #target: readonly Region[];
  readonly #creates: EditOptions['creates'];
  /** Dropped once used, so that a kept edit does not keep its hold alive. */
  #listener: RunListener | undefined;
  #announced: readonly Region[] = [];
  #unrecorded: Change[] = [];
  /** What takes its edits out of the log again. Undefined until it is committed. */
  #takeBacks: (() => void)[] | undefined;
  #isReverted = false;
  #isKept: boolean;
  #since: number;
  #run: Run | undefined;
  #abandon: ((reason: Error) => void) | undefined;

  constructor(
    revisions: Revisions,
    actor: Actor,
    target: readonly Located[],
    options: EditOptions,
    listener: RunListener,
  ) {
    this.#revisions = revisions;
    this.actor = actor;
    this.#target = target.map(({ place, scope }) => ({ place, scope }));
    this.#creates = options.creates;
    this.#isKept = options.keep ?? false;
    this.#listener = listener;
    this.#since = revisions.log.tick();
    this.#extendReach(this.#target);
    revisions.retain();
  }

  run<Result>(handler: () => Result): Promise<Awaited<Result>> {
    return this.#perform(this.actor, this.#target, handler, this.#creates, (footprint) => {
      this.#announced = this.#run?.announced ?? [];
      this.unnamed = footprint.unnamed;
      if (addsUnnamed(this.#target, this.#creates))
        accountForUnnamed(this.unnamed, 'added', this.#revisions);
      this.#extendReach([...footprint.spread, ...footprint.unnamed]);
      this.#listener?.spread(footprint.spread);
      this.#listener = undefined;
      this.#note(footprint.changes);
    });
  }

  /** Runs what puts things back. If that throws, the edit counts as still in effect. */
  async revert(actor: Actor, undo: () => unknown): Promise<void> {
    const regions = this.reach.filter((region) => !this.unnamed.includes(region));
    await this.#perform(actor, regions, undo, undefined, ({ changes }, succeeded) => {
      const { log } = this.#revisions;
      accountForUnnamed(this.unnamed, 'deleted', this.#revisions);
      if (!succeeded) return this.#note(changes, actor);
      if (this.#takeBacks) {
        for (const takeBack of this.#takeBacks.splice(0).toReversed()) takeBack();
        for (const { region, parent } of changes) {
          if (parent !== undefined) this.#carryTouch(region, parent);
          log.touch(actor, region, parent);
        }
        this.#since = log.tick();
      } else this.#unrecorded = this.#unrecorded.concat(changes);
      this.#isReverted = true;
      this.hasChanged = false;
    });
  }

  /** Someone else's change to its reach since it began, or since it was undone. */
  laterChange(): Finding | undefined {
    const { view, authorship } = this.#revisions;
    const regions = [...this.reach, ...this.#announced].flatMap(({ place, scope }) => {
      if (scope !== 'under') return view.locate({ place, scope });
      // Others may add children too. Only the loss of the parent is in the way.
      const isGone = place !== null && view.liveParentOf(place) === undefined;
      return isGone ? view.locate({ place, scope: 'only' }) : [];
    });
    for (const region of regions) authorship.notice(region);
    return this.#changeIn(regions);
  }

  /** After an await: what someone else has announced for its target meanwhile, if anything. */
  resume(): Finding | undefined {
    const { view, authorship } = this.#revisions;
    const nodes = this.#target.filter(({ scope }) => scope !== 'under');
    const change = this.#changeIn(nodes.map((region) => view.locate(region)));
    if (!change && this.#run) authorship.resume(this.#run);
    return change;
  }

  addsTo(parent: Place): boolean {
    return this.#target.some(({ place, scope }) => scope === 'under' && place === parent);
  }

  overlaps(other: Located): boolean {
    return this.reach.some((region) => overlap(this.#revisions.view.locate(region), other));
  }

  noteTakeOver(taken: Located): void {
    if (!this.overlaps(taken)) return;
    this.isTakenOver = true;
    if (this.#run) this.#run.isTakenOver = this.#revisions.survey.hasVersions;
  }

  /** Stops waiting for a handler that has outlasted its locks. */
  abandon(): void {
    this.#abandon?.(new Error('It lost its lock, and did not stop in time.'));
  }

  /** Puts it on record. One that was rolled back outdates only reads that may have seen it. */
  commit(): void {
    if (this.#takeBacks) return;
    this.#takeBacks = [];
    const { log, view } = this.#revisions;
    const changes = this.#unrecorded.splice(0);
    const wasRead = ({ region, parent }: Change): boolean => {
      const where = parent === undefined ? region : { place: parent, scope: 'under' as const };
      return this.#revisions.wasReadSince(view.locate(where), this.#since, this.actor);
    };
    if (!this.#isReverted) this.#note(changes);
    else if (changes.some(wasRead))
      for (const { region, parent } of changes) log.touch(this.actor, region, parent);
    if (!this.#isKept) this.#release();
  }

  /** It will be neither undone nor redone any more. */
  dispose(): void {
    if (this.#isKept && this.#takeBacks) this.#release();
    this.#isKept = false;
  }

  #release(): void {
    for (const { place } of this.reach) this.#revisions.view.unpin(place);
    this.#revisions.release();
  }

  async #perform<Result>(
    actor: Actor,
    regions: readonly Region[],
    handler: () => Result,
    creates: EditOptions['creates'],
    onEnd: (footprint: Footprint, succeeded: boolean) => void,
  ): Promise<Awaited<Result>> {
    const { authorship } = this.#revisions;
    const run: Run = { actor, regions, announced: [], isTakenOver: false };
    const ending = { succeeded: false, wasAsync: false, created: new Array<Region>() };
    authorship.running.add((this.#run = run));
    try {
      const returned = authorship.act(run, handler);
      ending.wasAsync = !isSettled(returned);
      if (ending.wasAsync) this.#listener?.suspended();
      const result = isSettled(returned) ? returned : await this.#unlessAbandoned(returned, run);
      ending.succeeded = true;
      ending.created = creates ? regionsOf(creates(result)) : [];
      return result;
    } finally {
      onEnd(footprintOf(run, ending, this.#revisions), ending.succeeded);
      authorship.running.delete(run);
      this.#run = this.#abandon = undefined;
    }
  }

  #unlessAbandoned<Result>(returned: Result, run: Run): Promise<Awaited<Result>> {
    return new Promise((resolve, reject) => {
      const finished = Promise.resolve(returned);
      finished.then(resolve, reject);
      this.#abandon = (reason) => {
        // It may have changed any of its target by now, and may yet do so.
        run.announced.push(...run.regions);
        const recordLate = (): void => this.#revisions.changed(run.regions, run.actor);
        finished.then(recordLate, () => undefined);
        reject(reason);
      };
    });
  }

  #note(changes: Change[], actor = this.actor): void {
    this.hasChanged ||= changes.length > 0;
    const { log } = this.#revisions;
    for (const change of changes) {
      if (this.#takeBacks) this.#takeBacks.push(log.edit(actor, change.region, change.parent));
      else this.#unrecorded.push(change);
    }
  }

  /** An undo is not checked for stale reads, so a node must not shake one off by moving back. */
  #carryTouch(region: Region, from: Place): void {
    const { log, view } = this.#revisions;
    log.findOnPath(view.locate({ place: from, scope: 'under' }), ({ touches }) => {
      const stamp = latestByOther(touches, this.actor);
      if (stamp?.actor && stamp.at > this.#since) log.touch(stamp.actor, region);
      return false;
    });
  }

  #changeIn(regions: readonly Located[]): Finding | undefined {
    const stampOf = (trace: Trace) =>
      latestByOther(this.#isReverted ? trace.touches : trace.edits, this.actor);
    const isLater = (trace: Trace): boolean => (stampOf(trace)?.at ?? 0) > this.#since;
    for (const region of regions) {
      const trace = this.#revisions.log.find(region, this.actor, this.#since, isLater);
      if (trace) return this.#revisions.findingOf(region, trace, stampOf(trace));
    }
    return undefined;
  }

  #extendReach(regions: readonly Region[]): void {
    for (const region of regions) {
      this.reach.push(region);
      this.#revisions.view.pin(region.place);
    }
  }
}

/** Such a write is credited with each new child, so the person's must be found before it runs. */
export function addsUnnamed(target: readonly Region[], creates: unknown): boolean {
  return !creates && target.every(({ scope }) => scope === 'under');
}

function isSettled<Value>(value: Value): value is Awaited<Value> & Value {
  const isObject = typeof value === 'object' && value !== null;
  return !(isObject && 'then' in value && typeof value.then === 'function');
}
