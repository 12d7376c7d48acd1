const LEAST_REST_MS = 30;
/** So listeners take about a tenth of the thread at most, however many calls and locks there are. */
const REST_PER_WORK = 9;

/** Tells listeners of changes: at once after a quiet time, and otherwise once for many. */
export class Notifier {
  readonly listeners = new Set<() => void>();
  #restUntil = 0;
  #isDue = false;

  changed(): void {
    if (this.#isDue || this.listeners.size === 0) return;
    this.#isDue = true;
    const restMs = this.#restUntil - performance.now();
    if (restMs > 0) setTimeout(() => this.#tell(), restMs);
    else queueMicrotask(() => this.#tell());
  }

  #tell(): void {
    const began = performance.now();
    this.#isDue = false;
    this.#restUntil = began + LEAST_REST_MS;
    // Each by itself, so that one that throws does not blind the others.
    for (const listener of this.listeners)
      queueMicrotask(() => this.listeners.has(listener) && listener());
    queueMicrotask(() => (this.#restUntil += (performance.now() - began) * (1 + REST_PER_WORK)));
  }
}
