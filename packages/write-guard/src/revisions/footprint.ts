import { WHOLE_APP, type Place, type Region } from '../tree/region.js';
import type { Run } from './authorship.js';
import type { Revisions } from './revisions.js';
import type { Difference } from './survey.js';

export interface Change {
  readonly region: Region;
  /** Where its node was, if it has moved since. */
  readonly parent?: Place;
}

/** What one run did to the tree. */
export interface Footprint {
  readonly changes: Change[];
  /** Where it reached beyond its target: what it made, what it moved, and from where. */
  readonly spread: Region[];
  /** Where it may have added nodes that it did not name. */
  readonly unnamed: Region[];
}

export interface Ending {
  /** A run that failed counts only for what it is known to have changed. */
  succeeded: boolean;
  wasAsync: boolean;
  created: readonly Region[];
}

/** Takes stock right after a run, which explains the differences within its target. */
export function footprintOf(run: Run, ending: Ending, revisions: Revisions): Footprint {
  const { view, survey, authorship } = revisions;
  const { succeeded, wasAsync, created } = ending;
  const footprint: Footprint = { changes: [], spread: [...created], unnamed: [] };
  const { changes, spread, unnamed } = footprint;

  const account = (region: Region, difference: Difference): boolean => {
    const { place, kind, formerParent } = difference;
    if (run.isTakenOver && survey.hasVersions) return authorship.report(difference);
    if (difference.isAbove || region.scope === 'under') {
      // During an await the person may have edited an ancestor too, so others must look again.
      return (kind === 'edited' && !wasAsync) || authorship.report(difference);
    }
    if (formerParent !== undefined) {
      changes.push({ region: difference, parent: formerParent }, { region: difference });
      spread.push(difference, { place: formerParent, scope: 'under' });
    } else if (!succeeded || (kind === 'deleted' && place === region.place)) {
      changes.push({ region: difference });
    }
    return true;
  };
  for (const regions of [run.regions, run.announced, spread]) {
    for (const region of regions) {
      survey.compare(view.locate(region), survey.hasVersions, (found) => account(region, found));
    }
  }

  for (const region of run.announced) changes.push({ region });
  if (!succeeded) return footprint;
  const nodes = [...run.regions, ...spread].filter(({ scope }) => scope !== 'under');
  for (const region of [...run.regions, ...created]) {
    const { place, scope } = region;
    // A node that now lies under it is the addition, and stands for it.
    const isAdded = (node: Region): boolean => view.locate(node).path.includes(place, 1);
    if (scope === 'under' && nodes.some(isAdded)) continue;
    changes.push({ region });
    if (scope !== 'under' || created.length > 0) continue;
    unnamed.push(place !== null && view.isFlat(place) ? WHOLE_APP : { place, scope: 'subtree' });
  }
  for (const region of survey.hasVersions ? unnamed : []) {
    const isOwn = ({ kind }: Difference): boolean => kind === 'added';
    survey.compare(view.locate(region), true, (found) => isOwn(found) || authorship.report(found));
  }
  return footprint;
}
