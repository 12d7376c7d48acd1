import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { loadLocalKey } from '@cohabit/agent-client/node';
import { Bridge, type BridgeOptions, type ClusterBus } from '@cohabit/bridge-server';
import { connectNats } from '@cohabit/cluster-nats';
import { findServer, portOf, spawnNats, stop } from '@cohabit/e2e';
import { expect, onTestFinished, test } from 'vitest';
import { MemoryNetwork } from './memory-bus.js';
import { scratchFolder } from './processes.js';
import { startBridge } from './world.js';

export const hasNats = Boolean(findServer('nats-server'));
export const natsTest = test.skipIf(!hasNats);

/** `config` is the text of a nats-server.conf. */
export async function startNats({ port = -1, config = '' } = {}) {
  const file = join(scratchFolder(), 'nats.conf');
  writeFileSync(file, config);
  const server = await spawnNats(port, ['--config', file]);
  const kill = () => stop(server.child, 'SIGKILL');
  onTestFinished(kill);
  return { ...server, kill };
}

/** A Bridge in this process, and in local mode, so that a test needs no app token. */
export async function startNode(cluster: ClusterBus, options: Partial<BridgeOptions> = {}) {
  const { publicKey } = loadLocalKey();
  const bridge = new Bridge({ publicKey, localMode: true, cluster, ...options });
  onTestFinished(() => bridge.close());
  return { bridge, ...(await bridge.listen({ port: 0 })) };
}

export type Node = Awaited<ReturnType<typeof startNode>>;

export async function allLinked(nodes: Node[]) {
  const counts = () => nodes.map(({ bridge }) => bridge.counts().nodes);
  await expect.poll(counts).toEqual(nodes.map(() => nodes.length - 1));
}

/** Three Bridges on the buses that `busOf` gives. */
export async function startNodes(
  busOf: (index: number) => ClusterBus | Promise<ClusterBus>,
  options: Partial<BridgeOptions> = {},
) {
  const start = async (index: number) => startNode(await busOf(index), options);
  const nodes = await Promise.all([start(0), start(1), start(2)]);
  await allLinked(nodes);
  return nodes;
}

export async function startCluster(options: Partial<BridgeOptions> = {}, config = '') {
  const { url } = await startNats({ config });
  return startNodes(() => connectNats({ url }), options);
}

/** For `describe.for`. Either gives three addresses. */
export const ONE_OR_THREE = [
  { on: 'one Bridge', start: () => startBridge().then((one) => [one, one, one] as const) },
  { on: 'three Bridges', start: () => startNodes(new MemoryNetwork().busOf) },
];

/** A load balancer: it gives each connection to the next of the ports. */
export async function roundRobin(ports: number[]) {
  let connections = 0;
  const server = createServer({ noDelay: true }, (near) => {
    const port = ports[connections++ % ports.length] ?? 0;
    const far = connect({ port, host: '127.0.0.1', noDelay: true });
    near.on('error', () => far.destroy()).pipe(far);
    far.on('error', () => near.destroy()).pipe(near);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return { port: portOf(server), url: `ws://127.0.0.1:${portOf(server)}` };
}
