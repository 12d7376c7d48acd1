import { expect, test, vi } from 'vitest';
import * as z from 'zod';
import {
  failureOf,
  gate,
  join,
  startBoard,
  startBridge,
  startTrio,
  writerOf,
} from './support/world.js';

async function startBoardWithTwo() {
  const { url } = await startBridge();
  return {
    url,
    ...(await startBoard(url)),
    ada: await join(url, 'ada'),
    bob: await join(url, 'bob'),
  };
}

test('a lock follows a card that the person moved without telling anyone', async () => {
  const { board, ada, bob } = await startBoardWithTwo();
  await ada.call('board', 'rename_card', { id: 'card-1', title: 'x' });

  board.moveCard('card-1', 'done');

  await bob.claim('board', 'todo');
  const error = await failureOf(bob.claim('board', 'done'));
  expect(error.data).toMatchObject({ reason: 'conflict', holder: writerOf(ada), node: 'card-1' });
});

test('a write to an unknown node is refused', async () => {
  const { ada } = await startBoardWithTwo();
  const error = await failureOf(ada.call('board', 'rename_card', { id: 'card-99', title: 'x' }));
  expect(error).toMatchObject({
    reason: 'unresolvable_target',
    message: expect.stringContaining('card-99'),
  });
});

test('a write that fails keeps no new lock, and loses no old one', async () => {
  const { app, ada, bob } = await startBoardWithTwo();
  await ada.call('board', 'rename_card', { id: 'card-1', title: 'x' });
  app.write('fail', {
    target: () => ['card-1', 'card-2'],
    run: () => Promise.reject(new Error('No.')),
  });

  await failureOf(ada.call('board', 'fail'));

  expect(app.heldLocks()).toMatchObject([{ ...writerOf(ada), target: 'card-1' }]);
  await bob.call('board', 'rename_card', { id: 'card-2', title: 'x' });
});

test("a lock on 'all' keeps others out while its handler runs, and ends with it", async () => {
  const { app, ada, bob } = await startBoardWithTwo();
  const [started, finish] = [gate(), gate()];
  app.write('sort', { target: 'all', run: () => (started.open(), finish.opened) });
  const rename = () => bob.call('board', 'rename_card', { id: 'card-1', title: 'x' });
  const sorting = ada.call('board', 'sort');
  await started.opened;

  expect((await failureOf(rename())).reason).toBe('conflict');
  finish.open();
  await sorting;
  await rename();
});

test.for(['none', 'all'])('the id "%s" from a caller does not get past the guard', async (id) => {
  const { url, app, agent } = await startTrio();
  app.write('put', {
    input: z.object({ id: z.string() }),
    target: (params) => params.id,
    run: () => null,
  });
  await agent.call('app', 'put', { id });

  const error = await failureOf((await join(url)).call('app', 'put', { id }));

  expect(error.reason).toBe('conflict');
});

test("a target function's own 'all' ends with its handler", async () => {
  const { app, agent } = await startTrio();
  app.write<{ id?: string }>('clear', { target: ({ id }) => id ?? 'all', run: () => null });
  await agent.call('app', 'clear');
  expect(app.heldLocks()).toEqual([]);
});

test('a target function that throws or gives no id refuses the write', async () => {
  const { app, agent } = await startTrio();
  const run = vi.fn();
  app.write<{ card: { id: string } }>('put', { target: ({ card }) => card.id, run });

  for (const params of [{}, { card: {} }, { card: { id: 7 } }]) {
    expect((await failureOf(agent.call('app', 'put', params))).reason).toBe('unresolvable_target');
  }
  expect(run).not.toHaveBeenCalled();
});

test('a writer that leaves while its params are being checked takes no lock', async () => {
  const { url, app, agent } = await startTrio();
  const [checking, checked] = [gate(), gate<boolean>()];
  const input = z.object({}).refine(() => (checking.open(), checked.opened));
  const run = vi.fn();
  app.write('put', { input, target: () => 'node', run });
  const observer = await join(url);
  const failure = failureOf(agent.call('app', 'put'));
  await checking.opened;
  await agent.close();
  await observer.call('app', 'cohabit.locks');

  checked.open(true);

  await failure;
  expect(await observer.call('app', 'cohabit.locks')).toEqual({ locks: [] });
  expect(run).not.toHaveBeenCalled();
});

test('a writer that leaves while a wrapper of handleRequest waits takes no lock', async () => {
  const { url, app, agent } = await startTrio();
  const [entered, resume] = [gate(), gate()];
  const handleRequest = app.handleRequest.bind(app);
  app.handleRequest = async (method, params, context) => {
    if (method === 'put') await (entered.open(), resume.opened);
    return handleRequest(method, params, context);
  };
  app.write('put', { target: () => 'node', run: () => null });
  const observer = await join(url);
  const failure = failureOf(agent.call('app', 'put'));
  await entered.opened;
  await agent.close();
  await observer.call('app', 'cohabit.locks');

  resume.open();

  await failure;
  expect(await observer.call('app', 'cohabit.locks')).toEqual({ locks: [] });
});

test("a writer's locks are free by the time that its close resolves", async () => {
  const { url } = await startBoardWithTwo();
  let holder = await join(url);
  for (let round = 0; round < 50; round++) {
    const heir = await join(url);
    await holder.close();
    const card = { id: 'card-1', title: `Round ${round}` };
    expect(await heir.call('board', 'rename_card', card)).toEqual(card);
    holder = heir;
  }
});

test('of many agents that write one card at once, exactly one succeeds', async () => {
  const { url, board } = await startBoardWithTwo();
  const agents = await Promise.all(Array.from({ length: 20 }, (_, n) => join(url, `agent-${n}`)));

  const outcomes = await Promise.allSettled(
    agents.map((agent) =>
      agent.call('board', 'rename_card', { id: 'card-1', title: agent.agentId }),
    ),
  );

  const winners = agents.filter((_, n) => outcomes[n]?.status === 'fulfilled');
  expect(winners.map(({ agentId }) => agentId)).toEqual([board.card('card-1').title]);
});
