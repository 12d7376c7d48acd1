import { setTimeout as sleep } from 'node:timers/promises';
import type { AgentClient } from '@cohabit/agent-client';
import { mintToken } from '@cohabit/agent-client/node';
import { PERSON, type AppClientOptions } from '@cohabit/app-client';
import { describe, expect, test, vi } from 'vitest';
import * as z from 'zod';
import { cableTo } from './support/cable.js';
import { rawAgent } from './support/raw-peer.js';
import {
  failureOf,
  gate,
  join,
  startApp,
  startBoard,
  startBridge,
  writerOf,
} from './support/world.js';

async function startCounter(url: string, options: Partial<AppClientOptions> = {}) {
  const app = await startApp(url, options);
  const state = { count: 0, writers: new Array<unknown>() };
  app.read('get', { target: () => 'count', run: () => state.count });
  app.write('set', {
    input: z.object({ count: z.number() }),
    target: () => 'count',
    run: ({ count }, context) => (state.writers.push(context?.agentId), (state.count = count)),
    prepareUndo() {
      const { count } = state;
      return () => (state.count = count);
    },
  });
  return { app, state };
}

describe('eight agents that read, add one, write, and retry on refusal', () => {
  const EACH = 25;

  async function count(addOne: (agent: AgentClient) => Promise<unknown>, leaseMs?: number) {
    const { url } = await startBridge();
    const { state } = await startCounter(url, { leaseMs });
    const agents = await Promise.all(Array.from({ length: 8 }, (_, n) => join(url, `agent-${n}`)));
    const refusals: string[] = [];
    await Promise.all(
      agents.map(async (agent) => {
        for (let added = 0; added < EACH;) {
          try {
            await addOne(agent);
            added++;
          } catch (error) {
            refusals.push(error.reason);
          }
        }
      }),
    );
    expect(state.count).toBe(8 * EACH);
    return { refusals, writers: state.writers };
  }

  const readAndWrite = async (agent: AgentClient, waitMs = 0) => {
    const seen = Number(await agent.call('app', 'get'));
    await agent.call('app', 'set', { count: seen + 1 }, { waitMs });
  };

  test('end at the exact total with nothing but leases', async () => {
    const { refusals } = await count((agent) => readAndWrite(agent), 20);
    expect(new Set(refusals).add('stale_read')).toEqual(new Set(['conflict', 'stale_read']));
  });

  test('take turns when they wait and release, and are refused at most once for each', async () => {
    const { refusals, writers } = await count(async (agent) => {
      await readAndWrite(agent, 60_000);
      await agent.release('app');
    });
    expect(new Set(refusals)).toEqual(new Set(['stale_read']));
    expect(refusals.length).toBeLessThanOrEqual(8 * EACH);
    // A place in line lets seven pass. Some more may pass while its write is on the way.
    const gaps = writers.map((writer, n) => n - writers.slice(0, n).lastIndexOf(writer));
    expect(Math.max(...gaps)).toBeLessThanOrEqual(24);
  });
});

test('three agents that add cards to one column never block each other', async () => {
  const { url } = await startBridge();
  const { app, board } = await startBoard(url);
  const agents = await Promise.all(['ada', 'bob', 'cy'].map((name) => join(url, name)));
  const [allInside, inside] = [gate(), new Set()];
  app.write('add_slowly', {
    target: () => ({ under: 'done' }),
    async run(_params, context) {
      if (inside.add(context?.agentId).size === 3) allInside.open();
      await allInside.opened;
      return board.addCard('done', 'Slow');
    },
    creates: ({ id }) => id,
  });

  await Promise.all(
    agents.map(async (agent) => {
      await agent.call('board', 'get_board');
      await agent.call('board', 'add_slowly');
      for (let n = 0; n < 50; n++)
        await agent.call('board', 'add_card', { column: 'done', title: agent.agentId });
      await agent.undo('board');
    }),
  );

  expect(board.columns().at(-1)?.cards).toHaveLength(1 + 3 * 50);
});

test('an agent sets 1, the person sets 2, the agent undoes: the value stays 2', async () => {
  const { url } = await startBridge();
  const { board } = await startBoard(url);
  const agent = await join(url);
  await agent.call('board', 'rename_card', { id: 'card-1', title: '1' });
  board.renameCard('card-1', '2');

  const error = await failureOf(agent.undo('board'));

  expect(error.data).toEqual({
    reason: 'undo_conflict',
    changedBy: PERSON,
    node: { id: 'card-1', only: true },
  });
  expect(board.card('card-1').title).toBe('2');
});

test('after a write that throws before changing anything, another agent can write there at once', async () => {
  const { url } = await startBridge();
  const { app, state } = await startCounter(url);
  app.write('broken', { target: () => 'count', run: () => JSON.parse('{') });
  const [ada, bob] = [await join(url, 'ada'), await join(url, 'bob')];
  await bob.call('app', 'get');

  expect((await failureOf(ada.call('app', 'broken'))).reason).toBe('handler_failed');
  await bob.call('app', 'set', { count: 1 });

  expect(state.count).toBe(1);
});

test('undo puts the board back exactly, after every kind of write', async () => {
  const { url } = await startBridge();
  const { board } = await startBoard(url);
  const agent = await join(url);
  const calls = [
    { method: 'add_card', params: { column: 'doing', title: 'New' } },
    { method: 'move_card', params: { id: 'card-2', column: 'done' } },
    { method: 'move_card', params: { id: 'card-1', column: 'todo' } },
    { method: 'remove_card', params: { id: 'card-4' } },
    { method: 'rename_card', params: { id: 'card-7', title: 'Newer' } },
    { method: 'rename_column', params: { column: 'done', title: 'Shipped' } },
    { method: 'set_limit', params: { column: 'doing', limit: 2 } },
    { method: 'clear_board', params: {} },
  ];
  const states = [];
  for (const { method, params } of calls) {
    states.push(board.columns());
    await agent.call('board', method, params);
  }

  for (const state of states.toReversed()) {
    await agent.undo('board');
    expect(board.columns()).toEqual(state);
  }
  const error = await failureOf(agent.transact('board', calls));
  expect([error.data, board.columns()]).toEqual([
    { reason: 'unresolvable_target', step: 4 },
    states[0],
  ]);
});

test('a read-only token cannot claim, release, transact, undo or redo', async () => {
  const { url } = await startBridge();
  await startCounter(url);
  const agent = await join(url, 'ro', {
    token: await mintToken({ subject: 'ro', readOnly: true }),
  });
  const calls = [
    agent.claim('app', 'count'),
    agent.release('app'),
    agent.transact('app', [{ method: 'set' }]),
    agent.undo('app'),
    agent.redo('app'),
  ];
  for (const error of await Promise.all(calls.map(failureOf)))
    expect(error.reason).toBe('forbidden');
});

test("a wait adds to the call's timeout", async () => {
  const { url } = await startBridge();
  const { app } = await startCounter(url);
  const agent = await join(url);
  const letGo = app.takeOver('count');
  const waits = [
    agent.call('app', 'set', { count: 1 }, { timeoutMs: 20, waitMs: Infinity }),
    agent.call('app', 'cohabit.claim', { targets: 'count', waitMs: 60_000 }, { timeoutMs: 20 }),
  ];
  await sleep(100);
  letGo();
  expect(await Promise.all(waits)).toMatchObject([1, { locks: [{ target: 'count' }] }]);
});

test('a read whose result is too large to send has not been seen', async () => {
  const { url } = await startBridge({ limits: { maxFrameBytes: 10_000 } });
  const { app } = await startCounter(url);
  app.read('dump', { target: 'all', run: () => 'x'.repeat(20_000) });
  const agent = await join(url);
  await agent.call('app', 'get');
  app.changed('count');

  expect((await failureOf(agent.call('app', 'dump'))).reason).toBe('too_large');
  expect((await failureOf(agent.call('app', 'set', { count: 1 }))).reason).toBe('stale_read');
});

test('a write that is sent along with a read is not made fresh by it', async () => {
  const { url } = await startBridge();
  const { app } = await startCounter(url);
  const agent = await join(url);
  const write = () => agent.call('app', 'set', { count: 1 });
  await agent.call('app', 'get');
  app.changed('count');

  const [, error] = await Promise.all([agent.call('app', 'get'), failureOf(write())]);

  expect(error.reason).toBe('stale_read');
  expect(await Promise.all([agent.call('app', 'get'), write()])).toEqual([0, 1]);
});

test('bad write options are named, by the client and by the Bridge', async () => {
  const { url } = await startBridge();
  await startCounter(url);
  const [agent, raw] = [await join(url), await rawAgent(url)];
  for (const options of [{ waitMs: -1 }, { waitMs: Number.NaN }, { idempotencyKey: '' }]) {
    expect(await failureOf(agent.call('app', 'set', { count: 1 }, options))).toMatchObject({
      reason: 'invalid_request',
      message: expect.stringContaining('"waitMs" must be'),
    });
    raw.send({ target: 'app', message: { id: 1, method: 'set', options } });
    expect((await raw.next('app_message')).message.error.message).toContain('"options"');
  }
});

describe('after a gap', () => {
  async function startWithCable() {
    const { url, port } = await startBridge();
    const cable = await cableTo(port);
    return { url, cable, ...(await startCounter(url)), agent: await join(cable.url) };
  }

  test('a write that applied as the socket dropped ran once, and its key gets the result', async () => {
    const { app, agent, cable } = await startWithCable();
    const run = vi.fn(() => (cable.unplug(), 'first'));
    app.write('pay', { target: () => 'account', run });
    const pay = () => agent.call('app', 'pay', {}, { idempotencyKey: 'invoice-7' });

    expect((await failureOf(pay())).reason).toBe('outcome_unknown');
    cable.plugIn();

    expect([await pay(), run.mock.calls.length]).toEqual(['first', 1]);
  });

  test('a new connection must read before it writes', async () => {
    const { agent, cable } = await startWithCable();
    const { sessionId } = agent;
    await agent.call('app', 'get');
    cable.unplug();
    cable.plugIn();
    await expect.poll(() => agent.sessionId ?? sessionId).not.toBe(sessionId);

    const error = await failureOf(agent.call('app', 'set', { count: 1 }));
    expect(error).toMatchObject({
      reason: 'stale_read',
      message: expect.stringContaining('not read it since'),
    });
    await agent.call('app', 'get');
    expect(await agent.call('app', 'set', { count: 1 })).toBe(1);
  });

  test('a new instance of the app must be read first, and repeats no key of the old one', async () => {
    const { url, app, agent } = await startWithCable();
    const keyed = () =>
      agent.call('app', 'set', { count: 1 }, { idempotencyKey: 'k', overwrite: true });
    await keyed();
    await app.close();
    const reloaded = await startCounter(url);
    await agent.waitForApp(reloaded.app.id);

    expect((await failureOf(keyed())).reason).toBe('outcome_unknown');
    expect((await failureOf(agent.call('app', 'set', { count: 2 }))).reason).toBe('stale_read');
    expect(reloaded.state.count).toBe(0);
  });
});

test('while one agent holds a card, clearing the board is a conflict that names it', async () => {
  const { url } = await startBridge();
  await startBoard(url);
  const [ada, bob] = [await join(url, 'ada'), await join(url, 'bob')];
  await ada.call('board', 'rename_card', { id: 'card-1', title: 'Mine' });

  const { reason, data, message } = await failureOf(bob.call('board', 'clear_board'));

  expect([reason, data.holder, data.node]).toEqual(['conflict', writerOf(ada), 'card-1']);
  expect(message).toContain('ada');
});
