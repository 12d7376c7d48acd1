import type { LockTree } from '@cohabit/envelope-protocol';
import { writerOf } from '../actor.js';
import type { Parts } from '../parts.js';
import { describedLock } from '../refusals.js';
import { isPath, keysOfPath, type Region } from '../tree/region.js';
import { shortPartOf } from '../tree/spelling.js';

/** It is asked for every second, so its cost must not grow with the table. */
const MAX_ENTRIES = 500;
/** A deeper target is placed under its nearest ancestors. */
const MAX_TRAIL = 16;

/** Locks and waiters, each with where it stands in the tree. */
export function overviewOf({ table, queue, view, clock }: Parts): LockTree {
  const trailOf = (region: Region): string[] => {
    const { place } = region;
    if (place !== null && isPath(place)) return keysOfPath(place).slice(-MAX_TRAIL);
    const nearest = view.locate(region).path.slice(0, MAX_TRAIL);
    return nearest.filter((each) => each !== null).toReversed();
  };
  const tree: LockTree = { locks: [], waiters: [], isCut: false };
  const isFull = (list: unknown[]): boolean => list.length >= MAX_ENTRIES && (tree.isCut = true);

  for (const lock of table.index) {
    if (!table.stands(lock)) continue;
    if (isFull(tree.locks)) break;
    const { remainingMs: expiresInMs, lengthMs } = lock.lease;
    const leaseMs = expiresInMs === null ? 0 : lengthMs;
    tree.locks.push({ ...describedLock(lock), trail: trailOf(lock), expiresInMs, leaseMs });
  }
  for (const { actor, wants, givesUpAt } of queue.waiters) {
    for (const want of wants) {
      if (isFull(tree.waiters)) return tree;
      tree.waiters.push({
        ...writerOf(actor),
        label: actor.label,
        target: shortPartOf(want),
        trail: trailOf(want),
        givesUpInMs: Math.max(0, givesUpAt - clock.now()),
      });
    }
  }
  return tree;
}
