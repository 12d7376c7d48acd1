import { once } from 'node:events';
import { AgentClient } from '@cohabit/agent-client';
import { mintToken } from '@cohabit/agent-client/node';
import { expect, test, vi } from 'vitest';
import { cableTo } from './support/cable.js';
import { node, REPOSITORY, serve } from './support/processes.js';
import { rawAgent, rawApp } from './support/raw-peer.js';
import {
  failureOf,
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
  expect(app.guard.heldLocks()).toEqual([{ ...writerOf(bob), target: 'card-1' }]);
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
  expect(await stayer.call(app.id, 'cohabit.locks')).toEqual({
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
  expect(app.guard.heldLocks()).toHaveLength(1);

  cable.stall();

  await expect.poll(() => app.guard.heldLocks()).toEqual([]);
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
  await expect.poll(() => app.guard.heldLocks()).toHaveLength(1);

  child.kill('SIGKILL');

  await expect.poll(() => app.guard.heldLocks()).toEqual([]);
});

test('a token function that fails is asked again', async () => {
  const { url } = await startBridge({ localMode: false });
  const token = vi.fn(() => mintToken({ subject: 'app', role: 'app' }));
  token.mockRejectedValueOnce(new Error('The token service is down.'));
  expect((await startApp(url, { token })).connected).toBe(true);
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
