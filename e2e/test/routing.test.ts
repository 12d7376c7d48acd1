import { mintToken } from '@cohabit/agent-client/node';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { rawAgent, rawApp, RawPeer } from './support/raw-peer.js';
import { failureOf, join, startApp, startBoard, startBridge } from './support/world.js';

describe('private replies', () => {
  test.for([1, 0, '1', ''])('two agents that both send id %j get their own answers', async (id) => {
    const { url } = await startBridge();
    const app = await rawApp(url);
    const agents = [await rawAgent(url, 'ada'), await rawAgent(url, 'bob')];
    const calls = [];
    for (const agent of agents) {
      agent.call('raw-app', id, 'who');
      calls.push(await app.next('agent_message'));
    }
    expect(calls[0].message.id).toBe(id);
    expect(calls[1].message.id).not.toBe(id);

    for (const { agentId, message } of calls.toReversed()) {
      app.send({ method: 'cohabit.progress', params: { id: message.id, value: agentId } });
      app.send({ jsonrpc: '2.0', id: message.id, result: agentId });
    }
    await app.drain();

    for (const agent of agents) {
      await agent.drain();
      const { agentId } = agent.writer;
      expect(agent.ofType('app_message').map(({ message }) => message)).toEqual([
        { method: 'cohabit.progress', params: { id, value: agentId } },
        { jsonrpc: '2.0', id, result: agentId },
      ]);
    }
  });

  test('whatever ids collide and in whatever order the app answers, each call gets its own', async () => {
    const { url } = await startBridge();
    const app = await rawApp(url);
    const agents = [await rawAgent(url), await rawAgent(url), await rawAgent(url)];
    // The ids that the Bridge itself swaps in are among them.
    const id = fc.oneof(
      fc.constantFrom(0, 1, '1', ''),
      fc.nat(200).map((n) => `cohabit-${n}`),
    );
    const plan = fc.array(fc.record({ by: fc.nat(2), id, rank: fc.nat() }), { minLength: 5 });

    const property = fc.property(plan, async (calls) => {
      for (const peer of [app, ...agents]) peer.frames.length = 0;
      for (const call of calls) agents[call.by]?.call('raw-app', call.id, 'echo', call);
      for (const peer of [...agents, app]) await peer.drain();
      const arrived = app.frames.map(({ message }) => message);
      for (const message of arrived.toSorted((a, b) => a.params.rank - b.params.rank)) {
        app.send({ id: message.id, result: message.params });
      }
      for (const peer of [app, ...agents]) await peer.drain();
      for (const [by, { frames }] of agents.entries()) {
        expect(frames).toHaveLength(calls.filter((call) => call.by === by).length);
        for (const { message } of frames)
          expect(message.result).toMatchObject({ by, id: message.id });
      }
    });
    await fc.assert(property, { seed: 1, numRuns: 60 });
  });

  test('the id of a caller that left stays reserved, so its late answer reaches no one', async () => {
    const { url } = await startBridge();
    const app = await rawApp(url);
    const [leaver, heir] = [await rawAgent(url), await rawAgent(url)];
    leaver.call('raw-app', 1, 'secret');
    await app.next('agent_message');
    await leaver.close();
    heir.call('raw-app', 1, 'harmless');
    const { message } = await app.next('agent_message');

    app.send({ id: 1, result: 'secret' });
    app.send({ id: message.id, result: 'harmless' });

    expect(await heir.nextAnswer()).toEqual({ id: 1, result: 'harmless' });
  });

  test('a cancel carries the swapped id, and cannot reach the call of another', async () => {
    const { url } = await startBridge();
    const app = await rawApp(url);
    const [first, second, meddler] = [
      await rawAgent(url),
      await rawAgent(url),
      await rawAgent(url),
    ];
    first.call('raw-app', 1, 'slow');
    await app.next('agent_message');
    second.call('raw-app', 1, 'slow');
    const swapped = (await app.next('agent_message')).message.id;

    meddler.call('raw-app', undefined, 'cohabit.cancel', { id: 1 });
    await meddler.drain();
    second.call('raw-app', undefined, 'cohabit.cancel', { id: 1 });

    expect(await app.next('agent_message')).toMatchObject({
      ...second.writer,
      message: { method: 'cohabit.cancel', params: { id: swapped } },
    });
  });

  test('an app cannot answer twice, or answer a call that went to another app', async () => {
    const { url } = await startBridge();
    const [asked, other] = [await rawApp(url, 'asked'), await rawApp(url, 'other')];
    const agent = await rawAgent(url);
    agent.call('asked', 1, 'ping');
    await asked.next('agent_message');

    other.send({ id: 1, result: 'forged' });
    await other.drain();
    asked.send({ id: 1, result: 'first' });
    asked.send({ id: 1, result: 'second' });
    await asked.drain();
    await agent.drain();

    expect(agent.ofType('app_message').map(({ message }) => message.result)).toEqual(['first']);
  });

  test('a notification goes to every agent that may see the app', async () => {
    const { url } = await startBridge();
    const app = await startApp(url);
    const heard: unknown[] = [];
    for (const agent of [await join(url), await join(url)]) {
      agent.onNotification((notification) => heard.push(notification));
    }
    const outsider = await rawAgent(url, 'outsider', { apps: ['another'] });

    app.notify('saved', { count: 1 });

    const notification = { appId: app.id, method: 'saved', params: { count: 1 } };
    await expect.poll(() => heard).toEqual([notification, notification]);
    await outsider.drain();
    expect(outsider.ofType('app_message')).toEqual([]);
  });

  test('a call whose app goes away is answered at once with outcome_unknown', async () => {
    const { url } = await startBridge();
    const app = await rawApp(url);
    const agent = await join(url);
    const failure = failureOf(agent.call('raw-app', 'write', {}, { timeoutMs: Infinity }));
    await app.next('agent_message');

    app.socket.terminate();

    expect((await failure).reason).toBe('outcome_unknown');
  });
});

describe('targets', () => {
  test('a name that two apps have is ambiguous, and neither runs the call', async () => {
    const { url } = await startBridge();
    const tabs = [await startBoard(url), await startBoard(url)] as const;
    const agent = await join(url);
    const rename = { id: 'card-1', title: 'Renamed' };
    const renamed = () => tabs.map(({ board }) => board.card('card-1').title === 'Renamed');

    const error = await failureOf(agent.call('board', 'rename_card', rename));
    expect(error.reason).toBe('ambiguous_app');
    for (const { app } of tabs) expect(error.message).toContain(app.id);
    expect(renamed()).toEqual([false, false]);

    await agent.call(tabs[1].app.id, 'rename_card', rename);
    expect(renamed()).toEqual([false, true]);
  });

  test('the id of a closed app is not found, and its namesake does not stand in', async () => {
    const { url } = await startBridge();
    const [closed, open] = [await startBoard(url), await startBoard(url)];
    const agent = await join(url);
    await closed.app.close();

    const error = await failureOf(agent.call(closed.app.id, 'clear_board'));

    expect(error).toMatchObject({ reason: 'app_not_found', code: -32000 });
    expect(error.message).toContain(open.app.id);
    expect(await agent.call('board', 'get_card', { id: 'card-1' })).toHaveProperty('id', 'card-1');
  });

  test('an id that an app picked does not capture a name that a token vouches for', async () => {
    const { url } = await startBridge();
    await rawApp(url, 'board', '&appName=squatter');
    const token = await mintToken({ subject: 'board', role: 'app' });
    const { app } = await startBoard(url, { token });

    const agent = await join(url);

    expect(await agent.call('board', 'cohabit.describe')).toHaveProperty('id', app.id);
    expect(await agent.waitForApp('board')).toHaveProperty('id', app.id);
    await app.close();
    expect((await failureOf(agent.call('board', 'get_board'))).reason).toBe('app_not_found');
  });

  test('waitForApp resolves when the app comes, and otherwise says which are there', async () => {
    const { url } = await startBridge();
    const agent = await join(url);
    const waiting = agent.waitForApp('board');

    const { app } = await startBoard(url);

    expect(await waiting).toEqual({ id: app.id, name: 'board' });
    const error = await failureOf(agent.waitForApp('bord', { timeoutMs: 5 }));
    expect(error).toMatchObject({
      reason: 'app_not_found',
      message: expect.stringContaining('"board"'),
    });
  });
});

describe('presence', () => {
  test('a late joiner is told the present state, and then each change', async () => {
    const { url } = await startBridge();
    const app = await rawApp(url, 'tab-1', '&appName=board');
    const early = await rawAgent(url, 'early');
    const late = await rawAgent(url, 'late');

    await early.close();
    await app.close();
    await late.drain();

    expect(late.frames).toEqual([
      expect.objectContaining({ type: 'bridge_info', protocolVersion: 1, agentId: 'late' }),
      { type: 'agent_connected', ...early.writer },
      { type: 'app_connected', appWorkerId: 'tab-1', appName: 'board' },
      { type: 'presence_complete' },
      { type: 'agent_disconnected', ...early.writer },
      { type: 'app_disconnected', appWorkerId: 'tab-1' },
    ]);
    expect(early.ofType('agent_connected')).toEqual([{ type: 'agent_connected', ...late.writer }]);
  });

  test("a late joiner gets a Neo.mjs app's last registration and its open windows", async () => {
    const { url } = await startBridge();
    const app = await rawApp(url);
    const said = [
      { method: 'console_log', params: {} },
      { method: 'register', params: { version: 1 } },
      { method: 'register', params: { version: 2 } },
      { method: 'window_connected', params: { windowId: 'open' } },
      { method: 'window_connected', params: { windowId: 'shut' } },
      { method: 'window_disconnected', params: { windowId: 'shut' } },
    ];
    for (const notification of said) app.send(notification);
    await app.drain();

    const late = await rawAgent(url);

    expect(late.ofType('app_message').map(({ message }) => message)).toEqual(said.slice(2, 4));
  });

  test('sockets with one id are one app: sent to on the newest, heard on any, gone with the last', async () => {
    const { url } = await startBridge();
    const agent = await rawAgent(url);
    const [older, newer] = [await rawApp(url), await rawApp(url)];

    agent.call('raw-app', 1, 'ping');
    await newer.next('agent_message');
    older.send({ id: 1, result: 'pong' });
    expect(await agent.nextAnswer()).toEqual({ id: 1, result: 'pong' });

    await older.close();
    await agent.drain();
    expect(agent.ofType('app_disconnected')).toEqual([]);
    await newer.close();
    await agent.next('app_disconnected');
    expect(agent.ofType('app_connected')).toHaveLength(1);
  });

  test('another origin or credential can neither join an app nor evict it', async () => {
    const { url } = await startBridge();
    await rawApp(url, 'tab', '', { origin: 'http://localhost:3000' });
    const { app } = await startBoard(url);

    const intruders = [
      new RawPeer(`${url}/?appWorkerId=tab`, { origin: 'http://localhost:4000' }),
      new RawPeer(`${url}/?appWorkerId=${app.id}&appName=board`),
    ];

    for (const { closed } of intruders) expect(await closed).toHaveProperty('code', 1008);
    const agent = await join(url);
    expect(agent.apps().map(({ id }) => id)).toEqual(['tab', app.id]);
    expect(await agent.call('board', 'cohabit.describe')).toHaveProperty('id', app.id);
  });
});
