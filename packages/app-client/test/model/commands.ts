import * as fc from 'fast-check';

const pick = fc.nat(40);
const agent = fc.nat(2);
const sometimes = (one: number) => fc.nat(one - 1).map((n) => n === 1);
const waitMs = fc.constantFrom(0, 0, 4000, 60_000);

const deed = fc.record({
  kind: fc.constantFrom(
    'set',
    'set',
    'fill',
    'fill',
    'add',
    'add',
    'move',
    'move',
    'remove',
    'fillAll',
  ),
  id: pick,
  to: pick,
});

/** When the handler waits, and whether it throws, relative to its change. */
const manner = fc.constantFrom(
  'at once',
  'at once',
  'at once',
  'at once',
  'waits first',
  'waits after',
  'throws first',
  'throws after',
);
const write = fc.record({ deed, manner });

function command<Name extends string, Shape extends object>(
  is: Name,
  weight: number,
  shape: { [Key in keyof Shape]: fc.Arbitrary<Shape[Key]> },
) {
  return { weight, arbitrary: fc.record(shape).map((fields) => ({ is, ...fields })) };
}

export const commandArbitrary = fc.oneof(
  command('read', 10, {
    agent,
    id: pick,
    of: fc.constantFrom('subtree', 'subtree', 'only', 'all', 'unstated'),
    isSlow: sometimes(5),
  }),
  command('write', 14, { agent, write, waitMs, overwrite: sometimes(10), isFinal: sometimes(12) }),
  command('transact', 5, {
    agent,
    writes: fc.array(write, { minLength: 2, maxLength: 3 }),
    waitMs,
  }),
  command('undo', 6, { agent, waitMs }),
  command('redo', 2, { agent }),
  command('read, write, undo', 2, { agent, id: pick }),
  command('claim', 2, { agent, ids: fc.array(pick, { minLength: 1, maxLength: 2 }), waitMs }),
  command('release', 8, { agent }),
  command('resume', 9, { which: pick }),
  command('cancel', 1, { which: pick }),
  command('wait', 4, { ms: fc.constantFrom(1000, 6000, 31_000), isHidden: sometimes(4) }),
  command('leave', 1, { agent }),
  command('person edits', 4, { deed }),
  command('person takes over', 1, { id: pick }),
  command('person lets go', 3, {}),
  command('person undoes', 2, { which: pick }),
);

type ValueOf<Arbitrary> = Arbitrary extends fc.Arbitrary<infer Value> ? Value : never;
export type Command = ValueOf<typeof commandArbitrary>;
export type PlannedDeed = ValueOf<typeof deed>;
export type PlannedWrite = ValueOf<typeof write>;
