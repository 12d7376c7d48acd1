import { writeFileSync } from 'node:fs';
import { connectClients, connectPlainPeers } from './peers.js';
import { plot } from './plot.js';
import { startCohabit, startNats, startNeo, startSocketIo, type Relay } from './relays.js';
import { benchRoundTrips } from './round-trips.js';
import { benchUnderStress } from './under-stress.js';

const end = (relays: Relay[]): Promise<unknown> => Promise.all(relays.map((each) => each.kill()));

export async function benchRelays(plotFile: string | undefined): Promise<void> {
  const all = [
    await startCohabit(),
    await startNeo(),
    await startSocketIo(),
    ...(await startNats()),
  ];
  const panels = await benchRoundTrips('Round trips of plain JSON peers', all, connectPlainPeers);
  await end(all);
  if (plotFile)
    writeFileSync(plotFile, plot('CPU time per round trip (shorter is better)', panels));

  // New ones, so that their memory is not what the large replies left.
  const bridges = [await startCohabit(), await startNeo()];
  await benchRoundTrips('Round trips of our two clients', bridges, connectClients);
  await benchUnderStress(bridges);
  await end(bridges);
}
