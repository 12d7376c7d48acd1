import { findChromium, forkRemote, NO_CHROMIUM } from '@cohabit/e2e';
import { interleaved } from '../measure.js';
import { startCohabit, startNeo } from '../relays/relays.js';
import { tokenOf } from '../relays/wires.js';
import { duration, printRow, ratio, startTable } from '../table.js';
import type { AgentKind, AgentProcess } from './agent-process.js';
import type { AppProcess } from './app-process.js';
import type { AppPlan } from './apps.js';
import { openSite } from './site.js';
import { leavesOf, ROOT, type Shape } from './tree.js';

const ROUND_MS = 300;
const WARM_UP_MS = 1500;

/** Starts an app, and gives what ends it. */
type Host = (plan: AppPlan) => Promise<() => Promise<unknown>>;

const STACKS: { name: string; agent: AgentKind; callbacks: AppPlan['callbacks'] }[] = [
  { name: 'Neo', agent: 'neo', callbacks: undefined },
  { name: 'Neo, no log', agent: 'quiet-neo', callbacks: undefined },
  { name: 'Cohabit', agent: 'ours', callbacks: [] },
  { name: '+ `childrenOf`', agent: 'ours', callbacks: ['childrenOf'] },
  { name: '+ `versionOf`', agent: 'ours', callbacks: ['versionOf'] },
  { name: '+ both', agent: 'ours', callbacks: ['childrenOf', 'versionOf'] },
];

interface Work {
  name: string;
  inFlight?: number;
  /** Default: leaves. */
  ids?: string[];
}

const TREES: { shape: Shape; works: Work[] }[] = [
  {
    shape: { branches: 100, depth: 1 },
    works: [{ name: '100 nodes, 64 in flight', inFlight: 64 }, { name: '100 nodes' }],
  },
  {
    shape: { branches: 100_000, depth: 1 },
    works: [
      { name: '100,000 wide, 64 in flight', inFlight: 64 },
      { name: '100,000 wide' },
      { name: 'The root of those', ids: [ROOT] },
    ],
  },
  { shape: { branches: 100, depth: 1000 }, works: [{ name: '100 branches, 1,000 deep' }] },
  { shape: { branches: 1, depth: 100_000 }, works: [{ name: '100,000 deep' }] },
];

const inNode: Host = async (plan) => {
  const { api, kill } = await forkRemote<AppProcess>(new URL('app-process.js', import.meta.url));
  await api.start(plan);
  return kill;
};

async function startStack(
  { agent: kind, callbacks }: (typeof STACKS)[number],
  shape: Shape,
  host: Host,
) {
  const bridge = await (callbacks ? startCohabit() : startNeo());
  const { url } = bridge;
  const endApp = await host({ url, shape, callbacks });
  const agent = await forkRemote<AgentProcess>(new URL('agent-process.js', import.meta.url), {
    NEO_NL_PORT: new URL(url).port,
    NEO_FLEET_BRIDGE_TOKEN: tokenOf('ada'),
  });
  await agent.api.connect(kind, url);
  const end = (): Promise<unknown> =>
    endApp()
      .then(agent.kill)
      .then(() => bridge.kill());
  return { time: agent.api.time, end };
}

async function benchStacksIn(place: string, host: Host): Promise<void> {
  const ratios = ['Neo over our slowest', 'With no log'];
  startTable(`A guarded write, with the app in ${place}`, [
    'Tree',
    ...STACKS.map(({ name }) => name),
    ...ratios,
  ]);
  for (const { shape, works } of TREES) {
    const stacks = await Promise.all(STACKS.map((stack) => startStack(stack, shape, host)));
    for (const { name, inFlight = 1, ids = leavesOf(shape) } of works) {
      for (const { time } of stacks) await time(ids, inFlight, WARM_UP_MS);
      const results = await interleaved(
        stacks.map(
          ({ time }) =>
            () =>
              time(ids, inFlight, ROUND_MS),
        ),
      );
      const times = results.map((median) => 1000 / median('perSecond'));
      const slowest = Math.max(...times.slice(2));
      const overOurs = times.slice(0, 2).map((ms) => ratio(ms / slowest));
      printRow([name, ...times.map(duration), ...overOurs]);
    }
    await Promise.all(stacks.map(({ end }) => end()));
  }
}

/** Agent, Bridge and app, all ours beside all Neo's. */
export async function benchStacks(): Promise<void> {
  await benchStacksIn('Node', inNode);
  if (!findChromium()) return console.warn(`SKIPPED: the page. ${NO_CHROMIUM}`);
  const site = await openSite();
  await benchStacksIn('Chromium', (plan) => site.openApp(plan)).finally(() => site.close());
}
