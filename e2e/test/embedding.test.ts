import { once } from 'node:events';
import { createServer } from 'node:http';
import { networkInterfaces } from 'node:os';
import { loadLocalKey } from '@cohabit/agent-client/node';
import { Bridge } from '@cohabit/bridge-server';
import { portOf } from '@cohabit/e2e';
import { expect, onTestFinished, test } from 'vitest';
import { WebSocketServer } from 'ws';
import { RawPeer } from './support/raw-peer.js';
import { failureOf, join, occupyPort, startBoard, startBridge } from './support/world.js';

async function startSite() {
  const server = createServer((_request, response) => response.end('the site'));
  const bridge = new Bridge({ publicKey: loadLocalKey().publicKey, localMode: true });
  bridge.attach(server, { path: '/cohabit' });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(async () => {
    await bridge.close();
    server.close().closeAllConnections();
  });
  return { server, bridge, origin: `http://127.0.0.1:${portOf(server)}` };
}

test("an attached Bridge serves its path, and leaves the server's other traffic alone", async () => {
  const { server, origin } = await startSite();
  const hotReload = new WebSocketServer({ noServer: true });
  server.on('upgrade', (request, stream, head) => {
    if (request.url !== '/hot') return;
    hotReload.handleUpgrade(request, stream, head, (socket) => socket.send('{"type":"reload"}'));
  });

  await startBoard(`${origin}/cohabit`);
  const agent = await join(`${origin}/cohabit/`);

  expect(await agent.call('board', 'get_board')).toHaveProperty('columns');
  expect(await new RawPeer(`${origin}/hot`).next('reload')).toEqual({ type: 'reload' });
  expect(await (await fetch(origin)).text()).toBe('the site');
});

test('a dial to a path that nobody serves fails instead of hanging', async () => {
  const { origin } = await startSite();
  const error = await failureOf(join(`${origin}/wrong`));
  expect(error).toMatchObject({ reason: 'no_bridge', message: expect.stringMatching(/404.*path/) });
});

test('closing the Bridge ends its connections, and leaves the server as it was', async () => {
  const { server, bridge, origin } = await startSite();
  const { app } = await startBoard(`${origin}/cohabit`);
  await (
    await join(`${origin}/cohabit`)
  ).call('board', 'rename_card', { id: 'card-1', title: 'x' });

  await Promise.all([bridge.close(), bridge.close()]);

  await expect.poll(() => app.connected).toBe(false);
  expect(app.heldLocks()).toEqual([]);
  expect(server.listenerCount('upgrade')).toBe(0);
  expect(await (await fetch(origin)).text()).toBe('the site');
});

test('closing a Bridge that is about to listen leaves the port free', async () => {
  const { port, release } = await occupyPort();
  await release();
  const bridge = new Bridge({ publicKey: loadLocalKey().publicKey });

  const [error] = await Promise.all([failureOf(bridge.listen({ port })), bridge.close()]);

  expect(error.message).toMatch(/is closed/);
  expect(await startBridge({}, port)).toHaveProperty('port', port);
});

const addresses = Object.values(networkInterfaces()).flatMap((list) => list ?? []);
const hasIpv6 = addresses.some(({ address }) => address === '::1');

test.for(['localhost', '127.0.0.1', ...(hasIpv6 ? ['[::1]'] : [])])(
  'its own listener answers at %s',
  async (host) => {
    const { port } = await startBridge();
    expect((await startBoard(`ws://${host}:${port}`)).app.connected).toBe(true);
  },
);

test('a browser that opens its address is told what it is', async () => {
  const response = await fetch(`http://127.0.0.1:${(await startBridge()).port}`);
  expect([response.status, await response.text()]).toEqual([
    426,
    expect.stringContaining('Bridge'),
  ]);
});
