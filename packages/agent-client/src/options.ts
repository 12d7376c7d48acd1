import type { TokenSource } from '@cohabit/bridge-link';
import type { CohabitError } from '@cohabit/envelope-protocol';

export interface ConnectOptions {
  /** Default: `COHABIT_URL` under Node, then ws://127.0.0.1:7431. */
  url?: string | URL;
  /** Default under Node: `COHABIT_TOKEN`, then tokens minted with the local key. */
  token?: TokenSource;
  /** The name to mint local tokens for. Any other token brings its own. */
  agentId?: string;
  /** A failure outside any call, such as an outage or a refused renewal. Default: ignore it. */
  onError?: (error: CohabitError) => void;
}

export interface CallOptions {
  /** Aborting rejects the call with `cancelled`, and tells the app. */
  signal?: AbortSignal;
  /** How long to wait without an answer or progress. Default: 30 000. */
  timeoutMs?: number;
  onProgress?: (value: unknown) => void;
  /** Has the call refused unless the method is a read. */
  readOnly?: boolean;
}

export interface AppNotification {
  appId: string;
  method: string;
  params: unknown;
}
