import { once } from 'node:events';
import { AgentClient } from '@cohabit/agent-client';
import { mintToken } from '@cohabit/agent-client/node';
import { expect, test, vi } from 'vitest';
import { cableTo } from './support/cable.js';
import { node, REPOSITORY, serve } from './support/processes.js';
import { rawAgent, rawApp } from './support/raw-peer.js';
import {
  failureOf,
  fakeTimeouts,
  gate,
  join,
  newApp,
  occupyPort,
  startApp,
  startBoard,
  startBridge,
  writerOf,
} from './support/world.js';

test('an app that starts before the Bridge reports that once, and attaches when it comes', async () => {
  const { server, port, url, release } = await occupyPort();
  const onError = vi.fn();
  const app = newApp(url, { onError });
  const connecting = app.connect();
  for (let dials = 0; dials < 3; dials++) await once(server, 'connection');

  await release();
  await startBridge({}, port);

  await connecting;
  expect(onError.mock.calls).toEqual([[expect.objectContaining({ reason: 'no_bridge' })]]);
});

test('an agent that finds no Bridge says where it looked and what to do', async () => {
  const { url } = await occupyPort();
  const error = await failureOf(AgentClient.connect({ url: `${url}/?token=secret` }));
  expect(error.reason).toBe('no_bridge');
  expect(error.message).toContain(url);
  expect(error.message).toContain('cohabit serve');
  expect(error.message).not.toContain('secret');
});

test('after the Bridge is killed and restarted, both clients return and no old lock is left', async () => {
  const first = await serve();
  const { app } = await startBoard(first.url);
  const [ada, bob] = [await join(first.url, 'ada'), await join(first.url, 'bob')];
  await ada.call('board', 'rename_card', { id: 'card-1', title: 'Before' });
  const oldSession = ada.sessionId;

  first.child.kill('SIGKILL');
  await first.ended;
  await serve(['--port', first.port]);

  for (const agent of [ada, bob]) await agent.waitForApp('board');
  await bob.call('board', 'rename_card', { id: 'card-1', title: 'After' });
  expect(ada.sessionId).not.toBe(oldSession);
  expect(app.heldLocks()).toMatchObject([{ ...writerOf(bob), target: 'card-1' }]);
});

test('after a restart, a call waits for an app that returns later than the agent', async () => {
  const { bridge, url, port } = await startBridge();
  const cable = await cableTo(port);
  await startBoard(cable.url);
  const agent = await join(url);
  cable.stall();
  const session = agent.sessionId;
  await bridge.close();
  cable.unplug();
  await startBridge({}, port);
  await expect.poll(() => agent.sessionId ?? session).not.toBe(session);

  const call = agent.call('board', 'get_card', { id: 'card-1' });
  expect((await failureOf(agent.call('other', 'get_card'))).reason).toBe('app_not_found');
  cable.plugIn();

  expect(await call).toHaveProperty('id', 'card-1');
});

test('a lock of a writer that left meanwhile does not push out one that a move nested in it', async () => {
  const { url, port } = await startBridge();
  const cable = await cableTo(port);
  const { app, board } = await startBoard(cable.url);
  const [leaver, stayer] = [await join(url), await join(url)];
  await leaver.call('board', 'add_card', { column: 'done', title: 'x' });
  await stayer.call('board', 'rename_card', { id: 'card-1', title: 'x' });
  cable.unplug();
  await expect.poll(() => stayer.apps()).toEqual([]);
  await leaver.close();

  board.moveCard('card-1', 'done');
  cable.plugIn();

  await expect.poll(() => stayer.apps().length > 0 && app.connected).toBe(true);
  expect(app.heldLocks()).toMatchObject([{ ...writerOf(stayer), target: 'card-1' }]);
});

test('an app that is refused on its return frees its locks', async () => {
  const { url, port } = await startBridge();
  const cable = await cableTo(port);
  let token = await mintToken({ subject: 'board', role: 'app' });
  const { app } = await startBoard(cable.url, { token: () => token });
  await (await join(url)).call('board', 'rename_card', { id: 'card-1', title: 'x' });

  token = 'no.longer.valid';
  cable.unplug();
  cable.plugIn();

  await expect.poll(() => app.heldLocks()).toEqual([]);
});

test('an app that was away keeps the locks of writers that stayed, and drops the others', async () => {
  const { url, port } = await startBridge();
  const cable = await cableTo(port);
  const { app } = await startBoard(cable.url);
  const [leaver, stayer] = [await join(url, 'ada'), await join(url, 'ada')];
  await leaver.call('board', 'rename_card', { id: 'card-1', title: 'x' });
  await stayer.call('board', 'rename_card', { id: 'card-2', title: 'x' });

  cable.unplug();
  await expect.poll(() => stayer.apps()).toEqual([]);
  await leaver.close();
  cable.plugIn();

  await stayer.waitForApp('board');
  expect(await stayer.call(app.id, 'cohabit.locks')).toMatchObject({
    locks: [{ ...writerOf(stayer), target: 'card-2' }],
  });
});

test('an app that frees locks only when told hears of writers that left while it was away', async () => {
  const { url } = await startBridge();
  const before = await rawApp(url);
  const agent = await rawAgent(url);
  agent.call('raw-app', 1, 'write');
  await before.next('agent_message');
  await before.close();
  await agent.close();

  const after = await rawApp(url);

  expect(await after.next('agent_disconnected')).toMatchObject(agent.writer);
});

test('a plain app that returns with a fresh token is still the same app', async () => {
  const { url } = await startBridge();
  const dial = async (ttlMs: number) =>
    rawApp(url, 'id', `&token=${await mintToken({ subject: 'app', role: 'app', ttlMs })}`);
  const before = await dial(60_000);
  const [ada, bob] = [await rawAgent(url), await rawAgent(url)];
  ada.call('app', 1, 'ask');
  await before.next('agent_message');
  await before.close();
  await ada.close();

  const after = await dial(120_000);
  bob.call('app', 1, 'ask');
  const { id } = (await after.next('agent_message')).message;
  after.send({ id: 1, result: 'for Ada' });
  after.send({ id, result: 'for Bob' });

  expect(await bob.nextAnswer()).toMatchObject({ id: 1, result: 'for Bob' });
  expect(await after.next('agent_disconnected')).toMatchObject(ada.writer);
});

test("a call that was lost with one of an app's sockets gets outcome_unknown", async () => {
  const { url } = await startBridge();
  const [agent, older] = [await rawAgent(url), await rawApp(url)];
  agent.call('raw-app', 'lost', 'ask');
  await older.next('agent_message');
  const newer = await rawApp(url);
  agent.call('raw-app', 'slow', 'ask');
  await newer.next('agent_message');

  await older.close();

  const lost = await agent.nextAnswer();
  expect([lost.id, lost.error.data.reason]).toEqual(['lost', 'outcome_unknown']);
  newer.send({ id: 'slow', result: 'done' });
  expect(await agent.nextAnswer()).toEqual({ id: 'slow', result: 'done' });
});

test('a write whose socket drops ran once, and its caller gets outcome_unknown', async () => {
  const { url, port } = await startBridge();
  const cable = await cableTo(port);
  const app = await startApp(url);
  const run = vi.fn(() => cable.unplug());
  app.write('pay', { target: () => 'account', run });
  const agent = await join(cable.url);

  expect((await failureOf(agent.call('app', 'pay'))).reason).toBe('outcome_unknown');

  const whileAway = agent.call('app', 'cohabit.locks');
  cable.plugIn();
  expect(await whileAway).toEqual({ locks: [] });
  expect(run).toHaveBeenCalledOnce();
});

test('an app never answers a request of an earlier connection', async () => {
  const { url, port } = await startBridge();
  const cable = await cableTo(port);
  const app = await startApp(cable.url);
  const [stale, fresh] = [gate<string>(), gate<string>()];
  const answers = [stale.opened, fresh.opened];
  app.read('ask', { run: () => answers.shift() });
  const agent = await rawAgent(url);
  await agent.next('app_connected');
  agent.call('app', 1, 'ask');
  await expect.poll(() => answers.length).toBe(1);
  cable.unplug();
  cable.plugIn();
  expect((await agent.nextAnswer()).error.data.reason).toBe('outcome_unknown');
  await agent.next('app_connected');
  agent.call('app', 1, 'ask');
  await expect.poll(() => answers.length).toBe(0);

  stale.open('stale');
  fresh.open('fresh');

  expect(await agent.nextAnswer()).toMatchObject({ id: 1, result: 'fresh' });
});

test('the heartbeat frees the locks of an agent whose traffic stops', async () => {
  const { url, port } = await startBridge({ heartbeatMs: 200 });
  const { app } = await startBoard(url);
  const cable = await cableTo(port);
  await (await join(cable.url)).call('board', 'rename_card', { id: 'card-1', title: 'x' });
  expect(app.heldLocks()).toHaveLength(1);

  cable.stall();

  await expect.poll(() => app.heldLocks()).toEqual([]);
});

test('the locks of an agent whose process is killed go', async () => {
  const { url } = await startBridge();
  const { app } = await startBoard(url);
  const script = `
    import { AgentClient } from '@cohabit/agent-client';
    const agent = await AgentClient.connect();
    await agent.call('board', 'rename_card', { id: 'card-1', title: 'x' });`;
  const { child } = node(['--input-type=module', '-e', script], {
    cwd: REPOSITORY,
    env: { COHABIT_URL: url },
  });
  await expect.poll(() => app.heldLocks()).toHaveLength(1);

  child.kill('SIGKILL');

  await expect.poll(() => app.heldLocks()).toEqual([]);
});

test('a token function that fails is asked again', async () => {
  const { url } = await startBridge({ localMode: false });
  const token = vi.fn(() => mintToken({ subject: 'app', role: 'app' }));
  token.mockRejectedValueOnce(new Error('The token service is down.'));
  expect((await startApp(url, { token })).connected).toBe(true);
});

test('a token function that hangs is reported, and asked again', async () => {
  const { url } = await startBridge({ localMode: false });
  const token = vi.fn(() => mintToken({ subject: 'app', role: 'app' }));
  token.mockReturnValueOnce(new Promise(() => {}));
  const onError = vi.fn();
  fakeTimeouts();
  const connecting = newApp(url, { token, onError }).connect();

  vi.advanceTimersByTime(11_000);

  await connecting;
  expect(onError.mock.calls[0]?.[0].message).toMatch(/token function gave nothing/);
});

test('connect, close and connect in one breath leave one connection', async () => {
  const { url } = await startBridge();
  const app = newApp(url);

  const abandoned = failureOf(app.connect());
  void app.close();
  await Promise.all([app.connect(), app.connect(), abandoned]);

  expect((await join(url)).apps()).toEqual([{ id: app.id, name: 'app' }]);
});

test('once all is closed, nothing keeps the process alive, and a closed client says so', async () => {
  const script = `
    import { AgentClient } from '@cohabit/agent-client';
    import { loadLocalKey } from '@cohabit/agent-client/node';
    import { AppClient } from '@cohabit/app-client';
    import { Bridge } from '@cohabit/bridge-server';
    const bridge = new Bridge({ publicKey: loadLocalKey().publicKey, localMode: true });
    const { url } = await bridge.listen({ port: 0 });
    const app = new AppClient({ name: 'app', url });
    await app.connect();
    const agent = await AgentClient.connect({ url });
    await agent.call('app', 'cohabit.locks');
    for (const part of [agent, app, bridge]) await part.close();
    await agent.call('app', 'cohabit.locks').catch((error) => console.log(error.message));
    console.log(process.getActiveResourcesInfo().filter((kind) => kind === 'Timeout'));`;

  const outcome = await node(['--input-type=module', '-e', script], { cwd: REPOSITORY }).ended;

  expect(outcome).toEqual({
    code: 0,
    stdout: expect.stringMatching(/is closed.*\n\[\]\n$/),
    stderr: '',
  });
});

test('a closed app is collected, with its keys and its history', async () => {
  const script = `
    import { AppClient } from '@cohabit/app-client';
    let app = new AppClient({ name: 'app' });
    let data = {};
    const weak = new WeakRef(data);
    app.write('set', ((kept) => ({ target: () => 'a', run: () => kept, prepareUndo: () => () => kept }))(data));
    await app.handleRequest('set', {}, { agentId: 'a', sessionId: 's' }, { idempotencyKey: 'key' });
    await app.close();
    app = data = undefined;
    await new Promise(setImmediate);
    gc();
    console.log(weak.deref());`;
  const { stdout } = await node(['--expose-gc', '--input-type=module', '-e', script], {
    cwd: REPOSITORY,
  }).ended;
  expect(stdout).toBe('undefined\n');
});

test('a step that can be undone does not keep its call alive', async () => {
  const script = `
    import { AppClient } from '@cohabit/app-client';
    const app = new AppClient({ name: 'app' });
    let weak;
    const run = (_params, _context, call) => void (weak = new WeakRef(call));
    app.write('set', { target: () => 'a', run, prepareUndo: () => () => {} });
    await app.handleRequest('set', {}, { agentId: 'a', sessionId: 's' });
    await new Promise(setImmediate);
    gc();
    console.log(app.undoable().length, weak.deref() === undefined);
    await app.close();`;
  const { stdout } = await node(['--expose-gc', '--input-type=module', '-e', script], {
    cwd: REPOSITORY,
  }).ended;
  expect(stdout).toBe('1 true\n');
});
