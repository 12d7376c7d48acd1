import { generateKeyPairSync } from 'node:crypto';
import { AgentClient } from '@cohabit/agent-client';
import { loadLocalKey, mintToken } from '@cohabit/agent-client/node';
import { Bridge, type BridgeEvent } from '@cohabit/bridge-server';
import { neoToken } from '@cohabit/e2e';
import { SignJWT, UnsecuredJWT } from 'jose';
import { describe, expect, test, vi } from 'vitest';
import { cableTo } from './support/cable.js';
import { dialAgent, rawAgent, rawApp, RawPeer } from './support/raw-peer.js';
import { failureOf, join, newApp, startApp, startBoard, startBridge } from './support/world.js';

const foreign = generateKeyPairSync('ed25519');
const claims = () => ({ sub: 'ada', role: 'agent', aud: 'cohabit', exp: Date.now() / 1000 + 600 });
const signed = (changes: object) =>
  new SignJWT({ ...claims(), ...changes })
    .setProtectedHeader({ alg: 'EdDSA' })
    .sign(loadLocalKey().privateKey);

async function expectRefused(peer: RawPeer, cause: RegExp) {
  expect(await peer.closed).toEqual({ code: 1008, reason: expect.stringMatching(cause) });
  expect(peer.frames).toEqual([]);
}

describe('agent tokens', () => {
  const badTokens: [string, () => Promise<string> | string, RegExp][] = [
    ['garbage', () => 'garbage', /not a JWT/],
    ['unsigned', () => new UnsecuredJWT(claims()).encode(), /not signed by a key/],
    ['foreign', () => mintToken({ subject: 'ada', ...foreign }), /not signed by a key/],
    ['expired', () => signed({ exp: 1 }), /expired/],
    ['endless', () => signed({ exp: undefined }), /"exp"/],
    ['for another audience', () => signed({ aud: 'other' }), /"aud"/],
    ['without a role', () => signed({ role: undefined }), /"role"/],
    ['without a subject', () => signed({ sub: '' }), /"sub"/],
    ['with a scope of the wrong type', () => signed({ readOnly: 'yes' }), /"readOnly"/],
    ["an app's", () => signed({ role: 'app' }), /app token/],
    ["Neo's, but foreign", () => neoToken('ada', foreign.privateKey), /not signed by a key/],
    ["Neo's, but expired", () => neoToken('ada', loadLocalKey().privateKey, -1), /expired/],
  ];
  test.for(badTokens)('a token that is %s is refused with its cause', async ([, make, cause]) => {
    const { url } = await startBridge();
    await expectRefused(dialAgent(url, await make()), cause);
  });

  test.for(['agent', 'test', 'admin', 'AGENT'])('role=%s does not skip the token', async (role) => {
    const { url } = await startBridge();
    await expectRefused(new RawPeer(`${url}/?role=${role}&id=ada`), /needs a token/);
  });

  test('a token works in the query, and as people paste it', async () => {
    const { url } = await startBridge();
    const token = await mintToken({ subject: 'ada' });

    const inQuery = new RawPeer(`${url}/?role=agent&token=${token}`);
    const pasted = await join(url.replace('ws:', 'http:'), 'other', {
      token: `Bearer ${token}\r\n`,
    });

    expect(await inQuery.next('bridge_info')).toHaveProperty('agentId', 'ada');
    await pasted.close();
    expect(pasted.agentId).toBe('ada');
  });

  test('COHABIT_URL and COHABIT_TOKEN are the defaults', async () => {
    vi.stubEnv('COHABIT_URL', (await startBridge()).url);
    vi.stubEnv('COHABIT_TOKEN', `${await mintToken({ subject: 'from-env' })}\n`);
    const agent = await AgentClient.connect();
    expect(agent.agentId).toBe('from-env');
    await agent.close();
  });

  test('a Bridge needs only the public key, however its PEM was saved', async () => {
    const pem = foreign.publicKey.export({ type: 'spki', format: 'pem' });
    const token = await mintToken({ subject: 'ada', ...foreign });
    for (const publicKey of [
      pem,
      `\uFEFF${pem.replaceAll('\n', '\r\n')}`,
      pem.replaceAll('\n', '\\n'),
    ]) {
      const { url } = await startBridge({ publicKey });
      expect((await join(url, 'ada', { token })).connected).toBe(true);
    }
    expect(() => new Bridge({ publicKey: [] })).toThrow(/needs a publicKey/);
    expect(() => new Bridge({ publicKey: 'nonsense' })).toThrow(/not PEM/);
  });

  test('an admin may call', async () => {
    const { url } = await startBridge();
    await startBoard(url);
    const admin = await join(url, 'root', { token: await signed({ role: 'admin' }) });
    expect(await admin.call('board', 'clear_board')).toBeNull();
  });
});

describe('expiry and renewal', () => {
  test('a connection ends when its token expires, and its locks go', async () => {
    const { url } = await startBridge();
    const { app } = await startBoard(url);
    const agent = await rawAgent(url, 'ada', { ttlMs: 2000 });
    agent.call('board', 1, 'rename_card', { id: 'card-1', title: 'x' });
    expect(await agent.nextAnswer()).toHaveProperty('result');

    expect(await agent.closed).toEqual({ code: 1008, reason: expect.stringMatching(/expired/) });
    await expect.poll(() => app.heldLocks()).toEqual([]);
  });

  test('both clients renew in-band, and keep their session and locks past the first expiry', async () => {
    const { url } = await startBridge();
    const onConnectionChange = vi.fn();
    const { app } = await startBoard(url, {
      token: () => mintToken({ subject: 'board', role: 'app', ttlMs: 3000 }),
      onConnectionChange,
    });
    const agent = await join(url, 'ada', {
      token: () => mintToken({ subject: 'ada', ttlMs: 3000 }),
    });
    const { sessionId } = agent;
    await agent.call('board', 'rename_card', { id: 'card-1', title: 'x' });

    await (
      await rawAgent(url, 'minted-later-and-never-renewed', { ttlMs: 4000 })
    ).closed;

    expect(agent.sessionId).toBe(sessionId);
    expect(onConnectionChange.mock.calls).toEqual([[true]]);
    expect(app.heldLocks()).toMatchObject([{ agentId: 'ada', sessionId, target: 'card-1' }]);
  });

  test.for([
    { sub: 'bob' },
    { role: 'admin' },
    { readOnly: false },
    { apps: ['x'] },
    { space: 'x' },
  ])('a renewal to %j is refused, and the connection lives', async (change) => {
    const { url } = await startBridge();
    const agent = await rawAgent(url, 'ada', { readOnly: true });

    agent.send({ type: 'renew_token', token: await signed({ readOnly: true, ...change }) });
    expect((await agent.next('renewal_refused')).error.data.reason).toBe('forbidden');

    agent.send({ type: 'renew_token', token: await signed({ readOnly: true }) });
    expect(await agent.next('token_renewed')).toHaveProperty('expiresInMs');
  });

  test('once a fixed token has expired, calls say so', async () => {
    const { url } = await startBridge();
    const onError = vi.fn();
    const token = await mintToken({ subject: 'ada', ttlMs: 2000 });
    const agent = await join(url, 'ada', { token, onError });

    await expect.poll(() => onError.mock.calls.length).toBe(1);

    const error = await failureOf(agent.call('board', 'get_board'));
    expect(error).toMatchObject({ reason: 'forbidden', message: expect.stringMatching(/expired/) });
  });
});

describe('scope', () => {
  test('a read-only token reads, and cannot write or ask its way out', async () => {
    const { url } = await startBridge();
    const { board } = await startBoard(url);
    const before = board.columns();
    const agent = await rawAgent(url, 'viewer', { readOnly: true });

    agent.call('board', undefined, 'clear_board');
    agent.send({ target: 'board', readOnly: false, message: { id: 1, method: 'clear_board' } });
    agent.call('board', 2, 'get_board');

    expect((await agent.nextAnswer()).error.data.reason).toBe('forbidden');
    expect((await agent.nextAnswer()).result).toEqual({ columns: before });
  });

  test('an agent may hold one call to reads', async () => {
    const { url } = await startBridge();
    await startBoard(url);
    const agent = await join(url);
    const error = await failureOf(agent.call('board', 'clear_board', {}, { readOnly: true }));
    expect(error.reason).toBe('forbidden');
    expect(await agent.call('board', 'get_board', {}, { readOnly: true })).toHaveProperty(
      'columns',
    );
  });

  test('an agent may hold all its calls to reads', async () => {
    const { url } = await startBridge();
    await startBoard(url);
    const agent = await join(url, 'ada', { readOnly: true });

    expect(await agent.call('board', 'get_board')).toHaveProperty('columns');
    const write = agent.call('board', 'clear_board', {}, { readOnly: false });
    expect((await failureOf(write)).reason).toBe('forbidden');
  });

  test('a read-only call never reaches an app that has not said it will enforce that', async () => {
    const { url } = await startBridge();
    const app = await rawApp(url);
    const agent = await rawAgent(url, 'viewer', { readOnly: true });

    agent.call('raw-app', 1, 'anything');

    expect((await agent.nextAnswer()).error.data.reason).toBe('forbidden');
    await app.drain();
    expect(app.ofType('agent_message')).toEqual([]);
  });

  test.for([{ apps: ['visible'] }, { space: 'tenant' }])(
    'a token with %j neither sees nor reaches other apps',
    async (scope) => {
      const { url } = await startBridge();
      const { app: hidden } = await startBoard(url);
      const token = await mintToken({ subject: 'visible', role: 'app', space: scope.space });
      const visible = await startApp(url, { token });
      const agent = await join(url, 'ada', {
        token: await mintToken({ subject: 'ada', ...scope }),
      });

      expect(agent.apps()).toEqual([{ id: visible.id, name: 'visible' }]);
      for (const target of ['board', hidden.id]) {
        const { data } = await failureOf(agent.call(target, 'get_board'));
        expect(data).toEqual({ reason: 'app_not_found', apps: agent.apps() });
      }
    },
  );
});

describe('apps', () => {
  test('local mode is off in the library, and an app then needs an app token', async () => {
    const { url } = await startBridge({ localMode: undefined });
    await expectRefused(new RawPeer(`${url}/?appWorkerId=a`), /needs a token/);
    for (const role of ['agent', 'admin']) {
      const token = await signed({ role });
      await expectRefused(new RawPeer(`${url}/?appWorkerId=a&token=${token}`), /--role app/);
    }

    const token = await mintToken({ subject: 'named-by-token', role: 'app' });
    const app = await startApp(url, { name: 'named-by-itself', token });

    expect((await join(url)).apps()).toEqual([{ id: app.id, name: 'named-by-token' }]);
  });

  const allowedOrigins = ['HTTPS://App.Example.com:443/'];

  test.for([undefined, 'http://localhost:5173', 'http://[::1]:80', 'https://app.example.com'])(
    'local mode admits the origin %s',
    async (origin) => {
      const { url } = await startBridge({ allowedOrigins });
      expect((await rawApp(url, 'a', '', { origin })).frames).toHaveLength(1);
    },
  );

  test.for([
    [{ origin: 'https://other.example.com' }, /--allow-origin https:\/\/other.example.com/],
    [{ origin: 'http://localhost.example.com' }, /--allow-origin/],
    [{ origin: 'http://127.0.0.1.example.com' }, /--allow-origin/],
    [{ origin: 'http://app.example.com' }, /--allow-origin/],
    [{ origin: `https://${'long.'.repeat(40)}example.com` }, /--allow-origin/],
    [{ origin: 'null' }, /sandboxed/],
    [{ host: 'rebound.example.com' }, /Host is not loopback/],
    [{ 'x-forwarded-for': '127.0.0.1' }, /proxy/],
    [{ forwarded: 'for=127.0.0.1' }, /proxy/],
  ] as const)('local mode refuses the headers %j', async ([headers, cause]) => {
    const { url } = await startBridge({ allowedOrigins });
    await expectRefused(new RawPeer(`${url}/?appWorkerId=a`, { headers }), cause);
  });

  test('a bad token is not forgiven by local mode', async () => {
    const { url } = await startBridge();
    await expectRefused(new RawPeer(`${url}/?appWorkerId=a&token=garbage`), /not a JWT/);
  });

  test('a refusal that takes long to arrive is still a refusal', async () => {
    const { port } = await startBridge({ localMode: false });
    const { url } = await cableTo(port, { delayMs: 300 });

    const errors = await Promise.all([
      failureOf(newApp(url).connect()),
      failureOf(join(url, 'ada', { token: 'not.a.token' })),
    ]);

    expect(errors.map(({ reason }) => reason)).toEqual(['forbidden', 'forbidden']);
  });

  test('a refused app gets one error that names the fix, and does not dial again', async () => {
    const events: BridgeEvent[] = [];
    const { url } = await startBridge({ localMode: false, onEvent: (event) => events.push(event) });

    const error = await failureOf(newApp(url).connect());
    // Time enough for several retries, were there any.
    await (
      await rawAgent(url, 'clock', { ttlMs: 1000 })
    ).closed;

    expect(error).toMatchObject({
      reason: 'forbidden',
      message: expect.stringMatching(/--role app/),
    });
    expect(events.filter(({ type }) => type === 'refused')).toHaveLength(1);
  });
});
