import { parseArgs } from 'node:util';
import { fetchNeo, NEO_VERSION } from '@cohabit/e2e';
import { benchCoordination } from './coordination.js';
import { benchCoordinationBySocket } from './coordination-by-socket.js';
import { benchCrowd } from './crowd.js';
import { benchFlatness } from './flatness.js';
import { benchGuard } from './guard.js';
import { benchInterfaces } from './interfaces.js';
import { MACHINE, useScratchHome } from './machine.js';
import { benchMcpIntoPage } from './mcp/into-page.js';
import { benchRelays } from './relays/index.js';
import { benchWatching } from './relays/watching.js';
import { benchStacks } from './stacks/index.js';

const { values, positionals } = parseArgs({
  options: { plot: { type: 'string' } },
  allowPositionals: true,
});

const PARTS = new Map<string, (() => Promise<void>)[]>([
  ['relays', [() => benchRelays(values.plot)]],
  ['stacks', [benchStacks]],
  ['mcp', [benchMcpIntoPage]],
  ['crowd', [benchCrowd, benchCoordinationBySocket]],
  ['records', [benchWatching]],
  ['locks', [benchGuard, benchFlatness, benchCoordination]],
  ['interfaces', [benchInterfaces]],
]);

const unknown = positionals.find((name) => !PARTS.has(name));
if (unknown !== undefined) {
  console.error(`There is no part "${unknown}". Name some of: ${[...PARTS.keys()].join(', ')}.`);
  process.exit(2);
}

useScratchHome();
fetchNeo();
console.log(`${MACHINE}, neo.mjs ${NEO_VERSION}. Ratios above 1 are in our favour.`);
for (const name of positionals.length > 0 ? positionals : PARTS.keys())
  for (const bench of PARTS.get(name) ?? []) await bench();
