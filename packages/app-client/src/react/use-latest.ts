import { useInsertionEffect, useRef } from 'react';

/**
 * The value of the last render that was committed, or undefined once the component is gone.
 * It is set before any layout effect, since a child's may already need it.
 */
export function useLatest<Value>(value: Value): { readonly current: Value | undefined } {
  const latest = useRef<Value | undefined>(undefined);
  useInsertionEffect(() => {
    latest.current = value;
    return () => void (latest.current = undefined);
  });
  return latest;
}
