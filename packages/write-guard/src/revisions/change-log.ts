import type { Actor } from '../actor.js';
import { ChurnMap } from '../tree/churn-map.js';
import { isPath, WHOLE_APP, type Located, type Place, type Region } from '../tree/region.js';
import { RegionIndex } from '../tree/region-index.js';
import type { TreeView } from '../tree/tree-view.js';

export interface Stamp {
  /** Undefined when it is no longer known whether anything changed. */
  readonly actor: Actor | undefined;
  readonly at: number;
}

/** The newest stamp, and the newest by someone else: enough to answer for any one writer. */
type Latest = readonly Stamp[];

export function latestByOther(latest: Latest, { key }: Actor): Stamp | undefined {
  return latest.find(({ actor }) => actor?.key !== key);
}

function merged(one: Latest, other: Latest): Latest {
  const [newest, ...older] = [...one, ...other].toSorted((a, b) => b.at - a.at);
  return newest ? after(older, newest) : [];
}

function after(latest: Latest, stamp: Stamp): Latest {
  const byOther = latest.find(({ actor }) => actor?.key !== stamp.actor?.key);
  return byOther ? [stamp, byOther] : [stamp];
}

/** What has happened to one region while its node was under one parent. */
export interface Trace extends Region {
  readonly parent: Place;
  /** Whatever outdates a read. */
  touches: Latest;
  /** Whatever is still in effect: an undo takes its edit out again. */
  edits: Latest;
  older: Trace | undefined;
  newer: Trace | undefined;
}

function newTrace({ place, scope }: Region, parent: Place): Trace {
  return { place, scope, parent, touches: [], edits: [], older: undefined, newer: undefined };
}

/** `isFormer`: the node has left the region, and the trace counts for its former parent. */
export type TraceTest = (trace: Trace, isFormer: boolean) => boolean;

/** Who last changed what. A change counts both where its node was and where it is. */
export class ChangeLog {
  /** Stands for all that was evicted, as a change to the whole app. */
  readonly forgotten: Trace = newTrace(WHOLE_APP, null);
  /** Until then, a node may have been anywhere. */
  forgottenMoveAt = 0;
  readonly #view: TreeView;
  readonly #maxSize: number;
  readonly #byNode: RegionIndex<Trace>;
  readonly #byParent = new ChurnMap<Place, Set<Trace>>();
  #anywhere: Latest = [];
  #oldest: Trace | undefined;
  #newest: Trace | undefined;
  #time = 0;

  constructor(view: TreeView, maxSize: number) {
    this.#view = view;
    this.#maxSize = maxSize;
    this.#byNode = new RegionIndex(view);
  }

  get size(): number {
    return this.#byNode.size;
  }

  /** Time is a count of events, so no two are ever simultaneous. */
  tick(): number {
    return ++this.#time;
  }

  /** Records a change that outdates reads, and yet stands in the way of no undo. */
  touch(actor: Actor, region: Region, parent: Place = this.#parentOf(region)): Trace {
    const trace =
      this.#byNode
        .at(region.place)
        .findLast((each) => each.scope === region.scope && each.parent === parent) ??
      this.#add(region, parent);
    const stamp = { actor, at: this.tick() };
    trace.touches = after(trace.touches, stamp);
    this.#anywhere = after(this.#anywhere, stamp);
    this.#unlink(trace);
    this.#append(trace);
    if (this.#oldest && this.size > this.#maxSize) this.#evict(this.#oldest);
    return trace;
  }

  /** Returns what takes the edit out again, unless another has come on top of it. */
  edit(actor: Actor, region: Region, parent?: Place): () => void {
    const trace = this.touch(actor, region, parent);
    const before = trace.edits;
    const edits = (trace.edits = after(before, { actor, at: this.#time }));
    return () => {
      if (trace.edits === edits) trace.edits = before;
    };
  }

  /** From now on, all that anyone saw or did so far counts as outdated. */
  forgetAll(): void {
    const stamp = { actor: undefined, at: this.tick() };
    this.forgotten.touches = this.forgotten.edits = [stamp];
    this.#anywhere = [stamp];
    this.forgottenMoveAt = stamp.at;
  }

  hasChangeByOther(actor: Actor, since: number): boolean {
    return (latestByOther(this.#anywhere, actor)?.at ?? 0) > since;
  }

  /** A trace that overlaps the region and passes `test`. Some older than `since` are skipped. */
  find(region: Located, actor: Actor, since: number, test: TraceTest): Trace | undefined {
    if (!this.hasChangeByOther(actor, since)) return undefined;
    return (
      this.findOnPath(region, test) ??
      (region.scope === 'subtree' ? this.#findBelow(region.place, since, test) : undefined)
    );
  }

  findOnPath(region: Located, test: TraceTest): Trace | undefined {
    const found = this.#byNode.findOnPath(region, (trace) => test(trace, false));
    return found ?? (test(this.forgotten, false) ? this.forgotten : undefined);
  }

  hasLeft(trace: Trace): boolean {
    return trace.parent !== this.#parentOf(trace);
  }

  hasMovedSince(place: Place, time: number): boolean {
    const isLater = ({ touches }: Trace): boolean => (touches[0]?.at ?? 0) > time;
    return this.#byNode.at(place).some((trace) => isLater(trace) && this.hasLeft(trace));
  }

  clear(): void {
    while (this.#oldest) this.#remove(this.#oldest);
    this.forgotten.touches = this.forgotten.edits = this.#anywhere = [];
  }

  /** It walks down while that is shorter than going through the changes made since. */
  #findBelow(top: Place, since: number, test: TraceTest): Trace | undefined {
    const budget = Math.min(this.size, this.#time - since);
    const descendants = this.#view.descendantsOf(top, budget);
    if (descendants) {
      for (const place of [top, ...descendants]) {
        for (const trace of place === top ? [] : this.#byNode.at(place))
          if (test(trace, false)) return trace;
        for (const trace of this.#byParent.get(place) ?? [])
          if (this.hasLeft(trace) && test(trace, true)) return trace;
      }
      return undefined;
    }
    const isBelow = this.#view.belowTest(top);
    for (let trace = this.#newest; trace; trace = trace.older) {
      if ((trace.touches[0]?.at ?? 0) < since) break;
      if (isBelow(trace.place) && test(trace, false)) return trace;
      const wasBelow = trace.parent !== null && (trace.parent === top || isBelow(trace.parent));
      if (wasBelow && this.hasLeft(trace) && test(trace, true)) return trace;
    }
    return undefined;
  }

  /** Null also for a path, which never moves. */
  #parentOf({ place }: Region): Place {
    return place === null || isPath(place) ? null : this.#view.parentOf(place);
  }

  #add(region: Region, parent: Place): Trace {
    const trace = newTrace(region, parent);
    this.#byNode.add(trace);
    this.#view.pin(trace.place);
    if (parent === null) return trace;
    this.#view.pin(parent);
    this.#byParent.set(parent, (this.#byParent.get(parent) ?? new Set<Trace>()).add(trace));
    return trace;
  }

  #evict(trace: Trace): void {
    const movedAt = this.hasLeft(trace) ? (trace.touches[0]?.at ?? 0) : 0;
    this.forgottenMoveAt = Math.max(this.forgottenMoveAt, movedAt);
    this.forgotten.touches = merged(this.forgotten.touches, trace.touches);
    this.forgotten.edits = merged(this.forgotten.edits, trace.edits);
    this.#remove(trace);
  }

  #remove(trace: Trace): void {
    this.#unlink(trace);
    this.#byNode.delete(trace);
    this.#view.unpin(trace.place);
    this.#view.unpin(trace.parent);
    const siblings = this.#byParent.get(trace.parent);
    if (siblings?.delete(trace) && siblings.size === 0) this.#byParent.delete(trace.parent);
  }

  #append(trace: Trace): void {
    trace.older = this.#newest;
    if (this.#newest) this.#newest.newer = trace;
    this.#newest = trace;
    this.#oldest ??= trace;
  }

  #unlink(trace: Trace): void {
    const { older, newer } = trace;
    if (older) older.newer = newer;
    if (newer) newer.older = older;
    if (this.#oldest === trace) this.#oldest = newer;
    if (this.#newest === trace) this.#newest = older;
    trace.older = trace.newer = undefined;
  }
}
