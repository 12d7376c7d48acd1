import { WriteGuard, type HoldOptions, type Target, type Tree } from '@cohabit/write-guard';
import { describe, expect, test, vi } from 'vitest';

const ada = { agentId: 'ada', sessionId: '1' };
const bob = { agentId: 'bob', sessionId: '2' };

function guardedBoard() {
  const parents = new Map(
    Object.entries({ board: null, todo: 'board', done: 'board', a: 'todo', b: 'todo', c: 'done' }),
  );
  const guard = new WriteGuard({ tree: { parentOf: (id) => parents.get(id) } });
  const may = (writer: typeof ada, target: Target) =>
    guard.requestWrite({ ...writer, target }).granted;
  const held = () =>
    guard
      .heldLocks()
      .map(({ agentId, target }) => `${agentId}:${typeof target === 'string' ? target : '?'}`);
  const begin = (writer: typeof ada, target: Target, options?: HoldOptions) => {
    const hold = guard.beginWrite(writer, options);
    if ('granted' in hold) throw new Error(hold.message);
    expect(hold.lock(target)).toBeUndefined();
    return hold;
  };
  return { guard, parents, may, held, begin };
}

describe('two writers never hold overlapping subtrees', () => {
  test.for(['todo', 'a', 'board', 'all'])('%s overlaps a held column', (target) => {
    const { guard, may } = guardedBoard();
    may(ada, 'todo');
    expect(guard.requestWrite({ ...bob, target })).toMatchObject({
      granted: false,
      reason: 'conflict',
      conflict: { ...ada, target: 'todo' },
    });
  });

  test('siblings are independent, and one writer is re-entrant', () => {
    const { may } = guardedBoard();
    expect([
      may(ada, 'a'),
      may(bob, 'b'),
      may(ada, 'a'),
      may(ada, 'c'),
      may(ada, 'done'),
    ]).not.toContain(false);
  });

  test('several targets are granted all or none', () => {
    const { may, held } = guardedBoard();
    may(ada, 'b');
    expect([may(bob, ['a', 'b']), may(bob, ['a', 'unknown'])]).toEqual([false, false]);
    expect(held()).toEqual(['ada:b']);
  });

  test('a writer is the pair of both ids', () => {
    const { may } = guardedBoard();
    may(ada, 'a');
    const lookalikes = [
      { ...ada, sessionId: '2' },
      { ...ada, agentId: 'bob' },
      { agentId: 'ad', sessionId: 'a1' },
    ];
    expect(lookalikes.map((writer) => may(writer, 'a'))).toEqual([false, false, false]);
  });

  test('without a tree, ids are flat', () => {
    const guard = new WriteGuard();
    guard.requestWrite({ ...ada, target: '__proto__' });
    const granted = ['__proto__', 'other', 'all', 'none'].map(
      (target) => guard.requestWrite({ ...bob, target }).granted,
    );
    expect(granted).toEqual([false, true, false, true]);
  });

  test.for([{}, { agentId: 'ada' }, { ...ada, sessionId: '' }, { ...ada, agentId: null }])(
    'the identity %j takes nothing and releases nothing',
    (stamp) => {
      const { guard, may, held } = guardedBoard();
      may(ada, 'a');
      expect(guard.requestWrite({ ...stamp, target: 'b' })).toHaveProperty(
        'reason',
        'incomplete_identity',
      );
      guard.releaseAll(stamp);
      guard.releaseWrite({ ...stamp, target: 'a' });
      expect(held()).toEqual(['ada:a']);
    },
  );
});

describe('locks follow nodes', () => {
  test('if a move nests two locks, the older wins and the running write is told', () => {
    const { parents, may, held, begin } = guardedBoard();
    const onLost = vi.fn();
    may(ada, 'done');
    const hold = begin(bob, 'a', { onLost });

    parents.set('a', 'done');

    expect(hold.check()).toMatchObject({ reason: 'lease_lost', conflict: ada });
    expect(onLost).toHaveBeenCalledOnce();
    expect(held()).toEqual(['ada:done']);
  });

  test('a deleted node keeps its last place, also when its parent goes too', () => {
    const { guard, parents, may } = guardedBoard();
    may(ada, 'a');
    parents.delete('a');
    expect([may(bob, 'todo'), may(bob, 'a')]).toEqual([false, false]);
    parents.delete('b');
    parents.delete('todo');
    expect(may(bob, 'board')).toBe(false);
    guard.releaseAll(ada);
    expect(may(bob, 'board')).toBe(true);
  });

  const brokenTrees: [string, Tree][] = [
    ['does not know the node', { parentOf: () => undefined }],
    ['does not know its parent', { parentOf: (id) => (id === 'a' ? 'ghost' : undefined) }],
    ['has a node as its own parent', { parentOf: (id) => id }],
    ['has a cycle above it', { parentOf: (id) => ({ a: 'b', b: 'c', c: 'd', d: 'b' })[id] }],
    ['throws', { parentOf: (id) => JSON.parse(id) }],
  ];
  test.for(brokenTrees)('a tree that %s refuses the write', ([, tree]) => {
    const guard = new WriteGuard({ tree });
    expect(guard.requestWrite({ ...ada, target: 'a' })).toHaveProperty(
      'reason',
      'unresolvable_target',
    );
    expect(guard.heldLocks()).toEqual([]);
  });

  test('a tree of 100,000 levels does not overflow the stack', () => {
    const parentOf = (id: string) => (id === '0' ? null : String(Number(id) - 1));
    const guard = new WriteGuard({ tree: { parentOf } });
    expect(guard.requestWrite({ ...ada, target: '100000' }).granted).toBe(true);
    expect(guard.requestWrite({ ...bob, target: '0' }).granted).toBe(false);
    guard.releaseAll(ada);
    expect(guard.requestWrite({ ...bob, target: '0' }).granted).toBe(true);
  });

  test('with childrenOf, locking a leaf asks the tree no more when others hold many locks', () => {
    const parentOf = vi.fn((id: string) => (id === 'root' ? null : 'root'));
    const guard = new WriteGuard({ tree: { parentOf, childrenOf: () => [] } });
    for (let n = 0; n < 1000; n++) guard.requestWrite({ ...ada, target: `leaf-${n}` });
    parentOf.mockClear();
    expect(guard.requestWrite({ ...bob, target: 'free' }).granted).toBe(true);
    expect(parentOf.mock.calls.length).toBeLessThan(10);
  });
});

test.for([true, false])(
  'releaseWrite frees only its own lock, after a write that ends with %s',
  (succeeded) => {
    const { guard, may, held, begin } = guardedBoard();
    may(ada, ['a', 'b']);
    const hold = begin(ada, 'b');

    guard.releaseWrite({ ...bob, target: 'a' });
    expect(held()).toEqual(['ada:a', 'ada:b']);
    guard.releaseWrite({ ...ada, target: ['a', 'b'] });
    expect(held()).toEqual(['ada:b']);
    hold.finish(succeeded);
    expect(held()).toEqual([]);
  },
);

test('a write that begins after releaseWrite keeps its lock', () => {
  const { guard, held, begin } = guardedBoard();
  const earlier = begin(ada, 'b');
  guard.releaseWrite({ ...ada, target: 'b' });
  const later = begin(ada, 'b', { follows: 'none' });

  for (const hold of [later, earlier]) hold.finish(true);

  expect(held()).toEqual(['ada:b']);
});

test('subscribers hear of several changes at once, until they unsubscribe', async () => {
  const { guard, may } = guardedBoard();
  const listener = vi.fn();
  const unsubscribe = guard.subscribe(listener);
  may(ada, 'a');
  may(bob, 'b');
  await Promise.resolve();
  unsubscribe();
  guard.releaseAll(ada);
  await Promise.resolve();
  expect(listener).toHaveBeenCalledOnce();
});

test('many locks that come and go leave the others in place, oldest first', () => {
  const guard = new WriteGuard({ tree: { parentOf: (id) => (id === 'root' ? null : 'root') } });
  const ids = Array.from({ length: 500 }, (_, n) => `leaf-${n}`);
  guard.requestWrite({ ...ada, target: ids });

  guard.releaseWrite({ ...ada, target: ids.slice(0, -1) });
  guard.requestWrite({ ...bob, target: 'leaf-498' });

  expect(guard.heldLocks()).toMatchObject([
    { ...ada, target: 'leaf-499' },
    { ...bob, target: 'leaf-498' },
  ]);
  expect(guard.requestWrite({ ...bob, target: 'root' }).conflict).toMatchObject({
    ...ada,
    target: 'leaf-499',
  });
});
