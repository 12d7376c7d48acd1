import { CohabitError } from '@cohabit/envelope-protocol';
import type { Hold } from '@cohabit/write-guard';
import type { Call } from './method.js';

export function lockLost(): CohabitError {
  return new CohabitError(
    'lease_lost',
    'The write lost its lock while it ran, and may be partly done. Read the current state before you repeat it.',
  );
}

/** One call, from its arrival to its answer. */
export class RunningCall implements Call {
  /** Set while a write runs under its locks. */
  hold: Hold | undefined;
  abortedBy: CohabitError | undefined;
  /** Made on demand: most handlers never look, and a controller costs more than their call. */
  #controller: AbortController | undefined;
  readonly #sendProgress: ((value: unknown) => void) | undefined;

  constructor(sendProgress?: (value: unknown) => void) {
    this.#sendProgress = sendProgress;
  }

  get signal(): AbortSignal {
    this.#controller ??= new AbortController();
    if (this.abortedBy) this.#controller.abort(this.abortedBy);
    return this.#controller.signal;
  }

  // Arrow functions, because handlers destructure these.
  readonly progress = (value?: unknown): void => this.#sendProgress?.(value);

  readonly assertHeld = (): void => {
    if (this.hold?.isHeld() === false) throw lockLost();
    if (this.abortedBy) throw this.abortedBy;
  };

  abort(reason: CohabitError): void {
    this.abortedBy ??= reason;
    this.#controller?.abort(this.abortedBy);
  }
}
