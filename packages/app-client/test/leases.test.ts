import { PERSON } from '@cohabit/app-client';
import { describe, expect, test } from 'vitest';
import { settled } from './support/clock.js';
import { ada, bob, desk, isPending } from './support/desk.js';

describe('a lease', () => {
  test('ends after leaseMs without a touch, and the refusal says when', async () => {
    const { set, call, clock, held } = desk({ leaseMs: 10_000 });
    await set(ada, 'a');
    await clock.advance(4000);

    const error = await call(bob, 'set', { id: 'todo' });
    expect(error.data).toEqual({
      reason: 'conflict',
      holder: ada,
      node: 'a',
      expiresAt: 10_000,
      expiresInMs: 6000,
    });
    expect(error.message).toMatch(/"todo".*"ada".*"a".*another 6 s.*waitMs 7000/);
    await clock.advance(5999);
    expect(held()).toEqual([['ada', 'a']]);
    await clock.advance(1);
    expect(await set(bob, 'todo')).toBe('ok');
  });

  test('ends on time in a hidden tab, whose timers are late', async () => {
    const { set, clock } = desk();
    await set(ada, 'a');
    clock.jump(30_000);
    expect(await set(bob, 'a')).toBe('ok');
  });

  test('is renewed by a write or read under it, and not by polling the whole board', async () => {
    const { set, get, clock, held } = desk();
    await Promise.all([
      set(ada, 'todo'),
      set(ada, 'done'),
      set(ada, { id: 'x', target: { path: ['x'] } }),
    ]);
    await clock.advance(20_000);
    await Promise.all([set(ada, 'a'), get(ada, 'c'), get(ada, 'all')]);
    await clock.advance(20_000);
    expect(held().map(([, target]) => target)).toEqual(['todo', 'done', 'a']);
  });

  test('never ends during a write, nor does that of a claim around it', async () => {
    const { set, claim, clock, open } = desk();
    await claim(ada, 'todo', { leaseMs: 1000 });
    const slow = set(ada, { id: 'a', gate: 'slow' });
    await clock.advance(600_000);
    expect([await set(bob, 'a'), await set(bob, 'b')]).toEqual(['conflict', 'conflict']);

    await open('slow');
    expect(await slow).toBe('ok');
    await clock.advance(1000);
    expect([await set(bob, 'a'), await set(bob, 'b')]).toEqual(['conflict', 'ok']);
  });

  test.for([0, -1, Number.NaN])('of %s is refused when the app is made', (leaseMs) => {
    expect(() => desk({ leaseMs })).toThrow('leaseMs must be a number above 0');
  });
});

describe('claims and releases', () => {
  test('a claim lasts five minutes, is not shortened by a write, and shows its note', async () => {
    const { set, call, clock, held } = desk();
    const claimed = await call(ada, 'cohabit.claim', { targets: ['a'], note: 'Rewriting' });
    await set(ada, 'a');

    expect(claimed).toEqual({
      locks: [{ ...ada, target: 'a', expiresAt: 300_000, note: 'Rewriting' }],
    });
    await clock.advance(299_000);
    expect((await call(bob, 'set', { id: 'a' })).message).toContain('Its note: "Rewriting"');
    await clock.advance(1000);
    expect(held()).toEqual([]);
  });

  test('a claim is all or nothing, bounded in time, and takes "all" in a list for the app', async () => {
    const { set, claim, call, held, release } = desk();
    await set(bob, 'c');
    expect([await claim(ada, ['a', 'c']), await claim(ada, ['all'])]).toEqual([
      'conflict',
      'conflict',
    ]);
    expect(held()).toEqual([['bob', 'c']]);
    await release(bob);
    const { locks } = await call(ada, 'cohabit.claim', { targets: ['all'], leaseMs: 1e12 });
    expect(locks).toEqual([{ ...ada, target: 'all', expiresAt: 3_600_000 }]);
  });

  test('a release frees what lies inside its targets, or everything, and only its own', async () => {
    const { set, release, held } = desk();
    await Promise.all([set(ada, 'a'), set(bob, 'b'), set(ada, 'c')]);
    await release(ada, 'todo');
    expect(held()).toEqual([
      ['bob', 'b'],
      ['ada', 'c'],
    ]);
    await release(ada);
    expect(held()).toEqual([['bob', 'b']]);
  });

  test('a misspelt key releases nothing, and is named', async () => {
    const { set, call, held } = desk();
    await set(ada, 'a');
    const error = await call(ada, 'cohabit.release', { target: 'b' });
    expect(error).toMatchObject({
      reason: 'invalid_params',
      message: expect.stringContaining('no key "target"; the nearest is "targets"'),
    });
    expect(held()).toHaveLength(1);
  });

  test('past its limit a writer gets no more locks, and may still use those that it has', async () => {
    const { set, claim } = desk({ limits: { maxLocksPerWriter: 2 } });
    expect(await claim(ada, ['a', 'b'])).toBe('ok');
    expect([await set(ada, 'c'), await set(ada, 'a'), await set(bob, 'c')]).toEqual([
      'overloaded',
      'ok',
      'ok',
    ]);
  });
});

describe('the fence', () => {
  test('after a disconnect nobody enters until the handler has stopped', async () => {
    const { set, leave, open, gates, values } = desk();
    const late = set(ada, { id: 'a', value: 7, gate: 'late' });
    leave(ada);
    const heir = set(bob, { id: 'a', value: 2 }, { waitMs: 60_000 });

    expect(gates.get('late')?.call.signal.aborted).toBe(true);
    expect(await isPending(heir)).toBe(true);
    await open('late');
    expect([await late, await heir, values.get('a')]).toEqual(['lease_lost', 'ok', 2]);
  });

  test('a handler that hangs keeps others out for the grace alone, and can change nothing later', async () => {
    const { set, transact, leave, open, clock, values } = desk();
    const hung = transact(ada, [
      { id: 'b', value: 7 },
      { id: 'a', value: 7, gate: 'hung' },
    ]);
    await settled();
    leave(ada);

    await clock.advance(4999);
    expect(await set(bob, 'b')).toBe('conflict');
    await clock.advance(1);
    expect([(await hung).reason, values.get('b')]).toEqual(['lease_lost', 0]);
    expect(await set(bob, { id: 'a', value: 2 })).toBe('ok');
    await open('hung');
    expect(values.get('a')).toBe(2);
  });

  test('a handler that ignores the fence still makes later writers read again', async () => {
    const { app, set, get, outcome, leave, clock, values } = desk();
    let finish = () => {};
    app.write('rogue', {
      target: () => 'a',
      run: () => new Promise<void>((done) => (finish = done)).then(() => values.set('a', 9)),
    });
    void outcome(ada, 'rogue');
    leave(ada);
    await clock.advance(5000);
    await get(bob, 'a');

    finish();
    await settled();

    expect(await set(bob, 'a')).toBe('stale_read');
  });

  test('a cancelled handler that never stops does not hold its lock for ever', async () => {
    const { app, set, clock } = desk();
    const send = (message: object) =>
      app.onSocketMessage({ type: 'agent_message', ...ada, message });
    send({ id: 1, method: 'set', params: { id: 'a', gate: 'hung' } });
    send({ method: 'cohabit.cancel', params: { id: 1 } });

    await clock.advance(299_000);
    expect(await set(bob, 'a')).toBe('conflict');
    await clock.advance(6000);
    expect(await set(bob, 'a')).toBe('ok');
  });
});

describe('takeOver', () => {
  test('stops a running write, and keeps agents out until each release', async () => {
    const { app, call, set, open, clock, values } = desk();
    const running = call(ada, 'set_for_good', { id: 'a', gate: 'slow' });
    const [first, second] = [app.takeOver('todo'), app.takeOver('todo')];

    await open('slow');
    expect((await running).data).toMatchObject({
      reason: 'lease_lost',
      holder: PERSON,
      node: 'todo',
    });
    first();
    first();
    await clock.advance(3_600_000);
    const refused = await call(ada, 'set', { id: 'b' });
    expect(refused.message).toContain('the person using the app holds "todo"');
    const waiting = set(bob, 'b', { waitMs: 1000 });
    second();
    expect([await waiting, values.get('a')]).toEqual(['ok', 0]);
  });

  test("wins over an agent's older lock when the person drags a node into it", async () => {
    const { app, claim, set, parents, held } = desk();
    await claim(ada, 'done');
    app.takeOver('a');
    parents.set('a', 'done');
    expect([await set(ada, 'a'), held()]).toEqual(['conflict', [['person', 'a']]]);
  });

  test('outlasts a lost connection', async () => {
    const { app, held } = desk();
    app.takeOver('a');
    await app.close();
    expect(held()).toEqual([['person', 'a']]);
  });
});

test('a claim of the wrong shape is told the right ones', async () => {
  const { call } = desk();
  expect((await call(ada, 'cohabit.claim', { targets: ['rows', 0] })).message).toContain(
    '{"path":["key",0]}',
  );
});

test('a hung write on a great many targets still loses them after the grace', async () => {
  const { app, set, leave, clock } = desk({ tree: {} });
  void set(ada, {
    id: 'x',
    target: Array.from({ length: 150_000 }, (_, n) => String(n)),
    gate: 'hung',
  });
  leave(ada);
  await clock.advance(5000);
  expect(app.counts().locks).toBe(0);
});
