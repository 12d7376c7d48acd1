import { setTimeout as sleep } from 'node:timers/promises';
import { DEFAULT_HEARTBEAT_MS } from '@cohabit/envelope-protocol';
import { spawnNats, stop } from '@cohabit/e2e';
import type { WebSocket } from 'ws';
import { interleaved, quantile } from '../measure.js';
import { duration, figure, printRow, startTable } from '../table.js';
import { forkNode, forkCluster, type Node } from './nodes.js';
import { hears, inBatches, tenantPeer } from './tenants.js';

const SPACES = 1000;
const APPS = 10_000;
const LEAVERS = 300;

const spaceOf = (index: number): string => `space-${index % SPACES}`;

export async function benchCrowd(): Promise<void> {
  const [crowded, quiet] = await Promise.all([forkNode(), forkNode()]);
  startTable(`${figure(APPS)} apps in ${figure(SPACES)} spaces`, [
    'Bridge',
    'Heap per app',
    'Resident per app',
    'CPU per connect',
    'CPU while idle',
  ]);
  const crowd = await fill(crowded, [['Alone', crowded]]);
  const few = await inBatches(APPS / SPACES, () => tenantPeer(quiet.url, 'app', spaceOf(0)));
  const disconnects = await timeDisconnects(quiet, crowded);
  await end([crowded, quiet], [...crowd, ...few]);

  const nats = await spawnNats();
  const [home, away] = await forkCluster(nats.url);
  const agents = await inBatches(SPACES, (index) => tenantPeer(away.url, 'agent', spaceOf(index)));
  const apps = await fill(home, [
    ['A node, with their sockets', home],
    ['Another, with an agent in each space', away],
  ]);
  await end([home, away], [...agents, ...apps]);
  await stop(nats.child, 'SIGKILL');

  startTable('One disconnect, in a space with ten apps', [
    'Who leaves',
    'Apps on the Bridge',
    'Until the others hear',
    'Bridge CPU',
  ]);
  for (const row of disconnects) printRow(row);
}

/** Connects the apps to one Bridge, and prints what that costs each of those named. */
async function fill({ url, api }: Node, named: [string, Node][]): Promise<WebSocket[]> {
  const look = () =>
    Promise.all(
      named.map(async ([, node]) => ({
        cpuUs: await node.api.cpuMicroseconds(),
        ...(await node.api.memory()),
      })),
    );
  const cpuTimes = () => Promise.all(named.map(([, node]) => node.api.cpuMicroseconds()));
  const before = await look();
  const apps = await inBatches(APPS, (index) => tenantPeer(url, 'app', spaceOf(index)));
  const connected = await cpuTimes();
  const idleMs = 2 * DEFAULT_HEARTBEAT_MS;
  await sleep(idleMs);
  const after = await look();
  if ((await api.counts()).apps !== APPS) throw new Error('Not all apps are connected.');

  for (const [index, [name]] of named.entries()) {
    const [start, last, cpuUs] = [before[index], after[index], connected[index]];
    if (!start || !last || cpuUs === undefined) continue;
    const perApp = (key: 'heapBytes' | 'residentBytes'): string =>
      `${figure((last[key] - start[key]) / APPS / 1000)} kB`;
    const idle = `${figure((last.cpuUs - cpuUs) / idleMs / 10)}% of a core`;
    printRow([
      name,
      perApp('heapBytes'),
      perApp('residentBytes'),
      duration((cpuUs - start.cpuUs) / APPS / 1000),
      idle,
    ]);
  }
  return apps;
}

async function timeDisconnects(...nodes: Node[]): Promise<string[][]> {
  const rows: string[][] = [];
  for (const role of ['app', 'agent'] as const) {
    const results = await interleaved(nodes.map((node) => () => leaveOneByOne(node, role)));
    for (const [index, median] of results.entries()) {
      const apps = figure(index === 0 ? APPS / SPACES : APPS);
      rows.push([
        index === 0 ? `An ${role}` : '',
        apps,
        duration(median('ms')),
        duration(median('cpuMs')),
      ]);
    }
  }
  return rows;
}

async function leaveOneByOne(
  { url, api }: Node,
  role: 'app' | 'agent',
): Promise<{ ms: number; cpuMs: number }> {
  const witness = await tenantPeer(url, 'agent', spaceOf(0));
  const times: number[] = [];
  let cpuUs = 0;
  while (times.length < LEAVERS) {
    const leavers = await inBatches(10, () => tenantPeer(url, role, spaceOf(0)));
    await api.counts();
    cpuUs -= await api.cpuMicroseconds();
    for (const leaver of leavers) {
      const start = performance.now();
      const closed = new Promise((resolve) => leaver.once('close', resolve).close());
      await hears(witness, `${role}_disconnected`);
      times.push(performance.now() - start);
      await closed;
    }
    cpuUs += await api.cpuMicroseconds();
  }
  witness.close();
  return { ms: quantile(times, 0.5), cpuMs: cpuUs / LEAVERS / 1000 };
}

async function end(nodes: Node[], sockets: WebSocket[]): Promise<void> {
  await Promise.all(nodes.map((node) => node.kill()));
  for (const socket of sockets) socket.terminate();
}
