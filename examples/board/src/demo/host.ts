import { once } from 'node:events';
import { createServer } from 'node:http';
import { fileURLToPath } from 'node:url';
import type { Bridge } from '@cohabit/bridge-server';
import sirv from 'sirv';

const HOST = '127.0.0.1';

export interface Host {
  pageUrl: string;
  bridgeUrl: string;
  port: number;
  close(): Promise<void>;
}

/** Serves the page and the Bridge on one port: the preferred one, or any if that is taken. */
export async function host(bridge: Bridge, preferredPort: number): Promise<Host> {
  const pageFolder = fileURLToPath(new URL('../site', import.meta.url));
  const server = createServer(sirv(pageFolder));
  bridge.attach(server);
  const listen = (port: number): Promise<unknown> => once(server.listen(port, HOST), 'listening');
  await listen(preferredPort).catch(() => listen(0));

  const address = server.address();
  const port = typeof address === 'object' && address ? address.port : preferredPort;
  return {
    pageUrl: `http://${HOST}:${port}/`,
    bridgeUrl: `ws://${HOST}:${port}`,
    port,
    async close() {
      await bridge.close();
      server.close().closeAllConnections();
    },
  };
}
