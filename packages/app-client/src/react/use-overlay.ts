import { useEffect } from 'react';
import { mountOverlay, type OverlayOptions } from '../overlay/index.js';
import { useApp } from './context.js';
import { useLatest } from './use-latest.js';

/** Shows the overlay while the component is mounted. */
export function useOverlay(options: OverlayOptions = {}): void {
  const app = useApp();
  const latest = useLatest(options);
  const { corner, theme } = options;
  const findsElements = options.elementOf !== undefined;
  useEffect(
    () =>
      mountOverlay(app, {
        ...latest.current,
        elementOf: findsElements ? (id) => latest.current?.elementOf?.(id) : undefined,
        elementAt: (path) => latest.current?.elementAt?.(path),
      }),
    [app, latest, corner, theme, findsElements],
  );
}
