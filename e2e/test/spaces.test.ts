import { mintToken } from '@cohabit/agent-client/node';
import { describe, expect, test } from 'vitest';
import { ONE_OR_THREE } from './support/cluster.js';
import { operate, watched } from './support/operator.js';
import { rawAgent, rawApp, type RawPeer } from './support/raw-peer.js';
import { failureOf, join, startBridge } from './support/world.js';

async function tenantApp(url: string, space: string, id = 'tab', query = '', subject = 'app') {
  return rawApp(url, id, `&token=${await mintToken({ subject, role: 'app', space })}${query}`);
}

async function errorsOf(agent: RawPeer) {
  await agent.drain();
  return agent.ofType('app_message').map(({ message }) => message.error?.message);
}

describe.for(ONE_OR_THREE)('on $on', ({ start }) => {
  test('nothing of what happens in a space is heard or felt in another, or in the default one', async () => {
    const nodes = await start();
    const [one, two, three] = nodes;
    const witnesses = [];
    for (const space of ['other', undefined]) {
      const app = await (space ? tenantApp(one.url, space) : rawApp(one.url, 'tab'));
      const agent = await rawAgent(two.url, 'ada', { space });
      const admin = await operate(three.url, { space });
      witnesses.push({ app, agent, admin, seen: await watched(admin) });
    }
    const peers = witnesses.flatMap(({ app, agent }) => [app, agent]);
    for (const peer of peers) await peer.drain();
    for (const peer of peers) peer.frames.length = 0;

    const space = 'secret-space';
    const twin = await tenantApp(two.url, space, 'tab', '', 'secret-app');
    await tenantApp(one.url, space, 'secret-tab');
    const [ada, admin] = [
      await rawAgent(three.url, 'ada', { space }),
      await operate(one.url, { space }),
    ];
    ada.call('tab', 1, 'secret-method');
    await twin.next('agent_message');
    twin.send({ method: 'register', params: 'secret-notice' });
    twin.send({ id: 1, result: 'secret-result' });
    await expect.poll(() => ada.ofType('app_message')).toHaveLength(2);
    await admin.pause('ada');
    expect(await admin.disconnect('ada', witnesses[0]?.agent.writer.sessionId)).toHaveProperty(
      'connections',
      0,
    );
    expect(await admin.revoke('ada')).toHaveProperty('connections', 1);
    await admin.revoke('app');
    await failureOf(join(two.url, 'ada', { space }));
    await Promise.all(nodes.map(({ bridge }) => bridge.synced()));

    for (const peer of peers) await peer.drain();
    expect(peers.flatMap(({ frames }) => frames)).toEqual([]);
    for (const witness of witnesses) {
      witness.agent.call('secret-tab', 1, 'ask');
      witness.agent.call('tab', 2, 'ask');
      await witness.app.next('agent_message');
      const { error } = await witness.agent.nextAnswer();
      expect(error.data).toEqual({
        reason: 'app_not_found',
        apps: [expect.objectContaining({ id: 'tab' })],
      });
      const status = await witness.admin.status();
      expect(status).toMatchObject({ totals: { agents: 2, apps: 1 }, paused: [], revoked: [] });
      await expect.poll(() => witness.seen.events.some(({ type }) => type === 'call')).toBe(true);
      expect(JSON.stringify(witness.seen)).not.toMatch(
        /secret-(space|app|method)|revoke|pause|refused/,
      );
    }
  });
});

test('a space at its limit of connections is told so, and another still gets in', async () => {
  const { url } = await startBridge({ limits: { maxConnectionsPerSpace: 2 } });
  const app = await tenantApp(url, 'busy');
  await join(url, 'ada', { space: 'busy' });

  const error = await failureOf(join(url, 'bob', { space: 'busy' }));

  expect(error).toMatchObject({
    reason: 'overloaded',
    message: expect.stringContaining('maxConnectionsPerSpace'),
  });
  for (const space of ['calm', undefined, undefined, undefined]) await join(url, 'bob', { space });
  await app.close();
  await join(url, 'bob', { space: 'busy' });
});

test.for([
  { limits: { maxCallsPerSpace: 8 }, query: '', cause: /Your space has 8 unanswered calls/ },
  {
    limits: { maxWaitingBytesPerSpace: 85_000 },
    query: '&answersHeartbeats=true',
    cause: /Your space has all the waiting calls/,
  },
])('with $limits, a flood is refused in its own space alone', async ({ limits, query, cause }) => {
  const { bridge, url } = await startBridge({ limits });
  const flood = async (space: string, count: number) => {
    const [app, agent] = [
      await tenantApp(url, space, 'tab', query),
      await rawAgent(url, 'ada', { space }),
    ];
    for (let id = 0; id < count; id++) agent.call('app', id, 'ask', 'x'.repeat(10_000));
    return { app, errors: await errorsOf(agent) };
  };

  const [busy, calm] = [await flood('busy', 10), await flood('calm', 8)];

  expect(busy.errors).toEqual([expect.stringMatching(cause), expect.stringMatching(cause)]);
  expect(calm.errors).toEqual([]);
  await busy.app.close();
  expect(bridge.counts().calls).toBe(8);
});

test("what apps announce is kept only up to their space's limit", async () => {
  const { url } = await startBridge({ limits: { maxCachedBytesPerSpace: 25_000 } });
  const keptOf = async (space: string, apps: number) => {
    for (let index = 0; index < apps; index++) {
      const app = await tenantApp(url, space, `tab-${index}`);
      app.send({ method: 'register', params: 'x'.repeat(10_000) });
      await app.drain();
    }
    return (await rawAgent(url, 'late', { space })).ofType('app_message').length;
  };
  expect([await keptOf('busy', 4), await keptOf('calm', 2)]).toEqual([2, 2]);
});

test('when all sockets together hold too much, the space that holds most pays', async () => {
  const { bridge } = await startBridge({ limits: { maxUnsentBytesInAll: 100_000 } });
  const closed: string[] = [];
  const tenant = (space: string, agents: number) => {
    const clogged = { send() {}, close: () => void closed.push(space), isBackedUp: () => true };
    for (let index = 0; index < agents; index++)
      bridge.registerAgent(clogged, { subject: 'ada', role: 'agent', space });
    const grant = { subject: 'app', role: 'app', space } as const;
    const app = bridge.registerApp({ send() {}, close() {} }, grant, { id: 'tab', credential: '' });
    return (bytes: number) =>
      app &&
      bridge.handleAppMessage(app, JSON.stringify({ method: 'news', params: 'x'.repeat(bytes) }));
  };
  const [calm, busy] = [tenant('calm', 1), tenant('busy', 6)];

  calm(30_000);
  busy(15_000);

  await expect.poll(() => new Set(closed)).toEqual(new Set(['busy']));
});

test('an event touches no socket of another space, and a space ends with its last peer', async () => {
  const { bridge } = await startBridge();
  const touched = new Set<string>();
  const socketOf = (space: string) => ({ send: () => void touched.add(space), close() {} });
  const peers = Array.from({ length: 200 }, (_, index) => `space-${index}`).flatMap((space) => [
    bridge.registerAgent(socketOf(space), { subject: 'ada', role: 'agent', space }),
    bridge.registerApp(
      socketOf(space),
      { subject: 'app', role: 'app', space },
      { id: 'tab', credential: '' },
    ),
  ]);
  touched.clear();

  peers[0]?.end();

  expect([...touched]).toEqual(['space-0']);
  for (const peer of peers) peer?.end();
  expect(bridge.counts()).toMatchObject({ spaces: 0, connections: 0 });
});
