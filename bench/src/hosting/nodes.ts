import { setTimeout as sleep } from 'node:timers/promises';
import { forkRemote, type Remote } from '@cohabit/e2e';
import type { WebSocket } from 'ws';
import type { OurBridgeProcess } from '../bridge-process.js';

export interface Node extends Remote<OurBridgeProcess> {
  url: string;
}

export async function forkNode(
  settings: { NATS_URL?: string; HEARTBEAT_MS?: string } = {},
): Promise<Node> {
  const env = { NATS_URL: '', ...settings, NODE_OPTIONS: '--expose-gc' };
  const node = await forkRemote<OurBridgeProcess>(
    new URL('../bridge-process.js', import.meta.url),
    env,
  );
  return { ...node, url: await node.api.listen(0) };
}

/** Two nodes, and `more`. */
export async function forkCluster(natsUrl: string, more = 0): Promise<[Node, Node, ...Node[]]> {
  const fork = (): Promise<Node> => forkNode({ NATS_URL: natsUrl });
  const nodes = await Promise.all([fork(), fork(), ...Array.from({ length: more }, fork)]);
  for (const { api } of nodes) while ((await api.counts()).nodes !== more + 1) await sleep(10);
  return nodes;
}

export async function end(nodes: Node[], sockets: WebSocket[]): Promise<void> {
  await Promise.all(nodes.map((node) => node.kill()));
  for (const socket of sockets) socket.terminate();
}
