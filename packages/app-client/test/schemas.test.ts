import { AppClient, listTree, type ReadDefinition } from '@cohabit/app-client';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import * as z from 'zod';

const ada = { agentId: 'ada', sessionId: '1' };

function echo(definition: Pick<ReadDefinition, 'input' | 'inputSchema'>) {
  const app = new AppClient({ name: 'app' });
  app.read('echo', { ...definition, run: (params) => params });
  return (params: unknown) =>
    app.handleRequest('echo', params, ada).catch((error) => error.message);
}

const Outline = z.object({
  title: z.string(),
  get children() {
    return z.array(Outline).optional();
  },
});
const Shape = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('dot'), at: z.object({ x: z.number() }).nullable() }),
  z.object({ kind: z.literal('box'), width: z.number().optional() }),
]);

test.for([
  [
    z.object({ id: z.string(), colour: z.string().optional() }),
    { id: 'a', color: 'red' },
    'params: there is no key "color"; the nearest is "colour"',
  ],
  [z.object({}), { id: 'a' }, 'no key "id"; it takes none'],
  [
    Outline,
    { title: 'a', children: [{ title: 'b' }, { title: 'c', childern: [] }] },
    'children.1: there is no key "childern"',
  ],
  [Shape, { kind: 'dot', at: { x: 1, z: 2 } }, 'at: there is no key "z"'],
  [Shape, { kind: 'box', at: null }, 'no key "at"'],
  [Shape, { kind: 'box', widht: 1 }, 'the nearest is "width"'],
  [
    z.record(z.string(), z.object({ on: z.boolean().default(true) })),
    { lamp: { off: true } },
    'lamp: there is no key "off"',
  ],
  [z.object({ id: z.string().optional() }), { constructor: 1 }, 'no key "constructor"'],
] as const)('a key that the schema would drop is refused: %#', async ([input, params, message]) => {
  expect(await echo({ input })(params)).toContain(message);
});

test('whatever a schema allows gets through', async () => {
  const inputs = [
    z.looseObject({ id: z.unknown().optional() }),
    z.record(z.string(), z.unknown()),
    z.union([z.object({ never: z.string() }), z.looseObject({})]),
    z.object({ id: z.unknown().optional() }).and(z.looseObject({})),
    z.any(),
  ];
  const calls = [
    ...inputs.map((input) => echo({ input })),
    echo({}),
    echo({ inputSchema: { $ref: '#' } }),
    echo({ inputSchema: { type: 'object', properties: {} } }),
    echo({ inputSchema: { properties: { z: {} }, unevaluatedProperties: true } }),
  ];
  const records = fc.dictionary(fc.stringMatching(/^[a-m]{1,3}$/), fc.jsonValue({ maxDepth: 3 }));
  await fc.assert(
    fc.property(records, async (params) => {
      for (const call of calls) expect(await call(params)).toEqual(params);
    }),
    { seed: 1 },
  );
  const aliased = z.preprocess(
    (given) => ({ id: Object(given).cardId }),
    z.object({ id: z.string() }),
  );
  expect(await echo({ input: aliased })({ cardId: 'a' })).toEqual({ id: 'a' });
  const inputSchema = { properties: { a: {} }, required: ['a', 'b'] };
  expect(await echo({ inputSchema })({ a: 1, b: 2 })).toEqual({ a: 1, b: 2 });
  const renaming = z.object({ from: z.string(), unused: z.string() }).transform(({ from }) => from);
  expect(await echo({ input: renaming })({ from: 'a', unused: 'b' })).toBe('a');
});

test('params as JSON text are understood, unless the method takes text', async () => {
  for (const call of [echo({}), echo({ input: z.object({ id: z.string().optional() }) })]) {
    expect(await call('\uFEFF {"id":"a"}\r\n')).toEqual({ id: 'a' });
    expect(await call('')).toEqual({});
    expect(await call('{id: a}')).toContain('a string that is not JSON');
  }
  expect(await echo({ input: z.string().nullable() })('{"id":"a"}')).toBe('{"id":"a"}');
  expect(await echo({ input: z.unknown() })('123')).toBe('123');
  expect(await echo({ input: z.string().meta({ id: 'Text' }) })('[1]')).toBe('[1]');
  expect(await echo({ input: z.array(z.number()) })('[1]')).toEqual([1]);
});

test('a schema that is no object, is recursive or has no JSON form spoils no other', async () => {
  const app = new AppClient({ name: 'app' });
  const opaque = {
    '~standard': { version: 1, vendor: 'own', validate: (value: unknown) => ({ value }) },
  } as const;
  const cyclic: Record<string, unknown> = { type: 'object' };
  cyclic.properties = { next: cyclic };
  const inputs = { text: z.string(), outline: Outline, date: z.object({ at: z.date() }), opaque };
  for (const [name, input] of Object.entries(inputs)) app.read(name, { input, run: () => name });
  app.read('cyclic', { inputSchema: cyclic, run: () => 'cyclic' });

  const { methods } = JSON.parse(
    JSON.stringify(await app.handleRequest('cohabit.describe', {}, ada)),
  );

  expect(methods).toMatchObject([
    { inputSchema: { type: 'string' } },
    { inputSchema: { properties: { children: { items: { $ref: '#' } } } } },
    { inputSchema: { properties: { at: {} } } },
    { name: 'opaque', inputSchema: { description: expect.stringContaining('cannot be listed') } },
    { name: 'cyclic', inputSchema: { description: expect.stringContaining('cannot be listed') } },
  ]);
  for (const [name, params] of Object.entries({
    text: 'a',
    outline: { title: '' },
    opaque: { any: 1 },
    cyclic: {},
  }))
    expect(await app.handleRequest(name, params, ada)).toBe(name);
});

test('listTree follows a list that is changed in place', async () => {
  const items = [1, 2, 3].map((id) => ({ id, title: '', selected: false }));
  const app = new AppClient({
    name: 'app',
    tree: listTree(
      () => items,
      ({ title }) => title,
    ),
  });
  app.read('list', { run: () => items });
  app.write('touch', { target: ({ id }) => String(id), run: () => 'ok' });
  const touch = (id: number) =>
    app.handleRequest('touch', { id }, ada).catch((error) => error.reason);
  await app.handleRequest('list', {}, ada);

  items.shift();
  items.reverse();
  Object.assign(items[0], { title: 'By hand' });
  Object.assign(items[1], { selected: true });

  expect([await touch(1), await touch(2), await touch(3)]).toEqual([
    'unresolvable_target',
    'ok',
    'stale_read',
  ]);
  expect([app.holderOf('2'), app.holderOf('1')]).toMatchObject([{ agentId: 'ada' }, undefined]);
  await app.close();
});
