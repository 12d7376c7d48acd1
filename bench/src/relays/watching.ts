import { once } from 'node:events';
import { join } from 'node:path';
import { cohabitHome, mintToken } from '@cohabit/agent-client/node';
import { WebSocket } from 'ws';
import { interleaved } from '../measure.js';
import { duration, figure, printRow, startTable } from '../table.js';
import { connectPlainPeers } from './peers.js';
import { startCohabit } from './relays.js';
import { callersOf, RELAY_ROUNDS, timeRelay } from './round-trips.js';

const AGENTS = 16;
const IN_FLIGHT = 8;

/** It asks as a console does, and throws the events away, so that only the Bridge's side counts. */
async function watch(url: string): Promise<WebSocket> {
  const token = await mintToken({ subject: 'operator', role: 'admin' });
  const socket = new WebSocket(`${url}/?role=agent&token=${token}`);
  await once(socket, 'open');
  socket.send(JSON.stringify({ target: 'cohabit.bridge', message: { id: 1, method: 'watch' } }));
  return socket;
}

async function setUp(name: string, env: NodeJS.ProcessEnv, watcher?: 'open' | 'closed') {
  const bridge = await startCohabit(env);
  const socket = watcher && (await watch(bridge.url));
  if (watcher === 'closed') socket?.close();
  const peers = await connectPlainPeers(bridge, AGENTS, { id: 'card-1' });
  return { name, bridge, play: () => timeRelay(bridge, callersOf(peers, IN_FLIGHT)) };
}

export async function benchWatching(): Promise<void> {
  startTable('What records cost the relay', ['Bridge', 'Calls/s', 'Bridge CPU/call']);
  const sides = [
    await setUp('Never watched', {}),
    await setUp('After a console has closed', {}, 'closed'),
    await setUp('With a console open', {}, 'open'),
    await setUp('With `--audit`', { AUDIT_FILE: join(cohabitHome(), 'audit.jsonl') }),
  ];
  const results = await interleaved(
    sides.map(({ play }) => play),
    RELAY_ROUNDS,
  );
  for (const [index, median] of results.entries())
    printRow([sides[index]?.name ?? '', figure(median('perSecond')), duration(median('cpuMs'))]);
  await Promise.all(sides.map(({ bridge }) => bridge.kill()));
}
