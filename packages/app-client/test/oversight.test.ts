import { oversee } from '@cohabit/app-client/oversight';
import { expect, test } from 'vitest';
import { settled } from './support/clock.js';
import { ada, bob, desk } from './support/desk.js';

function watchedDesk() {
  const made = desk({ versions: true });
  const oversight = oversee(made.app);
  const stateOf = ({ sessionId }: typeof ada) =>
    oversight.state().writers.find((writer) => writer.sessionId === sessionId);
  return { ...made, oversight, stateOf };
}

test('the state lists writers, locks and last actions, as plain data that changes identity', async () => {
  const { oversight, stateOf, set, get, claim, leave } = watchedDesk();
  const empty = oversight.state();
  let told = empty;
  oversight.subscribe(() => (told = oversight.state()));
  await claim(ada, 'a', { note: 'Mine' });
  await set(ada, { id: 'a', value: 4 }, { label: 'editor' });
  await set(bob, 'a');
  for (let n = 0; n < 9; n++) await get(ada, 'b');

  expect(stateOf(ada)).toMatchObject({
    label: 'editor',
    locks: [{ target: 'a', note: 'Mine' }],
    actions: [
      { method: 'get', isRead: true },
      { method: 'set', summary: 'a · 4', outcome: 'ok' },
    ],
    undoable: [['set']],
  });
  expect(stateOf(bob)?.actions).toMatchObject([{ outcome: 'conflict' }]);
  expect(stateOf(bob)?.hue).not.toBe(stateOf(ada)?.hue);
  expect([oversight.state() === oversight.state(), empty.writers]).toEqual([true, []]);
  expect(structuredClone(oversight.state())).toEqual(oversight.state());
  leave(ada);
  await settled();
  expect(stateOf(ada)).toMatchObject({ hasLeft: true, locks: [], undoable: [['set']] });
  await expect.poll(() => told).toBe(oversight.state());
});

test('it knows of work that was done before it was first asked for', async () => {
  const { app, set, leave } = desk();
  await set(ada, 'a');
  await set(bob, 'b');
  leave(bob);
  expect(oversee(app).state().writers).toMatchObject([
    { ...ada, hasLeft: false, locks: [{ target: 'a' }] },
    { ...bob, hasLeft: true, undoable: [['set']] },
  ]);
});

test('a pause refuses every kind of write, and leaves reads, releases and others alone', async () => {
  const { oversight, set, get, claim, undo, redo, transact, release, held } = watchedDesk();
  await set(ada, 'a');
  oversight.pause(ada);
  const writes = [set(ada, 'b'), claim(ada, 'b'), undo(ada), redo(ada)];
  expect(await Promise.all(writes)).toEqual(Array(4).fill('paused'));
  expect((await transact(ada, [{ id: 'b' }])).data).toEqual({
    reason: 'paused',
    mayHaveRun: false,
  });
  expect([held(), await get(ada, 'a'), await set(bob, 'c')]).toEqual([[['ada', 'a']], 'ok', 'ok']);
  expect(await release(ada)).toBe('ok');
  oversight.resume(ada);
  expect(await set(ada, 'b')).toBe('ok');
});

test('a pause stops what waits in line, and rolls back what runs', async () => {
  const { oversight, set, claim, transact, release, open, values } = watchedDesk();
  await claim(bob, 'c');
  const running = transact(ada, [{ id: 'a' }, { id: 'b', gate: 'slow' }]);
  const waiting = [claim(ada, 'c', { waitMs: 9000 }), set(ada, 'c', { waitMs: 9000 })];
  await settled();
  oversight.pause(ada);
  oversight.resume(ada);
  await release(bob);
  await open('slow');
  expect(await Promise.all(waiting)).toEqual(['paused', 'paused']);
  expect(await running).toMatchObject({
    reason: 'paused',
    message: expect.stringContaining('rolled back'),
  });
  expect(['a', 'b', 'c'].map((id) => values.get(id))).toEqual([0, 0, 0]);
});

test('reconnecting does not end a pause, and a sibling that was here already goes on', async () => {
  const { oversight, set, get, leave } = watchedDesk();
  const [sibling, again, third] = ['s', 'again', 'third'].map((sessionId) => ({
    ...ada,
    sessionId,
  }));
  if (!sibling || !again || !third) throw new Error('Three were made.');
  await Promise.all([get(ada, 'a'), get(sibling, 'b')]);
  oversight.pause(ada);
  leave(ada);
  expect([await set(again, 'a'), await set(sibling, 'b')]).toEqual(['paused', 'ok']);
  oversight.resume(again);
  expect([await set(again, 'a'), await set(third, 'c')]).toEqual(['ok', 'ok']);
});

test('a paused writer cannot keep its lock by reading', async () => {
  const { oversight, set, get, clock, held } = watchedDesk();
  await set(ada, 'a');
  oversight.pause(ada);
  await clock.advance(20_000);
  await get(ada, 'a');
  await clock.advance(10_000);
  expect(held()).toEqual([]);
});

test('undoAll says when it had to leave earlier work', async () => {
  const { oversight, stateOf, set, outcome, leave } = watchedDesk();
  await outcome(ada, 'set_for_good', { id: 'a' });
  await set(ada, 'b');
  leave(ada);
  expect(await oversight.undoAll(ada)).toEqual({ undone: 1, kept: 0, rest: 'not_undoable' });
  expect(stateOf(ada)?.actions[0]).toMatchObject({
    method: 'cohabit.undo',
    summary: 'by the person',
  });
});

test('a pause of all holds newcomers and bare frames too', async () => {
  const { app, oversight, set, values } = watchedDesk();
  oversight.pause();
  await expect(app.handleRequest('set', { id: 'a' })).rejects.toHaveProperty('reason', 'paused');
  expect([await set(ada, 'a'), values.get('a')]).toEqual(['paused', 0]);
  oversight.resume();
  expect(await set(ada, 'a')).toBe('ok');
});

test.for(['a', 'all'])(
  'a take-over of %s stops the write, and lasts until it is handed back',
  async (target) => {
    const { oversight, set, claim, open, values } = watchedDesk();
    await claim(ada, target);
    const running = set(ada, { id: 'a', gate: 'slow' });
    await settled();
    oversight.takeOver(ada);
    await open('slow');
    expect([await running, await set(bob, 'a'), values.get('a')]).toEqual([
      'lease_lost',
      'conflict',
      0,
    ]);
    expect(oversight.state()).toMatchObject({ takenOver: [target], personsLocks: [{ target }] });
    oversight.handBack();
    expect([await set(bob, 'a'), oversight.state().takenOver]).toEqual(['ok', []]);
  },
);

test.for([
  ['a', [7, 0, 0]],
  ['b', [0, 7, 0]],
  ['c', [0, 0, 7]],
] as const)(
  "undoAll keeps the person's change to %s, after the writer left",
  async ([id, after]) => {
    const { oversight, set, leave, values, held } = watchedDesk();
    for (const each of ['a', 'b', 'c']) await set(ada, each);
    leave(ada);
    values.set(id, 7);
    expect(await oversight.undoAll(ada)).toEqual({ undone: 2, kept: 1 });
    expect([['a', 'b', 'c'].map((each) => values.get(each)), held()]).toEqual([after, []]);
  },
);

test('undoAll pauses a writer that is still at work', async () => {
  const { oversight, set, open, values } = watchedDesk();
  await set(ada, 'a');
  const running = set(ada, { id: 'b', gate: 'slow' });
  await settled();
  const undoing = oversight.undoAll(ada);
  await open('slow');
  expect([await undoing, await running]).toEqual([{ undone: 1, kept: 0 }, 'paused']);
  expect([values.get('a'), values.get('b'), await set(ada, 'c')]).toEqual([0, 0, 'paused']);
});

test('it forgets readers that left, and all but the last 100 writers', async () => {
  const { oversight, set, get, leave } = watchedDesk();
  for (let n = 0; n < 300; n++) {
    const writer = { agentId: 'many', sessionId: `s${n}` };
    await (n % 2 ? set(writer, 'a', { overwrite: true }) : get(writer, 'a'));
    leave(writer);
  }
  const { writers } = oversight.state();
  expect([writers.length, writers[0]?.sessionId]).toEqual([100, 's101']);
});

test('a mistake in its use names the fix', () => {
  const { oversight } = watchedDesk();
  for (const writer of [ada, undefined])
    expect(() => Reflect.apply(oversight.pause, undefined, [writer])).toThrow('state().writers');
  expect(() => Reflect.apply(oversee, undefined, [{ app: 1 }])).toThrow('Pass the AppClient');
});
