import { loadLocalKey } from '@cohabit/agent-client/node';
import { fetchNeo, forkNeoBridge, forkRemote, NEO_VERSION } from '@cohabit/e2e';
import type { BridgeProcess, Remote } from '@cohabit/e2e';
import { benchCoordination } from './coordination.js';
import { benchFlatness } from './flatness.js';
import { benchGuard } from './guard.js';
import { benchInterfaces } from './interfaces.js';
import { MACHINE, useScratchHome } from './machine.js';
import { connectClients, connectPlainPeers } from './peers.js';
import { benchRoundTrips, type Contender } from './round-trips.js';
import { benchUnderStress } from './under-stress.js';
import { benchWatching } from './watching.js';

async function contender(name: string, bridge: Remote<BridgeProcess>): Promise<Contender> {
  return { ...bridge, name, url: await bridge.api.listen(0) };
}

useScratchHome();
fetchNeo();
const pem = String(loadLocalKey().publicKey.export({ type: 'spki', format: 'pem' }));
const bridges = [
  await contender('Cohabit', await forkRemote(new URL('bridge-process.js', import.meta.url))),
  await contender('Neo', await forkNeoBridge(pem)),
];

console.log(`${MACHINE}, neo.mjs ${NEO_VERSION}. Ratios above 1 are in our favour.`);
await benchRoundTrips('Round trips of plain JSON peers', bridges, connectPlainPeers);
await benchRoundTrips('Guarded writes of our two clients', bridges, connectClients);
await benchUnderStress(bridges);
await Promise.all(bridges.map((bridge) => bridge.kill()));
await benchWatching();
await benchGuard();
await benchFlatness();
await benchCoordination();
await benchInterfaces();
