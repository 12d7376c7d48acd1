import { mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join as joinPath } from 'node:path';
import { mintToken } from '@cohabit/agent-client/node';
import type { CallEvent } from '@cohabit/bridge-server';
import { expect, test } from 'vitest';
import { mcpHost } from './support/mcp.js';
import { operate, watched } from './support/operator.js';
import { scratchFolder } from './support/processes.js';
import { rawAgent, rawApp, RawPeer } from './support/raw-peer.js';
import { failureOf, gate, join, newApp, startApp, startBoard } from './support/world.js';
import { startBridge, startTrio } from './support/world.js';

const reasonOf = async (call: Promise<unknown>) => (await failureOf(call)).reason;
const rename = { id: 'card-1', title: 'New' };

test.for([
  [{ role: 'agent' }, []],
  [{ apps: ['board'] }, []],
  [{ readOnly: true }, ['status', 'watch']],
] as const)('a token with %j may call %j at the Bridge', async ([claims, allowed]) => {
  const { url } = await startBridge();
  const [{ agent }, victim] = [await operate(url, claims), await join(url, 'ada')];
  const { sessionId } = victim;
  for (const method of ['status', 'watch', 'pause', 'resume', 'disconnect', 'revoke', 'lift']) {
    const params = method === 'status' || method === 'watch' ? {} : { id: 'ada' };
    const outcome = await agent.call('cohabit.bridge', method, params).then(
      () => 'ok',
      (error) => error.reason,
    );
    expect([method, outcome]).toEqual([
      method,
      allowed.some((each) => each === method) ? 'ok' : 'forbidden',
    ]);
  }
  expect(victim.sessionId).toBe(sessionId);
});

test('a wrong admin call names what is right, and no app can pose as the Bridge', async () => {
  const { url } = await startBridge();
  const admin = await operate(url);
  const messageOf = async (method: string, params = {}) =>
    (await failureOf(admin.agent.call('cohabit.bridge', method, params))).message;
  expect(await messageOf('constructor')).toContain('status, watch, pause');
  expect(await messageOf('revoke', { agentId: 'ada' })).toContain('{"id":"…"}');
  expect(await messageOf('revoke', { id: 'operator' })).toContain('your own id');
  for (const query of ['appWorkerId=cohabit.bridge', 'appWorkerId=x&appName=cohabit.bridge'])
    expect((await new RawPeer(`${url}/?${query}`).closed).code).toBe(1008);
});

test('only an admin can force a release, whatever an agent puts in its frame', async () => {
  const { url } = await startBridge();
  const { app } = await startBoard(url);
  const [ada, mallory, admin] = [await join(url, 'ada'), await rawAgent(url), await operate(url)];
  await ada.claim('board', ['card-1', 'card-2']);
  const release = app.takeOver('card-3');
  const params = { agentId: 'ada', sessionId: ada.sessionId ?? '' };
  const message = {
    id: 1,
    method: 'cohabit.force_release',
    params,
    admin: true,
    options: { admin: true },
  };
  mallory.send({ target: 'board', admin: true, message });
  expect((await mallory.nextAnswer()).error.data.reason).toBe('forbidden');

  const targets = () => app.heldLocks().map(({ target }) => target);
  await admin.forceRelease('board', { ...params, target: 'card-1' });
  await admin.forceRelease('board', { agentId: 'person', sessionId: 'person' });
  expect(targets()).toEqual(['card-2', 'card-3']);
  release();
  await admin.forceRelease('board', params);
  expect(targets()).toEqual([]);
  expect(JSON.stringify(await ada.call('board', 'cohabit.describe'))).not.toContain(
    'force_release',
  );
});

test('a forced release fences the write that runs under the lock', async () => {
  const { url, app, agent } = await startTrio();
  const [started, go] = [gate(), gate()];
  app.write('slow', {
    target: () => 'a',
    run: async (_params, _context, call) => (started.open(), await go.opened, call.assertHeld()),
  });
  const failure = failureOf(agent.call('app', 'slow'));
  await started.opened;
  await (
    await operate(url)
  ).forceRelease('app', { agentId: 'agent', sessionId: agent.sessionId ?? '' });
  go.open();
  expect(await failure).toMatchObject({
    reason: 'lease_lost',
    message: expect.stringContaining('operator'),
  });
});

test('a pause ends a wait, outlasts a reconnect, and lets a release through', async () => {
  const { url } = await startBridge();
  const { board, app } = await startBoard(url);
  const [ada, bob, admin] = [await join(url, 'ada'), await join(url, 'bob'), await operate(url)];
  await Promise.all([bob.claim('board', 'card-1'), ada.claim('board', 'card-2')]);
  const waiting = failureOf(ada.call('board', 'rename_card', rename, { waitMs: 60_000 }));
  await expect.poll(() => app.counts().waiters).toBe(1);

  expect(await admin.pause('ada')).toEqual({ changed: true, connections: 1 });
  expect(await waiting).toMatchObject({
    reason: 'paused',
    message: expect.stringContaining('Nothing was changed'),
  });
  expect([await reasonOf(ada.call('board', 'get_board')), await ada.release('board')]).toEqual([
    'paused',
    { locks: [] },
  ]);
  await Promise.all([ada.close(), bob.close()]);
  const again = await join(url, 'ada');
  expect(await reasonOf(again.call('board', 'rename_card', rename))).toBe('paused');
  expect(board.card('card-1').title).not.toBe('New');
  await admin.resume('ada');
  await again.call('board', 'rename_card', rename);
});

test.for(['pause', 'revoke', 'disconnect'] as const)(
  'after %s, no call that waited at the Bridge reaches the app',
  async (action) => {
    const { url } = await startBridge();
    const asleep = await rawApp(url, 'asleep', '&answersHeartbeats=true');
    const [ada, admin] = [await rawAgent(url, 'ada'), await operate(url)];
    ada.call('asleep', 1, 'write');
    ada.call('asleep', undefined, 'notify');
    await ada.drain();
    await admin[action]('ada');
    asleep.send({ ...(await asleep.next('heartbeat')), now: Date.now() });
    await asleep.drain();
    expect(asleep.ofType('agent_message')).toEqual([]);
    expect((await ada.nextAnswer()).error.data.mayHaveRun).toBe(false);
  },
);

test('a disconnect frees the locks of one connection, and the agent comes back', async () => {
  const { url } = await startBridge();
  const { app } = await startBoard(url);
  const [one, other, admin] = [await join(url, 'ada'), await join(url, 'ada'), await operate(url)];
  await Promise.all([one.claim('board', 'card-1'), other.claim('board', 'card-2')]);
  const { sessionId } = one;
  expect(await admin.disconnect('ada', sessionId)).toEqual({ changed: true, connections: 1 });
  await expect.poll(() => app.heldLocks()).toMatchObject([{ target: 'card-2' }]);
  await expect.poll(() => one.sessionId ?? sessionId).not.toBe(sessionId);
});

test('a revocation ends agents and apps with that token id, and not an app that only took the name', async () => {
  const { url } = await startBridge();
  const token = () => mintToken({ subject: 'x', role: 'app' });
  const [vouched, local] = [await startApp(url, { token }), await startApp(url, { name: 'x' })];
  const [agent, admin] = [await join(url, 'x'), await operate(url)];

  expect(await admin.revoke('x')).toEqual({ changed: true, connections: 2, isStored: false });
  await expect.poll(() => agent.stoppedBecause?.message).toContain('revoked');
  expect([vouched.connected, local.connected]).toEqual([false, true]);
  expect(await reasonOf(newApp(url, { token }).connect())).toBe('forbidden');
  await admin.lift('x');
  await join(url, 'x');
});

test('a model that joins again under its label gets past neither a pause nor a revocation', async () => {
  const { url } = await startBridge();
  await startBoard(url);
  const [host, admin] = [await mcpHost(url), await operate(url)];
  const model = await host.join('model', 'board');
  const joinAgain = async () => (await host.tool('join', { label: 'model' })).outcome;
  await admin.pause('model');
  expect([(await model.read('get_board')).outcome, await joinAgain()]).toEqual([
    'paused',
    'paused',
  ]);

  await admin.resume('model');
  await admin.revoke('model');
  await expect
    .poll(async () => (await model.read('get_board')).text)
    .toMatch(/^forbidden.*Do not join under another/);
  expect(await joinAgain()).toBe('forbidden');
  await admin.lift('model');
  expect(await joinAgain()).toBe('ok');
});

test('a pause ends the wait of a write that was sent as a notification', async () => {
  const { url } = await startBridge();
  const { app } = await startBoard(url);
  const [ada, bob] = [await rawAgent(url, 'ada'), await join(url, 'bob')];
  await bob.claim('board', 'card-1');
  ada.send({
    target: 'board',
    message: { method: 'rename_card', params: rename, options: { waitMs: 60_000 } },
  });
  await expect.poll(() => app.counts().waiters).toBe(1);
  await (await operate(url)).pause('ada');
  await expect.poll(() => app.counts().waiters).toBe(0);
});

test('a revocation at one Bridge ends the connections at another with the same folder', async () => {
  const revocationsDir = joinPath(scratchFolder(), 'revoked');
  const [one, other] = [
    await startBridge({ revocationsDir }),
    await startBridge({ revocationsDir }),
  ];
  const [ada, bob, admin] = [
    await join(other.url, 'ada'),
    await join(other.url, 'bob'),
    await operate(other.url),
  ];
  await (await operate(one.url)).revoke('ada');
  await expect.poll(() => ada.stoppedBecause?.message).toContain('revoked');
  expect([bob.connected, (await admin.status()).revoked]).toMatchObject([true, [{ id: 'ada' }]]);
});

test("a space's admin hears of its refused tokens and forced releases, also after a pause of its own", async () => {
  const { url } = await startBridge();
  const space = 'acme';
  const [admin, boss] = [
    await operate(url, { space }),
    await operate(url, { space, subject: 'boss' }),
  ];
  const seen = await watched(admin);
  await boss.pause('operator');
  const { sessionId } = admin.agent;
  await boss.disconnect('operator');
  await expect.poll(() => admin.agent.sessionId ?? sessionId).not.toBe(sessionId);
  await boss.resume('operator');
  await startApp(url, { token: await mintToken({ subject: 'app', role: 'app', space }) });

  for (const claims of [{ ttlMs: -5000 }, { role: 'app' }] as const) {
    const token = await mintToken({ subject: JSON.stringify(claims), space, ...claims });
    await expect
      .poll(() => failureOf(join(url, 'x', { token })).then(() => seen.events), { interval: 200 })
      .toContainEqual(
        expect.objectContaining({ type: 'refused', subject: JSON.stringify(claims) }),
      );
  }
  expect(await boss.forceRelease('app', { agentId: 'ada', sessionId: 'gone' })).toBe(0);
  await expect
    .poll(() => seen.events)
    .toContainEqual(expect.objectContaining({ action: 'force_release', subject: 'ada' }));
});

test('nothing that an admin sees or does crosses a space', async () => {
  const { url } = await startBridge({ revocationsDir: scratchFolder() });
  const [ours, theirs] = [await operate(url), await operate(url, { space: 'other' })];
  const [seenByUs, seenByThem] = [await watched(ours), await watched(theirs)];
  await startBoard(url);
  const ada = await join(url, 'ada');
  await new RawPeer(`${url}/?role=agent`).closed;
  for (const action of ['pause', 'disconnect', 'revoke'] as const)
    expect((await theirs[action]('ada')).connections).toBe(0);

  await (await join(url, 'ada')).call('board', 'get_board');
  await ada.call('board', 'get_board');
  expect(await theirs.status()).toMatchObject({ apps: [], totals: { agents: 1, apps: 0 } });
  expect(await ours.status()).toMatchObject({ paused: [], revoked: [], totals: { agents: 3 } });
  await expect.poll(() => seenByUs.events.filter(({ type }) => type === 'call')).toHaveLength(2);
  await expect
    .poll(() => seenByThem.events.map(({ type }) => type))
    .toEqual(['admin', 'admin', 'admin']);
  expect(seenByUs.events.filter(({ type }) => type === 'admin')).toEqual([]);
});

test('a damaged file still revokes, and a revocation that cannot be saved holds and says so', async () => {
  const revocationsDir = joinPath(scratchFolder(), 'revoked');
  writeFileSync(revocationsDir, 'in the way');
  const { url } = await startBridge({ revocationsDir, limits: { maxSanctions: 2 } });
  const admin = await operate(url);
  expect((await failureOf(admin.revoke('../bob'))).message).toContain(
    'only until the Bridge restarts',
  );
  expect(await reasonOf(join(url, '../bob'))).toBe('forbidden');

  rmSync(revocationsDir);
  mkdirSync(revocationsDir);
  await admin.revoke('ada');
  expect((await admin.revoke('ada')).changed).toBe(false);
  const files = readdirSync(revocationsDir, { recursive: true, encoding: 'utf8' });
  writeFileSync(
    joinPath(revocationsDir, files.find((name) => name.endsWith('.json')) ?? ''),
    '{"v',
  );
  expect(await reasonOf(admin.revoke('third'))).toBe('overloaded');
  const next = await startBridge({ revocationsDir });
  expect(await reasonOf(join(next.url, 'ada'))).toBe('forbidden');
  await join(next.url, 'Ada');
  await admin.lift('ada');
  await join(next.url, 'ada');
});

test('every way that a call can end is recorded once, with no payload', async () => {
  const calls: CallEvent[] = [];
  const { url } = await startBridge({ onCall: (event) => calls.push(event) });
  const [app, ada, bob] = [
    await rawApp(url, 'app'),
    await rawAgent(url, 'ada'),
    await rawAgent(url, 'bob'),
  ];
  const SECRET = 'top-secret';
  for (const id of ['fine', 'fails', 'odd', 'never']) ada.call('app', id, id, SECRET);
  ada.call('app', undefined, 'notice', SECRET);
  ada.call('nobody', 1, 'lost', SECRET);
  ada.send({ target: 'app', message: { id: 2, method: 'broken', options: SECRET } });
  await ada.drain();
  bob.call('app', 'late', 'late');
  await bob.close();
  await app.next('agent_disconnected');
  app.send({ id: 'fine', result: SECRET });
  app.send({ id: 'fine', result: SECRET });
  app.send({ id: 'fails', error: { code: 1, message: SECRET, data: { reason: 'conflict' } } });
  app.send({ id: 'odd', error: { code: 1, message: SECRET, data: { reason: SECRET } } });
  app.send({ id: 'late', result: SECRET });
  await app.close();

  await expect
    .poll(() => calls.map(({ agentId, method, outcome }) => `${agentId} ${method} ${outcome}`))
    .toEqual([
      'ada notice sent',
      'ada lost app_not_found',
      'ada broken invalid_request',
      'ada fine ok',
      'ada fails conflict',
      'ada odd handler_failed',
      'bob late ok',
      'ada never outcome_unknown',
    ]);
  expect(JSON.stringify(calls)).not.toContain(SECRET);
});

test('a watcher that does not read is told how much it missed, and is not cut off', async () => {
  const { url } = await startBridge();
  const [admin, ada] = [await rawAgent(url, 'op', { role: 'admin' }), await rawAgent(url)];
  admin.call('cohabit.bridge', 1, 'watch');
  await admin.nextAnswer();
  admin.socket.pause();
  const CALLS = 45_000;
  const long = 'x'.repeat(250);
  for (let id = 0; id < CALLS; id++) ada.call(long, id, long);
  await ada.drain();
  admin.socket.resume();

  const batches = () => admin.frames.flatMap(({ message }) => message?.params ?? []);
  const sum = (of: (batch: { events: []; skipped: number }) => number) =>
    batches().reduce((total, batch) => total + of(batch), 0);
  await expect.poll(() => sum(({ events, skipped }) => events.length + skipped)).toBe(CALLS);
  expect(sum(({ skipped }) => skipped)).toBeGreaterThan(0);
});

test('the lock tree has places, leases and waiters, and is bounded', async () => {
  const { url } = await startBridge();
  const { app } = await startBoard(url);
  const [ada, bob, admin] = [await join(url, 'ada'), await join(url, 'bob'), await operate(url)];
  await ada.claim('board', ['card-1', { path: ['limits', 'done'] }], { leaseMs: 60_000 });
  bob.claim('board', 'todo', { waitMs: 30_000 }).catch(() => {});
  await expect.poll(() => app.counts().waiters).toBe(1);
  expect(await admin.lockTree('board')).toMatchObject({
    locks: [{ trail: ['board', 'todo', 'card-1'], leaseMs: 60_000 }, { trail: ['limits', 'done'] }],
    waiters: [{ agentId: 'bob', target: 'todo', trail: ['board', 'todo'] }],
    isCut: false,
  });
  await ada.claim(
    'board',
    Array.from({ length: 600 }, (_, n) => ({ path: ['many', n] })),
  );
  const { locks, isCut } = await admin.lockTree('board');
  expect([locks.length, isCut]).toEqual([500, true]);
});
