import type { AddressInfo } from 'node:net';

/** A Bridge in a process of its own, ours or Neo's. */
export interface BridgeProcess {
  /** Gives its URL. */
  listen(port: number): Promise<string>;
  cpuMicroseconds(): number;
  residentBytes(): number;
}

export function cpuMicroseconds(): number {
  const { user, system } = process.cpuUsage();
  return user + system;
}

export function residentBytes(): number {
  return process.memoryUsage.rss();
}

export function portOf(server: { address(): AddressInfo | string | null }): number {
  const address = server.address();
  if (typeof address === 'object' && address) return address.port;
  throw new Error('The server does not listen on a port.');
}
