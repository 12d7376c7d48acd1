import type { TokenSource } from '@cohabit/bridge-link';
import { optionsCheck, printable, type CohabitError } from '@cohabit/envelope-protocol';
import type { Clock, Tree } from '@cohabit/write-guard';
import type { AppLimits } from './limits.js';

export interface AppClientOptions {
  /** What agents call this app. An app token's subject takes its place. */
  name: string;
  /** Default: `COHABIT_URL` under Node, then ws://127.0.0.1:7431. */
  url?: string | URL;
  /** Needed unless the Bridge is in local mode. A function lets the token be renewed. */
  token?: TokenSource;
  tree?: Tree;
  /** How long a write's lock outlasts its writer's last touch. Default: 30 000. */
  leaseMs?: number;
  limits?: Partial<AppLimits>;
  /** For tests that decide what time it is. */
  clock?: Clock;
  /** An outage, a refusal, or a handler that threw (see `cause`). Default: the console. */
  onError?: (error: CohabitError) => void;
  onConnectionChange?: (connected: boolean) => void;
}

export const checkOptions: (options: AppClientOptions) => void = optionsCheck('AppClient', {
  name: true,
  url: true,
  token: true,
  tree: true,
  leaseMs: true,
  limits: true,
  clock: true,
  onError: true,
  onConnectionChange: true,
});

export function logError({ reason, message, cause }: CohabitError): void {
  const stack = reason === 'handler_failed' && cause instanceof Error ? cause.stack : undefined;
  const thrownAt = stack?.replace(String(cause), '').trim().split('\n', 1)[0];
  const next = reason === 'no_bridge' ? ' The app connects by itself once it can.' : '';
  console.error('%s', printable(`[cohabit] ${message}${next}${thrownAt ? ` (${thrownAt})` : ''}`));
}
