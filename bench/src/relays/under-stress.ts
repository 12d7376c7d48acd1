import { setTimeout as sleep } from 'node:timers/promises';
import { AgentClient } from '@cohabit/agent-client';
import { AppClient } from '@cohabit/app-client';
import { interleaved } from '../measure.js';
import { duration, printRow, ratio, startTable } from '../table.js';
import type { Relay } from './relays.js';
import { tokenOf } from './wires.js';

const HANDLER_MS = 1;
const QUIET_CALLS = 20;

async function peersOn({ url }: Relay) {
  const app = new AppClient({ name: 'bench', url });
  app.read('quick', { run: () => null });
  app.read('work', {
    run() {
      for (const end = performance.now() + HANDLER_MS; performance.now() < end;);
    },
  });
  await app.connect();
  const join = (agentId: string) => AgentClient.connect({ url, agentId, token: tokenOf(agentId) });
  return { app, flooder: await join('flooder'), other: await join('other') };
}

type Peers = Awaited<ReturnType<typeof peersOn>>;

async function timeOneCall({ app, other }: Peers): Promise<number> {
  const start = performance.now();
  await other.call(app.id, 'quick');
  return performance.now() - start;
}

const afterQuiet = (ms: number) => async (peers: Peers) => {
  let sum = 0;
  for (let call = 0; call < QUIET_CALLS; call++)
    sum += await sleep(ms).then(() => timeOneCall(peers));
  return sum / QUIET_CALLS;
};

const behindFlood = (calls: number) => async (peers: Peers) => {
  const { app, flooder } = peers;
  // Long enough that the app's pace of the round before is forgotten.
  await sleep(600);
  const flood = Array.from({ length: calls }, () => flooder.call(app.id, 'work'));
  const [ms] = await Promise.all([timeOneCall(peers), ...flood]);
  return ms;
};

/** What the protections cost a lone call, and what they save one that meets a flood. */
export async function benchUnderStress(contenders: readonly Relay[]): Promise<void> {
  startTable('One call, alone and beside a flood', [
    'Work',
    ...contenders.map(({ name }) => name),
    'Ratio',
  ]);
  const all = await Promise.all(contenders.map(peersOn));
  for (const [work, time] of [
    ['After 20 ms of quiet', afterQuiet(20)],
    ["Behind another agent's 100 calls of 1 ms", behindFlood(100)],
    ['Behind 2,000', behindFlood(2000)],
  ] as const) {
    const medians = await interleaved(all.map((peers) => async () => ({ ms: await time(peers) })));
    const [ours = 0, theirs = 0] = medians.map((median) => median('ms'));
    printRow([work, duration(ours), duration(theirs), ratio(theirs / ours)]);
  }
  await Promise.all(all.flatMap((peers) => Object.values(peers).map((each) => each.close())));
}
