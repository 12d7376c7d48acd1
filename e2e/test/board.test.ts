import { expect, test } from 'vitest';
import { browserTest, openPage } from './support/browser.js';
import { holderOf as tagAround } from './support/overlay.js';
import { DEMO, node } from './support/processes.js';
import { startDemo } from './support/sites.js';
import { failureOf, join, occupyPort } from './support/world.js';

async function openBoard(url: string) {
  const { page, errors } = await openPage(url);
  await page.getByText('Open to agents').waitFor();
  const part = (id: string, selector: string) =>
    page.locator(`[data-id="${id}"] ${selector}`).first();
  return {
    page,
    errors,
    part,
    appId: /app-\w+/.exec((await page.textContent('#command')) ?? '')?.[0] ?? '',
    titleOf: (id: string) => expect.poll(() => part(id, 'textarea').inputValue()),
    holderOf: (id: string) => expect.poll(() => tagAround(page, `[data-id="${id}"]`)),
  };
}

test('the demo plays its story and exits 0 with --once, also when its port is busy', async () => {
  const { port } = await occupyPort();

  const { code, stdout, stderr } = await node([DEMO, '--once', '--port', String(port)]).ended;

  expect([code, stderr]).toEqual([0, '']);
  expect(stdout.split('\n').filter((line) => /^ {2}\w/.test(line))).toEqual([
    expect.stringMatching(/editor +reads the board/),
    expect.stringMatching(/author +renames card-1 .* ok$/),
    expect.stringMatching(/editor +renames card-1 .* conflict$/),
    expect.stringMatching(/editor +renames card-2 .* ok$/),
    expect.stringMatching(/author +disconnects/),
    expect.stringMatching(/editor +renames card-1 .* stale_read$/),
    expect.stringMatching(/editor +reads card-1 again .* ok$/),
    expect.stringMatching(/editor +renames card-1 .* ok$/),
    expect.stringMatching(/editor +moves card-1 and deletes card-2.* ok$/),
    expect.stringMatching(/editor +undoes .* ok$/),
  ]);
});

test('the demo stays up, with a board that answers and a page to open', async () => {
  const { url } = await startDemo();
  expect(await (await fetch(url)).text()).toContain('Launch board');
  const card = await (await join(url)).call('board', 'get_card', { id: 'card-1' });
  expect(card).toHaveProperty('title', 'Publish the launch post');
});

browserTest('two agents drive the page, which shows their changes and their locks', async () => {
  const { url } = await startDemo();
  const { appId, titleOf, holderOf, page, errors } = await openBoard(url);
  const [ada, bob] = [await join(url, 'ada'), await join(url, '<b>bob</b>')];
  const markup = '</textarea><img src=x onerror=alert(1)>';
  await expect.poll(() => ada.apps()).toEqual([{ id: appId, name: 'board' }]);

  await ada.call('board', 'rename_card', { id: 'card-1', title: 'By Ada' });
  const refused = await failureOf(bob.call('board', 'rename_card', { id: 'card-1', title: 'No' }));
  await bob.call('board', 'rename_card', { id: 'card-2', title: markup });

  expect(refused.reason).toBe('conflict');
  await titleOf('card-1').toBe('By Ada');
  await titleOf('card-2').toBe(markup);
  await holderOf('card-1').toBe('ada');
  await holderOf('card-2').toBe('<b>bob</b>');
  await page.getByRole('group', { name: '<b>bob</b>' }).getByText('blocked').waitFor();

  await ada.close();
  await holderOf('card-1').toBe('');
  await bob.call('board', 'move_card', { id: 'card-1', column: 'done' });
  await page.locator('[data-id="done"] [data-id="card-1"]').waitFor();
  expect([errors, await page.locator('img, b:not(.name)').count()]).toEqual([[], 0]);
});

browserTest("agents see the person's edits, and do not disturb the person's typing", async () => {
  const { url } = await startDemo();
  const { appId, part, titleOf, page } = await openBoard(url);
  const agent = await join(url);
  const card = (id: string) => expect.poll(() => agent.call(appId, 'get_card', { id }));

  await part('card-2', 'textarea').fill('Half typ');
  await agent.call(appId, 'move_card', { id: 'card-1', column: 'done' });
  await page.locator('[data-id="done"] [data-id="card-1"]').waitFor();
  await page.keyboard.type('ed\n');
  await card('card-2').toHaveProperty('title', 'Half typed');

  await agent.call(appId, 'rename_card', { id: 'card-2', title: 'Then by the agent' });
  await titleOf('card-2').toBe('Then by the agent');

  await part('card-3', '.id').dragTo(part('done', 'h2'));
  await card('card-3').toHaveProperty('column', 'done');
  await part('doing', 'form input').fill('New');
  await page.keyboard.press('Enter');
  await card('card-7').toEqual({ id: 'card-7', title: 'New', column: 'doing' });
});

browserTest(
  'the person takes over by typing, is not overwritten, and undoes an agent',
  async () => {
    const { url } = await startDemo();
    const { appId, part, titleOf, holderOf, page } = await openBoard(url);
    const agent = await join(url, 'ada');
    const rename = (waitMs = 0) =>
      failureOf(agent.call(appId, 'rename_card', { id: 'card-1', title: 'No' }, { waitMs }));
    await agent.call(appId, 'get_board');

    await part('card-1', 'textarea').fill('Mine');
    await holderOf('card-1').toBe('You');
    expect((await rename()).reason).toBe('conflict');
    const waiting = rename(60_000);
    await part('todo', '.limit').fill('2');
    await part('todo', '.limit').blur();
    expect((await waiting).reason).toBe('stale_read');
    expect(
      (await failureOf(agent.call(appId, 'set_limit', { column: 'todo', limit: 9 }))).reason,
    ).toBe('stale_read');

    const removal = agent.call(appId, 'remove_card', { id: 'card-2' });
    await page.getByText('Delete “Pick a price”?').waitFor();
    await page.getByRole('button', { name: 'Allow' }).click();
    await removal;
    await agent.close();
    await page.getByRole('button', { name: 'Undo', exact: true }).click();
    await titleOf('card-2').toBe('Pick a price');
    await titleOf('card-1').toBe('Mine');
  },
);

browserTest('a button sets scripted agents to work, and sends them home', async () => {
  const { url } = await startDemo();
  const { page, titleOf, holderOf } = await openBoard(url);
  await page.getByRole('button', { name: 'Set agents to work' }).click();
  await holderOf('card-1').toBe('writer Sharpening the title');
  await titleOf('card-1').toBe('Write a launch post that shows the demo');
  await page.getByRole('alertdialog').getByText('tidier').waitFor();

  await page.getByRole('button', { name: 'Send the agents home' }).click();
  await page.getByRole('button', { name: 'No agents' }).waitFor();
  expect(await page.locator('.outline, .prompt:visible').count()).toBe(0);
});

browserTest('the page outlives its Bridge, and a second tab is a second app', async () => {
  const first = await startDemo();
  const { page, appId, holderOf, titleOf } = await openBoard(first.url);
  const agent = await join(first.url, 'ada');
  await agent.call(appId, 'rename_card', { id: 'card-3', title: 'Kept' });
  await holderOf('card-3').toBe('ada');

  first.child.kill('SIGKILL');
  await page.getByText('Reconnecting').waitFor();
  await startDemo(new URL(first.url).port);

  await holderOf('card-3').toBe('');
  await titleOf('card-3').toBe('Kept');
  await (await page.context().newPage()).goto(first.url);
  await agent.waitForApp(appId);
  await expect.poll(() => agent.apps()).toHaveLength(2);
  expect((await failureOf(agent.call('board', 'get_board'))).reason).toBe('ambiguous_app');
});
