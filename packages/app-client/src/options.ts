import type { TokenSource } from '@cohabit/bridge-link';
import { printable, type CohabitError } from '@cohabit/envelope-protocol';
import type { Tree } from '@cohabit/write-guard';

export interface AppClientOptions {
  /** What agents call this app. An app token's subject takes its place. */
  name: string;
  /** Default: `COHABIT_URL` under Node, then ws://127.0.0.1:7431. */
  url?: string | URL;
  /** Needed unless the Bridge is in local mode. A function lets the token be renewed. */
  token?: TokenSource;
  tree?: Tree;
  /** An outage, a refusal, or a handler that threw (see `cause`). Default: one console line. */
  onError?: (error: CohabitError) => void;
  onConnectionChange?: (connected: boolean) => void;
}

export function logError({ message }: CohabitError): void {
  console.error('%s', `[cohabit] ${printable(message)}`);
}
