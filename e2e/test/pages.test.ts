import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { browserTest, openPage } from './support/browser.js';
import { mcpHost } from './support/mcp.js';
import { build, builtSite, devSite } from './support/sites.js';
import { tlsFront } from './support/tls.js';
import { failureOf, join, occupyPort, startBridge } from './support/world.js';

/** A counter per id, as plain as an app can be. */
const counter = (url: string, step = 1) => `
  import { AppClient } from '@cohabit/app-client';
  const counts = {};
  const app = (globalThis.app = new AppClient({ name: 'app', url: '${url}' }));
  app.read('get', { run: () => ({ counts, step: ${step} }) });
  app.write('add', { target: ({ id }) => id, run: ({ id }) => (counts[id] = (counts[id] ?? 0) + ${step}) });
  app.connect();
  import.meta.hot?.accept();
`;

const inNewWorker = "new Worker(new URL('./worker.js', import.meta.url), { type: 'module' });";

test('the main entry is at most 20 kB with its dependencies, and what it loads later 35 kB', async () => {
  const { chunks } = await build({
    'main.jsx': "import * as all from '@cohabit/app-client'; globalThis.all = all;",
  });
  const bytesOf = (isLater: boolean) =>
    chunks
      .filter(({ isDynamicEntry }) => isDynamicEntry === isLater)
      .reduce((sum, { code }) => sum + gzipSync(code, { level: 9 }).length, 0);

  expect(bytesOf(false)).toBeGreaterThan(10_000);
  expect(bytesOf(false)).toBeLessThanOrEqual(20_000);
  expect(bytesOf(true)).toBeLessThan(35_500);
});

test('the overlay adds at most 10 kB', async () => {
  const bytesWith = async (more: string) => {
    const { chunks } = await build({ 'main.jsx': `${counter('ws://127.0.0.1:1')}${more}` });
    return chunks.reduce((sum, { code }) => sum + gzipSync(code, { level: 9 }).length, 0);
  };
  const mounting = "import { mountOverlay } from '@cohabit/app-client/overlay'; mountOverlay(app);";
  const added = (await bytesWith(mounting)) - (await bytesWith(''));
  expect(added).toBeGreaterThan(3000);
  expect(added).toBeLessThanOrEqual(10_000);
});

browserTest('it runs in a worker', async () => {
  const { url } = await startBridge();
  await openPage(await builtSite({ 'main.jsx': inNewWorker, 'worker.js': counter(url) }));
  const [ada, bob] = [await join(url, 'ada'), await join(url, 'bob')];
  await ada.waitForApp('app');

  expect(await ada.call('app', 'add', { id: 'a' })).toBe(1);
  expect((await failureOf(bob.call('app', 'add', { id: 'a' }))).reason).toBe('conflict');
});

browserTest(
  "a page waits for its Bridge with one warning and without the guard, and keeps the person's lock",
  async () => {
    const { url, port, server, release } = await occupyPort();
    let knocks = 0;
    server.on('connection', () => knocks++);
    const { page, ownLog, errors } = await openPage(await builtSite({ 'main.jsx': counter(url) }));
    const scripts = () =>
      page.evaluate(
        "performance.getEntriesByType('resource').filter(({ name }) => name.endsWith('.js')).length",
      );
    await page.evaluate("app.takeOver('a'); app.takeOver('b')(); app.changed('b')");
    await expect.poll(() => knocks).toBeGreaterThan(4);
    expect(await scripts()).toBe(1);

    await release();
    await startBridge({}, port);
    const agent = await join(url);
    await agent.waitForApp('app');

    expect((await failureOf(agent.call('app', 'add', { id: 'a' }))).data.holder.agentId).toBe(
      'person',
    );
    expect(await agent.call('app', 'add', { id: 'b' })).toBe(1);
    expect([await scripts(), errors]).toEqual([2, []]);
    expect(ownLog()).toEqual([expect.stringMatching(/No Bridge answers.*cohabit mcp/)]);
  },
);

browserTest('a page that cannot load the guard runs nothing, and says what to do', async () => {
  const { url } = await startBridge();
  const { page } = await openPage('about:blank');
  await page.route('**/coordinator*', (route) => route.abort());
  await page.goto(await builtSite({ 'main.jsx': counter(url) }));
  const agent = await join(url);
  await agent.waitForApp('app');

  expect((await failureOf(agent.call('app', 'add', { id: 'a' }))).message).toMatch(
    /nothing ran.*reloaded/,
  );
});

browserTest(
  'two tabs are ambiguous by name, and a closed one is not replaced by the other',
  async () => {
    const { url } = await startBridge();
    const site = await builtSite({ 'main.jsx': counter(url) });
    const { page } = await openPage(site);
    // As "Duplicate" does, this copies the session storage.
    const [copy] = await Promise.all([
      page.waitForEvent('popup'),
      page.evaluate('void open(location.href)'),
    ]);
    const watcher = await join(url);
    await expect.poll(() => watcher.apps()).toHaveLength(2);
    const [id, copyId] = [
      String(await page.evaluate('app.id')),
      String(await copy.evaluate('app.id')),
    ];

    const ada = await (await mcpHost(url)).join('ada');
    expect(ada).toMatchObject({
      next: expect.stringContaining('by its id'),
      apps: [{ page: { title: 'Test page' } }, {}],
    });
    const { text } = await ada.write('add', { id: 'a' });
    for (const part of ['ambiguous_app: ', id, copyId]) expect(text).toContain(part);

    await copy.close();
    await expect.poll(() => watcher.apps()).toHaveLength(1);
    expect((await ada.write('add', { id: 'a' }, { app: copyId })).outcome).toBe('app_not_found');
    expect((await ada.read('get')).json().counts).toEqual({});
  },
);

browserTest('after a reload a writer must read again, and then goes on', async () => {
  const { url } = await startBridge();
  const { page } = await openPage(await builtSite({ 'main.jsx': counter(url) }));
  const ada = await (await mcpHost(url)).join('ada');
  await ada.write('add', { id: 'a' });

  await page.reload();

  expect((await ada.write('add', { id: 'a' })).outcome).toBe('stale_read');
  await ada.read('get');
  expect((await ada.write('add', { id: 'a' })).text).toBe('1');
});

browserTest(
  'a page restored by the back button keeps its state, and drops the locks of those who left',
  async () => {
    const { url } = await startBridge();
    const site = await builtSite({ 'main.jsx': counter(url) });
    const { page } = await openPage(site, { ignoreDefaultArgs: ['--disable-back-forward-cache'] });
    const [leaver, stayer] = [await join(url, 'leaver'), await join(url, 'stayer')];
    const { id } = await leaver.waitForApp('app');
    await leaver.call('app', 'add', { id: 'a' });
    await stayer.call('app', 'add', { id: 'b' });

    await page.goto(await builtSite({ 'main.jsx': '' }));
    await expect.poll(() => stayer.apps()).toEqual([]);
    await leaver.close();
    await page.evaluate('history.back()');

    expect(await stayer.waitForApp('app')).toMatchObject({ id });
    expect(await stayer.call('app', 'cohabit.locks')).toMatchObject({
      locks: [{ agentId: 'stayer' }],
    });
    expect(await stayer.call('app', 'get')).toMatchObject({ counts: { a: 1, b: 1 } });
  },
);

browserTest(
  'a module that makes its client anew at each hot reload is still one app, the newest',
  async () => {
    const { url } = await startBridge();
    const site = await devSite({ 'main.jsx': counter(url) });
    const { page, errors } = await openPage(site.url);
    const agent = await join(url);
    const step = () => agent.call('app', 'get').catch(() => undefined);
    await expect.poll(step).toMatchObject({ step: 1 });
    await page.evaluate('globalThis.wasNotReloaded = true');

    for (let n = 2; n <= 4; n++) {
      await site.save('main.jsx', counter(url, n));
      await expect.poll(step).toMatchObject({ step: n });
    }

    await expect.poll(() => agent.apps()).toHaveLength(1);
    expect([await page.evaluate('wasNotReloaded'), errors]).toEqual([true, []]);
  },
);

browserTest('a page of another origin gets one error with the fix, and dials no more', async () => {
  const refusals: string[] = [];
  const { url } = await startBridge({ onEvent: ({ type }) => void refusals.push(type) });
  const site = (await builtSite({ 'main.jsx': counter(url) })).replace('127.0.0.1', 'app.test');
  const { page, errors } = await openPage(site);

  await expect
    .poll(() => errors)
    .toEqual([expect.stringContaining('--allow-origin http://app.test')]);
  await page.waitForTimeout(500);
  expect(refusals).toEqual(['refused']);
});

browserTest.for([
  ['https', /Local Network Access\): allow it in the site settings.*Safari.*mixed content/],
  ['http', /Local Network Access\): serve the page from localhost/],
] as const)(
  'when Local Network Access blocks a public %s page, the error names the cause and the fix',
  async ([scheme, advice]) => {
    const events: string[] = [];
    const { url } = await startBridge({ onEvent: ({ type }) => void events.push(type) });
    const { host } = new URL(await builtSite({ 'main.jsx': counter(url) }));
    const front = scheme === 'https' ? await tlsFront(host) : host;
    const args = [`--ip-address-space-overrides=${front}=public`, '--ignore-certificate-errors'];

    const { ownLog } = await openPage(`${scheme}://${front.replace('127.0.0.1', 'app.test')}/`, {
      args,
    });

    await expect.poll(ownLog).toEqual([expect.stringMatching(advice)]);
    expect(events).toEqual([]);
  },
);

browserTest(
  'when mixed content blocks the socket, the error names the cause and the fix',
  async () => {
    const { port } = await startBridge();
    const { host } = new URL(await builtSite({ 'main.jsx': counter(`ws://bridge.test:${port}`) }));
    const site = `https://${(await tlsFront(host)).replace('127.0.0.1', 'app.test')}/`;

    const { ownLog, errors } = await openPage(site, { args: ['--ignore-certificate-errors'] });

    await expect
      .poll(() => [...ownLog(), ...errors])
      .toEqual([expect.stringMatching(/mixed content\): use a wss:/)]);
  },
);
