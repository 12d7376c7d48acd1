/** Upper bounds of the histogram of durations. */
export const BUCKETS_MS: readonly number[] = [0.25, 1, 2.5, 10, 25, 100, 250, 1000, 5000, 30_000];

/** Plain counters, since every call passes here. They hold no name. */
export class Tally {
  readonly callsByOutcome = new Map<string, number>([['ok', 0]]);
  /** One more than there are buckets, for what is slower than all. Not cumulative. */
  readonly callsByBucket: number[] = [...BUCKETS_MS, Infinity].map(() => 0);
  totalMs = 0;
  refusedConnections = 0;

  countCall(outcome: string, durationMs: number): void {
    this.callsByOutcome.set(outcome, (this.callsByOutcome.get(outcome) ?? 0) + 1);
    let bucket = 0;
    while (durationMs > (BUCKETS_MS[bucket] ?? Infinity)) bucket++;
    this.callsByBucket[bucket] = (this.callsByBucket[bucket] ?? 0) + 1;
    this.totalMs += durationMs;
  }
}
