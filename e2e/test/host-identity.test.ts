import { generateKeyPairSync, type KeyObject } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { mintToken } from '@cohabit/agent-client/node';
import { Bridge, Refusal, type Authenticate, type BridgeOptions } from '@cohabit/bridge-server';
import { portOf, stop } from '@cohabit/e2e';
import { SignJWT } from 'jose';
import { describe, expect, onTestFinished, test } from 'vitest';
import { hostOn, launchOf, mcpHost, serveHttp } from './support/mcp.js';
import { cohabit, serve } from './support/processes.js';
import { dialAgent, RawPeer } from './support/raw-peer.js';
import { failureOf, join, startApp, startBoard, startBridge } from './support/world.js';

const ISSUER = 'https://id.example.com';
const OURS = { iss: ISSUER, aud: 'bridge' };

const KEYS = {
  EdDSA: () => generateKeyPairSync('ed25519'),
  ES256: () => generateKeyPairSync('ec', { namedCurve: 'P-256' }),
  RS256: () => generateKeyPairSync('rsa', { modulusLength: 2048 }),
};

function signer(alg: keyof typeof KEYS = 'EdDSA', kid?: string) {
  const pair = KEYS[alg]();
  const sign = (claims: object = {}) =>
    new SignJWT({ sub: 'ada', role: 'agent', exp: Date.now() / 1000 + 60, ...OURS, ...claims })
      .setProtectedHeader({ alg, kid })
      .sign(pair.privateKey);
  return { ...pair, kid, sign };
}

/** Publishes whatever `keys` holds at the time. */
async function keyService(...keys: { publicKey: KeyObject; kid?: string }[]) {
  const state = { keys, fetches: 0, isDown: false };
  const server = createServer((_request, response) => {
    state.fetches++;
    const set = state.keys.map(({ publicKey, kid }) => ({
      ...publicKey.export({ format: 'jwk' }),
      kid,
    }));
    response.writeHead(state.isDown ? 503 : 200).end(JSON.stringify({ keys: set }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return Object.assign(state, { url: `http://127.0.0.1:${portOf(server)}/jwks.json` });
}

async function hosted(options: Partial<BridgeOptions>) {
  const reasons: string[] = [];
  const onEvent: BridgeOptions['onEvent'] = (event) =>
    event.type === 'refused' && reasons.push(event.reason);
  return {
    ...(await startBridge({ publicKey: undefined, localMode: false, onEvent, ...options })),
    reasons,
  };
}

const trusting = ({ url }: { url: string }) =>
  hosted({ jwks: { url, issuer: ISSUER, audience: 'bridge' } });

describe('a key set', () => {
  test("cohabit serve --jwks takes the host's tokens, and neither local apps nor the local key", async () => {
    const [ed, ec, rsa] = [signer('EdDSA', 'ed'), signer('ES256', 'ec'), signer('RS256', 'rsa')];
    const service = await keyService(ed, ec, rsa);
    const { url } = await serve([
      '--jwks',
      service.url,
      '--issuer',
      ISSUER,
      '--audience',
      'bridge',
    ]);
    const { privateKey } = ed;
    const claims = { privateKey, keyId: 'ed', issuer: ISSUER, audience: 'bridge', space: 'acme' };
    await startBoard(url, { token: await mintToken({ subject: 'board', role: 'app', ...claims }) });

    for (const { sign } of [ec, rsa]) {
      const agent = await join(url, 'ignored', {
        token: await sign({ space: 'acme', nbf: Date.now() / 1000 + 30 }),
      });
      expect([agent.agentId, agent.apps().length]).toEqual(['ada', 1]);
    }
    expect(service.fetches).toBe(1);
    expect((await new RawPeer(`${url}/?appWorkerId=a`).closed).reason).toContain('needs a token');
    expect((await failureOf(join(url))).message).toContain('not signed by a key');
  });

  test.for([
    [{ iss: 'https://other.example.com' }, `"iss" claim must be "${ISSUER}"`],
    [{ iss: undefined }, '"iss" claim'],
    [{ aud: 'cohabit' }, '"aud" claim must be "bridge"'],
    [{ exp: 1 }, 'expired'],
    [{ exp: undefined }, '"exp" claim'],
    [{ role: undefined }, '"role" claim'],
    [{ space: '' }, '"space" claim must be a string'],
    [{ exp: 1.9e12 }, 'in seconds'],
    [{ nbf: 2 ** 32 }, 'both clocks'],
    [{ document: 'plan' }, 'must be written "documents"'],
    [{ read_only: true }, 'must be written "readOnly"'],
  ] as const)('a token with %o is refused with its cause', async ([claims, cause]) => {
    const key = signer();
    const { url } = await trusting(await keyService(key));
    expect(await dialAgent(url, await key.sign(claims)).closed).toEqual({
      code: 1008,
      reason: expect.stringContaining(cause),
    });
  });

  test('a token that uses the public key as an HMAC secret is refused', async () => {
    const key = signer('RS256');
    const { url } = await trusting(await keyService(key));
    const token = await new SignJWT({ sub: 'ada', role: 'admin', exp: 2 ** 32, ...OURS })
      .setProtectedHeader({ alg: 'HS256' })
      .sign(Buffer.from(key.publicKey.export({ type: 'spki', format: 'pem' })));
    expect(await dialAgent(url, token).closed).toHaveProperty('code', 1008);
  });

  test.for(['new', undefined])(
    'a new key with the id %s works at once, and strangers cause few fetches',
    async (kid) => {
      const [old, fresh, foreign] = [
        signer('EdDSA', kid && 'old'),
        signer('EdDSA', kid),
        signer('EdDSA', 'x'),
      ];
      const service = await keyService(old);
      const { url } = await trusting(service);
      await join(url, 'ada', { token: await old.sign() });

      service.keys = [old, fresh];

      for (const { sign } of [fresh, old]) await join(url, 'ada', { token: await sign() });
      const token = await foreign.sign();
      await Promise.all(Array.from({ length: 30 }, () => dialAgent(url, token).closed));
      expect(service.fetches).toBeLessThan(10);
    },
  );

  test('while the set cannot be fetched, an app waits and the log says why', async () => {
    const key = signer();
    const service = await keyService(key);
    service.isDown = true;
    const { url, reasons } = await trusting(service);

    const starting = startApp(url, { token: () => key.sign({ role: 'app' }) });

    await expect.poll(() => reasons[0]).toContain('key set could not be fetched');
    const startedAt = performance.now();
    for (let dials = 0; dials < 2; dials++) await dialAgent(url, await key.sign()).closed;
    expect(service.fetches).toBeLessThanOrEqual(2 + (performance.now() - startedAt) / 1000);
    const env = { COHABIT_TOKEN: await key.sign() };
    expect((await cohabit(['doctor', '--url', url], { env })).stdout).toContain('Look at its log');
    service.isDown = false;
    expect((await starting).connected).toBe(true);
  });

  test("an app's token renews across a change of keys, and its locks stay", async () => {
    const [old, fresh] = [signer('EdDSA', 'old'), signer('ES256', 'new')];
    const service = await keyService(old);
    const { url } = await trusting(service);
    const expiresAt = Math.ceil(Date.now() / 1000) + 3;
    const tokens = [await old.sign({ sub: 'board', role: 'app', exp: expiresAt })];
    const changes: boolean[] = [];
    const { app } = await startBoard(url, {
      token: () => tokens.pop() ?? fresh.sign({ sub: 'board', role: 'app' }),
      onConnectionChange: (connected) => changes.push(connected),
    });
    const agent = await join(url, 'ada', { token: await old.sign() });
    await agent.claim('board', 'card-1');

    service.keys = [fresh];

    await expect.poll(() => Date.now()).toBeGreaterThan(expiresAt * 1000);
    await agent.call('board', 'get_board');
    expect([changes, app.heldLocks().length]).toEqual([[true], 1]);
  });

  test.for([
    [['--jwks', 'http://id.example.com/keys'], 'https://'],
    [['--jwks', 'http://127.0.0.1:1', '--audience', ''], 'empty'],
    [['--issuer', ISSUER], 'belong to --jwks'],
    [['--nats-prefix', 'eu'], 'belong to --nats'],
  ] as const)('cohabit serve %j is a wrong call', async ([flags, cause]) => {
    expect(await cohabit(['serve', '--port', '0', ...flags])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(cause),
    });
  });
});

test('cohabit mcp starts no local Bridge on the port of a hosted one that is away', async () => {
  const hostedBridge = await serve(['--hosted']);
  const { url } = hostedBridge;
  const host = await mcpHost(url);
  await startApp(url, { token: await mintToken({ subject: 'app', role: 'app' }) });
  await host.join('early');
  await stop(hostedBridge.child, 'SIGKILL');
  const launch = launchOf(url);
  const tenant = await hostOn({
    ...launch,
    env: { ...launch.env, COHABIT_TOKEN: await signer().sign() },
  });

  for (const each of [host, tenant])
    expect((await each.tool('join', { label: 'late' })).outcome).toBe('no_bridge');

  await serve(['--hosted', '--port', hostedBridge.port]);
});

describe('authenticate', () => {
  const authenticate: Authenticate = async ({ role, token, request }) => {
    if (request?.headers.cookie === 'session=1') return { subject: 'board', role, space: 'acme' };
    if (token === 'sk+live/1=') return { subject: 'ada', role: 'agent', space: 'acme' };
    if (token === 'viewer') return { subject: 'ada', role: 'agent', space: 'acme', readOnly: true };
    if (token === 'tab') return { subject: 'board', role: 'app', space: 'acme' };
    if (token === 'unpaid') throw new Refusal('This account is suspended.');
    if (token === 'boom') throw new Error('the database lost boom');
    return token === 'typo' ? { subject: 'ada', role: 'agent', spaces: 'acme' } : undefined;
  };

  test('it admits by a cookie or an API key, and leaves the rest to the keys', async () => {
    const { url } = await startBridge({ authenticate, localMode: false });
    const headers = { cookie: 'session=1' };
    await new RawPeer(`${url}/?appWorkerId=tab`, {
      headers,
      origin: url.replace('ws', 'http'),
    }).next('bridge_info');

    expect((await join(url, 'x', { token: 'sk+live/1=' })).apps()).toEqual([
      { id: 'tab', name: 'board' },
    ]);
    expect((await join(url, 'bob')).apps()).toEqual([]);
  });

  test("a visitor's cookie does not let in a page of another site", async () => {
    const { url } = await hosted({ authenticate, allowedOrigins: ['https://app.example.com'] });
    const dial = (origin: string) =>
      new RawPeer(`${url}/?role=agent`, { headers: { cookie: 'session=1' }, origin });

    expect((await dial('https://other.example.com').closed).reason).toContain('allowedOrigins');
    await dial('https://app.example.com').next('bridge_info');
  });

  test.for([
    { token: 'unpaid', code: 1008, told: 'suspended', logged: 'suspended' },
    { token: 'unknown', code: 1008, told: 'does not know', logged: 'does not know' },
    { token: 'boom', code: 1013, told: 'Try again', logged: 'the database lost …' },
    { token: 'typo', code: 1013, told: 'Try again', logged: '"spaces"' },
  ])('the token $token is closed with $code', async ({ token, code, told, logged }) => {
    const { url, reasons } = await hosted({ authenticate });
    expect(await dialAgent(url, token).closed).toEqual({
      code,
      reason: expect.stringContaining(told),
    });
    expect(reasons).toEqual([expect.stringContaining(logged)]);
  });

  test("over MCP, a key with less scope cannot use another's writer", async () => {
    const { url } = await hosted({ authenticate });
    await startBoard(url, { token: 'tab' });
    const endpoint = await serveHttp(url);
    const model = await (
      await hostOn({ url: endpoint, token: 'sk+live/1=' })
    ).join('model', 'board');
    const viewer = await hostOn({ url: endpoint, token: 'viewer' });

    expect((await model.read('get_board')).outcome).toBe('ok');
    expect((await viewer.tool('leave', { writer: model.writer })).outcome).toBe('writer_expired');
  });

  test('a Bridge with no way to tell who is calling is not made', () => {
    expect(() => new Bridge({})).toThrow('publicKey, jwks or authenticate');
  });
});
