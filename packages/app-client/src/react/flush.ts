import { useSyncExternalStore } from 'react';
import { flushSync } from 'react-dom';

const flushers = new Set<() => void>();
let flushes = 0;

function subscribe(rerender: () => void): () => void {
  flushers.add(rerender);
  return () => void flushers.delete(rerender);
}

/** Renders nothing. It is there to be updated urgently, which takes every other pending update along. */
export function Flusher(): null {
  useSyncExternalStore(
    subscribe,
    () => flushes,
    () => 0,
  );
  return null;
}

/** Renders all state that has been set and not shown yet, except in a transition. */
export function flushPending(): void {
  flushes++;
  flushSync(() => flushers.forEach((rerender) => rerender()));
}

/**
 * React renders later. The next call would then see the old state, and the guard would take the
 * change, when it shows, for the person's.
 */
export function rendered(change: () => unknown): unknown {
  const result = flushSync(change);
  return result instanceof Promise ? result.finally(flushPending) : result;
}
