export const WINDOW_SECONDS = 60;

/** Durations are counted in steps of 2%, so that a second's cost does not grow with its calls. */
const STEPS_PER_DOUBLING = 32;
const SHORTEST_MS = 1 / 128;
const STEPS = 26 * STEPS_PER_DOUBLING;

/** The calls of one second, or of several. */
export class Spread {
  calls = 0;
  failures = 0;
  readonly #counts = new Uint32Array(STEPS);

  add(durationMs: number, isFailure: boolean): void {
    const exact = Math.log2(Math.max(durationMs / SHORTEST_MS, 1)) * STEPS_PER_DOUBLING;
    this.#count(Math.min(Math.round(exact), STEPS - 1), 1);
    this.calls++;
    if (isFailure) this.failures++;
  }

  include(other: Spread): this {
    other.#counts.forEach((count, step) => this.#count(step, count));
    this.calls += other.calls;
    this.failures += other.failures;
    return this;
  }

  /** In milliseconds. */
  percentile(fraction: number): number {
    let left = Math.ceil(this.calls * fraction);
    const step = this.#counts.findIndex((count) => (left -= count) <= 0);
    return SHORTEST_MS * 2 ** (step / STEPS_PER_DOUBLING);
  }

  #count(step: number, calls: number): void {
    this.#counts[step] = (this.#counts[step] ?? 0) + calls;
  }
}

/** The last minute, by second. */
export class Latency {
  readonly #bySecond = new Map<number, Spread>();

  add(at: number, durationMs: number, isFailure: boolean): void {
    const second = Math.floor(at / 1000);
    let spread = this.#bySecond.get(second);
    if (!spread) {
      this.#bySecond.set(second, (spread = new Spread()));
      for (const old of this.#bySecond.keys())
        if (old < second - WINDOW_SECONDS) this.#bySecond.delete(old);
    }
    spread.add(durationMs, isFailure);
  }

  /** Oldest first. The last is the second that is still running. */
  window(now: number): (Spread | undefined)[] {
    const first = Math.floor(now / 1000) - WINDOW_SECONDS + 1;
    return Array.from({ length: WINDOW_SECONDS }, (_, index) => this.#bySecond.get(first + index));
  }
}
