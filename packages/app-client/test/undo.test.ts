import { PERSON } from '@cohabit/app-client';
import { describe, expect, test } from 'vitest';
import { settled } from './support/clock.js';
import { ada, bob, cy, desk } from './support/desk.js';

describe('a transaction', () => {
  test('gives each result, resolves targets step by step, and is one step of undo', async () => {
    const { call, parents, values } = desk();
    const calls = [
      { method: 'add', params: { under: 'todo', id: 'new' } },
      { method: 'set', params: { id: 'new', value: 3 } },
      { method: 'move', params: { id: 'a' } },
    ];
    expect(await call(ada, 'cohabit.transact', { calls })).toEqual({
      results: ['new', 3, undefined],
    });

    expect(await call(ada, 'cohabit.undo')).toEqual({
      undone: ['add', 'set', 'move'],
      remaining: 0,
    });
    expect([parents.has('new'), parents.get('a')]).toEqual([false, 'todo']);
    expect(await call(ada, 'cohabit.redo')).toMatchObject({
      redone: ['add', 'set', 'move'],
      remaining: 0,
    });
    expect([values.get('new'), parents.has('a')]).toEqual([3, false]);
  });

  test.for([
    ['set_for_good', 'not_undoable'],
    ['get', 'not_undoable'],
    ['cohabit.undo', 'not_undoable'],
    ['sett', 'unknown_method'],
  ])('with %s in it is refused before anything runs', async ([method, reason]) => {
    const { call, started } = desk();
    const calls = ['set', method].map((name) => ({ method: name, params: { id: 'a' } }));
    expect([(await call(ada, 'cohabit.transact', { calls })).data, started]).toMatchObject([
      { reason, step: 1 },
      [],
    ]);
  });

  test('over its limit is refused', async () => {
    const { transact } = desk({ limits: { maxTransactionCalls: 1 } });
    expect([
      await transact(ada, [{ id: 'a' }]),
      (await transact(ada, [{ id: 'a' }, { id: 'b' }])).reason,
    ]).toEqual([{ results: [1] }, 'too_large']);
  });

  test.for([true, false])(
    'that fails leaves no change, lock, staleness or history (versions: %s)',
    async (versions) => {
      const { transact, get, set, undo, values, held, release } = desk({ versions });
      await get(bob, 'board');

      const error = await transact(ada, [{ id: 'a' }, { id: 'b', throws: 'after' }, { id: 'c' }]);

      expect(error.message).toMatch(/^Call 2 of 3 \(set\).*No\. It was rolled back/);
      expect([[...values.values()].every((value) => value === 0), held()]).toEqual([true, []]);
      expect([await undo(ada), await set(bob, 'todo')]).toEqual(['nothing_to_undo', 'ok']);
      await release(bob);
      expect(await set(ada, 'a')).toBe('ok');
    },
  );

  test('that is rolled back outdates only a read that saw it half done', async () => {
    const { transact, get, set, open } = desk();
    await get(bob, 'a');
    const failing = transact(ada, [
      { id: 'a' },
      { id: 'b' },
      { id: 'c', gate: 'slow', throws: 'before' },
    ]);
    await settled();
    await get(cy, 'b');
    await open('slow');
    await failing;
    expect([await set(bob, 'a'), await set(cy, 'b')]).toEqual(['ok', 'stale_read']);
  });

  test.for(['versionOf', 'changed', 'takeOver'])(
    'never rolls back over the person (%s), and says so',
    async (way) => {
      const { app, transact, open, values, undo } = desk({ versions: way === 'versionOf' });
      const failing = transact(ada, [
        { id: 'a' },
        { id: 'b' },
        { id: 'c', gate: 'slow', throws: 'before' },
      ]);
      await settled();
      if (way === 'takeOver') app.takeOver('a')();
      values.set('a', 5);
      if (way === 'changed') app.changed('a');
      await open('slow');

      const error = await failing;
      expect([error.data.notRolledBack, values.get('a'), values.get('b')]).toEqual([[0], 5, 0]);
      expect(error.message).toContain('The rollback was partial');
      if (way !== 'takeOver') expect(await undo(ada)).toBe('undo_conflict');
    },
  );

  test('waits for a lock between its steps, and rolls back if that would deadlock', async () => {
    const { transact, set, release, values } = desk();
    await set(bob, { id: 'b', value: 2 });
    const first = transact(ada, [{ id: 'a' }, { id: 'b' }], { waitMs: 1000 });
    await settled();
    expect((await transact(bob, [{ id: 'c' }, { id: 'a' }], { waitMs: 1000 })).reason).toBe(
      'deadlock',
    );
    await release(bob);
    expect([await first, values.get('c')]).toEqual([{ results: [1, 1] }, 0]);
  });
});

describe('undo', () => {
  test('is per writer, newest first, and a new write ends its redo', async () => {
    const { set, undo, redo, values } = desk();
    await Promise.all([
      set(ada, { id: 'a', value: 1 }),
      set(bob, 'b'),
      set(ada, { id: 'a', value: 2 }),
    ]);
    const seen = [];
    for (const step of [undo, undo, undo, redo, redo, redo, undo])
      seen.push([await step(ada), values.get('a')]);
    expect(seen).toEqual([
      ['ok', 1],
      ['ok', 0],
      ['nothing_to_undo', 0],
      ['ok', 1],
      ['ok', 2],
      ['nothing_to_undo', 2],
      ['ok', 1],
    ]);
    await set(ada, 'c');
    expect([await redo(ada), values.get('b')]).toEqual(['nothing_to_undo', 1]);
  });

  test("is refused over another's later change, and allowed once they have undone it", async () => {
    const { set, undo, call, release, values } = desk();
    await set(ada, { id: 'a', value: 1 });
    await release(ada);
    await set(bob, { id: 'a', value: 2 });

    expect((await call(ada, 'cohabit.undo')).data).toEqual({
      reason: 'undo_conflict',
      changedBy: bob,
      node: 'a',
    });
    await undo(bob);
    expect(await undo(ada)).toBe('conflict');
    await release(bob);
    expect([await undo(ada), values.get('a')]).toEqual(['ok', 0]);
  });

  test("and redo both outdate other writers' reads, and redo erases nobody's work", async () => {
    const { set, get, undo, redo, release, values } = desk();
    await set(ada, 'a');
    await get(bob, 'a');
    await undo(ada);
    await release(ada);
    expect(await set(bob, 'a')).toBe('stale_read');
    await set(bob, { id: 'a', value: 2 }, { overwrite: true });
    await release(bob);
    expect([await redo(ada), values.get('a')]).toEqual(['undo_conflict', 2]);
  });

  test("of an addition ignores others' additions, but not their work on its node", async () => {
    const { outcome, undo, release, parents } = desk();
    for (const id of ['first', 'second']) await outcome(ada, 'add', { under: 'todo', id });
    await release(ada);
    await outcome(bob, 'add', { under: 'todo', id: 'theirs' });
    await outcome(bob, 'move', { id: 'c', under: 'first' });
    expect([await undo(ada), await undo(ada), parents.has('second')]).toEqual([
      'ok',
      'undo_conflict',
      false,
    ]);
  });

  test('of a move or a deletion needs the place that the node came from', async () => {
    for (const under of ['done', undefined]) {
      const { outcome, claim, undo, release } = desk();
      await outcome(ada, 'move', { id: 'a', under });
      await release(ada);
      await claim(bob, 'todo');
      expect(await undo(ada)).toBe('conflict');
      await outcome(bob, 'move', { id: 'todo' });
      expect(await undo(ada)).toBe('undo_conflict');
    }
  });

  test('stops at a write without prepareUndo, and at the end of what is kept', async () => {
    const { set, outcome, undo, call } = desk({ limits: { maxUndoSteps: 1 } });
    await Promise.all([set(ada, 'a'), outcome(ada, 'set_for_good', { id: 'a' }), set(ada, 'a')]);
    await Promise.all([set(bob, 'b'), set(bob, 'b')]);
    expect([await undo(ada), await undo(bob), await undo(bob)]).toEqual([
      'ok',
      'ok',
      'not_undoable',
    ]);
    expect((await call(ada, 'cohabit.undo')).message).toContain('set_for_good cannot be undone');
  });

  test('that throws can be tried again, and repeats no step that it has undone', async () => {
    const { app, call, undo } = desk();
    const undone: string[] = [];
    let isBroken = true;
    app.write<{ id: string }>('step', {
      target: ({ id }) => id,
      run() {},
      prepareUndo:
        async ({ id }) =>
        async () => {
          if (id === 'a' && isBroken) throw new Error('Offline');
          undone.push(id);
        },
    });
    await call(ada, 'cohabit.transact', {
      calls: ['a', 'b'].map((id) => ({ method: 'step', params: { id } })),
    });

    expect((await call(ada, 'cohabit.undo')).message).toMatch(/Offline\. The last 1 of .* 2 calls/);
    isBroken = false;
    expect([await undo(ada), undone]).toEqual(['ok', ['b', 'a']]);
  });

  test('a prepareUndo that gives no function stops the write before it runs', async () => {
    const { app, call, values } = desk();
    app.write('slip', {
      target: 'all',
      run: () => values.clear(),
      prepareUndo: () => JSON.parse('0'),
    });
    expect([(await call(ada, 'slip')).message, values.size]).toEqual([
      expect.stringContaining('gave no function'),
      6,
    ]);
  });

  test('a redo gets the params as they were sent, whatever the app has done to them', async () => {
    const { app, call, undo } = desk();
    app.write<{ list: number[] }>('keep', {
      target: 'all',
      run: ({ list }) => list.push(0),
      prepareUndo: () => () => {},
    });
    await call(ada, 'keep', { list: [] });
    await undo(ada);
    expect((await call(ada, 'cohabit.redo')).results).toEqual([1]);
  });
});

describe("the person's undo", () => {
  test('takes back the work of writers, present or gone, and they must read again', async () => {
    const { app, set, call, redo, leave, values, held } = desk();
    await Promise.all([set(ada, { id: 'a', value: 1 }), set(ada, { id: 'a', value: 2 })]);
    leave(ada);
    await set(bob, { id: 'a', value: 3 });
    expect(app.undoable()).toEqual([
      { ...ada, steps: [['set'], ['set']], hasLeft: true, hasOlder: false },
      { ...bob, steps: [['set']], hasLeft: false, hasOlder: false },
    ]);

    await expect(app.undo(ada)).rejects.toHaveProperty('reason', 'undo_conflict');
    for (const writer of [bob, ada, ada]) await app.undo(writer);

    expect([values.get('a'), app.undoable(), held(), await redo(bob)]).toEqual([
      0,
      [],
      [],
      'nothing_to_undo',
    ]);
    expect((await call(bob, 'set', { id: 'a' })).data.changedBy).toEqual(PERSON);
  });

  test('does not cut into a running write', async () => {
    const { app, set } = desk();
    await set(ada, 'a');
    void set(ada, { id: 'a', gate: 'slow' });
    await expect(app.undo(ada)).rejects.toHaveProperty('reason', 'conflict');
  });

  test('is offered for a bounded time, and for a bounded number who have left', async () => {
    const { app, set, leave, clock } = desk({ limits: { maxDepartedWriters: 2 } });
    for (const writer of [ada, bob, cy]) await set(writer, 'a').then(() => leave(writer));
    expect(app.undoable().map(({ agentId }) => agentId)).toEqual(['bob', 'cy']);
    await clock.advance(3_600_000);
    expect(Object.values(app.counts()).filter(Boolean)).toEqual([]);
  });
});

describe('an async undo', () => {
  function slowlyUndone() {
    const world = desk();
    const { app, values, clock } = world;
    const store = (id: string, value: number) => (values.set(id, value), app.changed(id));
    app.write<{ id: string }>('bump', {
      target: ({ id }) => id,
      run: ({ id }) => store(id, (values.get(id) ?? 0) + 1),
      prepareUndo({ id }) {
        const before = values.get(id) ?? 0;
        return async (_result, { assertHeld }) => {
          await new Promise<void>((resolve) => clock.after(3000, resolve));
          assertHeld();
          store(id, before);
        };
      },
    });
    return world;
  }

  test("has a fence, after which its change is its writer's", async () => {
    const { outcome, undo, clock, values } = slowlyUndone();
    const steps = [
      outcome(ada, 'bump', { id: 'a' }),
      outcome(ada, 'bump', { id: 'a' }),
      undo(ada),
      undo(ada),
    ];
    await clock.advance(6000);
    expect([await Promise.all(steps), values.get('a')]).toEqual([['ok', 'ok', 'ok', 'ok'], 0]);
  });

  test('is stopped at that fence by the person, and works again if they changed nothing', async () => {
    const { app, outcome, undo, clock, values } = slowlyUndone();
    await outcome(ada, 'bump', { id: 'a' });
    const stopped = undo(ada);
    await settled();
    app.takeOver('a')();
    await clock.advance(3000);
    expect([await stopped, values.get('a')]).toEqual(['undo_conflict', 1]);
    const [second] = await Promise.all([undo(ada), clock.advance(3000)]);
    expect([second, values.get('a')]).toEqual(['ok', 0]);
  });

  test('keeps its fence past the grace while a rollback is getting on', async () => {
    const { call, set, leave, open, clock, values } = slowlyUndone();
    const calls = ['a', 'a', 'a'].map((id) => ({ method: 'bump', params: { id } }));
    const last = { method: 'set', params: { id: 'b', gate: 'slow' } };
    const failing = call(ada, 'cohabit.transact', { calls: [...calls, last] });
    await settled();
    leave(ada);
    await open('slow');

    await clock.advance(8000);
    expect(await set(bob, 'a')).toBe('conflict');
    await clock.advance(1000);
    expect([(await failing).data.notRolledBack, values.get('a')]).toEqual([undefined, 0]);
  });
});

test('skip gives up the steps that others have changed, and undoes the one before', async () => {
  const { app, set, call, values } = desk();
  await Promise.all([set(ada, 'b'), set(ada, 'a')]);
  app.changed('a');
  expect((await call(ada, 'cohabit.undo')).message).toContain('{"skip":true}');
  expect(await app.undo(ada, { skip: true })).toEqual({
    undone: ['set'],
    remaining: 0,
    skipped: 1,
  });
  expect([values.get('a'), values.get('b')]).toEqual([1, 0]);
});

test('a take-over without an edit does not stand in the way of a later undo', async () => {
  const { app, outcome, undo } = desk();
  app.write('unfenced', { target: () => 'a', run: () => settled(), prepareUndo: () => () => {} });
  const writing = outcome(ada, 'unfenced');
  app.takeOver('a')();
  expect([await writing, await undo(ada)]).toEqual(['ok', 'ok']);
});

test('a write that versions show was stopped before any change is not called partial', async () => {
  const { app, call, open } = desk({ versions: true });
  const stopped = call(ada, 'set', { id: 'a', gate: 'slow' });
  app.takeOver('a');
  await open('slow');
  expect((await stopped).message).toContain('nothing was changed');
});

test("the person's undo names what it takes", async () => {
  await expect(desk().app.undo(JSON.parse('"ada"'))).rejects.toThrow('{ agentId, sessionId }');
});
