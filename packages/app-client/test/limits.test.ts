import { expect, test } from 'vitest';
import { ada, bob, cy, desk, isPending } from './support/desk.js';

const ids = (prefix: string, count: number) => Array.from({ length: count }, (_, n) => prefix + n);

test('a writer with many locks leaves the last quarter to others, up to the limit for all', async () => {
  const { claim } = desk({ tree: {}, limits: { maxLocks: 40 } });

  expect([await claim(ada, ids('a', 31)), await claim(ada, ids('a', 30))]).toEqual([
    'overloaded',
    'ok',
  ]);
  expect([await claim(bob, ids('b', 11)), await claim(bob, ids('b', 10))]).toEqual([
    'overloaded',
    'ok',
  ]);
  expect([await claim(cy, 'c'), await claim(ada, 'a0')]).toEqual(['overloaded', 'ok']);
});

test('a writer with many waits leaves the last quarter of the line to others', async () => {
  const { app, claim } = desk({ tree: {}, limits: { maxWaiters: 40 } });
  app.takeOver('all');
  const wait = (writer: typeof ada, id: string) => claim(writer, id, { waitMs: 1000 });

  for (const id of ids('a', 30)) expect(await isPending(wait(ada, id))).toBe(true);

  expect([await wait(ada, 'one more'), await isPending(wait(bob, 'b'))]).toEqual([
    'overloaded',
    true,
  ]);
});

test.for([
  ['an id', 'x'.repeat(16_000), 'x'.repeat(16_001)],
  ['a path', { path: ids('', 256) }, { path: ids('', 257) }],
  ["a path's keys", { path: ['x'.repeat(15_000)] }, { path: ['x'.repeat(9000), 'x'.repeat(9000)] }],
] as const)('%s that is too long is refused', async ([, longest, tooLong]) => {
  const { claim } = desk({ tree: {} });
  expect([await claim(ada, longest), await claim(ada, tooLong)]).toEqual([
    'ok',
    'unresolvable_target',
  ]);
});

test.for([
  ['claimMs', {}],
  ['maxClaimMs', { leaseMs: 1e9 }],
] as const)('a claim lasts until %s, and no longer', async ([limit, terms]) => {
  const { claim, clock, held } = desk({ limits: { [limit]: 1000 } });
  await claim(ada, 'a', terms);

  await clock.advance(999);
  expect(held()).toEqual([['ada', 'a']]);
  await clock.advance(1);
  expect(held()).toEqual([]);
});

test('a wait lasts until maxWaitMs, and a lost write keeps others out until graceMs', async () => {
  const { set, leave, clock } = desk({ limits: { maxWaitMs: 1000, graceMs: 2000 } });
  void set(ada, { id: 'a', gate: 'hung' });
  await clock.advance(0);
  leave(ada);
  const waiting = set(bob, 'a', { waitMs: 1e9 });

  await clock.advance(999);
  expect(await isPending(waiting)).toBe(true);
  await clock.advance(1000);
  expect([await waiting, await set(bob, 'a')]).toEqual(['conflict', 'conflict']);
  await clock.advance(1);
  expect(await set(bob, 'a')).toBe('ok');
});

test.for([
  [{ maxIdempotencyKeys: 2 }, { maxIdempotencyKeys: 1 }],
  [{ retentionMs: 5001 }, { retentionMs: 5000 }],
  [{ maxKeptChars: 100 }, { maxKeptChars: 50 }],
])('a repeat gets its first outcome within %j, and not past %j', async (both) => {
  const outcomes = [];
  for (const limits of both) {
    const { app, set, clock } = desk({ limits });
    await set(ada, 'a', { idempotencyKey: 'first' });
    await clock.advance(5000);
    await set(ada, 'b', { idempotencyKey: 'second' });
    outcomes.push(
      await set(ada, 'a', { idempotencyKey: 'first', firstSent: { appId: app.id, agoMs: 5000 } }),
    );
  }
  expect(outcomes).toEqual(['ok', 'outcome_unknown']);
});

test('a write too large to keep is undone all the same, and never skipped for an older one', async () => {
  const { set, call, undo, values } = desk({ limits: { maxKeptChars: 1000 } });
  await set(ada, { id: 'a', value: 1 });
  await call(ada, 'set', { id: 'b', value: 2, padding: 'x'.repeat(1_000_000) });

  expect([await undo(ada), values.get('a'), values.get('b')]).toEqual(['ok', 1, 0]);
});

test.for(['cancels', 'leaves'])(
  'a transaction whose caller %s leaves none of its writes',
  async (how) => {
    const { app, values, started, open, leave } = desk();
    const calls = [{ id: 'a' }, { id: 'b', gate: 'halfway' }].map((params) => ({
      method: 'set',
      params,
    }));
    const send = (message: object) =>
      app.onSocketMessage({ type: 'agent_message', ...ada, message });
    send({ id: 1, method: 'cohabit.transact', params: { calls } });
    await expect.poll(() => [started, values.get('a')]).toEqual([['a', 'halfway'], 1]);

    if (how === 'leaves') leave(ada);
    else send({ method: 'cohabit.cancel', params: { id: 1 } });
    await open('halfway');

    expect([values.get('a'), values.get('b'), app.heldLocks()]).toEqual([0, 0, []]);
  },
);
