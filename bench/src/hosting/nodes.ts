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

export async function forkPair(natsUrl: string): Promise<[Node, Node]> {
  const pair = await Promise.all([forkNode(natsUrl), forkNode(natsUrl)]);
  for (const { api } of pair) while ((await api.counts()).nodes !== 1) await sleep(10);
  return pair;
}
