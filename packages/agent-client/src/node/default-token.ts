import type { TokenSource } from '@cohabit/bridge-link';
import { isLoopbackHost } from '@cohabit/envelope-protocol';
import { mintToken } from './mint-token.js';

const LOCAL_TOKEN_TTL_MS = 10 * 60_000;

export function defaultToken(url: URL, agentId: string): TokenSource | undefined {
  if (url.searchParams.has('token')) return undefined;
  if (process.env.COHABIT_TOKEN?.trim()) return process.env.COHABIT_TOKEN;
  // Another machine could replay a local token against this machine's Bridge.
  if (!isLoopbackHost(url.hostname)) return undefined;
  return () => mintToken({ subject: agentId, ttlMs: LOCAL_TOKEN_TTL_MS });
}
