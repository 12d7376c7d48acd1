import type { Actor } from '../actor.js';
import type { Located, Place } from '../tree/region.js';
import type { TreeView } from '../tree/tree-view.js';
import { latestByOther, type ChangeLog, type Trace } from './change-log.js';
import { latestOf, type Mark, type Sightings } from './sightings.js';
import type { Survey } from './survey.js';

/** A write as it came. It can rest only on what its writer had seen by then. */
export interface Arrival {
  readonly actor: Actor;
  readonly sightings: Sightings;
  readonly at: number;
}

interface Records {
  readonly log: ChangeLog;
  readonly view: TreeView;
  readonly survey: Survey;
}

/** Someone else's change to part of the target, made after the writer last saw that part. */
export function unseenChange(
  target: Located,
  { actor, sightings, at: arrival }: Arrival,
  { log, view, survey }: Records,
): Trace | undefined {
  const marksOver = (place: Place, scope: Located['scope'] = 'subtree'): Mark[] =>
    sightings.covering(view.locate({ place, scope }));
  const changedAt = (trace: Trace): number => latestByOther(trace.touches, actor)?.at ?? 0;
  const overTarget = sightings.covering(target);
  const wholeSeenAt = latestOf(overTarget, arrival);
  const since = wholeSeenAt || sightings.since;
  if (!log.hasChangeByOther(actor, since)) return undefined;
  const onPath = new Set(target.path);
  let hasWideChange = false;

  const found = log.find(target, actor, since, (trace, isFormer) => {
    const at = changedAt(trace);
    if (at < since) return false;
    hasWideChange ||= trace.scope === 'subtree';
    const isWider = trace.scope === 'subtree' && onPath.has(trace.place);
    const marks = isWider ? overTarget : marksOver(trace.place, trace.scope);
    const seenAt = sightings.timeOf(
      isFormer ? [...marks, ...marksOver(trace.parent)] : marks,
      arrival,
    );
    if (seenAt > 0) return seenAt < at;
    // It never saw the node where it is now, but may have seen it where it was.
    const { firstSeenAt } = sightings;
    if (trace === log.forgotten) return log.forgottenMoveAt > firstSeenAt;
    if (trace.parent === null || firstSeenAt > at) return false;
    if (marksOver(trace.parent).some(({ firstAt }) => firstAt < at)) return true;
    // If its former parent has moved too, there is no telling.
    const hasMoved = (place: Place): boolean =>
      log.hasMovedSince(place, firstSeenAt) || survey.isMisplaced(place);
    const formerPath = view.locate({ place: trace.parent, scope: 'only' }).path;
    return log.hasLeft(trace) && formerPath.some(hasMoved);
  });
  if (found || !hasWideChange || wholeSeenAt > 0) return found;

  // It never saw the target whole, but may have seen a piece of what was changed.
  let outdating: Trace | undefined;
  sightings.marks.find(target, (mark) => {
    const piece = view.locate(mark);
    const seenAt = sightings.timeOf(sightings.covering(piece), arrival);
    outdating = log.findOnPath(piece, (trace) => changedAt(trace) > seenAt);
    return outdating !== undefined;
  });
  return outdating;
}
