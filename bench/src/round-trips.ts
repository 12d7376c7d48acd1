import type { BridgeProcess, Remote } from '@cohabit/e2e';
import { interleaved, timeCalls, type Timing } from './measure.js';
import type { ConnectPeers } from './peers.js';
import { duration, figure, printRow, startTable } from './table.js';

export interface Contender extends Remote<BridgeProcess> {
  name: string;
  url: string;
}

const card = (n: number): object => ({
  id: `card-${n}`,
  title: `The title of card ${n}`,
  done: false,
});
const MEGABYTE_OF_CARDS = Array.from({ length: 15_500 }, (_, n) => card(n));

export const WORKLOADS: { name: string; agents: number; inFlight: number; result: object }[] = [
  { name: '1 agent, 1 call at a time', agents: 1, inFlight: 1, result: card(1) },
  { name: '1 agent, 64 in flight', agents: 1, inFlight: 64, result: card(1) },
  { name: '16 agents, 8 in flight each', agents: 16, inFlight: 8, result: card(1) },
  { name: '4 agents, 1 MB replies', agents: 4, inFlight: 1, result: MEGABYTE_OF_CARDS },
];

/** The last contender is the one that the others are compared with. */
export async function benchRoundTrips(
  title: string,
  contenders: readonly Contender[],
  connect: ConnectPeers,
): Promise<void> {
  startTable(title, [
    'Work',
    'Bridge',
    'Calls/s',
    'p50',
    'p99',
    'Bridge CPU/call',
    'Calls/s ratio',
    'CPU ratio',
  ]);
  for (const { name, agents, inFlight, result } of WORKLOADS) {
    const sides = await Promise.all(
      contenders.map(async ({ api, url }) => ({ api, peers: await connect(url, agents, result) })),
    );
    const results = await interleaved(
      sides.map(({ api, peers }) => async (): Promise<Timing & { cpuMs: number }> => {
        const before = await api.cpuMicroseconds();
        const timing = await timeCalls(Array.from({ length: inFlight }, () => peers.agents).flat());
        return { ...timing, cpuMs: ((await api.cpuMicroseconds()) - before) / timing.calls / 1000 };
      }),
    );
    await Promise.all(sides.map(({ peers }) => peers.close()));

    for (const [index, median] of results.entries()) {
      const peer = results.at(-1) ?? median;
      const ratios = [median('perSecond') / peer('perSecond'), peer('cpuMs') / median('cpuMs')];
      printRow([
        index === 0 ? name : '',
        contenders[index]?.name ?? '',
        figure(median('perSecond')),
        ...(['p50Ms', 'p99Ms', 'cpuMs'] as const).map((key) => duration(median(key))),
        ...ratios.map((ratio) => (median === peer ? '' : `${ratio.toFixed(1)}x`)),
      ]);
    }
  }
}
