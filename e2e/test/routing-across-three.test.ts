import type { BridgeOptions } from '@cohabit/bridge-server';
import { describe, onTestFinished, vi } from 'vitest';
import { hasNats, roundRobin, startCluster } from './support/cluster.js';
import { RawPeer } from './support/raw-peer.js';

// The suites of one Bridge, unchanged. Here "the Bridge" is three, and each peer dials the next.

async function startBridge(options?: Partial<BridgeOptions>) {
  const nodes = await startCluster(options);
  const drain = vi.spyOn(RawPeer.prototype, 'drain');
  onTestFinished(() => drain.mockRestore());
  drain.mockImplementation(async function (this: RawPeer) {
    await this.ping();
    await Promise.all(nodes.map(({ bridge }) => bridge.synced()));
    return this.ping();
  });
  return roundRobin(nodes.map(({ port }) => port));
}

vi.mock(import('./support/world.js'), async (original) => {
  const world = await original();
  async function startTrio(options?: Partial<BridgeOptions>) {
    const { url } = await startBridge(options);
    return { url, app: await world.startApp(url), agent: await world.join(url) };
  }
  return { ...world, startBridge, startTrio };
});

describe.skipIf(!hasNats)('across three Bridges', async () => {
  await import('./routing.test.js');
  await import('./coordination.test.js');
  await import('./long-calls.test.js');
});
