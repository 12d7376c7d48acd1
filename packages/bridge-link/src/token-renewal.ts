import { MAX_TIMER_MS } from '@cohabit/envelope-protocol';

const MIN_DELAY_MS = 50;

/** Tries when half of a token's time is left, and again at half of the rest until one works. */
export class TokenRenewal {
  readonly #renew: () => void;
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor(renew: () => void) {
    this.#renew = renew;
  }

  expiresIn(remainingMs: number): void {
    this.stop();
    const delayMs = Math.min(remainingMs / 2, MAX_TIMER_MS);
    if (delayMs < MIN_DELAY_MS) return;
    this.#timer = setTimeout(() => {
      this.expiresIn(remainingMs - delayMs);
      this.#renew();
    }, delayMs);
  }

  stop(): void {
    clearTimeout(this.#timer);
  }
}
