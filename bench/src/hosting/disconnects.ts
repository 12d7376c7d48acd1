import { interleaved, quantile } from '../measure.js';
import { duration, figure, printRow, startTable } from '../table.js';
import { end, forkNode, type Node } from './nodes.js';
import { APPS, hears, inBatches, spaceOf, SPACES, tenantPeer } from './tenants.js';

const LEAVERS = 300;
/** So that the heartbeats of the other apps are not counted with it. */
const NO_HEARTBEATS = { HEARTBEAT_MS: '3600000' };

export async function benchDisconnects(): Promise<void> {
  const [quiet, crowded] = await Promise.all([forkNode(NO_HEARTBEATS), forkNode(NO_HEARTBEATS)]);
  const few = await inBatches(APPS / SPACES, () => tenantPeer(quiet.url, 'app', spaceOf(0)));
  const many = await inBatches(APPS, (index) => tenantPeer(crowded.url, 'app', spaceOf(index)));
  startTable('One disconnect, in a space with ten apps', [
    'Who leaves',
    'Apps on the Bridge',
    'Until the others hear',
    'Bridge CPU',
  ]);
  for (const role of ['app', 'agent'] as const) {
    const results = await interleaved(
      [quiet, crowded].map((node) => () => leaveOneByOne(node, role)),
    );
    for (const [index, median] of results.entries()) {
      const start = index === 0 ? [`An ${role}`, figure(few.length)] : ['', figure(many.length)];
      printRow([...start, duration(median('ms')), duration(median('cpuMs'))]);
    }
  }
  await end([quiet, crowded], [...few, ...many]);
}

async function leaveOneByOne(
  { url, api }: Node,
  role: 'app' | 'agent',
): Promise<{ ms: number; cpuMs: number }> {
  const witness = await tenantPeer(url, 'agent', spaceOf(0));
  const times: number[] = [];
  let cpuUs = 0;
  while (times.length < LEAVERS) {
    const leavers = await inBatches(10, () => tenantPeer(url, role, spaceOf(0)));
    await api.counts();
    cpuUs -= await api.cpuMicroseconds();
    for (const leaver of leavers) {
      const start = performance.now();
      const closed = new Promise((resolve) => leaver.once('close', resolve).close());
      await hears(witness, `${role}_disconnected`);
      times.push(performance.now() - start);
      await closed;
    }
    cpuUs += await api.cpuMicroseconds();
  }
  witness.close();
  return { ms: quantile(times, 0.5), cpuMs: cpuUs / LEAVERS / 1000 };
}
