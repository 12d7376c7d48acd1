import { PERSON_ACTOR, type Actor } from '../actor.js';
import { covers, overlap, type Located, type Region } from '../tree/region.js';
import type { TreeView } from '../tree/tree-view.js';
import type { ChangeLog } from './change-log.js';
import type { Difference, Survey } from './survey.js';

/** One handler, or one undo, while it runs. */
export interface Run {
  readonly actor: Actor;
  readonly regions: readonly Region[];
  /** What the app said that it changed. */
  readonly announced: Region[];
  /** The person may be editing the same nodes, so it no longer explains their versions. */
  isTakenOver: boolean;
}

/** Decides who made a change: a running write, or else the person. */
export class Authorship {
  readonly running = new Set<Run>();
  /** The run whose handler is on the stack. */
  acting: Run | undefined;
  #resumed: Run | undefined;
  readonly #view: TreeView;
  readonly #survey: Survey;
  readonly #log: ChangeLog;

  constructor(view: TreeView, survey: Survey, log: ChangeLog) {
    this.#view = view;
    this.#survey = survey;
    this.#log = log;
  }

  act<Result>(run: Run, handler: () => Result): Result {
    const outer = this.acting;
    this.acting = run;
    try {
      return handler();
    } finally {
      this.acting = outer;
    }
  }

  /** An async handler has gone on. No event of the person's can come before the next microtask. */
  resume(run: Run): void {
    if (!this.#resumed) queueMicrotask(() => (this.#resumed = undefined));
    this.#resumed = run;
  }

  /** Records the edits that only `versionOf` shows. `listsChildren` notes their places even without. */
  notice(region: Located, listsChildren = false): void {
    this.#survey.compare(region, listsChildren || this.#survey.hasVersions, this.report);
  }

  readonly report = (difference: Difference): boolean => {
    if (this.isPending(difference)) return false;
    if (!this.#survey.hasVersions) return true;
    // In a nested store, a write renews the versions of all its ancestors.
    const isBelow = (region: Region): boolean =>
      this.#view.locate(region).path.includes(difference.place);
    const run = difference.kind === 'edited' ? this.#findRun(isBelow) : undefined;
    this.record(run?.actor ?? PERSON_ACTOR, difference);
    return true;
  };

  /** Whether a run may have caused it, and will account for it when it ends. */
  isPending(difference: Difference, except?: Run): boolean {
    if (this.running.size <= (except ? 1 : 0)) return false;
    const node = this.#view.locate({ place: difference.place, scope: 'only' });
    return !!this.#findRun((region) => mayCause(region, node, difference), except);
  }

  /** The app says that a region has changed. Without an actor, it is the person's or a run's. */
  changed(region: Region, actor?: Actor): void {
    const located = this.#view.locate(region);
    const run = actor ? undefined : (this.acting ?? this.#resumedAt(located));
    if (run) return void run.announced.push(region);
    const author = actor ?? PERSON_ACTOR;
    this.#log.edit(author, region);
    this.#survey.compare(located, false, (difference) => {
      if (difference.isAbove) return this.report(difference);
      if (difference.kind !== 'edited' || region.scope === 'under') this.record(author, difference);
      return true;
    });
  }

  record(actor: Actor, difference: Difference): void {
    if (difference.formerParent !== undefined)
      this.#log.edit(actor, difference, difference.formerParent);
    this.#log.edit(actor, difference);
  }

  #findRun(test: (region: Region) => boolean, except?: Run): Run | undefined {
    for (const run of this.running)
      if (run !== except && !run.isTakenOver && run.regions.some(test)) return run;
    return undefined;
  }

  #resumedAt(region: Located): Run | undefined {
    const run = this.#resumed;
    if (!run || !this.running.has(run)) return undefined;
    const isTouched = (own: Region): boolean => {
      const located = this.#view.locate(own);
      return overlap(located, region) || (own.scope === 'under' && region.path.includes(own.place));
    };
    return run.regions.some(isTouched) ? run : undefined;
  }
}

function mayCause(region: Region, node: Located, { kind }: Difference): boolean {
  return region.scope === 'under'
    ? kind === 'added' && node.path[1] === region.place
    : covers(region, node);
}
