import { expect } from 'vitest';
import { natsTest, startNats } from './support/cluster.js';
import { startLoad } from './support/load.js';
import { serve } from './support/processes.js';

// Three processes of `cohabit serve` on a real nats-server.

/** So that a busy machine makes no healthy node look dead. */
const HEARTBEAT_MS = 1000;

async function gaugeOf({ port }: { port: string }, name: string) {
  const metrics = await (await fetch(`http://127.0.0.1:${port}/metrics`)).text();
  return Number(new RegExp(`^cohabit_${name} (\\d+)`, 'm').exec(metrics)?.[1]);
}

async function clusterUnderLoad() {
  const nats = await startNats();
  const startNode = (...flags: string[]) =>
    serve(['--nats', nats.url, '--heartbeat-ms', String(HEARTBEAT_MS), ...flags]);
  const nodes = await Promise.all([startNode(), startNode(), startNode()]);
  const gauges = (name: string) => Promise.all(nodes.map((node) => gaugeOf(node, name)));
  await expect.poll(() => gauges('nodes')).toEqual([2, 2, 2]);
  const load = await startLoad(nodes.map(({ url }) => url));
  await load.flowsAmong(0, 1, 2);
  const sessions = load.agents.map(({ sessionId }) => sessionId);

  async function finish() {
    await load.finish();
    await expect.poll(() => gauges('calls_in_flight')).toEqual([0, 0, 0]);
  }
  return { nats, nodes, startNode, gauges, load, sessions, finish };
}

natsTest('a node is killed under load, and another takes its port', async () => {
  const { nodes, startNode, load, sessions, finish } = await clusterUnderLoad();
  expect(load.holdersIn(0)).toContain(sessions[2]);

  nodes[2].child.kill('SIGKILL');

  await expect.poll(() => [load.holdersIn(0), load.holdersIn(1)].flat()).not.toContain(sessions[2]);
  await load.flowsAmong(0, 1);
  expect(load.agents[0]?.apps().map(({ name }) => name)).not.toContain('app-2');
  nodes[2] = await startNode('--port', nodes[2].port);
  await load.flowsAmong(0, 1, 2);
  expect(load.agents.slice(0, 2).map(({ sessionId }) => sessionId)).toEqual(sessions.slice(0, 2));
  await finish();
});

natsTest('a node freezes under load, and nothing that it held runs after the thaw', async () => {
  const { nodes, load, sessions, finish } = await clusterUnderLoad();

  nodes[2].child.kill('SIGSTOP');
  const throughIt = load.agents[0]?.call('app-2', 'note', { op: 'late', slot: 'x', number: 1e9 });

  await expect(throughIt).rejects.toHaveProperty('reason', 'outcome_unknown');
  await expect.poll(() => [load.holdersIn(0), load.holdersIn(1)].flat()).not.toContain(sessions[2]);
  await load.flowsAmong(0, 1);
  nodes[2].child.kill('SIGCONT');
  await load.flowsAmong(0, 1, 2);
  expect(load.agents[2]?.sessionId).not.toBe(sessions[2]);
  expect(load.apps[2]?.ran.has('late')).toBe(false);
  await finish();
});

natsTest(
  'NATS is restarted under load: each node works on alone, and they join again',
  async () => {
    const { nats, gauges, nodes, load, sessions, finish } = await clusterUnderLoad();

    await nats.kill();

    await expect.poll(() => gauges('nodes')).toEqual([0, 0, 0]);
    for (const index of [0, 1, 2]) {
      await load.flowsAmong(index);
      expect(new Set(load.holdersIn(index))).toEqual(new Set([sessions[index]]));
    }
    expect(load.reasonsOn(0, 0)).not.toContain('outcome_unknown');
    const restarted = await startNats({ port: nats.port });
    await load.flowsAmong(0, 1, 2);
    expect(nodes[0].output.stderr).toMatch(/is gone[^]*"cut_off"[^]*"in_touch"/);

    // And once more, with no time to notice.
    await restarted.kill();
    await startNats({ port: nats.port });
    await load.flowsAmong(0, 1, 2);
    await finish();
  },
);
