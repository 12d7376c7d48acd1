import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { cohabitHome, loadLocalKey } from '@cohabit/agent-client/node';
import { findServer, forkNeoBridge, forkRemote, NO_NATS, spawnNats, stop } from '@cohabit/e2e';
import type { BridgeProcess, Remote } from '@cohabit/e2e';
import { cpuMicrosecondsOf, residentBytesOf } from '../process-usage.js';
import { NATS_WIRE } from './nats-wire.js';
import type { Address } from './peers.js';
import { SOCKET_IO_WIRE } from './wires.js';

/** A process that passes calls from agents to an app. */
export interface Relay extends Address {
  name: string;
  cpuMicroseconds(): Promise<number>;
  residentBytes(): Promise<number>;
  kill(): Promise<void>;
}

async function relayOf(name: string, starting: Promise<Remote<BridgeProcess>>): Promise<Relay> {
  const { api, kill } = await starting;
  const { cpuMicroseconds, residentBytes } = api;
  return { name, url: await api.listen(0), cpuMicroseconds, residentBytes, kill };
}

export function startCohabit(env: NodeJS.ProcessEnv = {}): Promise<Relay> {
  return relayOf('Cohabit', forkRemote(new URL('../bridge-process.js', import.meta.url), env));
}

export function startNeo(): Promise<Relay> {
  const pem = loadLocalKey().publicKey.export({ type: 'spki', format: 'pem' });
  return relayOf('Neo', forkNeoBridge(pem));
}

export async function startSocketIo(): Promise<Relay> {
  const starting = forkRemote<BridgeProcess>(new URL('socket-io-process.js', import.meta.url));
  return { ...(await relayOf('Socket.IO', starting)), wire: SOCKET_IO_WIRE };
}

/** None, where it cannot be measured. */
export async function startNats(): Promise<Relay[]> {
  if (process.platform !== 'linux' || !findServer('nats-server')) {
    console.warn(`SKIPPED: NATS. ${process.platform === 'linux' ? NO_NATS : 'It needs Linux.'}`);
    return [];
  }
  const config = join(cohabitHome(), 'nats.conf');
  writeFileSync(config, 'max_payload: 8MB\nwebsocket { host: 127.0.0.1, port: -1, no_tls: true }');
  const { child, webSocketUrl = '' } = await spawnNats(-1, ['--config', config]);
  process.on('exit', () => child.kill());
  const nats: Relay = {
    name: 'NATS',
    url: webSocketUrl,
    wire: NATS_WIRE,
    cpuMicroseconds: async () => cpuMicrosecondsOf(child.pid),
    residentBytes: async () => residentBytesOf(child.pid),
    kill: () => stop(child, 'SIGKILL'),
  };
  return [nats];
}
