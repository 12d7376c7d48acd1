import type { Clock } from '../clock.js';

/** Runs out after a time without renewal, but never while it is paused. */
export class Lease {
  lengthMs = 0;
  readonly #clock: Clock;
  readonly #onExpired: () => void;
  #endsAt = Infinity;
  #pauses = 0;
  #cancelTimer: (() => void) | undefined;

  constructor(clock: Clock, onExpired: () => void) {
    this.#clock = clock;
    this.#onExpired = onExpired;
  }

  /** Asks the clock, because a browser delays the timers of a hidden tab. */
  get hasExpired(): boolean {
    return this.#pauses === 0 && this.#endsAt <= this.#clock.now();
  }

  /** Null while it is not running. */
  get expiresAt(): number | null {
    return this.#pauses > 0 || this.#endsAt === Infinity ? null : this.#endsAt;
  }

  get remainingMs(): number | null {
    const { expiresAt } = this;
    return expiresAt === null ? null : Math.max(0, expiresAt - this.#clock.now());
  }

  renew(lengthMs: number = this.lengthMs): void {
    // A timer that fires too early sets the next, so only a shorter lease needs a new one.
    if (lengthMs < this.lengthMs) this.stop();
    this.lengthMs = lengthMs;
    this.#endsAt = this.#clock.now() + lengthMs;
    this.#watch();
  }

  pause(): void {
    this.#pauses++;
  }

  resume(): void {
    this.#pauses--;
    this.#watch();
  }

  stop(): void {
    this.#cancelTimer?.();
    this.#cancelTimer = undefined;
    this.#endsAt = Infinity;
  }

  #watch(): void {
    if (this.#cancelTimer) return;
    const { remainingMs } = this;
    if (remainingMs === null) return;
    this.#cancelTimer = this.#clock.after(remainingMs, () => {
      this.#cancelTimer = undefined;
      if (this.hasExpired) this.#onExpired();
      else this.#watch();
    });
  }
}
