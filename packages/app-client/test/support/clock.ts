import type { Clock } from '@cohabit/app-client';

/** Lets everything that is due in microtasks run. */
export const settled = () => new Promise((resolve) => setImmediate(resolve));

/** Time that passes only when a test says so. */
export class TestClock implements Clock {
  readonly timers = new Set<{ at: number; callback: () => void }>();
  #now = 0;

  now() {
    return this.#now;
  }

  after(ms: number, callback: () => void) {
    const timer = { at: this.#now + ms, callback };
    this.timers.add(timer);
    return () => void this.timers.delete(timer);
  }

  async advance(ms: number) {
    const end = this.#now + ms;
    for (;;) {
      await settled();
      const [next] = [...this.timers].toSorted((one, other) => one.at - other.at);
      if (!next || next.at > end) break;
      this.timers.delete(next);
      this.#now = Math.max(this.#now, next.at);
      next.callback();
    }
    this.#now = end;
  }

  /** As in a hidden tab, whose timers are late. */
  jump(ms: number) {
    this.#now += ms;
  }
}
