import { expect } from 'vitest';
import { browserTest, openPage } from './support/browser.js';
import { hostile, inertTextOf, spelt } from './support/hostile-text.js';
import { mcpHost } from './support/mcp.js';
import { holderOf } from './support/overlay.js';
import { builtSite } from './support/sites.js';
import { failureOf, join, startBridge } from './support/world.js';

/** Forty rows in a box that scrolls, on a page with a strict policy and rude styles. */
const list = (url: string) => `
  import { AppClient } from '@cohabit/app-client';
  import { mountOverlay } from '@cohabit/app-client/overlay';
  const sheet = new CSSStyleSheet();
  sheet.replaceSync('button, section { display: none !important } body { transform: translateX(9px); margin: 40px }' +
    '#root { width: 300px; height: 200px; overflow: auto } input { display: block; height: 30px; margin: 12px }');
  document.adoptedStyleSheets = [sheet];
  const policy = { httpEquiv: 'Content-Security-Policy', content: "style-src 'self'; require-trusted-types-for 'script'" };
  document.head.append(Object.assign(document.createElement('meta'), policy));
  for (let n = 0; n < 40; n++) root.appendChild(document.createElement('input')).dataset.cohabitId = 'r' + n;
  const field = (id) => root.children[id.slice(1)] ?? {};

  const app = (globalThis.app = new AppClient({ name: 'list', url: '${url}', onError() {}, tree: { versionOf: (id) => field(id).value ?? '' } }));
  const set = {
    target: ({ id }) => id,
    run: ({ id, value }) => void (field(id).value = value),
    prepareUndo({ id }) {
      const { value } = field(id);
      return () => { if (id.length > 9) throw new Error(id); field(id).value = value; };
    },
  };
  app.write('set', set);
  app.write('ask', { ...set, confirm: true });
  app.write('ask_in_words', { ...set, confirm: ({ value }) => value });
  globalThis.mount = (options) => (globalThis.unmount = mountOverlay(app, options));
  mount();
  app.connect();`;

async function openList() {
  const { url } = await startBridge();
  const { page, errors, logged } = await openPage(await builtSite({ 'main.jsx': list(url) }));
  const ada = await join(url, 'ada');
  await ada.waitForApp('list');
  const field = (id: string) => `[data-cohabit-id="${id}"]`;
  return {
    url,
    page,
    errors,
    logged,
    ada,
    field,
    set: (id: string, value = 'x', method = 'set', agent = ada, options = {}) =>
      agent.call('list', method, { id, value }, options).then(
        () => 'ok',
        (error) => error.reason,
      ),
    tagOf: (id: string) => expect.poll(() => holderOf(page, field(id))),
    valueOf: (id: string) => page.inputValue(field(id)),
    press: (name: string) => page.getByRole('button', { name, exact: true }).click(),
    focused: () =>
      page.evaluate(() => {
        const outer = document.activeElement;
        return (
          outer?.shadowRoot?.activeElement?.textContent ?? outer?.getAttribute('data-cohabit-id')
        );
      }),
  };
}

browserTest('outlines follow scroll and layout, in each writer’s colour', async () => {
  const { url, page, ada, tagOf, errors, logged } = await openList();
  const bob = await join(url, 'bob', { label: 'proofs' });
  const outlines = page.locator('.outline');
  await ada.claim('list', 'r1', { note: 'Rewording' });
  await bob.claim('list', ['r2', 'r30', 'not-shown']);
  await tagOf('r1').toBe('ada Rewording');
  await tagOf('r2').toBe('bob (proofs)');
  const colours = await outlines.evaluateAll((all) =>
    all.map((each) => getComputedStyle(each).borderColor),
  );
  expect([colours.length, new Set(colours).size]).toEqual([2, 2]);

  await page.evaluate("root.style.cssText = 'margin: 90px; scale: 1.2'");
  await tagOf('r1').toBe('ada Rewording');
  await page.evaluate("root.children[30].scrollIntoView({ block: 'center' })");
  await tagOf('r30').toBe('bob (proofs)');
  await expect.poll(() => outlines.count()).toBe(1);
  await page.evaluate(
    "root.children[30].dataset.cohabitId = 'reused'; root.children[31].dataset.cohabitId = 'r30'",
  );
  await tagOf('r30').toBe('bob (proofs)');

  await bob.close();
  await ada.claim('list', 'all');
  await expect.poll(() => outlines.boundingBox()).toEqual({ x: 0, y: 0, ...page.viewportSize() });
  await ada.close();
  await expect.poll(() => outlines.count()).toBe(0);
  expect([errors, logged]).toEqual([[], []]);
});

browserTest('the person pauses, takes over, and undoes, also after the writer left', async () => {
  const { url, page, ada, set, press, tagOf, valueOf, field } = await openList();
  for (const id of ['r0', 'r1', 'r2', 'r3']) await set(id);
  await press('Pause');
  expect(await set('r4')).toBe('paused');
  await press('Resume');
  await press('Pause all');
  expect(await set('r4', 'x', 'ask', await join(url, 'late'))).toBe('paused');
  await press('Resume all');

  const row = page.getByRole('group', { name: 'ada' });
  const pressInRow = (name: string) => row.getByRole('button', { name, exact: true }).click();
  await pressInRow('Take over');
  await tagOf('r0').toBe('You');
  expect(await set('r0', 'y')).toBe('conflict');
  await page.fill(field('r2'), 'mine');
  await press('Hand back');
  await tagOf('r0').toBe('');

  await pressInRow('Undo');
  await row.getByText('Undid 1 step.').waitFor();
  await pressInRow('Undo');
  await row.getByText('someone has changed that since').waitFor();
  await ada.close();
  await row.getByText('left').waitFor();
  await row.getByRole('button', { name: 'Undo all' }).dblclick();
  expect(await valueOf('r0')).toBe('x');
  await pressInRow('Undo 3?');
  await row.getByText('Undid 2 steps. Kept 1 step').waitFor();
  expect(await Promise.all(['r0', 'r1', 'r2', 'r3'].map(valueOf))).toEqual(['', '', 'mine', '']);
});

browserTest(
  'it asks before a write, keeps the caller waiting, and drops a withdrawn question',
  async () => {
    const { url, page, ada, set, press, valueOf } = await openList();
    const dialog = page.getByRole('alertdialog');
    let progress = 0;
    const allowed = set('r0', 'yes', 'ask', ada, { onProgress: () => progress++ });
    const mcp = await (await mcpHost(url)).join('model', 'list');
    await dialog.getByText('yes').waitFor();
    const declined = mcp.write('ask', { id: 'r1', value: 'no' });
    await dialog.getByText('1 more waiting').waitFor();
    await expect.poll(() => progress).toBeGreaterThan(1);
    await press('Allow');
    await dialog.getByText('model').waitFor();
    await press('Decline');
    expect([await allowed, (await declined).outcome]).toEqual(['ok', 'declined']);

    const giveUp = new AbortController();
    const withdrawn = set('r2', 'never', 'ask', ada, { signal: giveUp.signal });
    await dialog.getByText('never').waitFor();
    giveUp.abort();
    await dialog.waitFor({ state: 'hidden' });
    const orphaned = set('r3', 'never', 'ask');
    await dialog.waitFor();
    await page.evaluate('unmount()');
    expect([await withdrawn, await orphaned, await set('r3', 'x', 'ask')]).toEqual([
      'cancelled',
      'declined',
      'declined',
    ]);
    expect(await Promise.all(['r0', 'r1', 'r2', 'r3'].map(valueOf))).toEqual(['yes', '', '', '']);
  },
);

browserTest('a click that lands as a question appears allows nothing', async () => {
  const { page, set, valueOf } = await openList();
  await page.evaluate(`{
    const root = document.querySelector('cohabit-overlay').shadowRoot;
    const click = () => root.querySelector('.primary').click();
    new MutationObserver(click).observe(root.querySelector('.question'), { childList: true });
  }`);
  const asking = set('r0', 'x', 'ask');
  await page.getByRole('button', { name: 'Decline' }).click();
  expect([await asking, await valueOf('r0')]).toEqual(['declined', '']);
});

browserTest(
  'it works by keyboard, and a question takes no key from the person’s typing',
  async () => {
    const { page, set, field, focused, valueOf } = await openList();
    const keys = async (...names: string[]) => {
      for (const name of names) await page.keyboard.press(name);
    };
    await page.focus(field('r9'));
    const first = set('r0', 'x', 'ask');
    await page.getByRole('button', { name: 'Allow', disabled: false }).waitFor();
    await keys('a', 'Enter', 'Space', 'b');
    expect([await valueOf('r9'), await valueOf('r0')]).toEqual(['a b', '']);
    await keys('F8');
    expect(await focused()).toBe('Decline');
    await keys('Tab', 'Enter');
    expect([await first, await focused()]).toEqual(['ok', 'r9']);
    const second = set('r1', 'x', 'ask');
    await page.getByRole('alertdialog').waitFor();
    await keys('F8', 'Escape');
    expect(await second).toBe('declined');

    await keys('F8', 'Tab', 'Tab', 'Space');
    await expect.poll(focused).toBe('Resume');
    expect(await set('r1')).toBe('paused');
    await keys('Tab', 'Tab', 'Enter');
    await expect.poll(() => valueOf('r0')).toBe('');
    expect(await focused()).toBe('Undo');
    await keys('Escape');
    expect([await focused(), await page.getByRole('group').count()]).toEqual(['r9', 0]);
  },
);

browserTest('names, labels, notes, params and errors stay text in the overlay', async () => {
  const { url, page, set, press, errors } = await openList();
  const agent = await join(url, hostile('agent'), { label: hostile('label') });
  await set(hostile('node'), 'x', 'set', agent);
  await agent.claim('list', 'r0', { note: hostile('note') });
  await press('Undo');
  await failureOf(agent.call('list', hostile('method')));
  const params = { id: 'r1', value: hostile('question'), [hostile('key')]: [hostile('value')] };
  agent.call('list', 'ask_in_words', params).catch(() => {});
  await page.getByRole('alertdialog').waitFor();
  await page
    .getByText(`Not undone: The undo of set failed, and may be partly done: ${spelt('node')}`)
    .waitFor();
  await page.getByText('asks you').waitFor();

  const text = await inertTextOf(page);
  for (const word of ['agent', 'label', 'node', 'note', 'method', 'question', 'key'])
    expect(text).toContain(spelt(word));
  expect(errors).toEqual([]);
});

browserTest(
  'a second mount replaces the first, keeps a pause, and survives a finder that throws',
  async () => {
    const { page, set, press, logged, errors } = await openList();
    await set('r0');
    await press('Pause');
    await page.evaluate(
      "mount({ corner: 'top-left', theme: 'dark', elementOf: (id) => document.querySelector('#' + id + '[') }); 0",
    );
    await page.getByRole('button', { name: 'Resume', exact: true }).waitFor();
    expect(await page.getByRole('region').boundingBox()).toMatchObject({ x: 12, y: 12 });
    expect([await set('r1'), errors]).toEqual(['paused', []]);
    expect(logged).toEqual([expect.stringContaining('elementOf')]);
  },
);

browserTest(
  'a question hides nothing, and cannot be allowed before its end was in view',
  async () => {
    const { page, ada, press, valueOf } = await openList();
    const dialog = page.getByRole('alertdialog');
    const decoys = Object.fromEntries(Array.from({ length: 30 }, (_, n) => [`decoy${n}`, '']));
    const value = `${'x'.repeat(4000)}the end`;
    const harmless = Array.from({ length: 39 }, (_, n) => ({
      method: 'set',
      params: { id: `r${n}`, value: 'x' },
    }));
    const calls = [...harmless, { method: 'ask', params: { ...decoys, value, id: 'r39' } }];
    const running = ada.transact('list', calls);

    await dialog.getByText('Scroll down to allow').waitFor();
    expect(await dialog.locator('.heading').allTextContents()).toEqual(['40. ask']);
    // Past the pause in which no question can be allowed.
    await page.waitForTimeout(700);
    expect(await dialog.getByRole('button', { name: 'Allow' }).isDisabled()).toBe(true);
    const [asking, panel] = [
      await dialog.boundingBox(),
      await page.getByRole('region').boundingBox(),
    ];
    expect((asking?.y ?? 0) + (asking?.height ?? 0)).toBeLessThan(panel?.y ?? 0);
    await dialog.getByText('3807 more characters').click();
    await dialog.getByText('the end').waitFor();
    await dialog.getByText('39 other steps').click();
    await dialog.getByText('39. set').waitFor();
    await dialog.getByRole('alert').press('End');
    await press('Allow');
    await running;
    expect(await valueOf('r39')).toBe(value);
  },
);

browserTest('what is under the pointer stays there while writers come and go', async () => {
  const { url, page, ada, set, press } = await openList();
  const [first, late] = [await join(url, 'first'), await join(url, 'late')];
  await set('r0', 'x', 'set', first);
  await set('r1');
  await set('r2');
  const undo = page
    .getByRole('group', { name: 'ada' })
    .getByRole('button', { name: 'Undo', exact: true });
  await undo.click();
  const place = await undo.boundingBox();
  await first.close();
  await set('r3', 'x', 'set', late);
  await ada.close();
  await page.getByRole('group', { name: 'late' }).waitFor();
  await page.getByRole('button', { name: '1 agent' }).waitFor();
  expect(await undo.boundingBox()).toEqual(place);
  await page.mouse.move(0, 0);
  await expect.poll(() => page.getByRole('group').first().getAttribute('aria-label')).toBe('late');
  await press('Pause all');
});
