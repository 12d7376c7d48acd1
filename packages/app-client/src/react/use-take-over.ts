import type { Target } from '@cohabit/write-guard';
import { useLayoutEffect } from 'react';
import { useApp } from './context.js';

/** Locks the target for the person while `isActive`, as during a drag or while a field has focus. */
export function useTakeOver(target: Target, isActive: boolean): void {
  const app = useApp();
  // By value, since an array or an object is new at every render.
  const key = isActive && JSON.stringify(target);
  useLayoutEffect(() => (isActive ? app.takeOver(target) : undefined), [app, key]);
}
