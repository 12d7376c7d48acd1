import { MAX_TIMER_MS, type BridgeInfo } from '@cohabit/envelope-protocol';

/** The silences on one connection: the Bridge's, and our own. */
export class Liveness {
  readonly #timer: ReturnType<typeof setInterval>;
  readonly #everyMs: number;
  readonly #patienceMs: number;
  #missed = 0;
  #spokeAt = Date.now();
  #lapsedUntil = 0;

  constructor({ everyMs, maxMissed }: NonNullable<BridgeInfo['heartbeat']>, onDead: () => void) {
    this.#everyMs = everyMs;
    this.#patienceMs = everyMs * maxMissed;
    // Counted in beats, not in time, so that a stall of our own is not blamed on the Bridge.
    const beat = (): unknown => this.#missed++ < maxMissed || onDead();
    this.#timer = setInterval(beat, Math.min(everyMs, MAX_TIMER_MS));
  }

  /** Gives whether it is time to show life, so that the Bridge takes no slow read for silence. */
  heard(): boolean {
    this.#missed = 0;
    return Date.now() - this.#spokeAt > this.#everyMs / 2;
  }

  spoke(): void {
    const now = Date.now();
    // The second is for a clock that was set back.
    if (now - this.#spokeAt > this.#patienceMs || now < this.#lapsedUntil) this.#lapsedUntil = now;
    this.#spokeAt = now;
  }

  /** Whether we have since been silent for so long that the Bridge may have given up on us. */
  hasLapsedSince(time: number): boolean {
    const now = Date.now();
    const lapsedUntil = now - this.#spokeAt > this.#patienceMs ? now : this.#lapsedUntil;
    // What was sent as the silence ended has not been given up, and clocks agree only roughly.
    return time + this.#everyMs < lapsedUntil;
  }

  stop(): void {
    clearInterval(this.#timer);
  }
}
