import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { DEFAULT_HOST } from '@cohabit/envelope-protocol';
import open from 'open';

const BROWSER_START_MS = 30_000;

/**
 * Gives whether a browser came. Every user of a machine can read a command line, so the browser is
 * given an address that redirects once, and not the secret link itself.
 */
export async function openInBrowser(link: string): Promise<boolean> {
  const path = `/${randomUUID()}`;
  const server = createServer();
  await once(server.listen(0, DEFAULT_HOST), 'listening');
  const address = server.address();
  const port = typeof address === 'object' ? address?.port : undefined;

  const hasCome = await new Promise<boolean>((resolve) => {
    let isUsed = false;
    server.on('request', ({ url }, response) => {
      if (url !== path || isUsed) return void response.writeHead(404).end();
      isUsed = true;
      response.writeHead(303, { location: link, 'cache-control': 'no-store' });
      response.end(() => resolve(true));
    });
    setTimeout(resolve, BROWSER_START_MS, false).unref();
    open(`http://${DEFAULT_HOST}:${port}${path}`).then(
      (opener) => opener.on('exit', (code) => code && resolve(false)),
      () => resolve(false),
    );
  });
  server.close().closeAllConnections();
  return hasCome;
}
