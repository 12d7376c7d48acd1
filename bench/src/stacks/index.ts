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
const WARM_UP_MS = 1000;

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

const SMALL: Shape = { branches: 100, depth: 1 };
const WIDE: Shape = { branches: 100_000, depth: 1 };
const WORKS: { name: string; shape: Shape; inFlight?: number; ids?: string[] }[] = [
  { name: '100 nodes', shape: SMALL },
  { name: '100 nodes, 64 in flight', shape: SMALL, inFlight: 64 },
  { name: '100,000 wide', shape: WIDE },
  { name: '100 branches, 1,000 deep', shape: { branches: 100, depth: 1000 } },
  { name: '100,000 deep', shape: { branches: 1, depth: 100_000 } },
  { name: 'The root of 100,000', shape: WIDE, ids: [ROOT] },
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
  for (const { name, shape, inFlight = 1, ids = leavesOf(shape) } of WORKS) {
    const stacks = await Promise.all(STACKS.map((stack) => startStack(stack, shape, host)));
    const isQuick = shape.depth === 1 && ids.length > 1;
    for (const { time } of stacks) await time(ids, isQuick ? 64 : 1, WARM_UP_MS);
    const results = await interleaved(
      stacks.map(
        ({ time }) =>
          () =>
            time(ids, inFlight, ROUND_MS),
      ),
    );
    await Promise.all(stacks.map(({ end }) => end()));
    const times = results.map((median) => 1000 / median('perSecond'));
    const slowest = Math.max(...times.slice(2));
    printRow([name, ...times.map(duration), ...times.slice(0, 2).map((ms) => ratio(ms / slowest))]);
  }
}

/** Agent, Bridge and app, all ours beside all Neo's. */
export async function benchStacks(): Promise<void> {
  await benchStacksIn('Node', inNode);
  if (!findChromium()) return console.warn(`SKIPPED: the page. ${NO_CHROMIUM}`);
  const site = await openSite();
  await benchStacksIn('Chromium', async (plan) => {
    const page = await site.openApp(plan);
    return () => page.close();
  }).finally(() => site.close());
}
