import {
  bareToken,
  CohabitError,
  DEFAULT_HOST,
  DEFAULT_PORT,
  quoted,
} from '@cohabit/envelope-protocol';
import { environment } from '#platform';

/** A token, or a function that fetches a fresh one for every dial and renewal. */
export type TokenSource = string | (() => string | Promise<string>);

/** The address to dial: the one given, else `COHABIT_URL`, else the local default. */
export function bridgeUrl(given?: string | URL): URL {
  const text = String(given ?? environment.COHABIT_URL ?? '').trim();
  const address = text.replace(/^http/i, 'ws') || `ws://${DEFAULT_HOST}:${DEFAULT_PORT}`;
  if (!/^wss?:\/\//i.test(address) || !URL.canParse(address)) {
    throw new CohabitError(
      'no_bridge',
      `${quoted(text.split('?')[0] ?? '')} is no Bridge address. Write it as ws://host:port or wss://host/path.`,
    );
  }
  const url = new URL(address);
  url.hash = '';
  return url;
}

export async function fetchToken(source: TokenSource | undefined): Promise<string | undefined> {
  if (source === undefined) return undefined;
  const token: unknown = typeof source === 'function' ? await source() : source;
  const bare = typeof token === 'string' ? bareToken(token) : '';
  if (/^[\w.=~+/-]+$/.test(bare)) return bare;
  throw new CohabitError('forbidden', `The token ${flawOf(token, bare)}`);
}

function flawOf(token: unknown, bare: string): string {
  if (token instanceof Promise) return 'is a Promise. Await it, or pass a function that gives it.';
  if (typeof token !== 'string') return 'is not a string. Pass the text that was minted.';
  if (bare === '') return 'is empty. Check the step that minted it.';
  if (/["'`]/.test(bare)) return 'holds quotes. Pass it without them.';
  if (/\s/.test(bare)) return 'holds a space or a line break. Pass it on one line.';
  return 'holds characters that no token has. Pass it exactly as it was minted.';
}

/** Unguessable. `crypto.randomUUID` is missing from pages served over plain HTTP. */
export function randomId(bytes: number): string {
  const random = crypto.getRandomValues(new Uint8Array(bytes));
  return Array.from(random, (byte) => byte.toString(16).padStart(2, '0')).join('');
}
