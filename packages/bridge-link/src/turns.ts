import type { InNextTurn } from './platform.js';

/**
 * Runs each task after the promises of the one before. A call's result would otherwise be serialised
 * only after later calls had changed it.
 */
export class Turns {
  readonly #inNextTurn: InNextTurn;
  readonly #onIdle: (() => void) | undefined;
  #tasks: (() => void)[] = [];
  #next = 0;

  constructor(inNextTurn: InNextTurn, onIdle?: () => void) {
    this.#inNextTurn = inNextTurn;
    this.#onIdle = onIdle;
  }

  get isBusy(): boolean {
    return this.#tasks.length > 0;
  }

  take(task: () => void): void {
    if (this.#tasks.push(task) === 1) this.#runNext();
  }

  readonly #runNext = (): void => {
    const task = this.#tasks[this.#next++];
    if (task) return (this.#inNextTurn(this.#runNext), task());
    this.#tasks = [];
    this.#next = 0;
    this.#onIdle?.();
  };
}
