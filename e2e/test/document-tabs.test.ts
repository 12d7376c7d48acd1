import { mintToken } from '@cohabit/agent-client/node';
import { consolePage } from '@cohabit/console';
import { expect } from 'vitest';
import { browserTest, openPage } from './support/browser.js';
import { startNodes } from './support/cluster.js';
import { MemoryNetwork } from './support/memory-bus.js';
import { builtSite } from './support/sites.js';
import { failureOf, join } from './support/world.js';

const EDITOR = `
  import { CohabitProvider, useOverlay, useRead, useStandsBy, useWrite } from '@cohabit/app-client/react';
  import { createRoot } from 'react-dom/client';
  function Editor() {
    useOverlay();
    useRead('get', { run: () => localStorage.text ?? '' });
    useWrite('set', { target: () => 'text', run: ({ text }) => void (localStorage.text = text) });
    return <h1>{useStandsBy() ? 'Standing by' : 'Serving'}</h1>;
  }
  const url = decodeURIComponent(location.hash.slice(1));
  createRoot(root).render(<CohabitProvider name="editor" document="plan" url={url}><Editor /></CohabitProvider>);`;

browserTest(
  'two tabs and the console, each on a node of its own, agree on which tab serves, and on a pause',
  async () => {
    const [one, two, three] = await startNodes(new MemoryNetwork().busOf, { consolePage });
    const site = await builtSite({ 'main.jsx': EDITOR });
    const agent = await join(three.url, 'ada');
    const { page: first } = await openPage(`${site}#${one.url}`);
    await agent.waitForApp('plan');
    const [second, operator] = [await first.context().newPage(), await first.context().newPage()];
    await second.goto(`${site}#${two.url}`);
    const token = await mintToken({ subject: 'operator', role: 'admin' });
    await operator.goto(`http://127.0.0.1:${three.port}/console#token=${token}`);
    const card = (name: string) => operator.getByRole('region', { name, exact: true });

    await second.getByText('Standing by').waitFor();
    await second.getByText('Agents use another tab').waitFor();
    expect(await second.getByRole('button', { name: 'Pause all' }).count()).toBe(0);
    await agent.call('plan', 'set', { text: 'one' });
    await card('Locks').getByText('ada').waitFor();
    await card('Apps').getByText('stands by').waitFor();

    await operator.getByText('editor (plan) › set').waitFor();
    await first.getByRole('button', { name: 'Pause all' }).click();
    await second.reload();
    await second.getByRole('button', { name: 'Resume all' }).waitFor();

    await first.close();

    await second.getByText('Agents paused').waitFor();
    await expect
      .poll(() => failureOf(agent.call('plan', 'set', { text: 'two' })))
      .toHaveProperty('reason', 'paused');
    await second.getByRole('button', { name: 'Resume all' }).click();
    await card('Apps').getByText('stands by').waitFor({ state: 'detached' });
    expect((await failureOf(agent.call('plan', 'set', { text: 'two' }))).reason).toBe('stale_read');
    expect(await agent.call('plan', 'get')).toBe('one');
    await agent.call('plan', 'set', { text: 'two' });
    expect(await second.getByRole('heading').innerText()).toBe('Serving');
  },
);
