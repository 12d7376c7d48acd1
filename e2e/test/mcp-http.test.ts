import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { request } from 'node:http';
import { networkInterfaces } from 'node:os';
import { mintToken } from '@cohabit/agent-client/node';
import { CohabitMcp } from '@cohabit/mcp-server';
import { expect, onTestFinished, test, vi } from 'vitest';
import { hostOn, serveHttp } from './support/mcp.js';
import { cohabit } from './support/processes.js';
import { gate, occupyPort, startBoard, startBridge } from './support/world.js';

const RENAME = ['rename_card', { id: 'card-1', title: 'x' }] as const;

async function overHttp() {
  const bridge = await startBridge();
  const { app } = await startBoard(bridge.url);
  const mcp = new CohabitMcp({ url: bridge.url });
  onTestFinished(() => mcp.close());
  const { url } = await mcp.listen({ port: 0 });
  const hostAs = async (claims: Parameters<typeof mintToken>[0], kind?: '2025') =>
    hostOn({ url, token: await mintToken(claims) }, kind);
  return { url, app, mcp, bridge: bridge.bridge, hostAs };
}

async function post(
  url: string,
  headers: Record<string, string>,
  body = '{"jsonrpc":"2.0","id":1,"method":"tools/list"}',
) {
  const accepted = {
    'content-type': 'application/json',
    accept: 'application/json, text/event-stream',
  };
  const sent = request(url, { method: 'POST', headers: { ...accepted, ...headers } }).end(body);
  const [response] = await once(sent, 'response');
  return {
    status: response.statusCode,
    headers: response.headers,
    text: (await response.toArray()).join(''),
  };
}

const bearer = async (claims = {}) => ({
  authorization: `Bearer ${await mintToken({ subject: 'ada', ...claims })}`,
});

test('every request needs a token that the Bridge admits, and none is minted for it', async () => {
  const { url, bridge } = await overHttp();
  const { privateKey } = generateKeyPairSync('ed25519');
  const refused = [
    {},
    { authorization: 'Bearer a b' },
    await bearer({ privateKey }),
    await bearer({ ttlMs: -5000 }),
    await bearer({ role: 'app' }),
  ];
  for (const headers of refused) {
    expect(await post(url, headers)).toMatchObject({
      status: 401,
      headers: { 'www-authenticate': expect.stringContaining('Bearer') },
      text: expect.stringContaining('token'),
    });
  }
  expect(await post(url, await bearer())).toMatchObject({
    status: 200,
    text: expect.stringContaining('"join"'),
  });
  expect((await post(url, await bearer(), '{')).status).toBe(400);

  await bridge.close();
  expect(await post(url, await bearer({ subject: 'late' }))).toMatchObject({
    status: 503,
    text: expect.stringContaining('no_bridge'),
  });
});

test('a page of another origin, and a foreign Host, are refused', async () => {
  const { url } = await overHttp();
  for (const foreign of [{ origin: 'https://elsewhere.test' }, { host: 'elsewhere.test' }])
    expect((await post(url, { ...(await bearer()), ...foreign })).status).toBe(403);
});

const hasIpv6 = Object.values(networkInterfaces())
  .flat()
  .some((each) => each?.address === '::1');

test.for(['localhost', '127.0.0.1', ...(hasIpv6 ? ['[::1]'] : [])])(
  'the server and its Bridge are both reached at %s',
  async (host) => {
    const { port } = await startBridge();
    await startBoard(`ws://${host}:${port}`);
    const url = (await serveHttp(`ws://${host}:${port}`)).replace('127.0.0.1', host);
    const ada = await (
      await hostOn({ url, token: await mintToken({ subject: 'ada' }) })
    ).join('ada', 'board');
    expect((await ada.write(...RENAME)).outcome).toBe('ok');
  },
);

test("a handle belongs to the token's identity and scope, and its label only adds to the name", async () => {
  const { app, hostAs } = await overHttp();
  const { writer, write } = await (await hostAs({ subject: 'ada' })).join('bob', 'board');
  await write(...RENAME);
  expect(app.heldLocks()).toMatchObject([{ agentId: 'ada', label: 'bob' }]);

  const outcomeAs = async (claims: Parameters<typeof hostAs>[0]) =>
    (await (await hostAs(claims)).tool('release', { writer, app: 'board' })).outcome;
  for (const other of [
    { subject: 'bob' },
    { readOnly: true },
    { space: 'other' },
    { apps: ['board'] },
  ])
    expect(await outcomeAs({ subject: 'ada', ...other })).toBe('writer_expired');
  expect(await outcomeAs({ subject: 'ada', ttlMs: 999_000 })).toBe('ok');
});

test('a read-only token reads, and is refused all else', async () => {
  const { hostAs } = await overHttp();
  const ada = await (await hostAs({ subject: 'ada', readOnly: true })).join('ada', 'board');
  expect((await ada.read('get_board')).outcome).toBe('ok');
  for (const refused of [
    ada.write(...RENAME),
    ada.use('claim', { targets: 'all' }),
    ada.use('undo'),
  ])
    expect((await refused).outcome).toBe('forbidden');
});

test('a writer outlives its first token if a newer one comes with its handle, and ends if not', async () => {
  const { app, hostAs } = await overHttp();
  const brief = await hostAs({ subject: 'ada', ttlMs: 7000 });
  const [renewed, forgotten] = [
    await brief.join('renewed', 'board'),
    await brief.join('forgotten', 'board'),
  ];
  await forgotten.write(...RENAME);
  const lasting = await hostAs({ subject: 'ada' });
  const claim = ({ writer }: typeof renewed) =>
    lasting.tool('claim', { writer, app: 'board', targets: 'card-2' });
  await claim(renewed);
  await renewed.read('get_board');

  await expect.poll(() => app.heldLocks()).toMatchObject([{ label: 'renewed' }]);
  expect((await claim(renewed)).json().locks).toHaveLength(1);
});

test('a handle ends after 30 idle minutes, and not while it is in use', async () => {
  const { app, hostAs } = await overHttp();
  const host = await hostAs({ subject: 'ada' });
  const timers = vi.spyOn(globalThis, 'setTimeout');
  onTestFinished(() => timers.mockRestore());
  const ada = await host.join('ada', 'board');
  const [becomeIdle] = timers.mock.calls.find(([, ms]) => ms === 30 * 60_000) ?? [];
  const [started, finish] = [gate(), gate()];
  app.read('slow', { run: () => (started.open(), finish.opened) });
  await ada.write(...RENAME);

  const reading = ada.read('slow');
  await started.opened;
  becomeIdle?.();
  finish.open();
  expect((await reading).outcome).toBe('ok');

  becomeIdle?.();
  expect((await ada.read('get_board')).outcome).toBe('writer_expired');
  await expect.poll(() => app.heldLocks()).toEqual([]);
});

test('a cancel stops only its own call, among 2025 clients that share a token and request ids', async () => {
  const { url, app } = await overHttp();
  const token = await mintToken({ subject: 'ada' });
  const signals = new Map<unknown, AbortSignal>();
  const finish = gate();
  app.read('wait', {
    run: ({ who }, _context, { signal }) => (signals.set(who, signal), finish.opened),
  });
  const controller = new AbortController();
  const calls = ['quitter', 'stayer'].map(async (who) => {
    const subagent = await (await hostOn({ url, token }, '2025')).join(who, 'board');
    const options = who === 'quitter' ? { signal: controller.signal } : {};
    return subagent.use('read', { method: 'wait', params: { who } }, options).then(
      ({ outcome }) => outcome,
      () => 'given up',
    );
  });
  await expect.poll(() => signals.size).toBe(2);

  controller.abort();
  await expect.poll(() => signals.get('quitter')?.aborted).toBe(true);
  finish.open();
  expect(await Promise.all(calls)).toEqual(['given up', 'ok']);
});

test('a port in use is named, with the flag', async () => {
  const [{ port }, { url }] = [await occupyPort(), await startBridge()];
  const { code, stderr } = await cohabit(['mcp', '--http', String(port), '--url', url]);
  expect([code, stderr]).toEqual([1, expect.stringMatching(`${port} is in use.*--http`)]);
});
