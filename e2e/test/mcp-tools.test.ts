import { expect, test, vi } from 'vitest';
import * as z from 'zod';
import { KINDS, mcpHost } from './support/mcp.js';
import { rawApp } from './support/raw-peer.js';
import { gate, startApp, startBoard, startBridge } from './support/world.js';

const PNG =
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNkYPhfDwAChwGA60e6kgAAAABJRU5ErkJggg==';

async function withApp(kind?: Parameters<typeof mcpHost>[1]) {
  const { url } = await startBridge();
  return { url, app: await startApp(url), host: await mcpHost(url, kind) };
}

async function withBoard() {
  const { url } = await startBridge();
  const started = await startBoard(url);
  const host = await mcpHost(url);
  return { url, ...started, host, ada: await host.join('ada', 'board') };
}

type Subagent = Awaited<ReturnType<typeof withBoard>>['ada'];

/** Follows each notice of a cut, as a model would. */
async function allPages(subagent: Subagent, method: string) {
  const pages = [(await subagent.read(method)).result];
  for (;;) {
    const [call] =
      /^\[Cut: .*?(\{"app".*\}\})/.exec(pages.at(-1).content.at(-1).text ?? '')?.slice(1) ?? [];
    if (!call) return pages;
    pages.push((await subagent.use('read', JSON.parse(call))).result);
  }
}

test('the tool list is fixed and short, and only its reads are marked as such', async () => {
  const { host } = await withApp();
  const { tools } = await host.client.listTools();

  expect(tools.map(({ name }) => name).join(' ')).toBe(
    'join describe read write transact claim release undo redo leave',
  );
  expect(JSON.stringify(tools).length).toBeLessThan(8000);
  expect(
    tools.filter(({ annotations }) => annotations?.readOnlyHint).map(({ name }) => name),
  ).toEqual(['join', 'describe', 'read']);
  for (const { inputSchema } of tools.slice(1)) expect(inputSchema.required).toContain('writer');
  expect(tools[3]?.inputSchema.required).toEqual(['writer', 'app', 'method']);
  const instructions = host.client.getInstructions() ?? '';
  expect(instructions.length).toBeLessThan(2000);
  for (const { name } of tools.filter((each) => each.name !== 'redo'))
    expect(instructions).toContain(name);
});

test('join lists a small app in full, and read refuses a write', async () => {
  const { ada, board } = await withBoard();
  expect(ada.apps[0].methods).toContainEqual(
    expect.objectContaining({
      name: 'rename_card',
      undoable: true,
      inputSchema: expect.objectContaining({ required: ['id', 'title'] }),
    }),
  );
  expect((await ada.read('rename_card', { id: 'card-1', title: 'x' })).text).toMatch(
    /^forbidden: .*the write tool/,
  );
  expect((await ada.read('cohabit.claim', { targets: 'all' })).outcome).toBe('forbidden');
  expect(board.card('card-1').title).not.toBe('x');
});

test('an app with 500 methods gets a short join, and describe searches and expands', async () => {
  const { app, host } = await withApp();
  const input = z.object({ id: z.string().describe('An id. '.repeat(10)) });
  for (let n = 0; n < 499; n++)
    app.read(`get_thing_${n}`, { description: 'Gives a thing. '.repeat(8), input, run: () => n });
  app.write('send_invoice', {
    description: 'Bills a customer.',
    input,
    target: 'all',
    run: () => null,
  });

  const ada = await host.join('ada');
  expect(ada.text.length).toBeLessThan(9000);
  expect(ada.apps[0].note).toMatch(/of 500 methods.*describe/);

  const methodsFor = async (query?: string) =>
    (await ada.use('describe', { query })).json().apps[0].methods;
  expect(await methodsFor()).toHaveLength(500);
  for (const query of ['Invoices', 'bill a customer', 'SEND_INVOICE'])
    expect((await methodsFor(query))[0]).toMatchObject({
      name: 'send_invoice',
      inputSchema: { required: ['id'] },
    });
  expect(await methodsFor('get_thing_7, get_thing_49')).toHaveLength(2);
  expect((await ada.use('describe', { query: 'thing' })).text.length).toBeLessThan(10_000);
  expect((await ada.use('describe', { query: 'zebra' })).text).toContain('None of its 500 methods');
  expect((await ada.use('describe', { app: 'ap' })).text).toMatch(/^app_not_found: .*"app"/);
});

test('arguments are understood as models send them, or the error names the mistake', async () => {
  const { ada, host, board } = await withBoard();
  const rename = { id: 'card-1', title: 'From text' };

  expect(
    (await ada.write('rename_card', JSON.stringify(rename), { waitMs: '5', overwrite: null }))
      .outcome,
  ).toBe('ok');
  expect(board.card('card-1').title).toBe('From text');
  const calls = JSON.stringify([
    { method: 'rename_card', params: JSON.stringify({ ...rename, title: 'Twice' }) },
  ]);
  expect((await ada.use('transact', { calls })).outcome).toBe('ok');
  expect(board.card('card-1').title).toBe('Twice');
  for (const targets of ['card-2', '["card-2"]', { id: 'card-2' }])
    expect((await ada.use('claim', { targets, note: 'Mine' })).json().locks).toMatchObject([
      { target: 'card-1' },
      { target: 'card-2', note: 'Mine' },
    ]);

  const texts = await Promise.all([
    ada.write('rename_crad', rename),
    ada.write('rename_card', { id: 'card-1', titel: 'x' }),
    ada.write('rename_card', '{"id": card-1}'),
    ada.use('write', { method: 'rename_card', ...rename }),
    ada.use('release', { target: 'card-1' }),
    ada.use('claim', { targets: [{ node: 'card-1' }] }),
    host.tool('read', { app: 'board', method: 'get_board' }),
    host.tool('read', { writer: 'guess', app: 'board', method: 'get_board' }),
    host.tool('get_board'),
    ada.write('rename_card', rename, { wait_ms: 5 }),
  ]);
  expect(texts.map(({ text }) => text)).toEqual([
    expect.stringMatching(/^unknown_method: .*nearest is "rename_card".*the describe tool/),
    expect.stringMatching(/^invalid_params: .*"titel"; the nearest is "title"/),
    expect.stringMatching(/^invalid_params: .*not JSON/),
    expect.stringMatching(/^invalid_params: .*unknown "id", "title" .*inside "params"/),
    expect.stringMatching(/^invalid_params: .*unknown "target".*targets/),
    expect.stringMatching(/^invalid_params: .*no key "node"/),
    expect.stringMatching(/^invalid_params: .*writer: missing.*Call join first/),
    expect.stringMatching(/^writer_expired: .*not your label/),
    expect.stringMatching(/^unknown_method: .*through read and write/),
    expect.stringMatching(/^invalid_params: .*"waitMs" in place of "wait_ms"/),
  ]);
});

test('two subagents with one label are two writers, and a writer that left is expired', async () => {
  const { ada, host } = await withBoard();
  const twin = await host.join('ada', 'board');
  const rename = (subagent: Subagent) =>
    subagent.write('rename_card', { id: 'card-1', title: 'x' });

  await rename(ada);
  await twin.use('claim', { targets: 'card-2' });
  expect((await twin.read('cohabit.locks')).json().locks).toMatchObject([
    { agentId: 'ada', yours: false, expiresInMs: expect.toSatisfy((ms) => ms <= 30_000) },
    { agentId: 'ada-2', yours: true },
  ]);
  expect((await rename(twin)).outcome).toBe('conflict');
  await ada.use('claim', { targets: 'card-1' });
  expect((await rename(twin)).text).toContain('waitMs 50000, as often');
  await ada.use('leave');
  expect((await rename(twin)).outcome).toBe('ok');
  expect((await rename(ada)).outcome).toBe('writer_expired');
});

test('idempotencyKey and overwrite reach the app', async () => {
  const { ada, board, host } = await withBoard();
  const add = (subagent = ada) =>
    subagent.write('add_card', { column: 'done', title: 'Once' }, { idempotencyKey: 'k' });
  const [first, repeat] = [await add(), await add()];
  expect(repeat.result.content).toEqual([
    ...first.result.content,
    { type: 'text', text: expect.stringContaining('nothing ran') },
  ]);

  await ada.read('get_board');
  board.renameCard('card-1', 'By hand');
  const rename = (more = {}) => ada.write('rename_card', { id: 'card-1', title: 'x' }, more);
  expect((await rename()).text).toMatch(/^stale_read: .*the argument overwrite/);
  expect((await rename({ overwrite: true })).outcome).toBe('ok');

  await ada.use('leave');
  const namesake = await host.join('ada', 'board');
  expect((await add(namesake)).json().id).not.toBe(first.json().id);
});

test('with no app, the answer says how to connect one, and describe finds it later', async () => {
  const { url } = await startBridge();
  const ada = await (await mcpHost(url)).join('ada');
  expect(ada).toMatchObject({ apps: [], next: expect.stringContaining(`url: '${url}'`) });

  const described = ada.use('describe');
  await startApp(url);
  expect((await described).json().apps).toMatchObject([{ name: 'app' }]);
});

test('an app that cannot describe itself spoils no other', async () => {
  const { url, host } = await withApp();
  const plain = await rawApp(url, 'plain');
  const joining = host.join('ada');
  const { message } = await plain.next('agent_message');
  plain.send({ jsonrpc: '2.0', id: message.id, error: { code: -32601, message: 'No.' } });

  expect((await joining).apps).toMatchObject([
    { name: 'app' },
    { name: 'plain', note: expect.stringContaining('did not list') },
  ]);
});

test.for(KINDS)('progress and cancel work for a $client client over $transport', async (kind) => {
  const { app, host } = await withApp(kind);
  const aborted = gate();
  app.write('work', {
    target: () => 'job',
    async run(_params, _context, { progress, signal }) {
      for (const value of [{ done: 0, total: 4 }, 'Thinking', 3, 3, { phase: 'last' }])
        progress(value);
      signal.addEventListener('abort', () => aborted.open());
      await aborted.opened;
      signal.throwIfAborted();
    },
  });
  const ada = await host.join('ada');
  const controller = new AbortController();
  const onprogress = vi.fn();

  const working = ada
    .use('write', { method: 'work' }, { signal: controller.signal, onprogress })
    .catch(() => 'given up');
  await expect
    .poll(() => onprogress.mock.calls.flat())
    .toMatchObject([
      { progress: 0, total: 4 },
      { progress: 1, message: 'Thinking' },
      { progress: 3 },
      { progress: expect.toSatisfy((value) => value > 3 && value < 4) },
      { progress: 4, message: '{"phase":"last"}' },
    ]);
  controller.abort();

  expect(await working).toBe('given up');
  await aborted.opened;
  await expect.poll(() => app.heldLocks()).toEqual([]);
  expect((await ada.read('cohabit.locks')).outcome).toBe('ok');
});

test('images arrive as images, and what only claims to be one stays text', async () => {
  const { app, host } = await withApp();
  const others = [
    'data:image/svg+xml;base64,PHN2Zy8+',
    `data:image/png;base64,${PNG.slice(0, 40)}`,
    `data:image/png;base64,${PNG} is the logo`,
  ];
  app.read('shots', {
    run: () => ({
      canvas: `data:image/jpeg;base64,${PNG}`,
      block: { type: 'image', data: PNG.replace('AAAA', 'AA\nAA'), mimeType: 'image/png' },
      others,
    }),
  });
  app.read('many', { run: () => Array.from({ length: 11 }, () => `data:image/png;base64,${PNG}`) });
  app.read('huge', {
    run: () =>
      `data:image/png;base64,${Buffer.concat([Buffer.from(PNG, 'base64'), Buffer.alloc(5e6), Buffer.from('IEND')]).toString('base64')}`,
  });
  app.read('blob', { run: () => new Blob(['x']) });
  const ada = await host.join('ada');

  const { result, json } = await ada.read('shots');
  const image = { type: 'image', mimeType: 'image/png', data: PNG };
  expect(result.content.slice(1)).toEqual([image, image]);
  expect(json()).toMatchObject({
    canvas: '(image 1, attached)',
    block: { data: '(image 2, attached)' },
    others,
  });
  const pages = await allPages(ada, 'many');
  expect(
    pages.map(({ content }) => content.filter(({ type }: typeof image) => type === 'image').length),
  ).toEqual([8, 3]);
  expect((await ada.read('huge')).text).toMatch(/^.{0,40}left out.*smaller/);
  expect((await ada.read('blob')).text).toMatch(/^handler_failed: .*data URL/);
});

test.for([
  [
    '5 MB of records',
    () =>
      Array.from({ length: 70_000 }, (_, id) => ({ id, title: `"Card" number ${id}`.padEnd(50) })),
  ],
  ['emoji and escapes', () => '😀"\\\n漢'.repeat(30_000)],
] as const)('%s come in bounded parts that add up to the result', async ([, make]) => {
  const { app, host } = await withApp();
  const run = vi.fn(make);
  app.read('big', { run });
  const [ada, bob] = [await host.join('ada'), await host.join('bob')];

  const pages = await allPages(ada, 'big');

  expect(pages.length).toBeGreaterThan(5);
  for (const page of pages) {
    expect(JSON.stringify(page).length).toBeLessThan(40_000);
    expect(page.content[0].text).not.toMatch(/\p{Cs}/u);
  }
  expect(pages.map(({ content }) => content[0].text).join('') === JSON.stringify(make())).toBe(
    true,
  );
  expect(run).toHaveBeenCalledTimes(1);
  expect((await bob.read('cohabit.more', { cursor: '1-10-0' })).outcome).toBe('invalid_params');
});
