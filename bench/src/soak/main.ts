import { forkRemote, type Remote } from '@cohabit/e2e';
import { MACHINE, useScratchHome } from '../machine.js';
import { figure, printRow, startTable } from '../table.js';
import type { SoakedAgents, Tally } from './agents.js';
import type { SoakedApps } from './apps.js';
import type { SoakedBridge } from './bridge.js';

const HEAP_MB = 256;
const MIB = 1024 * 1024;
const ROUND_MS = 30_000;
/** The share by which the last third's live memory may exceed the middle third's. */
const MAX_GROWTH = 0.05;
const NAMES = ['Bridge', 'Apps', 'Agents'];

const seconds = Number(process.argv[2] ?? 600);
if (!(seconds > 0)) throw new RangeError('Give the length in seconds: npm run soak -- 60');
const rounds = Math.ceil((seconds * 1000) / ROUND_MS);

function fork<Api extends object>(name: string): Promise<Remote<Api>> {
  const env = { NODE_OPTIONS: `--max-old-space-size=${HEAP_MB}` };
  return forkRemote<Api>(new URL(`${name}.js`, import.meta.url), env);
}

useScratchHome();
const bridge = await fork<SoakedBridge>('bridge');
const apps = await fork<SoakedApps>('apps');
const agents = await fork<SoakedAgents>('agents');
const processes = [bridge, apps, agents];
void Promise.race(processes.map(({ crashed }) => crashed)).then((log) => {
  throw new Error(`A process crashed:\n${log}`);
});
const url = await bridge.api.listen();
await apps.api.connect(url);

const faults: string[] = [];
const live: number[][] = [];
let tally: Tally | undefined;
console.log(`${MACHINE}. Each process has a heap of ${HEAP_MB} MB.`);
startTable('Soak', [
  'Round',
  'Calls',
  'Connections',
  ...NAMES.map((name) => `${name}: live, resident MiB`),
]);
for (let round = 1; round <= rounds; round++) {
  tally = await agents.api.run(url, (seconds * 1000) / rounds);
  const { total, counts } = await apps.api.state();
  const { calls, unsentBytes } = await bridge.api.counts();
  if (total !== tally.total) faults.push(`The app counts ${total}, and the agents ${tally.total}.`);
  if (counts.locks || counts.writes || calls || unsentBytes)
    faults.push(`Something is left: ${JSON.stringify({ ...counts, calls, unsentBytes })}`);

  const memories = await Promise.all(processes.map(({ api }) => api.memory()));
  live.push(memories.map(({ liveBytes }) => liveBytes));
  const { agent_connected: ofAgents = 0, app_connected: ofApps = 0 } = await bridge.api.events();
  printRow([
    ...[round, tally.calls, ofAgents + ofApps].map((count) => count.toLocaleString('en')),
    ...memories.map(
      (each) => `${figure(each.liveBytes / MIB)}, ${figure(each.residentBytes / MIB)}`,
    ),
  ]);
}

// Over fewer rounds, chance moves a mean by more than that.
const third = rounds >= 15 ? Math.floor(rounds / 3) : 0;
for (const [index, name] of third > 0 ? NAMES.entries() : []) {
  const mean = (samples: number[][]): number =>
    samples.reduce((sum, sample) => sum + (sample[index] ?? 0), 0) / third;
  const middle = mean(live.slice(-2 * third, -third));
  const growth = mean(live.slice(-third)) - middle;
  console.log(`${name}: ${figure(growth / MIB)} MiB from the middle third to the last.`);
  if (growth > middle * MAX_GROWTH) faults.push(`${name}: memory grows.`);
}
const { deaf = 0, refused = 0 } = await bridge.api.events();
console.log(`${deaf} agents were closed for not reading, and ${refused} dials refused.`);
faults.push(...(tally?.wrong ?? []));
console.log(faults.length > 0 ? faults.join('\n') : 'No wrong answer.');
process.exitCode = faults.length > 0 ? 1 : 0;
await Promise.all(processes.map(({ kill }) => kill()));
