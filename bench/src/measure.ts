import { setTimeout as sleep } from 'node:timers/promises';

const ROUNDS = 5;
const ROUND_MS = 500;

export interface Timing {
  calls: number;
  perSecond: number;
  p50Ms: number;
  p99Ms: number;
}

export function quantile(values: readonly number[], share: number): number {
  return Float64Array.from(values).toSorted()[Math.floor(values.length * share)] ?? Number.NaN;
}

/** Keeps every caller busy for one round: each starts its next call when its last is answered. */
export async function timeCalls(
  callers: readonly (() => unknown)[],
  roundMs: number = ROUND_MS,
  quietMs = 0,
): Promise<Timing> {
  const latencies: number[] = [];
  const start = performance.now();
  await Promise.all(
    callers.map(async (call) => {
      for (let sent = performance.now(); sent < start + roundMs;) {
        await call();
        const answered = performance.now();
        latencies.push(answered - sent);
        sent = quietMs > 0 ? await sleep(quietMs).then(() => performance.now()) : answered;
      }
    }),
  );
  return {
    calls: latencies.length,
    perSecond: (latencies.length * 1000) / (performance.now() - start),
    p50Ms: quantile(latencies, 0.5),
    p99Ms: quantile(latencies, 0.99),
  };
}

/** Gives the median of one figure over a contender's rounds. */
export type Medians<Figures> = (figure: keyof Figures) => number;

/** The contenders take turns, so that a slow spell of the machine falls on all. Round 0 warms up. */
export async function interleaved<Figures extends Record<keyof Figures, number>>(
  contenders: readonly (() => Promise<Figures>)[],
  roundCount: number = ROUNDS,
): Promise<Medians<Figures>[]> {
  const runs = contenders.map((play) => ({ play, rounds: new Array<Figures>() }));
  for (let round = 0; round <= roundCount; round++) {
    for (const { play, rounds } of runs) {
      const figures = await play();
      if (round > 0) rounds.push(figures);
    }
  }
  return runs.map(
    ({ rounds }) =>
      (figure) =>
        quantile(
          rounds.map((each) => each[figure]),
          0.5,
        ),
  );
}
