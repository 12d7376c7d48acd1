import { writeFileSync } from 'node:fs';
import { join as joinPath } from 'node:path';
import { expect, test } from 'vitest';
import { browserTest, openPage } from './support/browser.js';
import { node, REPOSITORY, scratchFolder } from './support/processes.js';
import { devSite } from './support/sites.js';
import { failureOf, join, startBridge } from './support/world.js';

const main = (url: string) => `
  import { StrictMode } from 'react';
  import { createRoot } from 'react-dom/client';
  import { CohabitProvider } from '@cohabit/app-client/react';
  import { App } from './App.jsx';
  globalThis.root = createRoot(document.querySelector('#root'));
  globalThis.render = (props) => root.render(
    <StrictMode><CohabitProvider name="app" url="${url}" onError={() => {}} {...props}><App {...props} /></CohabitProvider></StrictMode>,
  );
  render();
`;

/** Written as people do: plain useState, and handlers that close over it. */
const app = (edition = 0) => `
  import { useState } from 'react';
  import { listTree } from '@cohabit/app-client';
  import { useApp, useHolder, useRead, useTree, useWrite } from '@cohabit/app-client/react';

  function Row({ id, count, onClick }) {
    const holder = useHolder(id);
    return <button id={id} onClick={onClick}>{count} {holder?.agentId}</button>;
  }

  function Rows() {
    const [rows, setRows] = useState([{ id: 'a', count: 0 }, { id: 'b', count: 0 }]);
    const added = (id, step) => (all) => all.map((row) => (row.id === id ? { id, count: row.count + step } : row));
    const undoable = { target: ({ id }) => id, prepareUndo: ({ id }) => () => setRows(added(id, -1)) };
    globalThis.editUnrendered = (id) => setRows(added(id, 100));
    useTree(listTree(() => rows));
    useRead('get', { run: () => ({ edition: ${edition}, counts: rows.map(({ count }) => count) }) });
    useWrite('add', { ...undoable, run: ({ id }) => setRows(added(id, 1)(rows)) });
    useWrite('add_later', { ...undoable, async run({ id }) {
      await new Promise((resolve) => setTimeout(resolve, 5));
      setRows(added(id, 1));
    } });
    return rows.map((row) => <Row key={row.id} {...row} onClick={() => setRows(added(row.id, 100))} />);
  }

  export function App({ hidden }) {
    globalThis.client = useApp();
    return hidden ? null : <Rows />;
  }
`;

async function openApp() {
  const events: string[] = [];
  const { url } = await startBridge({
    onEvent: ({ type }) => void events.push(...[type].filter((each) => each.startsWith('app'))),
  });
  const site = await devSite({ 'main.jsx': main(url), 'App.jsx': app() });
  const opened = await openPage(site.url);
  const [ada, bob] = [await join(url, 'ada'), await join(url, 'bob')];
  await ada.waitForApp('app');
  const textOf = (id: string) =>
    expect.poll(async () => (await opened.page.textContent(`#${id}`))?.trim());
  return { ...opened, site, events, ada, bob, textOf };
}

browserTest(
  'under StrictMode and 20 hot reloads there is one connection and one handler, the newest',
  async () => {
    const { site, events, ada, errors, logged } = await openApp();
    await ada.call('app', 'add', { id: 'a' });

    for (let edition = 1; edition <= 20; edition++) {
      await site.save('App.jsx', app(edition));
      await expect.poll(() => ada.call('app', 'get')).toEqual({ edition, counts: [1, 0] });
    }

    expect((await ada.call('app', 'cohabit.describe')).methods).toHaveLength(3);
    expect(await ada.call('app', 'cohabit.locks')).toMatchObject({ locks: [{ target: 'a' }] });
    await ada.undo('app');
    expect([events, errors]).toEqual([['app_connected'], []]);
    expect(logged.filter((line) => !/vite|DevTools/.test(line))).toEqual([]);
  },
);

browserTest(
  "writes in a burst each see the state of the one before, and none is taken for the person's",
  async () => {
    const { ada, textOf } = await openApp();
    await ada.call('app', 'get');

    await Promise.all(
      Array.from({ length: 30 }, (_, n) =>
        ada.call('app', n % 3 ? 'add' : 'add_later', { id: 'a' }),
      ),
    );
    await textOf('a').toBe('30 ada');
    await Promise.all(Array.from({ length: 30 }, () => ada.undo('app')));
    await ada.release('app');
    await textOf('a').toBe('0');
  },
);

browserTest(
  "a write that waited runs on the newest state, and the person's click makes a read stale",
  async () => {
    const { page, ada, bob, textOf } = await openApp();
    await ada.claim('app', 'a');
    const waiting = bob.call('app', 'add', { id: 'a' }, { waitMs: 30_000 });
    await bob.call('app', 'cohabit.locks');
    await ada.call('app', 'get');
    await page.click('#b');
    await ada.release('app');
    await waiting;

    await textOf('a').toBe('1 bob');
    await textOf('b').toBe('100');
    expect((await failureOf(ada.call('app', 'add', { id: 'b' }))).reason).toBe('stale_read');
  },
);

browserTest('methods go with their component, and the connection with the provider', async () => {
  const { page, ada, bob, events } = await openApp();
  await ada.call('app', 'add', { id: 'a' });
  const waiting = failureOf(bob.call('app', 'add', { id: 'a' }, { waitMs: 30_000 }));
  await bob.call('app', 'cohabit.locks');

  await page.evaluate('render({ hidden: true })');
  await expect.poll(async () => (await ada.call('app', 'cohabit.describe')).methods).toEqual([]);
  expect((await failureOf(ada.undo('app'))).message).toContain('is gone');
  await ada.release('app');
  expect((await waiting).message).toContain('is gone');
  expect(events).toEqual(['app_connected']);

  await page.evaluate("render({ name: 'other' })");
  await expect.poll(() => ada.apps()).toMatchObject([{ name: 'other' }]);
  expect(await ada.call('other', 'add', { id: 'a' })).toBe(null);
  await page.evaluate("render({ name: 'other', enabled: false })");
  await expect.poll(() => ada.apps()).toEqual([]);
});

browserTest("the person's edit counts before React has rendered it", async () => {
  const { page, ada, textOf, logged } = await openApp();
  await ada.call('app', 'get');
  const writer = JSON.stringify({ agentId: ada.agentId, sessionId: ada.sessionId });

  // In one task, so that React has had no turn.
  const reason = await page.evaluate(
    `editUnrendered('a'); client.handleRequest('add', { id: 'a' }, ${writer}).catch((error) => error.reason)`,
  );

  expect(reason).toBe('stale_read');
  await textOf('a').toBe('100 ada');
  expect(logged.filter((line) => !/vite|DevTools/.test(line))).toEqual([]);
});

browserTest('a tree and a method outlast the components that stood in for them', async () => {
  const { url } = await startBridge();
  const nested = `
    import { useState } from 'react';
    import { useMethods, useRead, useTakeOver, useTree } from '@cohabit/app-client/react';
    import { write } from '@cohabit/app-client';
    const tree = { parentOf: (id) => (id === 'card' ? 'column' : null) };
    const hold = write({ target: () => 'column', run: (_params, _writer, { signal }) =>
      new Promise((resolve) => signal.addEventListener('abort', resolve)).then(() => signal.throwIfAborted()) });
    const Card = ({ isEditing }) => useTakeOver('card', isEditing);
    const Stayer = () => useRead('who', { run: () => 'stayer' });
    const stayer = <Stayer />;
    function Leaver() {
      useTree({ parentOf: () => undefined });
      useRead('who', { run: () => 'leaver' });
    }
    export function App() {
      const [phase, setPhase] = useState(0);
      globalThis.setPhase = setPhase;
      useTree({ ...tree });
      useMethods({ hold });
      return <>{stayer}{phase === 1 && <Leaver />}<Card isEditing={phase === 3} /></>;
    }`;
  const { page, logged } = await openPage(
    (await devSite({ 'main.jsx': main(url), 'App.jsx': nested })).url,
  );
  const ada = await join(url);
  await ada.waitForApp('app');

  for (const [phase, who] of ['stayer', 'leaver', 'stayer'].entries()) {
    await page.evaluate(`setPhase(${phase})`);
    await expect.poll(() => ada.call('app', 'who')).toBe(who);
  }
  const holding = failureOf(ada.call('app', 'hold'));
  await ada.call('app', 'cohabit.locks');
  await page.evaluate('setPhase(3)');

  expect((await holding).reason).toBe('lease_lost');
  expect(logged.filter((line) => !/vite|DevTools/.test(line))).toEqual([]);
});

test('under server rendering every entry is inert, and the process ends by itself', async () => {
  const events: unknown[] = [];
  const { url } = await startBridge({ onEvent: (event) => void events.push(event) });
  const file = joinPath(scratchFolder(joinPath(REPOSITORY, '.cache')), 'render.mjs');
  writeFileSync(
    file,
    `import { createElement as h } from 'react';
    import { renderToString } from 'react-dom/server';
    import { AppClient } from '@cohabit/app-client';
    import * as hooks from '@cohabit/app-client/react';
    import { exposeWebMcp } from '@cohabit/app-client/webmcp';
    function Card() {
      hooks.useWrite('set', { target: 'all', run() {} });
      hooks.useTakeOver('a', true);
      return h('p', null, hooks.useHolder('a') + ' ' + hooks.useConnected());
    }
    const app = new AppClient({ name: 'made' });
    exposeWebMcp(app);
    for (const props of [{ name: 'app' }, { app }]) console.log(renderToString(h(hooks.CohabitProvider, props, h(Card))));
    try { renderToString(h(Card)); } catch (error) { console.log(error.message); }`,
  );

  const { code, stdout, stderr } = await node([file], { env: { COHABIT_URL: url } }).ended;

  expect([code, stderr, events]).toEqual([0, '', []]);
  expect(stdout).toMatch(/^(<p>undefined false<\/p>\n){2}.*<CohabitProvider/);
});
