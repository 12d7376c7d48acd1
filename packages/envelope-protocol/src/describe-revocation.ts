import type { AdminOutcome } from './admin-methods.js';

/** What a running Bridge did about a revocation, for people. */
export function describeRevocation({ connections, isStored }: AdminOutcome): string {
  const ended =
    connections > 0
      ? `Ended ${connections} connection${connections === 1 ? '' : 's'}.`
      : 'No connection has a token with that id, and an app in local mode has none.';
  return isStored
    ? ended
    : `${ended} This Bridge has no revocationsDir, so its restart lifts that.`;
}
