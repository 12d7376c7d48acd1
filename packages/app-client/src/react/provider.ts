import { CohabitError } from '@cohabit/envelope-protocol';
import { createElement, useEffect, useMemo } from 'react';
import type { ReactElement, ReactNode } from 'react';
import { AppClient } from '../app-client.js';
import { logError, type AppClientOptions } from '../options.js';
import { AppContext } from './context.js';
import { Flusher } from './flush.js';
import { useFollowingTree } from './tree.js';
import { useLatest } from './use-latest.js';

/** The options of an `AppClient`, or a client that was made elsewhere. */
export type CohabitProviderProps = (
  | (AppClientOptions & { app?: undefined })
  | ({ app: AppClient } & { [Option in keyof AppClientOptions]?: undefined })
) & {
  /** With false, the hooks work and nothing connects. Default: true. */
  enabled?: boolean;
  children?: ReactNode;
};

/** Connects the app while it is mounted. On a server it only renders its children. */
export function CohabitProvider(props: CohabitProviderProps): ReactElement {
  const { name, document, url, token, leaseMs, enabled = true } = props;
  const latest = useLatest(props);
  const tree = useFollowingTree(props.tree ?? {});

  // Functions and objects are new at every render, and must not make a new client.
  const fixedToken = typeof token === 'function' ? true : token;
  const app = useMemo(() => {
    if (props.app) return props.app;
    const fetchToken = (): string | Promise<string> => {
      const source = latest.current?.token ?? token ?? '';
      return typeof source === 'function' ? source() : source;
    };
    return new AppClient({
      ...props,
      tree,
      token: fixedToken === true ? fetchToken : fixedToken,
      onError: (error) => (latest.current?.onError ?? logError)(error),
      onConnectionChange: (connected) => latest.current?.onConnectionChange?.(connected),
    });
  }, [props.app, name, document, String(url), fixedToken, leaseMs, tree]);

  useEffect(() => {
    if (!enabled) return undefined;
    app.connect().catch((error: unknown) => {
      if (!(error instanceof CohabitError) || error.data.closedByClient) return;
      (latest.current?.onError ?? logError)(error);
    });
    return () => void app.close();
  }, [app, enabled, latest]);

  return createElement(AppContext.Provider, { value: app }, props.children, createElement(Flusher));
}
