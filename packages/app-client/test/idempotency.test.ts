import { CohabitError } from '@cohabit/app-client';
import { expect, test } from 'vitest';
import * as z from 'zod';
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

test('a handler that outlasted its grace keeps its key, since it may still finish', async () => {
  const { set, call, leave, clock, started } = desk();
  const params = { id: 'a', gate: 'hung' };
  const first = call(ada, 'set', params, KEY);
  leave(ada);
  await clock.advance(5000);

  expect((await first).message).toContain('still running');
  expect([await set({ ...ada, sessionId: 'later' }, params, KEY), started]).toEqual([
    'lease_lost',
    ['hung'],
  ]);
});

test("a handler's own reason is an outcome too", async () => {
  const { app, outcome } = desk();
  let runs = 0;
  const run = () => Promise.reject(new CohabitError('forbidden', `No, number ${++runs}.`));
  app.write('deny', { target: 'all', run, prepareUndo: () => () => {} });
  expect([await outcome(ada, 'deny', {}, KEY), await outcome(ada, 'deny', {}, KEY), runs]).toEqual([
    'forbidden',
    'forbidden',
    1,
  ]);
});

test('a repeat that waits for the first keeps its place among the writes of its connection', async () => {
  const { set, leave, open, values } = desk();
  const [later, params] = [
    { ...ada, sessionId: 'later' },
    { id: 'a', value: 1, gate: 'slow' },
  ];
  void set(ada, params, KEY);
  leave(ada);
  const writes = [set(later, params, KEY), set(later, { id: 'a', value: 2 }, { waitMs: 1000 })];
  await open('slow');
  await open('slow');
  expect([await Promise.all(writes), values.get('a')]).toEqual([['ok', 'ok'], 2]);
});

test.for(['waitMs', 'overwrite', 'idempotencyKey'])(
  '%s among the params is refused, not dropped',
  async (key) => {
    const { app, call } = desk();
    app.write('put', { input: z.object({ id: z.string() }), target: 'all', run: () => 'ran' });
    app.write('takes_it', {
      input: z.object({ [key]: z.number() }),
      target: 'all',
      run: () => 'ran',
    });
    for (const method of ['put', 'cohabit.undo'])
      expect((await call(ada, method, { [key]: 1, id: 'a' })).message).toContain(
        'is an option of the call',
      );
    expect(await call(ada, 'takes_it', { [key]: 1 })).toBe('ran');
  },
);
