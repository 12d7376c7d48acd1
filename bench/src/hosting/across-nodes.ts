import { spawnNats, stop } from '@cohabit/e2e';
import { interleaved, timeCalls } from '../measure.js';
import { cpuMicrosecondsOf } from '../process-usage.js';
import { connectPlainPeers } from '../relays/peers.js';
import { callersOf, WORKLOADS } from '../relays/round-trips.js';
import { duration, figure, printRow, startTable } from '../table.js';
import { forkNode, forkCluster, type Node } from './nodes.js';

export async function benchAcrossNodes(): Promise<void> {
  const [nats, otherNats] = await Promise.all([spawnNats(), spawnNats()]);
  const [alone, pair, idlePair] = [
    await forkNode(),
    await forkCluster(nats.url),
    await forkCluster(otherNats.url),
  ];
  const ways: { way: string; nodes: [Node, ...Node[]]; pid?: number }[] = [
    { way: 'One Bridge', nodes: [alone] },
    { way: 'One node of two', nodes: [idlePair[0]], pid: otherNats.child.pid },
    { way: 'Across two nodes', nodes: pair, pid: nats.child.pid },
  ];
  startTable('Calls across nodes', [
    'Work',
    'Way',
    'Calls/s',
    'p50',
    'p99',
    'Bridges’ CPU/call',
    'NATS CPU/call',
  ]);

  for (const { name, agents, inFlight, result } of WORKLOADS) {
    const sides = await Promise.all(
      ways.map(async ({ nodes, pid }) => {
        const address = { url: nodes[0].url, appUrl: nodes.at(-1)?.url };
        const peers = await connectPlainPeers(address, agents, result);
        const look = async (): Promise<[number, number]> => {
          const times = await Promise.all(nodes.map(({ api }) => api.cpuMicroseconds()));
          return [
            times.reduce((sum, each) => sum + each) / 1000,
            pid ? cpuMicrosecondsOf(pid) / 1000 : 0,
          ];
        };
        const play = async () => {
          const before = await look();
          const timing = await timeCalls(callersOf(peers, inFlight), 1000);
          const after = await look();
          const perCall = (index: 0 | 1): number => (after[index] - before[index]) / timing.calls;
          return { ...timing, cpuMs: perCall(0), natsMs: perCall(1) };
        };
        return { peers, play };
      }),
    );
    const results = await interleaved(sides.map(({ play }) => play));
    await Promise.all(sides.map(({ peers }) => peers.close()));
    for (const [index, median] of results.entries()) {
      const times = (['p50Ms', 'p99Ms', 'cpuMs', 'natsMs'] as const).map((key) =>
        duration(median(key)),
      );
      printRow([
        index === 0 ? name : '',
        ways[index]?.way ?? '',
        figure(median('perSecond')),
        ...times,
      ]);
    }
  }
  await Promise.all([alone, ...pair, ...idlePair].map((node) => node.kill()));
  await Promise.all([nats, otherNats].map(({ child }) => stop(child, 'SIGKILL')));
}
