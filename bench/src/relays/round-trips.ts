import { interleaved, timeCalls } from '../measure.js';
import { duration, figure, printRow, ratio, startTable } from '../table.js';
import type { ConnectPeers, Peers } from './peers.js';
import type { Panel } from './plot.js';
import type { Relay } from './relays.js';

const card = (n: number): object => ({
  id: `card-${n}`,
  title: `The title of card ${n}`,
  done: false,
});
const MEGABYTE_OF_CARDS = Array.from({ length: 15_500 }, (_, n) => card(n));

export const RELAY_ROUNDS = 11;

export const WORKLOADS: { name: string; agents: number; inFlight: number; result: object }[] = [
  { name: '1 agent, 1 call at a time', agents: 1, inFlight: 1, result: card(1) },
  { name: '1 agent, 64 in flight', agents: 1, inFlight: 64, result: card(1) },
  { name: '16 agents, 8 in flight each', agents: 16, inFlight: 8, result: card(1) },
  { name: '4 agents, 1 MB replies', agents: 4, inFlight: 1, result: MEGABYTE_OF_CARDS },
];

export function callersOf({ agents }: Peers, inFlight: number): Peers['agents'] {
  return Array.from({ length: inFlight }, () => agents).flat();
}

/** One round of calls, with what each cost the relay. */
export async function timeRelay(
  relay: Relay,
  callers: Peers['agents'],
): Promise<Record<'perSecond' | 'p50Ms' | 'p99Ms' | 'cpuMs' | 'bytes', number>> {
  const before = await relay.cpuMicroseconds();
  const timing = await timeCalls(callers);
  const cpuMs = ((await relay.cpuMicroseconds()) - before) / timing.calls / 1000;
  return { ...timing, cpuMs, bytes: await relay.residentBytes() };
}

/** The first relay is ours. Gives each one's CPU time per call. */
export async function benchRoundTrips(
  title: string,
  relays: readonly Relay[],
  connect: ConnectPeers,
): Promise<Panel[]> {
  const figures = ['Calls/s', 'p50', 'p99', 'Resident', 'CPU/call', 'Its CPU over ours'];
  startTable(title, ['Work', 'Relay', ...figures]);
  await warmUp(relays, connect);
  const panels: Panel[] = [];
  for (const { name, agents, inFlight, result } of WORKLOADS) {
    const sides = await Promise.all(
      relays.map(async (relay) => ({ relay, peers: await connect(relay, agents, result) })),
    );
    const results = await interleaved(
      sides.map(
        ({ relay, peers }) =>
          () =>
            timeRelay(relay, callersOf(peers, inFlight)),
      ),
      RELAY_ROUNDS,
    );
    await Promise.all(sides.map(({ peers }) => peers.close()));

    const bars = results.map((median, n) => ({ name: relays[n]?.name ?? '', ms: median('cpuMs') }));
    panels.push({ title: name, bars });
    for (const [n, median] of results.entries()) {
      printRow([
        n === 0 ? name : '',
        bars[n]?.name ?? '',
        figure(median('perSecond')),
        duration(median('p50Ms')),
        duration(median('p99Ms')),
        `${figure(median('bytes') / 1e6)} MB`,
        duration(median('cpuMs')),
        n === 0 ? '' : ratio(median('cpuMs') / (bars[0]?.ms ?? 0)),
      ]);
    }
  }
  return panels;
}

/** A round of lone calls is too few for V8 to finish compiling, which would count as the relay's CPU. */
async function warmUp(relays: readonly Relay[], connect: ConnectPeers): Promise<void> {
  for (const relay of relays) {
    const peers = await connect(relay, 1, card(1));
    for (const inFlight of [64, 1]) await timeCalls(callersOf(peers, inFlight), 1000);
    await peers.close();
  }
}
