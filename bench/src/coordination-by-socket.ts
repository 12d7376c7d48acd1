import { AgentClient } from '@cohabit/agent-client';
import { listApp, settingAll } from './coordination.js';
import { startCohabit } from './relays/relays.js';
import { tokenOf } from './relays/wires.js';
import { printTiming, startTimings } from './timing.js';

const COUNT = 1000;

export async function benchCoordinationBySocket(): Promise<void> {
  const bridge = await startCohabit();
  const { url } = bridge;
  const app = listApp(COUNT, url);
  await app.connect();
  const connect = (agentId: string): Promise<AgentClient> =>
    AgentClient.connect({ url, agentId, token: tokenOf(agentId) });
  const ada = await connect('ada');

  startTimings('Coordination through the Bridge');
  const calls = settingAll(COUNT);
  await printTiming('A transaction of 1,000 steps, and its undo', () =>
    ada.transact('list', calls).then(() => ada.undo('list')),
  );
  await ada.close();

  const waiters = await Promise.all(
    Array.from({ length: COUNT }, (_, n) => connect(`waiter-${n}`)),
  );
  const takeTurn = (agent: AgentClient): Promise<unknown> =>
    agent.claim('list', '0', { waitMs: 60_000 }).then(() => agent.release('list'));
  await printTiming('1,000 agents wait for one lock, until all have had it', () =>
    Promise.all(waiters.map(takeTurn)),
  );
  await Promise.all([...waiters, app].map((client) => client.close()));
  await bridge.kill();
}
