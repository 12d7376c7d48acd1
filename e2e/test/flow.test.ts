import { expect } from 'vitest';
import { browserTest, openPage } from './support/browser.js';
import { holderOf } from './support/overlay.js';
import { flowUrl } from './support/sites.js';
import { failureOf, join, startBridge } from './support/world.js';

async function openFlow() {
  const { url, port } = await startBridge();
  const { page, errors } = await openPage(await flowUrl(port));
  const agent = await join(url, 'ada');
  await agent.waitForApp('flow');
  const node = (id: string) => page.locator(`.react-flow__node[data-id="${id}"]`);
  const call = (method: string, params = {}) => agent.call('flow', method, params);
  return { page, errors, agent, node, call };
}

browserTest('a drag takes a node over, and makes an earlier read stale', async () => {
  const { page, node, call } = await openFlow();
  const holder = () => holderOf(page, '[data-cohabit-id="node-1"]');
  await call('update_node', { id: 'node-1', label: 'Compile' });
  await expect.poll(holder).toBe('ada');

  await node('node-1').locator('.id').hover();
  await page.mouse.down();
  await page.mouse.move(300, 500, { steps: 4 });
  await expect.poll(holder).toBe('You');
  const move = () => call('update_node', { id: 'node-1', x: 7, y: 7 });
  expect((await failureOf(move())).data).toMatchObject({
    reason: 'conflict',
    holder: { agentId: 'person' },
  });
  await call('update_node', { id: 'node-3', label: 'Ship' });

  await page.mouse.up();
  await expect.poll(holder).toBe('');
  expect((await failureOf(move())).data).toMatchObject({
    reason: 'stale_read',
    changedBy: { agentId: 'person' },
  });
  await call('get_flow');
  await move();
  expect(await call('get_flow')).toContainEqual(
    expect.objectContaining({ label: 'Compile', x: 7 }),
  );
});

browserTest('selecting and measuring are no edits, so every write can be undone', async () => {
  const { page, errors, agent, node, call } = await openFlow();
  const before = await call('get_flow');

  const id = String(await call('add_node', { id: 'new', label: 'Announce', x: 260, y: 200 }));
  await call('set_edge', { source: 'node-2', target: id, connected: true });
  await node(id).locator('.id').click();
  await expect.poll(() => page.locator('.react-flow__edge').count()).toBe(2);
  await call('remove_node', { id: 'node-2' });
  await expect.poll(() => page.locator('.react-flow__edge').count()).toBe(0);

  for (let step = 0; step < 3; step++) await agent.undo('flow');
  expect(await call('get_flow')).toEqual(before);
  await expect.poll(() => node(id).count()).toBe(0);
  for (let step = 0; step < 3; step++) await agent.redo('flow');
  await expect.poll(() => node('node-2').count()).toBe(0);
  expect(errors).toEqual([]);
});

browserTest("an undo does not erase the person's typing", async () => {
  const { page, agent, call } = await openFlow();
  await call('update_node', { id: 'node-1', label: 'By Ada' });
  await page.getByLabel('Label of node-1').fill('By hand');
  await page.getByLabel('Label of node-1').blur();

  expect((await failureOf(agent.undo('flow'))).reason).toBe('undo_conflict');
  expect(await page.getByLabel('Label of node-1').inputValue()).toBe('By hand');
});
