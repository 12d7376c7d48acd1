import { forkRemote } from '@cohabit/e2e';
import { interleaved, timeCalls } from '../measure.js';
import { connectPlainPeers } from '../relays/peers.js';
import { duration, figure, printRow, startTable } from '../table.js';
import type { Flood } from './flood-process.js';
import { forkNode } from './nodes.js';

export async function benchNeighbours(): Promise<void> {
  startTable('A call beside a space that floods', ['Its sockets', 'p50', 'p99']);
  for (const sockets of [0, 1, 100]) {
    const node = await forkNode();
    const flood = await forkRemote<Flood>(new URL('flood-process.js', import.meta.url));
    const peers = await connectPlainPeers(node, 1, null);
    await flood.api.start(node.url, sockets);
    for (const median of await interleaved([() => timeCalls(peers.agents, 1000)]))
      printRow([figure(sockets), duration(median('p50Ms')), duration(median('p99Ms'))]);
    await Promise.all([flood.kill(), peers.close()]);
    await node.kill();
  }
}
