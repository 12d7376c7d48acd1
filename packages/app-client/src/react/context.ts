import { createContext, useContext, type Context } from 'react';
import type { AppClient } from '../app-client.js';

export const AppContext: Context<AppClient | undefined> = createContext<AppClient | undefined>(
  undefined,
);

/** The provider's client, for `takeOver`, `changed` and the rest. */
export function useApp(): AppClient {
  const app = useContext(AppContext);
  if (app) return app;
  throw new Error(
    'Cohabit\'s hooks need a provider above the component that calls them: <CohabitProvider name="board"><App /></CohabitProvider>.',
  );
}
