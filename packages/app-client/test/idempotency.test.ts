import { expect, test } from 'vitest';
import { ada, bob, desk } from './support/desk.js';

const KEY = { idempotencyKey: 'k' };

test('a repeat gets the first result, from any connection of that agent alone', async () => {
  const { call, leave, started } = desk();
  expect(await call(ada, 'set', { id: 'a', value: 4 }, KEY)).toBe(4);
  leave(ada);
  expect(await call({ ...ada, sessionId: 'later' }, 'set', { value: 4, id: 'a' }, KEY)).toBe(4);
  expect(started).toEqual(['a']);
  await call(bob, 'set', { id: 'a', value: 4 }, KEY);
  expect(started).toEqual(['a', 'a']);
});

test('a repeat waits for the first while that runs', async () => {
  const { call, open, started } = desk();
  const calls = [1, 2, 3].map(() => call(ada, 'set', { id: 'a', gate: 'slow' }, KEY));
  await open('slow');
  expect([await Promise.all(calls), started]).toEqual([[1, 1, 1], ['slow']]);
});

test('a key is bound to its method and params', async () => {
  const { set, outcome } = desk();
  await set(ada, 'a', KEY);
  expect([await set(ada, 'b', KEY), await outcome(ada, 'set_for_good', { id: 'a' }, KEY)]).toEqual([
    'invalid_request',
    'invalid_request',
  ]);
});

test("a refusal uses up no key, and a handler's failure does", async () => {
  const { set, release, started } = desk();
  const failing = { id: 'a', throws: 'after' } as const;
  await set(bob, 'a');
  expect(await set(ada, failing, KEY)).toBe('conflict');
  await release(bob);
  expect([await set(ada, failing, KEY), await set(ada, failing, KEY), started.length]).toEqual([
    'handler_failed',
    'handler_failed',
    2,
  ]);
});

test('a repeated undo takes back one step', async () => {
  const { set, outcome, values } = desk();
  await Promise.all([set(ada, 'a'), set(ada, 'b')]);
  for (const _ of [1, 2]) await outcome(ada, 'cohabit.undo', {}, KEY);
  expect([values.get('a'), values.get('b')]).toEqual([1, 0]);
});

test('the result is kept as it was', async () => {
  const { app, call } = desk();
  const list: number[] = [];
  app.write('push', { target: 'all', run: () => (list.push(1), list) });
  await call(ada, 'push', {}, KEY);
  await call(ada, 'push');
  expect(await call(ada, 'push', {}, KEY)).toEqual([1]);
});

test.for([{ maxIdempotencyKeys: 1 }, { maxKeptChars: 50 }, { retentionMs: 9000 }])(
  'past %j a repeat gets outcome_unknown, and does not run',
  async (limits) => {
    const { app, set, clock, started } = desk({ limits });
    await set(ada, 'a', KEY);
    await clock.advance(10_000);
    await set(ada, 'b', { idempotencyKey: 'other' });

    const repeat = { ...KEY, firstSent: { appId: app.id, agoMs: 10_000 } };
    expect([await set(ada, 'a', repeat), started]).toEqual(['outcome_unknown', ['a', 'b']]);
    const neverArrived = { idempotencyKey: 'lost', firstSent: { appId: app.id, agoMs: 100 } };
    expect(await set(ada, 'c', neverArrived)).toBe('ok');
  },
);
