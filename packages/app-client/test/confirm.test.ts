import { oversee, type Question } from '@cohabit/app-client/oversight';
import { expect, test } from 'vitest';
import { settled } from './support/clock.js';
import { ada, bob, desk, isPending } from './support/desk.js';

/** A desk whose `wipe` asks first, and a person who answers when the test says so. */
function askingDesk(hasPrompt = true) {
  const made = desk({ versions: true });
  const { app, values } = made;
  app.write('wipe', {
    target: ({ id }: { id: string }) => id,
    confirm: ({ id }) => `Wipe ${id.toUpperCase()}?`,
    run: ({ id }) => void values.set(id, -1),
    prepareUndo({ id }) {
      const before = values.get(id) ?? 0;
      return () => values.set(id, before);
    },
  });
  const asked: (Question & { answer: (value: boolean) => void })[] = [];
  if (hasPrompt)
    oversee(app).setPrompt(
      (question) => new Promise((answer) => asked.push({ ...question, answer })),
    );
  const answer = async (value: boolean) => (
    await settled(),
    asked.at(-1)?.answer(value),
    settled()
  );
  const wipe = (id = 'a', options = {}) => made.outcome(ada, 'wipe', { id }, options);
  return { ...made, asked, answer, wipe };
}

test.for([ada, null])('with no prompt it is declined, for the context %j', async (context) => {
  const { app, values, held } = askingDesk(false);
  await expect(app.handleRequest('wipe', { id: 'a' }, context)).rejects.toMatchObject({
    message: expect.stringContaining('mountOverlay'),
    data: { reason: 'declined', mayHaveRun: false },
  });
  expect([values.get('a'), held()]).toEqual([0, []]);
});

test.for([
  [true, 'ok', -1],
  [false, 'declined', 0],
  ['yes', 'declined', 0],
  [undefined, 'declined', 0],
])('the answer %j gives %s', async ([given, outcome, value]) => {
  const { wipe, asked, values } = askingDesk();
  const wiping = wipe('a', { label: 'tidier' });
  expect([await isPending(wiping), values.get('a')]).toEqual([true, 0]);
  expect(asked).toMatchObject([
    {
      writer: { ...ada, label: 'tidier' },
      calls: [{ method: 'wipe', params: { id: 'a' }, message: 'Wipe A?', needsConsent: true }],
    },
  ]);
  Reflect.apply(asked[0]?.answer ?? String, undefined, [given]);
  expect([await wiping, values.get('a')]).toEqual([outcome, value]);
});

test('the person is not asked about a write that would be refused', async () => {
  const { wipe, asked, set, get, release } = askingDesk();
  await get(ada, 'a');
  await set(bob, 'a');
  expect([await wipe('a'), await wipe('nowhere')]).toEqual(['conflict', 'unresolvable_target']);
  await release(bob);
  expect([await wipe('a'), asked]).toEqual(['stale_read', []]);
});

test('nothing is locked while the person thinks, and the lock is checked again', async () => {
  const { wipe, answer, set, values } = askingDesk();
  const wiping = wipe();
  await settled();
  expect(await set(bob, { id: 'a', value: 7 })).toBe('ok');
  await answer(true);
  expect([await wiping, values.get('a')]).toEqual(['conflict', 7]);
});

test('an edit during the question makes it stale, though its writer has read again meanwhile', async () => {
  const { wipe, answer, get, values } = askingDesk();
  await get(ada, 'a');
  const wiping = wipe();
  await settled();
  values.set('a', 5);
  await get(ada, 'a');
  await answer(true);
  expect([await wiping, values.get('a')]).toEqual(['stale_read', 5]);
});

test("its writer's later write to that node waits, and one elsewhere does not", async () => {
  const { wipe, answer, set, values } = askingDesk();
  const [wiping, later] = [wipe(), set(ada, { id: 'a', value: 3 })];
  expect([await set(ada, 'c'), await isPending(later)]).toEqual(['ok', true]);
  await answer(true);
  expect([await wiping, await later, values.get('a')]).toEqual(['ok', 'ok', 3]);
});

test('a question ends with its time, and a late yes does nothing', async () => {
  const { call, answer, asked, clock, values, app } = askingDesk();
  const wiping = call(ada, 'wipe', { id: 'a' });
  await settled();
  await clock.advance(49_999);
  expect(await isPending(wiping)).toBe(true);
  await clock.advance(1);
  expect(await wiping).toMatchObject({
    reason: 'declined',
    message: expect.stringContaining('50 s'),
  });
  await answer(true);
  expect([asked[0]?.signal.aborted, values.get('a'), app.counts().writes]).toEqual([true, 0, 0]);
});

test.for(['leaves', 'is paused'])('a question is withdrawn when its writer %s', async (how) => {
  const { app, wipe, answer, asked, leave, values } = askingDesk();
  const wiping = wipe();
  await settled();
  if (how === 'leaves') leave(ada);
  else oversee(app).pause(ada);
  expect(await wiping).toBe(how === 'leaves' ? 'lease_lost' : 'paused');
  await answer(true);
  expect([asked[0]?.signal.aborted, values.get('a')]).toEqual([true, 0]);
});

test('a transaction asks once for all its steps, and its redo asks again', async () => {
  const { outcome, answer, asked, values, undo, redo } = askingDesk();
  const calls = [
    { method: 'set', params: { id: 'b' } },
    { method: 'wipe', params: { id: 'a' } },
  ];
  const running = outcome(ada, 'cohabit.transact', { calls });
  await settled();
  expect(asked[0]?.calls.map(({ needsConsent }) => needsConsent)).toEqual([false, true]);
  expect(values.get('b')).toBe(0);
  await answer(true);
  expect([await running, await undo(ada), asked.length]).toEqual(['ok', 'ok', 1]);

  const refused = redo(ada);
  await answer(false);
  const outdated = redo(ada);
  await settled();
  values.set('a', 9);
  await answer(true);
  expect([await refused, await outdated, values.get('a')]).toEqual([
    'declined',
    'undo_conflict',
    9,
  ]);
});

test('a declined write uses up no key, and a repeat of an allowed one does not ask', async () => {
  const { wipe, answer, asked } = askingDesk();
  const once = { idempotencyKey: 'k' };
  const first = wipe('a', once);
  await answer(false);
  const second = wipe('a', once);
  await answer(true);
  expect([await first, await second, await wipe('a', once)]).toEqual(['declined', 'ok', 'ok']);
  expect(asked).toHaveLength(2);
});

test('a prompt that throws allows nothing', async () => {
  const { app, wipe, values } = askingDesk();
  oversee(app).setPrompt(() => Promise.reject(new Error('No dialog.')));
  expect([await wipe(), values.get('a')]).toEqual(['handler_failed', 0]);
});

test("the app's own prompt wins over a fallback, whichever came first", async () => {
  const { app, wipe } = askingDesk(false);
  const end = oversee(app).setPrompt(() => true);
  oversee(app).setPrompt(() => false, { asFallback: true });
  expect(await wipe('a')).toBe('ok');
  end();
  expect(await wipe('b')).toBe('declined');
});

test('one writer has at most 16 questions open', async () => {
  const { wipe, parents, asked, outcome } = askingDesk();
  const ids = Array.from({ length: 17 }, (_, n) => `n${n}`);
  for (const id of ids) parents.set(id, 'todo');
  expect(await ids.map((id) => wipe(id)).at(-1)).toBe('overloaded');
  expect([await isPending(outcome(bob, 'wipe', { id: 'c' })), asked.length]).toEqual([true, 17]);
});

test.for(['the person', 'bob'])(
  'a yes does not cover a change by %s during the question, even for a blind write that overwrites',
  async (who) => {
    const { wipe, answer, set, release, values } = askingDesk();
    const wiping = wipe('a', { overwrite: true });
    await settled();
    if (who === 'bob') await set(bob, { id: 'a', value: 7 }).then(() => release(bob));
    else values.set('a', 7);
    await answer(true);
    expect([await wiping, values.get('a')]).toEqual(['stale_read', 7]);
  },
);

test('a yes does not cover a target that has become another node', async () => {
  const { app, outcome, answer, values } = askingDesk();
  let selected = 'a';
  app.write('wipe_selected', {
    target: () => selected,
    confirm: 'Wipe it?',
    run: () => values.set(selected, -1),
  });
  const wiping = outcome(ada, 'wipe_selected');
  await settled();
  selected = 'b';
  await answer(true);
  expect([await wiping, values.get('b')]).toEqual(['stale_read', 0]);
});

test('every step of a transaction is checked before and after the question, also one on a new node', async () => {
  const { outcome, answer, asked, claim, release, values } = askingDesk();
  const calls = [
    { method: 'add', params: { under: 'todo', id: 'new' } },
    { method: 'wipe', params: { id: 'new' } },
    { method: 'wipe', params: { id: 'c' } },
  ];
  const transact = () => outcome(ada, 'cohabit.transact', { calls });
  await claim(bob, 'c');
  expect([await transact(), asked]).toEqual(['conflict', []]);
  await release(bob);
  const outdated = transact();
  await settled();
  values.set('c', 7);
  await answer(true);
  expect([await outdated, values.get('c')]).toEqual(['stale_read', 7]);
  const allowed = transact();
  await answer(true);
  expect([await allowed, values.get('new')]).toEqual(['ok', -1]);
});

test("the person's thinking does not use up waitMs", async () => {
  const { wipe, answer, claim, release, clock } = askingDesk();
  const wiping = wipe('a', { waitMs: 5000 });
  await settled();
  await claim(bob, 'a');
  await clock.advance(6000);
  await answer(true);
  await release(bob);
  expect(await wiping).toBe('ok');
});

test('wording that fails, at once or later, still asks', async () => {
  const { app, outcome, answer, asked } = askingDesk();
  const wordings = [() => JSON.parse('{'), () => Promise.reject(new Error('No.')), () => false];
  for (const confirm of wordings) {
    app.write('odd', { target: 'none', confirm, run: () => null });
    const calling = outcome(ada, 'odd');
    await answer(false);
    expect(await calling).toBe('declined');
  }
  expect(asked).toHaveLength(3);
});

test.for([
  ['read', 'confirm'],
  ['write', 'confirmation'],
  ['write', 'needsConfirm'],
] as const)('a %s with %s, which would never ask, is refused', ([kind, key]) => {
  const definition = { [key]: true, target: 'all', run: () => 'secret' } as const;
  expect(() => desk().app[kind]('peek', definition)).toThrow('give a write "confirm"');
});
