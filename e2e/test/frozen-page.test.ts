import { expect } from 'vitest';
import { openBareTab } from './support/bare-tab.js';
import { browserTest } from './support/browser.js';
import { mcpHost } from './support/mcp.js';
import { hang, HEARTBEAT_MS, notes, PATIENT } from './support/notes-app.js';
import { builtSite } from './support/sites.js';
import { failureOf, join, startBridge } from './support/world.js';

type Send = Awaited<ReturnType<typeof openBareTab>>;

const FREEZES = {
  'frozen by the browser': {
    freeze: (send: Send) => send('Page.setWebLifecycleState', { state: 'frozen' }),
    thaw: (send: Send) => send('Page.setWebLifecycleState', { state: 'active' }),
  },
  'paused in the debugger': {
    freeze: (send: Send) => send('Debugger.enable').then(() => send('Debugger.pause')),
    thaw: (send: Send) => send('Debugger.resume'),
  },
};

async function withPage(how: keyof typeof FREEZES, heartbeatMs?: number) {
  const events: string[] = [];
  const { url } = await startBridge({ heartbeatMs, onEvent: ({ type }) => void events.push(type) });
  const send = await openBareTab(await builtSite({ 'main.jsx': notes(url) }));
  const agent = await join(url, 'ada');
  await agent.waitForApp('notes');
  const ran = () => agent.call('notes', 'ran', {}, { timeoutMs: 200 }).catch(() => 'silence');
  await expect.poll(ran).toEqual([]);
  await agent.call('notes', 'note', { id: 'before' });
  async function freeze() {
    await FREEZES[how].freeze(send);
    await expect.poll(ran).toBe('silence');
  }
  return { url, agent, events, ran, freeze, thaw: () => FREEZES[how].thaw(send) };
}

browserTest.for(['frozen by the browser', 'paused in the debugger'] as const)(
  'calls to a page that is %s get app_unresponsive, and do not run when it thaws',
  async (how) => {
    const { url, agent, events, ran, freeze, thaw } = await withPage(how, HEARTBEAT_MS);
    const model = await (await mcpHost(url)).join('model', 'notes');
    const { failure: ofRunning } = await hang(agent, 'running');
    await freeze();

    const first = await failureOf(agent.call('notes', 'note', { id: 'first' }, PATIENT));
    const next = await model.write('note', { id: 'next' });

    expect(first.data).toEqual({ reason: 'app_unresponsive', mayHaveRun: false });
    expect((await ofRunning).data).toEqual({ reason: 'app_unresponsive', mayHaveRun: true });
    expect(next.text).toMatch(/^app_unresponsive: .*did not run.*bring the app to the front/);
    expect(events.findLast((type) => type.startsWith('app'))).toBe('app_unresponsive');
    await thaw();
    await expect.poll(ran).toEqual(['before', 'running']);
    expect(await agent.call('notes', 'cohabit.locks')).toMatchObject({
      locks: expect.arrayContaining([expect.objectContaining({ target: 'before' })]),
    });
  },
);

browserTest(
  'after a freeze too short for the heartbeat, only the writes that are still wanted run',
  async () => {
    const { url, agent, freeze, thaw } = await withPage('paused in the debugger');
    const leaver = await join(url, 'leaver');
    const cancel = new AbortController();
    await freeze();

    const givenUp = [
      agent.call('notes', 'note', { id: 'cancelled' }, { signal: cancel.signal }),
      leaver.call('notes', 'note', { id: 'left' }),
    ].map(failureOf);
    await failureOf(agent.call('notes', 'note', { id: 'timed out' }, { timeoutMs: 100 }));
    cancel.abort();
    const wanted = agent.call('notes', 'note', { id: 'wanted' });
    await Promise.all([leaver.close(), ...givenUp]);
    // Its answer shows that the Bridge has read the cancel.
    await failureOf(agent.call('no such app', 'note'));
    await thaw();

    await wanted;
    expect(await agent.call('notes', 'ran')).toEqual(['before', 'wanted']);
  },
);
