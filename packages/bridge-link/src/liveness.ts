import { MAX_TIMER_MS, type BridgeInfo } from '@cohabit/envelope-protocol';

/** The silences on one connection: the Bridge's, and our own. */
export class Liveness {
  readonly #timer: ReturnType<typeof setInterval>;
  readonly #patienceMs: number;
  #missed = 0;
  #spokeAt = Date.now();
  #lapsedUntil = 0;

  constructor({ everyMs, maxMissed }: NonNullable<BridgeInfo['heartbeat']>, onDead: () => void) {
    this.#patienceMs = everyMs * maxMissed;
    // Counted in beats, not in time, so that a stall of our own is not blamed on the Bridge.
    const beat = (): unknown => this.#missed++ < maxMissed || onDead();
    this.#timer = setInterval(beat, Math.min(everyMs, MAX_TIMER_MS));
  }

  heard(): void {
    this.#missed = 0;
  }

  spoke(): void {
    const now = Date.now();
    // The second is for a clock that was set back.
    if (now - this.#spokeAt > this.#patienceMs || now < this.#lapsedUntil) this.#lapsedUntil = now;
    this.#spokeAt = now;
  }

  /** Whether we have since been silent for so long that the Bridge may have given up on us. */
  hasLapsedSince(time: number): boolean {
    return time < this.#lapsedUntil || Date.now() - this.#spokeAt > this.#patienceMs;
  }

  stop(): void {
    clearInterval(this.#timer);
  }
}
