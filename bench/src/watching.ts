import { once } from 'node:events';
import { join } from 'node:path';
import { cohabitHome, mintToken } from '@cohabit/agent-client/node';
import { forkRemote, type BridgeProcess } from '@cohabit/e2e';
import { WebSocket } from 'ws';
import { interleaved, timeCalls } from './measure.js';
import { connectPlainPeers } from './peers.js';
import { duration, figure, printRow, startTable } from './table.js';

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
  const bridge = await forkRemote<BridgeProcess>(
    new URL('bridge-process.js', import.meta.url),
    env,
  );
  const url = await bridge.api.listen(0);
  const socket = watcher && (await watch(url));
  if (watcher === 'closed') socket?.close();
  return { name, bridge, peers: await connectPlainPeers(url, AGENTS, { id: 'card-1' }) };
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
    sides.map(({ bridge: { api }, peers }) => async () => {
      const before = await api.cpuMicroseconds();
      const callers = Array.from({ length: IN_FLIGHT }, () => peers.agents).flat();
      const { calls, perSecond } = await timeCalls(callers);
      return { perSecond, cpuMs: ((await api.cpuMicroseconds()) - before) / calls / 1000 };
    }),
  );
  for (const [index, median] of results.entries())
    printRow([sides[index]?.name ?? '', figure(median('perSecond')), duration(median('cpuMs'))]);
  await Promise.all(sides.map(({ bridge }) => bridge.kill()));
}
