import { AgentClient } from '@cohabit/agent-client';
import { AppClient } from '@cohabit/app-client';
import { interleaved } from './measure.js';
import { connectPlainPeers } from './relays/peers.js';
import { startCohabit, startNeo, type Relay } from './relays/relays.js';
import { BRIDGE_WIRE, tokenOf } from './relays/wires.js';
import { duration, printRow, ratio, startTable } from './table.js';

const AGENTS = 1000;

/** Connects one agent and makes its first call. Gives what closes it. */
type Join = (url: string, agentId: string, number: number) => Promise<() => Promise<unknown>>;

const joinPlainly: Join = async (url, agentId, number) => {
  let answered: (() => void) | undefined;
  const agent = await BRIDGE_WIRE.agent(url, agentId, (id) => id === number && answered?.());
  agent.call(number, `{"target":"bench","message":{"id":${number},"method":"ping"}}`);
  await new Promise<void>((resolve) => (answered = resolve));
  return () => agent.close();
};

const joinAsClient: Join = async (url, agentId) => {
  const agent = await AgentClient.connect({ url, agentId, token: tokenOf(agentId) });
  await agent.call('ours', 'ping');
  return () => agent.close();
};

async function timeCrowd(bridge: Relay, join: Join) {
  const [start, cpuBefore] = [performance.now(), await bridge.cpuMicroseconds()];
  const closers = await Promise.all(
    Array.from({ length: AGENTS }, (_, n) => join(bridge.url, `agent-${n}`, n + 1)),
  );
  const joinMs = performance.now() - start;
  await Promise.all(closers.map((close) => close()));
  const leaveMs = performance.now() - start - joinMs;
  return { joinMs, leaveMs, cpuMs: ((await bridge.cpuMicroseconds()) - cpuBefore) / 1000 };
}

export async function benchCrowd(): Promise<void> {
  const figures = [
    'Until all are answered',
    'Until all have left',
    'Bridge CPU',
    'Its CPU over ours',
  ];
  startTable('1,000 agents connect at once, call and leave', ['Agents', 'Bridge', ...figures]);
  const [ours, neo] = [await startCohabit(), await startNeo()];
  for (const bridge of [ours, neo]) await connectPlainPeers(bridge, 0, null);
  const app = new AppClient({ name: 'ours', url: ours.url });
  app.read('ping', { run: () => null });
  await app.connect();

  const sides = [
    { agents: 'Plain', bridge: ours, join: joinPlainly },
    { agents: 'Plain', bridge: neo, join: joinPlainly },
    { agents: '`AgentClient`', bridge: ours, join: joinAsClient },
  ];
  const results = await interleaved(
    sides.map(
      ({ bridge, join }) =>
        () =>
          timeCrowd(bridge, join),
    ),
    3,
  );
  for (const [n, median] of results.entries()) {
    const { agents = '', bridge = ours } = sides[n] ?? {};
    const times = (['joinMs', 'leaveMs', 'cpuMs'] as const).map((key) => duration(median(key)));
    const overOurs = bridge === neo ? ratio(median('cpuMs') / (results[0]?.('cpuMs') ?? 0)) : '';
    printRow([agents, bridge.name, ...times, overOurs]);
  }
  await Promise.all([app.close(), ours.kill(), neo.kill()]);
}
