import { setTimeout as sleep } from 'node:timers/promises';
import { forkRemote, type Remote } from '@cohabit/e2e';
import type { OurBridgeProcess } from '../bridge-process.js';

export interface Node extends Remote<OurBridgeProcess> {
  url: string;
}

/** A Bridge with default settings, which joins the cluster on `natsUrl` if there is one. */
export async function forkNode(natsUrl = ''): Promise<Node> {
  const env = { NATS_URL: natsUrl, NODE_OPTIONS: '--expose-gc' };
  const node = await forkRemote<OurBridgeProcess>(
    new URL('../bridge-process.js', import.meta.url),
    env,
  );
  return { ...node, url: await node.api.listen(0) };
}

/** Two nodes, and `more`. */
export async function forkCluster(natsUrl: string, more = 0): Promise<[Node, Node, ...Node[]]> {
  const fork = (): Promise<Node> => forkNode(natsUrl);
  const nodes = await Promise.all([fork(), fork(), ...Array.from({ length: more }, fork)]);
  for (const { api } of nodes) while ((await api.counts()).nodes !== more + 1) await sleep(10);
  return nodes;
}
