import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import { fileURLToPath } from 'node:url';
import { loadLocalKey, revocationsDir } from '@cohabit/agent-client/node';
import { Bridge } from '@cohabit/bridge-server';
import { consolePage } from '@cohabit/console';
import sirv from 'sirv';
import { joinAs } from './story.js';

const HOST = '127.0.0.1';

export interface Host {
  pageUrl: string;
  bridgeUrl: string;
  close(): Promise<void>;
}

/**
 * Serves the page and a Bridge on the preferred port. If a Bridge has that port, as one that an MCP
 * host started does, the page joins it. If something else has, any free port will do.
 */
export async function host(preferredPort: number): Promise<Host> {
  const site = sirv(fileURLToPath(new URL('../site', import.meta.url)));
  let bridge: Bridge | undefined;
  const server = createServer((request, response) => {
    if (!bridge?.handleHttp(request, response)) site(request, response);
  });
  const listen = (port: number): Promise<unknown> => once(server.listen(port, HOST), 'listening');
  const isShared = await listen(preferredPort).then(
    () => false,
    async () => (await listen(0), hasBridge(preferredPort)),
  );
  if (!isShared) {
    const { publicKey } = loadLocalKey();
    bridge = new Bridge({
      publicKey,
      localMode: true,
      revocationsDir: revocationsDir(),
      consolePage,
    });
    bridge.attach(server);
  }

  const port = portOf(server);
  return {
    pageUrl: `http://${HOST}:${port}/${isShared ? `?port=${preferredPort}` : ''}`,
    bridgeUrl: `ws://${HOST}:${isShared ? preferredPort : port}`,
    async close() {
      await bridge?.close();
      server.close().closeAllConnections();
    },
  };
}

function hasBridge(port: number): Promise<boolean> {
  return joinAs('director', `ws://${HOST}:${port}`).then(
    (agent) => agent.close().then(() => true),
    () => false,
  );
}

function portOf(server: Server): number {
  const address = server.address();
  return typeof address === 'object' && address ? address.port : 0;
}
