import { useLayoutEffect, useRef } from 'react';

/** The value of the last render that was committed, or undefined while the component is gone. */
export function useLatest<Value>(value: Value): { readonly current: Value | undefined } {
  const latest = useRef<Value | undefined>(undefined);
  useLayoutEffect(() => {
    latest.current = value;
    return () => void (latest.current = undefined);
  });
  return latest;
}
