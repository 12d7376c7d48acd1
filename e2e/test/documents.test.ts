import { mintToken } from '@cohabit/agent-client/node';
import { describe, expect, test } from 'vitest';
import { cableTo } from './support/cable.js';
import { ONE_OR_THREE } from './support/cluster.js';
import { mcpHost } from './support/mcp.js';
import { operate } from './support/operator.js';
import { cohabit } from './support/processes.js';
import { rawAgent, rawApp } from './support/raw-peer.js';
import { failureOf, join, newApp, startBoard, startBridge } from './support/world.js';

const PLAN = { document: 'plan' };
const CARD = { id: 'card-1' };
const rename = { ...CARD, title: 'Renamed' };

describe.for(ONE_OR_THREE)('two tabs of one document, on $on', ({ start }) => {
  async function twoTabs() {
    const [one, two, three] = await start();
    const [first, second] = [await startBoard(one.url, PLAN), await startBoard(two.url, PLAN)];
    return { first, second, url: three.url };
  }

  test('are one app with one lock table', async () => {
    const { first, second, url } = await twoTabs();
    const [ada, bob] = [await join(url, 'ada'), await join(url, 'bob')];
    expect([first.app.standsBy, second.app.standsBy]).toEqual([false, true]);
    expect(ada.apps()).toEqual([{ id: first.app.id, name: 'board', ...PLAN }]);

    await ada.call('plan', 'rename_card', rename);

    expect((await failureOf(bob.call('board', 'rename_card', rename))).reason).toBe('conflict');
    const byId = await failureOf(bob.call(second.app.id, 'rename_card', rename));
    expect(byId.message).toContain('Call "plan" instead');
    expect(second.board.card('card-1').title).not.toBe('Renamed');
    expect((await (await operate(url)).status()).apps.map(({ standsBy }) => standsBy)).toEqual([
      undefined,
      true,
    ]);
  });

  test('when the first closes the other takes over, and agents must read again', async () => {
    const { first, second, url } = await twoTabs();
    const [client, plain] = [await join(url, 'client'), await rawAgent(url, 'plain')];
    await client.call('plan', 'get_card', CARD);
    plain.call('plan', 1, 'get_card', { id: 'card-2' });
    await plain.nextAnswer();
    const heard: boolean[] = [];
    second.app.subscribe(() => heard.push(second.app.standsBy));

    await first.app.close();

    await expect.poll(() => heard).toEqual([false]);
    expect((await failureOf(client.call('plan', 'rename_card', rename))).reason).toBe('stale_read');
    plain.call('board', 2, 'rename_card', { id: 'card-2', title: 'Blind' });
    expect((await plain.nextAnswer()).error.data.reason).toBe('stale_read');
    await client.call('plan', 'get_card', CARD);
    await client.call('plan', 'rename_card', rename);
    expect(second.board.card('card-1').title).toBe('Renamed');
  });

  test('a keyed write is not run again by the tab that took over', async () => {
    const { first, second, url } = await twoTabs();
    const agent = await join(url);
    const options = { idempotencyKey: 'once', overwrite: true };
    await agent.call('plan', 'rename_card', rename, options);
    await first.app.close();
    await agent.waitForApp(second.app.id);

    const error = await failureOf(agent.call('board', 'rename_card', rename, options));

    expect(error.reason).toBe('outcome_unknown');
    expect(second.board.card('card-1').title).not.toBe('Renamed');
  });

  test('a tab that lost its connection returns to stand by, without its locks', async () => {
    const [one, two, three] = await start();
    const cable = await cableTo(one.port);
    const [first, second] = [await startBoard(cable.url, PLAN), await startBoard(two.url, PLAN)];
    const agent = await join(three.url);
    await agent.claim('plan', 'card-1');

    cable.unplug();
    await agent.waitForApp(second.app.id);
    cable.plugIn();

    await expect.poll(() => first.app.standsBy).toBe(true);
    expect(first.app.heldLocks()).toEqual([]);
    expect(agent.apps().map(({ id }) => id)).toEqual([second.app.id]);
  });

  test('a tab that returns keeps its locks only if no other has served meanwhile', async () => {
    const [one, two, three] = await start();
    const cable = await cableTo(one.port);
    const changes: boolean[] = [];
    const { app } = await startBoard(cable.url, {
      ...PLAN,
      onConnectionChange: (is) => changes.push(is),
    });
    const agent = await join(three.url);
    await join(one.url, 'bystander');
    await agent.call('plan', 'get_card', CARD);
    await agent.claim('plan', 'card-2');
    cable.unplug();
    cable.plugIn();
    await expect.poll(() => changes).toEqual([true, false, true]);
    expect(app.heldLocks()).toHaveLength(1);

    const second = await startBoard(two.url, PLAN);
    cable.unplug();
    await agent.waitForApp(second.app.id);
    await second.app.close();
    cable.plugIn();

    await expect.poll(() => changes).toHaveLength(5);
    await agent.waitForApp(app.id);
    expect(app.heldLocks()).toEqual([]);
    expect((await failureOf(agent.call('plan', 'rename_card', rename))).reason).toBe('stale_read');
  });

  test('of tabs that open at once, exactly one serves', async () => {
    const nodes = await start();
    const tabs = await Promise.all([...nodes, ...nodes].map(({ url }) => startBoard(url, PLAN)));
    const agents = await Promise.all(nodes.map(({ url }) => join(url)));
    const serving = () =>
      tabs.filter(({ app }) => app.connected && !app.standsBy).map(({ app }) => app.id);

    await expect.poll(serving).toHaveLength(1);
    for (const agent of agents)
      await expect.poll(() => agent.apps().map(({ id }) => id)).toEqual(serving());
  });
});

test('a keyed write by name is not run again by a tab that the agent has not heard of yet', async () => {
  const { url, port } = await startBridge();
  const first = await startBoard(url, PLAN);
  const agent = await join((await cableTo(port, { delayDownMs: 300 })).url);
  const write = () =>
    agent.call('board', 'rename_card', rename, { idempotencyKey: 'once', overwrite: true });
  await write();
  await first.app.close();
  await expect.poll(() => agent.apps()).toEqual([]);

  const second = await startBoard(url, PLAN);

  expect((await failureOf(write())).reason).toBe('outcome_unknown');
  expect(second.board.card('card-1').title).not.toBe('Renamed');
});

test('two documents of one app are two apps, which agents tell apart by document', async () => {
  const { url } = await startBridge();
  const [plan, notes] = [await startBoard(url, PLAN), await startBoard(url, { document: 'notes' })];
  const agent = await join(url);

  const error = await failureOf(agent.call('board', 'get_board'));
  expect(error.message).toContain('by its document: "plan", "notes"');
  await agent.call('notes', 'get_card', CARD);
  await plan.app.close();
  await agent.call('notes', 'rename_card', { id: 'card-2', title: 'Unread' });
  expect(notes.board.card('card-2').title).toBe('Unread');

  await startBoard(url, PLAN);
  const model = await (await mcpHost(url)).join('model', 'plan');
  expect(model.next).toContain('Give the document');
  expect((await model.use('describe')).json().apps).toMatchObject([PLAN]);
  expect((await cohabit(['apps', '--url', url])).stdout).toMatch(/DOCUMENT\n.*notes\n.*plan\n/);
  expect((await cohabit(['doctor', '--url', url])).stdout).toMatch(/^(?![^]*Several)[^]*read/);
});

test('an app names only a document that its token lists, and an agent sees only those of its own', async () => {
  const { url } = await startBridge();
  const minted = await cohabit(['token', 'board', '--role', 'app', '--document', 'plan']);
  const tokenFor = (documents?: string[]) =>
    mintToken({ subject: 'board', role: 'app', documents });
  const refusalOf = async (token: string, document?: string) =>
    (await failureOf(newApp(url, { token, document }).connect())).message;

  expect(await refusalOf(minted.stdout, 'payroll')).toContain('does not allow this document');
  expect(await refusalOf(await tokenFor(), 'payroll')).toContain('--document ID');
  expect(await refusalOf(await tokenFor(['a', 'b']))).toContain('Name one');
  await startBoard(url, { token: minted.stdout });
  await startBoard(url, { token: await tokenFor(['plan', 'payroll']), document: 'payroll' });
  await startBoard(url, { token: await tokenFor() });

  const agent = await join(url, 'ada', {
    token: await mintToken({ subject: 'ada', documents: ['plan'] }),
  });
  expect(agent.apps()).toMatchObject([PLAN]);
  const [hidden, absent] = await Promise.all(
    ['payroll', 'nothing'].map((target) => failureOf(agent.call(target, 'get_board'))),
  );
  expect(hidden.message.replace('payroll', 'nothing')).toBe(absent.message);
  expect(await agent.call('board', 'get_card', CARD)).toMatchObject(CARD);
});

test('a frozen tab gives way to one that is awake', async () => {
  const { url } = await startBridge({ heartbeatMs: 200 });
  const agent = await join(url);
  const frozen = await rawApp(url, 'frozen', '&appName=board&document=plan&answersHeartbeats=true');
  const { app } = await startBoard(url, PLAN);

  expect(await frozen.closed).toHaveProperty('code', 4000);
  await agent.waitForApp(app.id);
  expect(app.standsBy).toBe(false);
});
