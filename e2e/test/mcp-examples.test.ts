import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import { browserTest, openPage } from './support/browser.js';
import { KINDS, mcpHost } from './support/mcp.js';
import { flowUrl, startDemo } from './support/sites.js';
import { startBridge } from './support/world.js';

type Host = Awaited<ReturnType<typeof mcpHost>>;

interface Example {
  app: string;
  look: string;
  rename: (title: string) => [string, object];
  shown: () => Promise<string>;
}

/** Two subagents on one server process want the same node. */
async function conflictWaitAndRecover(host: Host, { app, look, rename, shown }: Example) {
  const [ada, bob] = [await host.join('ada', app), await host.join('bob', app)];
  expect(ada.apps).toMatchObject([
    {
      name: app,
      methods: expect.arrayContaining([expect.objectContaining({ name: look, kind: 'read' })]),
    },
  ]);
  await bob.read(look);

  expect((await ada.write(...rename('By Ada'))).outcome).toBe('ok');
  await expect.poll(shown).toBe('By Ada');
  expect((await bob.write(...rename('By Bob'))).text).toMatch(/^conflict: .*"ada".*waitMs/);

  const waiting = bob.write(...rename('By Bob'), { waitMs: 40_000 });
  expect(await Promise.race([waiting, sleep(200, 'still waiting')])).toBe('still waiting');
  await ada.use('release');
  expect((await waiting).text).toMatch(/^stale_read: .*"ada"/);
  expect(await shown()).toBe('By Ada');

  await bob.read(look);
  expect((await bob.write(...rename('By Bob'))).outcome).toBe('ok');
  await expect.poll(shown).toBe('By Bob');
  expect((await bob.use('undo')).outcome).toBe('ok');
  await expect.poll(shown).toBe('By Ada');
  expect((await bob.use('redo')).outcome).toBe('ok');
  await expect.poll(shown).toBe('By Bob');

  await bob.use('leave');
  expect((await ada.read('cohabit.locks')).json()).toEqual({ locks: [] });
}

browserTest.for(KINDS)('a $client client over $transport drives both examples', async (kind) => {
  const demo = await startDemo();
  const { page, errors } = await openPage(demo.url);
  await page.getByText('Open to agents').waitFor();
  const boardHost = await mcpHost(demo.url.replace('http', 'ws'), kind);
  // The demo's own board leaves once the page is there.
  await expect.poll(async () => (await boardHost.join('early')).apps.length).toBe(1);
  await conflictWaitAndRecover(boardHost, {
    app: 'board',
    look: 'get_board',
    rename: (title) => ['rename_card', { id: 'card-3', title }],
    shown: () => page.locator('[data-id="card-3"] textarea').inputValue(),
  });

  const { url, port } = await startBridge();
  await page.goto(await flowUrl(port));
  await conflictWaitAndRecover(await mcpHost(url, kind), {
    app: 'flow',
    look: 'get_flow',
    rename: (label) => ['update_node', { id: 'node-1', label }],
    shown: () => page.getByLabel('Label of node-1').inputValue(),
  });
  expect(errors).toEqual([]);
});
