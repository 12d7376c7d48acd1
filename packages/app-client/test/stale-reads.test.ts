import { PERSON } from '@cohabit/app-client';
import { describe, expect, test } from 'vitest';
import { settled } from './support/clock.js';
import { ada, bob, cy, desk } from './support/desk.js';

describe("another agent's change", () => {
  test.for([
    ['a', 'a', 'a', 'stale_read'],
    ['all', 'a', 'a', 'stale_read'],
    ['a', 'todo', 'a', 'stale_read'],
    ['a', 'a', 'todo', 'stale_read'],
    ['a', 'todo', 'board', 'stale_read'],
    ['todo', 'a', 'b', 'ok'],
    ['todo', 'a', { id: 'todo', only: true }, 'ok'],
    ['todo', 'todo', { under: 'todo' }, 'ok'],
    ['b', 'a', 'a', 'ok'],
    ['b', 'a', 'todo', 'ok'],
    [{ path: ['p'] }, { path: ['p', 'q'] }, { path: ['p', 'q', 'r'] }, 'stale_read'],
    [{ path: ['p'] }, { path: ['p', 'q'] }, { path: ['p', 'r'] }, 'ok'],
  ] as const)('read %j, they write %j, write %j: %s', async ([read, theirs, mine, expected]) => {
    const { get, set, leave } = desk();
    await get(ada, read);
    await set(bob, { id: 'x', target: theirs });
    leave(bob);
    expect(await set(ada, { id: 'x', target: mine })).toBe(expected);
  });

  test('is named, and the first refusal alone keeps the lock', async () => {
    const { get, set, call, release, held, clock } = desk();
    await get(ada, 'todo');
    await set(bob, 'a');
    await release(bob);

    const error = await call(ada, 'set', { id: 'todo' });
    expect(error.data).toEqual({ reason: 'stale_read', changedBy: bob, node: 'a' });
    expect(error.message).toMatch(/"bob".*changed "a".*Read "a" again.*for the next 30 s/);
    await clock.advance(29_000);
    expect([await set(ada, 'todo'), await set(bob, 'a')]).toEqual(['stale_read', 'conflict']);
    await clock.advance(1000);
    expect([await set(ada, 'todo'), held()]).toEqual(['stale_read', []]);
    await get(ada, 'a');
    expect(await set(ada, 'todo')).toBe('ok');
  });

  test('counts after a write as after a read, and overwrite skips that but no lock', async () => {
    const { set, release } = desk();
    await set(ada, 'a');
    await release(ada);
    await set(bob, 'a');
    expect(await set(ada, 'a', { overwrite: true })).toBe('conflict');
    await release(bob);
    expect([
      await set(ada, 'a'),
      await set(ada, 'a', { overwrite: true }),
      await set(ada, 'a'),
    ]).toEqual(['stale_read', 'ok', 'ok']);
  });

  test.for([
    ['todo', 'todo'],
    ['done', 'done'],
    ['todo', 'a'],
  ])(
    'counts where its node was and is: read %s, they move a card, write %s',
    async ([read = '', written = '']) => {
      const { get, set, outcome, leave } = desk();
      await get(ada, read);
      await outcome(bob, 'move', { id: 'a', under: 'done' });
      leave(bob);
      if (written === 'a') await get(ada, read);
      expect(await set(ada, written)).toBe('stale_read');
    },
  );

  test('during a read or a wait is not seen, whatever is read while the write waits', async () => {
    const { app, get, set, outcome, release } = desk();
    app.read('slow', { target: () => 'a', run: () => settled() });
    await Promise.all([outcome(ada, 'slow'), get(cy, 'a'), set(bob, 'a')]);
    const waiting = set(cy, 'a', { waitMs: 1000 });
    await get(cy, 'a');
    await release(bob);

    expect(await waiting).toBe('stale_read');
    await release(cy);
    expect(await set(ada, 'a')).toBe('stale_read');
  });

  test('is not seen by a read that failed, or whose result could not be sent', async () => {
    const { app, get, set, outcome, leave } = desk();
    app.read('broken', { target: () => 'a', run: () => JSON.parse('{') });
    await get(ada, 'a');
    await set(bob, 'a');
    leave(bob);
    await outcome(ada, 'broken');
    await outcome(ada, 'cohabit.describe');
    expect(await set(ada, 'a')).toBe('stale_read');
  });

  test('counts when a bare frame made it', async () => {
    const { app, get, set } = desk();
    await get(ada, 'a');
    await app.handleRequest('set', { id: 'a' }, null);
    expect(await set(ada, 'a')).toBe('stale_read');
  });

  test.for(['maxChanges', 'maxSeenPerWriter'])(
    'still counts when %s has evicted it',
    async (limit) => {
      const { get, set, leave, app } = desk({ tree: {}, limits: { [limit]: 4 } });
      await get(ada, 'a');
      await set(bob, 'a');
      for (let n = 0; n < 10; n++)
        await Promise.all([set(bob, `theirs-${n}`), get(ada, `mine-${n}`)]);
      leave(bob);

      expect(app.counts().changes).toBe(limit === 'maxChanges' ? 4 : 11);
      expect(await set(ada, 'a')).toBe('stale_read');
      await get(ada, 'a');
      expect(await set(ada, 'a')).toBe('ok');
    },
  );
});

test('a read without a target protects all that it may show, and stands in for no other', async () => {
  const { get, set, outcome, release } = desk();
  await Promise.all([outcome(ada, 'list'), get(ada, 'b')]);
  await set(bob, 'todo');
  await release(bob);

  expect(await set(ada, 'a')).toBe('stale_read');
  await outcome(ada, 'list');
  expect([await set(ada, 'a'), await set(ada, 'b')]).toEqual(['ok', 'stale_read']);
});

test('needsRead refuses what was never read, and no addition', async () => {
  const { get, set, outcome } = desk();
  const options = { needsRead: true };
  await get(ada, 'a');
  expect([
    await set(ada, 'a', options),
    await set(ada, 'b', options),
    await set(ada, 'c', { appId: 'other' }),
  ]).toEqual(['ok', 'stale_read', 'stale_read']);
  expect(await outcome(ada, 'add', { under: 'done', id: 'new' }, options)).toBe('ok');
  expect(await set(ada, 'new', options)).toBe('ok');
});

describe("the person's edit", () => {
  test.for(['versionOf', 'changed'])('is noticed through %s, once', async (way) => {
    const { app, get, set, call, values } = desk({ versions: way === 'versionOf' });
    await get(ada, 'board');
    values.set('a', 5);
    if (way === 'changed') app.changed('a');

    expect(await set(ada, 'b')).toBe('ok');
    expect((await call(ada, 'set', { id: 'todo' })).data).toMatchObject({
      reason: 'stale_read',
      changedBy: PERSON,
    });
    await get(ada, 'a');
    expect([await set(ada, 'a'), await set(ada, { id: 'a', value: 2 })]).toEqual(['ok', 'ok']);
  });

  test.for([
    ['adds', 'new', 'todo'],
    ['moves', 'a', 'done'],
    ['deletes', 'a', undefined],
  ] as const)('is noticed when the person %s a card', async ([, id, parent]) => {
    for (const versions of [true, false]) {
      const { app, get, set, parents } = desk({ versions });
      await get(ada, 'todo');
      if (parent) parents.set(id, parent);
      else parents.delete(id);
      if (!versions) app.changed(id);
      expect([await set(ada, 'b'), await set(ada, 'todo')]).toEqual(['ok', 'stale_read']);
    }
  });

  test('is noticed with flat ids and a read without a target, by the ids in its result', async () => {
    const versions = new Map([
      ['a', 0],
      ['b', 0],
    ]);
    const { outcome, set } = desk({ tree: { versionOf: (id) => versions.get(id) } });
    await outcome(ada, 'list');
    versions.set('a', 1);
    expect([await set(ada, 'a'), await set(ada, 'b')]).toEqual(['stale_read', 'ok']);
  });

  test('still counts when there are too many versions to keep', async () => {
    const { get, set, values } = desk({ versions: true, limits: { maxVersions: 4 } });
    await get(ada, 'board');
    values.set('a', 5);
    expect(await set(ada, 'a')).toBe('stale_read');
    await get(ada, 'a');
    expect(await set(ada, 'a')).toBe('ok');
  });

  test('stops a handler that was awaiting', async () => {
    const { app, outcome, open, values } = desk();
    const slow = outcome(ada, 'set', { id: 'a', value: 1, gate: 'slow' });
    values.set('a', 5);
    app.changed('a');
    await open('slow');
    expect([await slow, values.get('a')]).toEqual(['stale_read', 5]);
  });

  test("is not what a store's subscription reports for a handler or an undo", async () => {
    const { app, values, set, get, call, undo, open, release } = desk();
    const store = values.set.bind(values);
    values.set = (id, value) => (store(id, value), app.changed(id), values);
    await get(bob, 'a');

    const writes = [
      set(ada, 'a'),
      set(ada, { id: 'a', gate: 'slow' }),
      undo(ada),
      undo(ada),
      set(ada, 'a'),
    ];
    await open('slow');

    expect(await Promise.all(writes)).toEqual(['ok', 'ok', 'ok', 'ok', 'ok']);
    await release(ada);
    expect((await call(bob, 'set', { id: 'a' })).data.changedBy).toEqual(ada);
  });
});

describe('with versionOf, while a handler awaits', () => {
  test.for(['goes on', 'is cut off'])(
    "the person's edit to its node survives when it %s",
    async (fate) => {
      const { set, open, leave, values } = desk({ versions: true });
      const slow = set(ada, { id: 'a', gate: 'slow' });
      values.set('a', 5);
      if (fate === 'is cut off') leave(ada);
      await open('slow');
      expect([await slow, values.get('a')]).toEqual([
        fate === 'goes on' ? 'stale_read' : 'lease_lost',
        5,
      ]);
    },
  );

  test('its repeat must read first, though the writer never did', async () => {
    const { set, open, values } = desk({ versions: true });
    void set(ada, { id: 'a', gate: 'slow' });
    values.set('a', 5);
    await open('slow');
    expect(await set(ada, 'a')).toBe('stale_read');
  });

  test("the person's edit to an ancestor is not taken for the handler's", async () => {
    const { set, undo, open, values } = desk({ versions: true });
    await set(ada, { id: 'todo', target: { id: 'todo', only: true } });
    void set(ada, { id: 'a', gate: 'slow' });
    values.set('todo', 5);
    await open('slow');
    expect([await undo(ada), await undo(ada), await set(ada, 'todo')]).toEqual([
      'ok',
      'undo_conflict',
      'stale_read',
    ]);
  });

  test("its own change, which renews a nested store's ancestors, is not taken for the person's", async () => {
    const { set, undo, open, values } = desk({ versions: true });
    await set(bob, { id: 'todo', target: { id: 'todo', only: true } });
    const store = values.set.bind(values);
    values.set = (id, value) => (store('todo', Math.random()), store(id, value), values);
    void set(ada, { id: 'a', gate: 'slow' });
    await open('slow');
    expect(await undo(bob)).toBe('ok');
  });
});

test('a write cannot rest on a read that was unanswered when it was sent', async () => {
  const { app, get, set } = desk();
  await get(ada, 'a');
  app.changed('a');
  for (let n = 0; n < 100; n++) await get(ada, 'b');
  await Promise.all([get(ada, 'a'), get(ada, 'b')]);
  expect([
    await set(ada, 'a', { pendingReads: 2 }),
    await set(ada, 'a', { pendingReads: 1 }),
  ]).toEqual(['stale_read', 'ok']);
});

test('a long run of reads does not make a waiting write fresh', async () => {
  const { get, set, release } = desk();
  await get(ada, 'a');
  await set(bob, 'a');
  const waiting = set(ada, 'a', { waitMs: 1000 });
  for (let n = 0; n < 500; n++) await get(ada, 'a');
  await release(bob);
  expect(await waiting).toBe('stale_read');
});

test('needsRead lets a wide write through after its refusal and a read of part of it', async () => {
  const { get, set } = desk();
  const clear = () => set(ada, { id: 'x', target: 'all' }, { needsRead: true });
  await get(ada, 'board');
  expect([await clear(), await clear()]).toEqual(['stale_read', 'stale_read']);
  await get(ada, 'board');
  expect(await clear()).toBe('ok');
});

test('the refusal names what to read, and with which method', async () => {
  const { app, get, call } = desk();
  await get(ada, 'board');
  app.changed('todo');
  expect((await call(ada, 'set', { id: 'board' })).message).toMatch(
    /Read "todo" and all under it again.*last read it with get,/,
  );
});

test.for([{ tree: { versionof() {} } }, { tree: { getParent() {} } }, { versionOf() {} }])(
  'the misspelt or misplaced callback in %o is refused',
  (options) => {
    expect(() => desk(Object.assign({}, options))).toThrow(/Write "|belongs in the tree/);
  },
);

test('what a handler reads for itself does not count as seen by its caller', async () => {
  const { app, get, set } = desk();
  app.write('peek', {
    target: 'none',
    run: (_params, context) => app.handleRequest('get', { id: 'a' }, context),
  });
  await get(ada, 'a');
  app.changed('a');
  app.onSocketMessage({ type: 'agent_message', ...ada, message: { id: 1, method: 'peek' } });
  await settled();
  expect(await set(ada, 'a')).toBe('stale_read');
});

test("the person's move counts where the node was, also after someone has locked it where it is", async () => {
  const { get, set, claim, parents } = desk({ versions: true });
  await get(ada, 'todo');
  parents.set('a', 'done');
  await claim(bob, 'a');
  expect(await set(ada, 'todo')).toBe('stale_read');
});
