import type { Target } from '@cohabit/app-client';
import { expect, test } from 'vitest';
import { ada, bob, desk } from './support/desk.js';

const pairs: [held: Target, wanted: Target, outcome: string][] = [
  [{ id: 'todo', only: true }, 'a', 'ok'],
  [{ id: 'todo', only: true }, { under: 'todo' }, 'ok'],
  [{ id: 'todo', only: true }, { id: 'todo', only: true }, 'conflict'],
  [{ id: 'todo', only: true }, 'todo', 'conflict'],
  [{ id: 'todo', only: true }, 'board', 'conflict'],
  [{ under: 'todo' }, { under: 'todo' }, 'ok'],
  [{ under: 'todo' }, 'a', 'ok'],
  [{ under: 'todo' }, 'todo', 'conflict'],
  [{ under: 'todo' }, 'all', 'conflict'],
  [{ under: null }, 'board', 'ok'],
  [{ path: ['rows', 1] }, { path: ['rows', '1', 'name'] }, 'conflict'],
  [{ path: ['rows', 1] }, { path: ['rows', 10] }, 'ok'],
  [{ path: ['rows', 1] }, { path: ['rows'], only: true }, 'ok'],
  [{ path: ['rows', 1] }, { under: { path: ['rows'] } }, 'ok'],
  [{ path: ['rows'] }, { under: { path: ['rows'] } }, 'conflict'],
  [{ path: ['a', 'b'] }, { path: ['a\0"b'] }, 'ok'],
  [{ path: ['a'] }, 'a', 'ok'],
  [{ path: ['a'] }, 'all', 'conflict'],
  [{ path: [] }, 'a', 'conflict'],
  [[], 'all', 'ok'],
];

test.for(pairs)(
  'writes to %j and %j at once give %s, either way round',
  async ([one, other, expected]) => {
    for (const [first, second] of [
      [one, other],
      [other, one],
    ]) {
      const { set } = desk();
      void set(ada, { id: 'x', target: first, gate: 'running' });
      expect(await set(bob, { id: 'y', target: second })).toBe(expected);
    }
  },
);

test('an addition keeps a lock on what it made, and none on its parent', async () => {
  const { outcome, held, set } = desk();
  await outcome(ada, 'add', { under: 'todo', id: 'new' });
  expect(held()).toEqual([['ada', 'new']]);
  expect([await set(bob, 'new'), await set(bob, 'a')]).toEqual(['conflict', 'ok']);
});

test('locks are listed as they were asked for', async () => {
  const { claim, held } = desk({ tree: {} });
  const targets = [
    'a',
    { id: 'b', only: true },
    { under: 'c' },
    { path: ['d', 'e'] },
    { id: 'all' },
  ];
  await claim(ada, targets);
  expect(held().map(([, target]) => target)).toEqual(targets);
});

test('a lock follows a node that its write moved, and stays where it deleted one', async () => {
  const { outcome, claim, release } = desk();
  await outcome(ada, 'move', { id: 'a', under: 'done' });
  expect([await claim(bob, 'done'), await claim(bob, 'todo')]).toEqual(['conflict', 'ok']);
  await outcome(ada, 'move', { id: 'a' });
  expect(await claim(bob, 'done')).toBe('conflict');
  await release(ada, 'a');
  expect(await claim(bob, 'done')).toBe('ok');
});

test('a node that a running write has moved still counts where it was', async () => {
  const { app, outcome, parents, set } = desk();
  app.write('slow_move', {
    target: () => ['a', { under: 'done' }],
    run: () => (parents.set('a', 'done'), new Promise(() => {})),
  });
  void outcome(ada, 'slow_move');
  expect([await set(bob, 'todo'), await set(bob, 'b')]).toEqual(['conflict', 'ok']);
});

test.for([
  {},
  { id: 7 },
  { under: 7 },
  { path: 'a/b' },
  { path: [null] },
  { path: Array(257).fill('k') },
  '\0a',
])('the malformed target %j refuses the write', async (target) => {
  const { outcome, started } = desk();
  expect([await outcome(ada, 'set', { id: 'a', target }), started]).toEqual([
    'unresolvable_target',
    [],
  ]);
});

test.for([
  ['childrenOf', () => JSON.parse('{')],
  ['versionOf', () => JSON.parse('{')],
  ['versionOf', () => ({})],
] as const)(
  'a broken %s refuses the write, names itself, and breaks no read',
  async ([name, callback]) => {
    const { call, claim, get } = desk({ tree: { parentOf: () => null, [name]: callback } });
    await claim(bob, 'b');
    expect(await get(ada, 'a')).toBe('ok');
    expect(await call(ada, 'set', { id: 'a' })).toMatchObject({
      reason: 'unresolvable_target',
      message: expect.stringContaining(`tree.${name}`),
    });
  },
);
