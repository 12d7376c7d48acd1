import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { portOf } from '@cohabit/e2e';
import type { Client } from '@modelcontextprotocol/client';
import { METHOD } from '../stacks/apps.js';
import type { Site } from '../stacks/site.js';
import { connectClient, stdio } from './client.js';

export const RELAY_VERSION = '2.2.0';

const folder = fileURLToPath(new URL(`../../../.cache/mcp-b-${RELAY_VERSION}`, import.meta.url));
const RELAY = 'node_modules/@mcp-b/webmcp-local-relay/dist';

/** On demand, as Neo is, so that nobody else installs it. */
function fetchRelay(): void {
  if (existsSync(join(folder, 'package-lock.json'))) return;
  const packages = ['webmcp-local-relay', 'global'].map(
    (name) => `@mcp-b/${name}@${RELAY_VERSION}`,
  );
  const flags = ['--ignore-scripts', '--no-audit', '--loglevel=error'];
  execFileSync('npm', ['install', '--prefix', folder, ...flags, ...packages]);
}

/** The page of its README, with the handler of our own. */
const pageFor = (port: number): string => `<title>ready</title><body>
<script src="node_modules/@mcp-b/global/dist/index.iife.js"></script>
<script>
  const titles = new Map();
  navigator.modelContext.registerTool({
    name: '${METHOD}',
    description: 'Sets the title of a node.',
    inputSchema: { type: 'object', properties: { id: { type: 'string' }, properties: { type: 'object' } } },
    execute({ id, properties }) {
      titles.set(id, properties.title);
      return { content: [{ type: 'text', text: JSON.stringify({ success: true }) }] };
    },
  });
</script>
<script src="${RELAY}/browser/embed.js" data-relay-port="${port}"></script>`;

async function freePort(): Promise<number> {
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const port = portOf(server);
  await once(server.close(), 'close');
  return port;
}

function relayCommand(port: number, origin: string): string[] {
  return [join(folder, RELAY, 'cli.js'), '--port', String(port), '--widget-origin', origin];
}

/** `@mcp-b/webmcp-local-relay` with one page connected. */
export async function openLocalRelay(
  site: Site,
): Promise<{ client: Client; close(): Promise<void> }> {
  fetchRelay();
  const port = await freePort();
  writeFileSync(join(folder, 'index.html'), pageFor(port));
  site.mount('relay', folder);
  const client = await connectClient(stdio(...relayCommand(port, site.origin)));
  const closePage = await site.browser.open(`${site.origin}/relay/`);
  while (!(await client.listTools()).tools.some(({ name }) => name === METHOD)) await sleep(50);
  // The page first, or it would search other ports for a relay.
  return { client, close: () => closePage().then(() => client.close()) };
}
