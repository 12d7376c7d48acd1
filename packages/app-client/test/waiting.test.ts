import { describe, expect, test } from 'vitest';
import * as z from 'zod';
import { settled } from './support/clock.js';
import { ada, bob, cy, desk, isPending } from './support/desk.js';

const WAIT = { waitMs: 60_000 };

test('waiters are served in the order in which they came', async () => {
  const { set, release } = desk();
  const served: string[] = [];
  await set(ada, 'a');
  const writers = Array.from({ length: 20 }, (_, n) => ({ agentId: `w${n}`, sessionId: '1' }));
  const turns = writers.map((writer) =>
    set(writer, 'a', WAIT).then(() => (served.push(writer.agentId), release(writer))),
  );

  await release(ada);
  await Promise.all(turns);

  expect(served).toEqual(writers.map(({ agentId }) => agentId));
});

test('a wait ends when the lease does, or with a conflict when it runs out', async () => {
  const { set, call, clock, app } = desk();
  await set(ada, 'a');
  const [brief, patient] = [call(bob, 'set', { id: 'a' }, { waitMs: 2000 }), set(cy, 'a', WAIT)];

  await clock.advance(2000);
  expect(await brief).toMatchObject({
    reason: 'conflict',
    message: expect.stringContaining('after waiting 2 s'),
  });
  expect(await isPending(patient)).toBe(true);
  await clock.advance(28_000);
  expect([await patient, app.counts().waiters]).toEqual(['ok', 0]);
});

test.for([500, 1000, 2500, 20_000])(
  'the wait of a claim runs out after its %i ms',
  async (waitMs) => {
    const { claim, clock } = desk();
    await claim(ada, 'a');
    const waiting = claim(bob, 'a', { waitMs });
    await clock.advance(waitMs - 1);
    expect(await isPending(waiting)).toBe(true);
    await clock.advance(1);
    expect([await isPending(waiting), await waiting]).toEqual([false, 'conflict']);
  },
);

test('newcomers do not pass a claim on a big subtree, unless they already block it', async () => {
  const { set, claim, call, outcome, release } = desk();
  await set(ada, 'a');
  const big = claim(bob, 'todo', WAIT);
  await settled();

  const refused = await call(cy, 'set', { id: 'b' });
  expect(refused.data).toMatchObject({ reason: 'conflict', holder: bob, node: 'todo' });
  expect(refused.message).toContain('ahead of you in line');
  expect(await outcome(cy, 'add', { under: 'todo', id: 'new' })).toBe('conflict');
  expect([await set(cy, 'c'), await set(ada, 'b')]).toEqual(['ok', 'ok']);
  await release(ada);
  expect(await big).toBe('ok');
});

test('a waiter passes the line when those ahead come to wait for it', async () => {
  const { set, claim } = desk();
  await Promise.all([set(ada, 'a'), set(cy, 'c')]);
  void claim(bob, 'todo', WAIT);
  await settled();
  const behindBob = set(cy, 'b', WAIT);
  expect(await isPending(behindBob)).toBe(true);

  void set(ada, 'c', WAIT);

  expect(await behindBob).toBe('ok');
});

test.for([2, 3])('a wait that would close a cycle of %i gets deadlock at once', async (size) => {
  const { set, call, release } = desk();
  const ring = [
    [ada, 'a'],
    [bob, 'b'],
    [cy, 'c'],
  ] as const;
  const members = ring.slice(0, size);
  for (const [writer, id] of members) await set(writer, id);
  const waits = members.slice(1).map(([writer], n) => set(writer, members[n]?.[1] ?? '', WAIT));
  const [holder, id] = members.at(-1) ?? ring[0];

  const error = await call(ada, 'set', { id }, WAIT);

  expect(error.data).toMatchObject({ reason: 'deadlock', holder, node: id });
  expect(error.message).toContain('cohabit.release');
  await release(ada);
  expect(await waits[0]).toBe('ok');
});

test('a wait ends when its caller cancels or leaves, and those behind move up', async () => {
  const { app, set, claim, leave, started } = desk();
  const send = (message: object) => app.onSocketMessage({ type: 'agent_message', ...bob, message });
  await set(ada, 'a');
  send({ id: 1, method: 'set', params: { id: 'todo' }, options: WAIT });
  const leaver = { agentId: 'leaver', sessionId: '1' };
  const left = claim(leaver, 'todo', WAIT);
  await settled();
  const behind = set(cy, 'b', WAIT);

  send({ method: 'cohabit.cancel', params: { id: 1 } });
  expect(await isPending(behind)).toBe(true);
  leave(leaver);

  expect([await left, await behind, started]).toEqual(['cancelled', 'ok', ['a', 'b']]);
});

test('a move that clears the way wakes the waiter, and a deletion refuses it', async () => {
  const { set, outcome, claim, release } = desk();
  await set(ada, 'a');
  const [column, card] = [claim(bob, 'todo', WAIT), settled().then(() => set(cy, 'a', WAIT))];
  await settled();

  await outcome(ada, 'move', { id: 'a', under: 'done' });
  expect(await column).toBe('ok');
  await outcome(ada, 'move', { id: 'a' });
  await release(ada);
  expect(await card).toBe('unresolvable_target');
});

test('waits are bounded in length and in number', async () => {
  const { app, set, clock } = desk({ limits: { maxWaiters: 1 } });
  app.takeOver('a');
  const first = set(ada, 'a', { waitMs: 1e12 });
  expect(await set(bob, 'a', WAIT)).toBe('overloaded');
  await clock.advance(300_000);
  expect(await first).toBe('conflict');
});

describe("one writer's writes", () => {
  test('run one at a time and in order where they overlap, and side by side elsewhere', async () => {
    const { set, open, started } = desk();
    const writes = [
      ['a', '1'],
      ['todo', '2'],
      ['b', '3'],
      ['c', '4'],
    ].map(([id = '', gate]) => set(ada, { id, gate }));

    await settled();
    expect(started).toEqual(['1', '4']);
    await open('1');
    expect(started).toEqual(['1', '4', '2']);
    for (const gate of ['2', '3', '4']) await open(gate);
    expect(await Promise.all(writes)).toEqual(['ok', 'ok', 'ok', 'ok']);
  });

  test('keep their order when the params of the first take longer to check', async () => {
    const { app, outcome, set, values } = desk();
    const input = z.object({}).refine(() => settled().then(() => true));
    app.write('checked', { input, target: () => 'a', run: () => values.set('a', 1) });
    await Promise.all([outcome(ada, 'checked'), set(ada, { id: 'a', value: 2 })]);
    expect(values.get('a')).toBe(2);
  });

  test('may name a node that an earlier one is still creating', async () => {
    const { app, outcome, set, parents } = desk();
    app.write('slow_add', {
      target: () => ({ under: 'todo' }),
      run: () => settled().then(() => parents.set('new', 'todo')),
    });
    expect(await Promise.all([outcome(ada, 'slow_add'), set(ada, 'new')])).toEqual(['ok', 'ok']);
  });

  test('do not wait for the handler that made them', async () => {
    const { app, values } = desk();
    app.write('outer', {
      target: () => 'todo',
      async run(_params, context) {
        await app.handleRequest('set', { id: 'a' }, context);
        await app.handleRequest('set', { id: 'b' }, context);
      },
    });
    app.onSocketMessage({ type: 'agent_message', ...ada, message: { id: 1, method: 'outer' } });
    await settled();
    expect([values.get('a'), values.get('b'), app.counts().writes]).toEqual([1, 1, 0]);
  });
});

test('a lock that ends with a running handler closes no cycle', async () => {
  const { set, open } = desk();
  void set(ada, { id: 'x', target: { under: 'todo' }, gate: 'adding' });
  await set(bob, 'c');
  void set(ada, 'c', WAIT);
  const waiting = set(bob, 'todo', WAIT);
  await open('adding');
  expect(await waiting).toBe('ok');
});

test('a move that nobody announced lets a waiter in within a second', async () => {
  const { set, parents, clock } = desk();
  await set(ada, 'a');
  const waiting = set(bob, 'todo', WAIT);
  parents.set('a', 'done');
  await clock.advance(1000);
  expect(await isPending(waiting)).toBe(false);
});

test("a mistyped id is refused at once, and stalls nothing, while its writer's other write waits", async () => {
  const { set } = desk();
  await set(bob, 'a');
  void set(ada, 'a', WAIT);
  expect(await Promise.all([set(ada, 'typo'), set(ada, 'c')])).toEqual([
    'unresolvable_target',
    'ok',
  ]);
});

test('a release also frees what the writes sent before it have yet to lock', async () => {
  const { set, transact, release, open, held } = desk();
  const calls = [
    transact(ada, [{ id: 'b', gate: 'slow' }, { id: 'a' }]),
    release(ada, 'todo'),
    set(ada, 'c'),
  ];
  await open('slow');
  await Promise.all(calls);
  expect(held()).toEqual([['ada', 'c']]);
});

test('a handler may call handleRequest after its fence, with no Bridge too', async () => {
  const { app, outcome } = desk();
  app.write('outer', {
    target: () => 'todo',
    async run(_params, context, call) {
      await settled();
      call.assertHeld();
      return app.handleRequest('set', { id: 'a' }, context);
    },
  });
  expect(await outcome(ada, 'outer')).toBe('ok');
});
