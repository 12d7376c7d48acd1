import { setTimeout as sleep } from 'node:timers/promises';
import { spawnNats, stop } from '@cohabit/e2e';
import { figure, printRow, startTable } from '../table.js';
import { forkCluster } from './nodes.js';

const IDLE_MS = 10_000;

export async function benchIdleCluster(): Promise<void> {
  startTable('A node with no peers', ['Nodes', 'CPU', 'Resident']);
  for (const size of [2, 12]) {
    const nats = await spawnNats();
    const nodes = await forkCluster(nats.url, size - 2);
    const [{ api }] = nodes;
    await sleep(IDLE_MS);
    const before = await api.cpuMicroseconds();
    await sleep(IDLE_MS);
    const percent = ((await api.cpuMicroseconds()) - before) / IDLE_MS / 10;
    const { residentBytes } = await api.memory();
    printRow([figure(size), `${figure(percent)}% of a core`, `${figure(residentBytes / 1e6)} MB`]);
    await Promise.all(nodes.map((node) => node.kill()));
    await stop(nats.child, 'SIGKILL');
  }
}
