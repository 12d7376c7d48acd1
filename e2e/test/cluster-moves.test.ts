import { expect, test } from 'vitest';
import { cableTo } from './support/cable.js';
import { roundRobin, startNodes } from './support/cluster.js';
import { MemoryNetwork } from './support/memory-bus.js';
import { operate } from './support/operator.js';
import { rawAgent, rawApp } from './support/raw-peer.js';
import { join, startBoard } from './support/world.js';

// Things that cross on the way between two nodes.

const CARD = { id: 'card-1' };

test.for(['revoke', 'disconnect'] as const)(
  'after %s, a call that was on its way takes no lock',
  async (action) => {
    const network = new MemoryNetwork();
    const [one, two] = await startNodes(network.busOf);
    const { app } = await startBoard(one.url);
    const [admin, eve] = [await operate(one.url), await rawAgent(two.url, 'eve')];
    network.cutOff.add(1);
    eve.call('board', 1, 'rename_card', { ...CARD, title: 'By Eve' });
    await eve.drain();

    await admin[action]('eve');
    network.cutOff.clear();

    await eve.closed;
    await two.bridge.synced();
    expect(await admin.agent.call('board', 'get_card', CARD)).not.toHaveProperty('title', 'By Eve');
    expect(app.heldLocks()).toEqual([]);
  },
);

test('a writer that the app dropped on reaching a node that had not heard of it writes no more', async () => {
  const network = new MemoryNetwork();
  const [one, two] = await startNodes(network.busOf);
  const bob = await join(two.url, 'bob');
  const cable = await cableTo((await roundRobin([one.port, two.port])).port);
  const { app, board } = await startBoard(cable.url);
  network.cutOff.add(0);
  const ada = await rawAgent(one.url, 'ada');
  ada.call('board', 1, 'cohabit.claim', { targets: 'card-1' });
  await ada.nextAnswer();

  cable.unplug();
  cable.plugIn();
  await expect.poll(() => app.heldLocks()).toEqual([]);
  await bob.call('board', 'rename_card', { ...CARD, title: 'By Bob' });
  await bob.release('board');
  network.cutOff.clear();

  await expect.poll(() => ada.ofType('app_connected')).toHaveLength(2);
  ada.call('board', 2, 'rename_card', { ...CARD, title: 'By Ada' });
  expect((await ada.nextAnswer()).error.data.reason).toBe('writer_expired');
  expect(board.card('card-1').title).toBe('By Bob');
});

test('a plain app that moves to the node of a writer declared gone hears no more from it', async () => {
  const network = new MemoryNetwork();
  const [first, lonely] = await startNodes(network.busOf, { heartbeatMs: 400 });
  const [app, ada] = [await rawApp(first.url, 'plain'), await rawAgent(lonely.url, 'ada')];
  ada.call('plain', 1, 'write');
  await app.next('agent_message');
  network.cutOff.add(1);
  await Promise.all([app.next('agent_disconnected'), ada.nextAnswer()]);

  const moved = await rawApp(lonely.url, 'plain');
  ada.call('plain', 2, 'write');

  expect((await ada.nextAnswer()).error.data.reason).toBe('writer_expired');
  expect(moved.ofType('agent_message')).toEqual([]);
});

test('a call that was given up does not run when its app comes back to that node', async () => {
  const network = new MemoryNetwork();
  const [one, two] = await startNodes(network.busOf);
  const dial = ({ url }: { url: string }) => rawApp(url, 'app', '&instanceKey=secret');
  const ada = await rawAgent(two.url, 'ada');
  await dial(one);
  network.cutOff.add(0);
  ada.call('app', 1, 'given up');
  await ada.drain();
  await (await dial(two)).close();
  expect((await ada.nextAnswer()).error.data.reason).toBe('outcome_unknown');

  const back = await dial(one);
  network.cutOff.clear();

  await expect.poll(() => ada.ofType('app_connected')).toHaveLength(3);
  ada.call('app', 2, 'later');
  expect((await back.next('agent_message')).message.method).toBe('later');
});

test("each node counts an agent's connections, and a refusal by the app's node arrives whatever its id", async () => {
  const limits = { maxCallsPerApp: 1, maxConnectionsPerAgent: 1 };
  const [one, two] = await startNodes(new MemoryNetwork().busOf, { limits });
  await rawApp(one.url, encodeURIComponent('😀'.repeat(200)), '&appName=app');
  await rawAgent(one.url, 'ada');
  const ada = await rawAgent(two.url, 'ada');

  for (const id of [1, 2]) ada.call('app', id, 'ask');

  expect(await ada.nextAnswer()).toMatchObject({
    id: 2,
    error: { data: { reason: 'overloaded' } },
  });
});

test('an app that a third node took for replaced is listed there again when its rival leaves', async () => {
  const network = new MemoryNetwork();
  const [one, two, three] = await startNodes(network.busOf);
  const [ada] = [await rawAgent(three.url), await rawAgent(one.url), await rawAgent(two.url)];
  network.apart = [0, 1];
  const dial = ({ url }: { url: string }) => rawApp(url, 'app', '&instanceKey=secret');
  const [stays, rival] = [await dial(one), await dial(two)];

  await rival.close();

  await expect.poll(() => ada.ofType('app_connected')).toHaveLength(3);
  ada.call('app', 1, 'ask');
  await stays.next('agent_message');
});
