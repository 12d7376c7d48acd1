import type { Actor } from '../actor.js';
import type { GuardLimits } from '../limits.js';
import { nameOf } from '../tree/spelling.js';
import { covers, WHOLE_APP, type Located, type Region } from '../tree/region.js';
import type { TreeView } from '../tree/tree-view.js';
import { Authorship } from './authorship.js';
import { ChangeLog, latestByOther, type Stamp, type Trace } from './change-log.js';
import { Sightings } from './sightings.js';
import { unseenChange, type Arrival } from './staleness.js';
import { Survey } from './survey.js';

/** Why a region is not as a writer last knew it. */
export type Finding =
  | { region: Region; cause: 'changed'; by: Actor; node: Region }
  | { region: Region; cause: 'forgotten' | 'unread' };

/** A read while it runs. */
export interface Reading {
  /**
   * Counts its target as seen, as of its start. `shown` gives the strings in its result, for a tree
   * that cannot list the nodes in that target. Returns what takes that back.
   */
  finish(shown?: () => Iterable<string>): () => void;
  /** For a read whose result nobody gets. */
  abandon(): void;
}

/** Who saw what, and what has changed since. It records only while someone could be misled. */
export class Revisions {
  readonly view: TreeView;
  readonly log: ChangeLog;
  readonly survey: Survey;
  readonly authorship: Authorship;
  readonly writers = new Map<string, { actor: Actor; sightings: Sightings }>();
  readonly #limits: GuardLimits;
  /** Writers that have seen something, and edits that may yet be undone. */
  #witnesses = 0;

  constructor(view: TreeView, limits: GuardLimits, onMove: () => void) {
    this.view = view;
    this.#limits = limits;
    this.log = new ChangeLog(view, limits.maxChanges);
    this.survey = new Survey(view, onMove);
    this.authorship = new Authorship(view, this.survey, this.log);
  }

  /** It must `depart` in the end. */
  arrive(actor: Actor, pendingReads = 0): Arrival {
    const sightings = this.#sightingsOf(actor);
    const arrival = {
      actor,
      sightings,
      at: sightings.beforeReads(pendingReads) ?? this.log.tick(),
    };
    sightings.arrivals.add(arrival);
    return arrival;
  }

  depart(arrival: Arrival): void {
    arrival.sightings.arrivals.delete(arrival);
  }

  #sightingsOf(actor: Actor): Sightings {
    const known = this.writers.get(actor.key);
    if (known) return known.sightings;
    const sightings = new Sightings(this.view, this.#limits.maxSeenPerWriter, this.log.tick());
    this.writers.set(actor.key, { actor, sightings });
    this.retain();
    return sightings;
  }

  /** Without regions, it may show anything. */
  beginRead(actor: Actor, regions: readonly Region[] | undefined): Reading {
    const { survey, authorship, log } = this;
    const sightings = this.#sightingsOf(actor);
    for (const region of regions ?? [WHOLE_APP]) {
      if (region.place !== null || survey.hasVersions)
        authorship.notice(this.view.locate(region), true);
    }
    const at = log.tick();
    sightings.runningReads++;
    return {
      abandon: () => sightings.endRead(log.tick()),
      finish: (shown) => {
        if (this.writers.get(actor.key)?.sightings !== sightings) return () => {};
        if (shown && (regions ?? [WHOLE_APP]).some((region) => survey.cannotList(region)))
          survey.discover(shown(), authorship.report);
        const now = log.tick();
        sightings.endRead(now);
        const takeBacks = (regions ?? [undefined]).map((each) => sightings.markRead(each, at, now));
        if (regions?.length !== 0) sightings.refusedAt.clear();
        this.trim();
        return () => takeBacks.forEach((takeBack) => takeBack());
      },
    };
  }

  /** With `needsRead`, what the writer never saw is stale too. */
  staleness(
    arrival: Arrival,
    regions: readonly Located[],
    needsRead?: boolean,
  ): Finding | undefined {
    const { actor, sightings, at } = arrival;
    for (const region of regions) {
      if (region.scope === 'under') continue;
      const asOf = (time: number): Trace | undefined =>
        unseenChange(region, { actor, sightings, at: time }, this);
      // A read since it came cannot make it fresh. It can show that the writer is not writing blind.
      const trace = asOf(at) ?? (sightings.lastReadUntil > at ? asOf(Infinity) : undefined);
      if (trace) return this.findingOf(region, trace, latestByOther(trace.touches, actor));
      if (!needsRead || sightings.timeOf(sightings.covering(region), at) > 0) continue;
      // No read of the app may cover a wide target. Once told, a read of part of it must do.
      const { toldToRead } = sightings;
      const toldAt = toldToRead.get(region.place);
      if (toldAt && sightings.marks.find(region, ({ read }) => read.at > toldAt && read.until < at))
        continue;
      if (toldToRead.size >= this.#limits.maxSeenPerWriter) toldToRead.clear();
      toldToRead.set(region.place, toldAt ?? at);
      return { region, cause: 'unread' };
    }
    return undefined;
  }

  /** Someone else's change to one of these, whether or not the writer has seen it. */
  changeSince(
    since: number,
    actor: Actor,
    regions: readonly Located[],
    kind: 'touches' | 'edits' = 'touches',
  ): Finding | undefined {
    const stampOf = (trace: Trace): Stamp | undefined => latestByOther(trace[kind], actor);
    const isLater = (trace: Trace): boolean => (stampOf(trace)?.at ?? 0) > since;
    for (const region of regions) {
      const trace = this.log.find(region, actor, since, isLater);
      if (trace) return this.findingOf(region, trace, stampOf(trace));
    }
    return undefined;
  }

  findingOf(region: Region, trace: Trace, stamp: Stamp | undefined): Finding {
    return stamp?.actor && trace !== this.log.forgotten
      ? { region, cause: 'changed', by: stamp.actor, node: trace }
      : { region, cause: 'forgotten' };
  }

  /** The part that a read must cover: the smaller of the target and what was changed. */
  nameOfUnseen(finding: Finding): string {
    const { view } = this;
    const isInside =
      finding.cause === 'changed' && covers(finding.region, view.locate(finding.node));
    const { place, scope } = isInside ? finding.node : finding.region;
    const isWide = scope !== 'only' && place !== null && !view.descendantsOf(place, 0);
    return nameOf(place) + (isWide ? ' and all under it' : '');
  }

  changed(regions: readonly Region[], actor?: Actor): void {
    if (this.#witnesses === 0) return;
    for (const region of regions) this.authorship.changed(region, actor);
    this.trim();
  }

  /** Whether anyone but `actor` may have read part of the region after `time`. */
  wasReadSince(region: Located, time: number, actor: Actor): boolean {
    for (const [key, { sightings }] of this.writers)
      if (key !== actor.key && sightings.hasReadSince(region, time)) return true;
    return false;
  }

  leave({ key }: Actor): void {
    this.writers.get(key)?.sightings.close();
    if (this.writers.delete(key)) this.release();
  }

  retain(): void {
    this.#witnesses++;
  }

  release(): void {
    if (--this.#witnesses > 0) return;
    this.log.clear();
    this.survey.clear();
  }

  trim(): void {
    if (this.survey.size <= this.#limits.maxVersions) return;
    this.survey.clear();
    if (this.survey.hasVersions) this.log.forgetAll();
  }
}
