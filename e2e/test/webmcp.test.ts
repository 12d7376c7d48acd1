import { describe, expect } from 'vitest';
import { browserTest, openPage } from './support/browser.js';
import { mcpHost } from './support/mcp.js';
import { builtSite } from './support/sites.js';
import { failureOf, join, startBridge } from './support/world.js';

/** A page written for WebMCP alone. */
const TOOLS = `
  const notes = (globalThis.notes = {});
  const text = (value) => ({ content: [{ type: 'text', text: value }] });
  const inputSchema = { type: 'object', properties: { id: { type: 'string' }, text: { type: 'string' } }, required: ['id'] };
  const tools = {
    list_notes: { annotations: { readOnlyHint: true }, execute: async () => text(JSON.stringify(notes)) },
    set_note: { inputSchema, execute: async ({ id, text }) => ({ saved: (notes[id] = text) }) },
    clear: { execute: async () => void Object.keys(notes).forEach((id) => delete notes[id]) },
    refuse: { execute: async () => ({ ...text('Out of paper.'), isError: true }) },
    slow: { execute: (_input, options) => new Promise((resolve) => Object.assign(globalThis, { finish: resolve, signal: options?.signal })) },
    'cohabit.locks': { execute: async () => 'forged' },
  };
  globalThis.register = (name, tool, options) => document.modelContext.registerTool({ name, description: name, ...tool }, options);
  for (const [name, tool] of Object.entries(tools)) register(name, tool);
`;

const glue = (url: string, tools = '') => `
  import { AppClient } from '@cohabit/app-client';
  import { exposeWebMcp } from '@cohabit/app-client/webmcp';
  const app = new AppClient({ name: 'app', url: '${url}' });
  globalThis.stop = exposeWebMcp(app, { tools: { set_note: { target: ({ id }) => id }, ${tools} } });
  app.connect();
`;

const IMPLEMENTATIONS = [
  {
    name: '@mcp-b/webmcp-polyfill',
    setUp:
      "import { initializeWebMCPPolyfill } from '@mcp-b/webmcp-polyfill'; initializeWebMCPPolyfill();",
  },
  { name: '@mcp-b/global', setUp: "import '@mcp-b/global';" },
  { name: "Chromium's own", setUp: '', args: ['--enable-features=WebMCP'] },
];

async function openTools({ setUp, args }: (typeof IMPLEMENTATIONS)[number], tools?: string) {
  const { url } = await startBridge();
  // The glue runs first, before there is a polyfill.
  const files = {
    'main.jsx': "import './glue.js'; import './page.js';",
    'glue.js': glue(url, tools),
    'page.js': setUp + TOOLS,
  };
  const opened = await openPage(await builtSite(files), { args });
  const agent = await join(url, 'script');
  await agent.waitForApp('app');
  const kinds = async () =>
    Object.fromEntries(
      (await agent.call('app', 'cohabit.describe')).methods.map(({ name, kind }) => [name, kind]),
    );
  await expect.poll(kinds).toEqual({
    list_notes: 'read',
    set_note: 'write',
    clear: 'write',
    refuse: 'write',
    slow: 'write',
  });
  return { ...opened, url, agent, kinds };
}

describe.for(IMPLEMENTATIONS)('$name', (implementation) => {
  browserTest('its tools are driven over MCP, under identity and locks', async () => {
    const { url, page, errors } = await openTools(implementation);
    const host = await mcpHost(url);
    const [ada, bob] = [await host.join('ada'), await host.join('bob')];

    expect((await ada.write('set_note', { id: 'a', text: 'Milk' })).json()).toEqual({
      saved: 'Milk',
    });
    expect((await bob.write('set_note', { id: 'b', text: 'Tea' })).outcome).toBe('ok');
    for (const refused of [bob.write('set_note', { id: 'a' }), bob.write('clear')])
      expect((await refused).text).toMatch(/^conflict: .*"ada"/);
    expect((await bob.read('list_notes')).json()).toEqual({ a: 'Milk', b: 'Tea' });
    expect((await bob.read('clear')).outcome).toBe('forbidden');

    expect((await ada.write('set_note', { text: 1 })).text).toMatch(
      /^invalid_params: .*"id".*text: .*string/,
    );
    expect((await ada.write('set_note', { id: 'a', txet: '' })).text).toContain(
      'the nearest is "text"',
    );
    await ada.use('leave');
    expect((await bob.write('refuse')).text).toMatch(/^handler_failed: .*Out of paper/);
    expect((await bob.write('clear')).outcome).toBe('ok');
    expect([await page.evaluate('notes'), errors]).toEqual([{}, []]);
  });

  browserTest(
    'tools come and go live, and a cancelled write keeps its lock until it has ended',
    async () => {
      const { url, page, agent, kinds } = await openTools(implementation);
      await page.evaluate(
        "register('late', { execute: async () => 'Hello' }, (globalThis.registration = new AbortController()))",
      );
      await expect.poll(kinds).toHaveProperty('late');
      expect(await agent.call('app', 'late')).toBe('Hello');
      await page.evaluate('registration.abort()');
      await expect.poll(kinds).not.toHaveProperty('late');

      const controller = new AbortController();
      const cancelled = failureOf(agent.call('app', 'slow', {}, { signal: controller.signal }));
      await page.waitForFunction('globalThis.finish');
      controller.abort();
      await cancelled;
      await agent.call('app', 'cohabit.locks');
      const other = await join(url, 'other');
      expect((await failureOf(other.call('app', 'set_note', { id: 'a' }))).reason).toBe('conflict');
      await page.evaluate('finish()');
      await other.call('app', 'set_note', { id: 'a' }, { waitMs: 20_000 });

      await page.evaluate('stop()');
      expect(await kinds()).toEqual({});
    },
  );
});

browserTest('with stopsOnAbort, a cancel reaches the tool', async () => {
  const { page, agent } = await openTools(IMPLEMENTATIONS[2], 'slow: { stopsOnAbort: true }');
  const controller = new AbortController();
  const cancelled = failureOf(agent.call('app', 'slow', {}, { signal: controller.signal }));
  await page.waitForFunction('globalThis.finish');
  controller.abort();
  await cancelled;
  await expect.poll(() => page.evaluate('signal.aborted')).toBe(true);
});
