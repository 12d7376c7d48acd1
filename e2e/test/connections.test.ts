import { once } from 'node:events';
import { connect } from 'node:net';
import { AgentClient } from '@cohabit/agent-client';
import { loadLocalKey, mintToken } from '@cohabit/agent-client/node';
import { Bridge } from '@cohabit/bridge-server';
import { expect, onTestFinished, test, vi } from 'vitest';
import { cohabit, serve } from './support/processes.js';
import { dialAgent, rawAgent, rawApp } from './support/raw-peer.js';
import { failureOf, join, newApp, startBridge } from './support/world.js';

const UPGRADE = `GET /?role=agent HTTP/1.1\r\nHost: localhost\r\nConnection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\nSec-WebSocket-Key: ${'A'.repeat(22)}==\r\n`;

async function stranger(port: number, text = '') {
  const socket = connect({ port, host: '127.0.0.1', allowHalfOpen: true }).on('error', () => {});
  onTestFinished(() => void socket.destroy());
  await once(socket.resume(), 'connect');
  socket.write(text);
  return socket;
}

test('sockets that say nothing, never finish, or stay after a refusal are dropped, and peers are not', async () => {
  const { bridge, url, port } = await startBridge({ limits: { handshakeMs: 1000 } });
  const agent = await rawAgent(url);
  const texts = ['', UPGRADE, `${UPGRADE}\r\n`, 'HEAD / HTTP/1.1\r\nHost: localhost\r\n\r\n'];
  const [, dripping] = await Promise.all(texts.map((text) => stranger(port, text)));
  const drip = setInterval(() => dripping?.write('X-More: 1\r\n'), 50);
  onTestFinished(() => clearInterval(drip));
  await expect.poll(() => bridge.counts().handshakes).toBeGreaterThan(0);

  await expect.poll(() => bridge.counts()).toMatchObject({ handshakes: 0, connections: 1 });
  await agent.drain();
});

test('silent sockets keep nobody out: the oldest makes room', async () => {
  const { bridge, url, port } = await startBridge({
    limits: { maxHandshakes: 3, handshakeMs: 60_000 },
  });
  const strangers = [await stranger(port), await stranger(port), await stranger(port)];
  await expect.poll(() => bridge.counts().handshakes).toBe(3);

  await join(url);

  await expect
    .poll(() => strangers.map(({ readableEnded }) => readableEnded))
    .toEqual([true, false, false]);
});

test('past maxConnections an agent is told so, and an app waits for room', async () => {
  const { url } = await startBridge({ limits: { maxConnections: 2 } });
  const [first] = [await join(url), await rawApp(url)];
  const onError = vi.fn();
  const connecting = newApp(url, { onError }).connect();

  const refusal = {
    reason: 'overloaded',
    message: expect.stringMatching(/limit of 2 connections/),
  };
  expect(await failureOf(AgentClient.connect({ url }))).toMatchObject(refusal);
  await expect.poll(() => onError.mock.calls).toMatchObject([[refusal]]);

  await first.close();
  await connecting;
});

test('one agentId cannot take all connections', async () => {
  const { url } = await startBridge({ limits: { maxConnectionsPerAgent: 2 } });
  for (const subject of ['ada', 'ada', 'bob']) await rawAgent(url, subject);
  await rawAgent(url, 'ada', { space: 'elsewhere' });

  expect(await dialAgent(url, await mintToken({ subject: 'ada' })).closed).toEqual({
    code: 1013,
    reason: expect.stringContaining('maxConnectionsPerAgent'),
  });
});

test.for([2, 3])(
  'a silent peer is dropped after %i missed heartbeats, and not before',
  async (maxMissedHeartbeats) => {
    const bridge = new Bridge({
      publicKey: loadLocalKey().publicKey,
      limits: { maxMissedHeartbeats },
    });
    vi.useFakeTimers();
    onTestFinished(() => void vi.useRealTimers());
    const socket = { send() {}, close: vi.fn(), ping: vi.fn() };
    bridge.registerAgent(socket, { subject: 'ada', role: 'agent' });

    vi.advanceTimersByTime((maxMissedHeartbeats + 1) * 10_000 - 1);
    expect([socket.ping.mock.calls.length, socket.close.mock.calls]).toEqual([
      maxMissedHeartbeats,
      [],
    ]);
    vi.advanceTimersByTime(1);
    expect(socket.close.mock.calls).toEqual([[4000, expect.stringMatching(/heartbeats/)]]);
  },
);

test('a late agent is told what an app announced, as far as it fits, and nothing outdated', async () => {
  const { url } = await startBridge({ limits: { maxCachedBytesPerApp: 1000 } });
  const app = await rawApp(url);
  const opened = (windowId: number) => ({
    method: 'window_connected',
    params: { windowId, title: 'x'.repeat(300) },
  });
  app.send({ type: 'read_methods', names: ['old'] });
  app.send({ type: 'read_methods', names: ['x'.repeat(1000)] });
  for (const windowId of [1, 2, 3]) app.send(opened(windowId));
  app.send({ method: 'window_disconnected', params: { windowId: 1 } });
  app.send(opened(4));
  await app.drain();

  const agent = await rawAgent(url);

  expect(agent.ofType('read_methods')).toEqual([]);
  expect(agent.ofType('app_message').map(({ message }) => message.params.windowId)).toEqual([2, 4]);
});

test.for([
  [2, 1],
  [1, 0],
])(
  'with maxRememberedApps %i, the older of two hears of %i departed writers',
  async ([maxRememberedApps, notices]) => {
    const { url } = await startBridge({ limits: { maxRememberedApps } });
    const [older, agent] = [await rawApp(url, 'older'), await rawAgent(url)];
    agent.call('older', 1, 'write');
    await older.next('agent_message');
    for (const peer of [older, agent, await rawApp(url, 'newer')]) await peer.close();

    const back = await rawApp(url, 'older');
    await back.drain();

    expect(back.ofType('agent_disconnected')).toHaveLength(notices ?? -1);
  },
);

test('a limit that does not exist, or cannot hold, is named', async () => {
  const withLimits = (limits: object) => () =>
    new Bridge({ publicKey: loadLocalKey().publicKey, limits });
  expect(withLimits({ maxCalls: 1 })).toThrow(/no limit "maxCalls".*maxCallsPerAgent/);
  expect(withLimits({ drainMs: '5' })).toThrow(/drainMs is the text "5"/);
  expect(withLimits({ maxMissedHeartbeats: 1 })).toThrow(/from 2 to/);
  expect(withLimits({ maxNesting: 1e6 })).toThrow(/from 1 to 2000/);
  for (const [flag, cause] of [
    ['maxCalls=1', /no limit "maxCalls"/],
    ['drainMs', /NAME=VALUE/],
    ['drainMs=5s', /whole number/],
  ] as const)
    expect(await cohabit(['serve', '--port', '0', '--limit', flag])).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(cause),
    });
});

test('serve takes limits by name', async () => {
  const { url } = await serve(['--limit', 'maxFrameBytes=1000', '--limit', 'max-connections=1']);
  expect((await join(url)).bridgeInfo?.maxFrameBytes).toBe(1000);
  expect((await failureOf(join(url))).reason).toBe('overloaded');
});
