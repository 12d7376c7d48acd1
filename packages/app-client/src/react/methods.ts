import { CohabitError, type JsonObject } from '@cohabit/envelope-protocol';
import type { Tree } from '@cohabit/write-guard';
import { useLayoutEffect, useReducer } from 'react';
import { flushSync } from 'react-dom';
import { read, write } from '../method.js';
import type { Method, ReadDefinition, Undo, WriteDefinition } from '../method.js';
import { useApp } from './context.js';
import { useLatest } from './use-latest.js';

/** Offers a read while the component is mounted. Each call sees the props and state of the latest render. */
export function useRead<Params = JsonObject>(
  name: string,
  definition: ReadDefinition<Params, unknown, unknown>,
): void {
  useMethods({ [name]: read(definition) });
}

/** Like `useRead`. State that the handler or its undo sets is rendered before the call ends. */
export function useWrite<Params = JsonObject, Result = unknown>(
  name: string,
  definition: WriteDefinition<Params, Result, unknown>,
): void {
  useMethods({ [name]: write(definition) });
}

/** Offers a table made with `read` and `write`. */
export function useMethods(methods: Record<string, Method>): void {
  const app = useApp();
  const latest = useLatest(methods);
  const [, rerender] = useReducer((renders: number) => renders + 1, 0);

  useLayoutEffect(() => {
    const entries = Object.entries(methods).map(([name, method]) => {
      const current = (): Method => {
        const found = latest.current?.[name];
        if (found?.kind === method.kind) return found;
        throw gone(name);
      };
      return [name, following(name, method, current, rerender)] as const;
    });
    return app.register(Object.fromEntries(entries));
  });
}

/** Gives the client a tree over this component's state, in place of the provider's `tree`. */
export function useTree(tree: Tree): void {
  const app = useApp();
  useLayoutEffect(() => {
    app.setTree(tree);
    return () => app.setTree({});
  });
}

function gone(name: string): CohabitError {
  const message = `The part of the page that offered ${name} is gone, so nothing was changed. Read the current state, and see which methods are left.`;
  return new CohabitError('unknown_method', message);
}

/** A write may wait in line through many renders, and must not then run on the state of the first. */
function following(
  name: string,
  method: Method,
  current: () => Method,
  rerender: () => void,
): Method {
  const followed = { ...method };
  if (typeof method.target === 'function') {
    followed.target = (params) => {
      const { target = 'all' } = current();
      return typeof target === 'function' ? target(params) : target;
    };
  }
  // What is no function is left for `register` to refuse.
  if (typeof method.run !== 'function') return followed;
  if (followed.kind === 'read') return { ...followed, run: (...args) => current().run(...args) };

  followed.run = (...args) => rendered(() => current().run(...args), rerender);
  if (typeof followed.prepareUndo !== 'function') return followed;
  const whileMounted =
    (undo: Undo<unknown>): Undo<unknown> =>
    (...args) => {
      current();
      return rendered(() => undo(...args), rerender);
    };
  followed.prepareUndo = (...args) => {
    const latest = current();
    if (latest.kind !== 'write' || !latest.prepareUndo) throw gone(name);
    const undo = latest.prepareUndo(...args);
    if (typeof undo === 'function') return whileMounted(undo);
    return undo instanceof Promise ? undo.then(whileMounted) : undo;
  };
  return followed;
}

/**
 * React renders later. The next call would then see the old state, and the guard would take the
 * change, when it shows, for the person's. After an await, an urgent update takes the others along.
 */
function rendered(change: () => unknown, rerender: () => void): unknown {
  const result = flushSync(change);
  return result instanceof Promise ? result.finally(() => flushSync(rerender)) : result;
}
