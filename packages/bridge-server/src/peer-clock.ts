import type { HeartbeatAnswer } from '@cohabit/envelope-protocol';

/** How a peer's clock stands to ours, so that a deadline survives the way between machines. */
export class PeerClock {
  /** The least by which it can be ahead. Undefined until it has told its time. */
  aheadMs: number | undefined;

  /** The peer read its clock at some time between `sentAt` and now, so a late answer misleads no one. */
  note({ sentAt, now: peerTime }: HeartbeatAnswer): void {
    const now = Date.now();
    const [least, most] = [peerTime - now, peerTime - sentAt];
    const known = this.aheadMs ?? least;
    // Outside that span, one of the clocks was set, or has drifted.
    this.aheadMs = known > most ? least : Math.max(known, least);
  }
}
