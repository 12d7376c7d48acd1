import { generateKeyPairSync } from 'node:crypto';
import { fetchNeo, forkNeoAgent, forkNeoBridge, neoToken, serveNeoApp } from '@cohabit/e2e';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { browserTest, openPage } from './support/browser.js';
import { serve } from './support/processes.js';
import { failureOf, gate, join, startBoard } from './support/world.js';

const { publicKey, privateKey } = generateKeyPairSync('ed25519');
const pem = publicKey.export({ type: 'spki', format: 'pem' });
const env = { NEO_FLEET_BRIDGE_PUBLIC_KEY: pem };

beforeAll(fetchNeo);

async function neoAgent(url: string, agentId: string) {
  const { api, kill } = await forkNeoAgent(url, neoToken(agentId, privateKey));
  onTestFinished(kill);
  await api.connectToBridge();
  const appIds = async () => (await api.getStatus()).sessions.map(({ id }) => id);
  async function waitForApp() {
    await expect.poll(appIds).toHaveLength(1);
    return (await appIds())[0] ?? '';
  }
  return { api, kill, waitForApp };
}

describe("Neo's peers on our Bridge", () => {
  async function startNeoPage() {
    const bridge = await serve([], { env });
    const site = await serveNeoApp(bridge.url);
    onTestFinished(() => site.close());
    const { page } = await openPage(site.url);
    const [ada, bob] = await Promise.all([
      neoAgent(bridge.url, 'ada'),
      neoAgent(bridge.url, 'bob'),
    ]);
    await page.locator('#neo-button-3').waitFor();
    const appId = await ada.waitForApp();
    await bob.waitForApp();
    const setText = (agent: typeof ada, id: string, text: string) =>
      agent.api.call(appId, 'set_instance_properties', { id, properties: { text } });
    const textOf = (id: string) => expect.poll(() => page.locator(`#${id}`).innerText());
    return { bridge, appId, ada, bob, setText, textOf };
  }

  browserTest('two of its agents share its browser app, each with its own answers', async () => {
    const { bridge, ada, bob, setText, textOf } = await startNeoPage();

    await setText(ada, 'neo-button-2', 'ADA');
    await expect(setText(bob, 'neo-button-2', 'NO')).rejects.toThrow(/conflict \(held by ada/);
    // Both count their ids from 1, so these collide.
    for (let round = 0; round < 20; round++) {
      const writes = [setText(ada, 'neo-button-2', 'ADA'), setText(bob, 'neo-button-2', 'NO')];
      const outcomes = await Promise.allSettled(writes);
      expect(outcomes.map(({ status }) => status)).toEqual(['fulfilled', 'rejected']);
    }
    await setText(bob, 'neo-button-3', 'SIBLING');
    await textOf('neo-button-2').toBe('ADA');
    await textOf('neo-button-3').toBe('SIBLING');

    await ada.kill();
    await expect.poll(() => bridge.output.stderr).toContain('agent_disconnected');
    await setText(bob, 'neo-button-2', 'BOB');
    await textOf('neo-button-2').toBe('BOB');
  });

  browserTest.for(['SIGTERM', 'SIGKILL'] as const)(
    'they work on after a Bridge restart by %s',
    async (signal) => {
      const { bridge, appId, ada, bob, setText, textOf } = await startNeoPage();
      await setText(ada, 'neo-button-2', 'BEFORE');

      bridge.child.kill(signal);
      await bridge.ended;
      const { url } = await serve(['--port', bridge.port], { env });
      await (await join(url)).waitForApp(appId);
      for (const agent of [ada, bob]) await agent.api.connectToBridge();

      // A killed Bridge could not tell the app that ada left. Its successor learns it from this denial.
      const first = await setText(bob, 'neo-button-2', 'AFTER').then(
        () => 'ok',
        ({ message }) => message,
      );
      expect(first).toMatch(signal === 'SIGTERM' ? /^ok$/ : /send the write again/);
      await setText(bob, 'neo-button-2', 'AFTER');
      await expect(setText(ada, 'neo-button-2', 'NO')).rejects.toThrow(/held by bob/);
      await setText(ada, 'neo-button-3', 'SIBLING');
      await expect.poll(async () => (await ada.api.getStatus()).windows).toHaveLength(1);
      await textOf('neo-button-2').toBe('AFTER');
      await textOf('neo-button-3').toBe('SIBLING');
    },
  );

  browserTest('our agent calls its app, but not with a call that must only read', async () => {
    const { bridge, appId, textOf } = await startNeoPage();
    const agent = await join(bridge.url);
    const params = { id: 'neo-button-2', properties: { text: 'OURS' } };

    const refused = await failureOf(
      agent.call(appId, 'set_instance_properties', params, { readOnly: true }),
    );
    await agent.call(appId, 'set_instance_properties', params);

    expect(refused.reason).toBe('forbidden');
    await textOf('neo-button-2').toBe('OURS');
  });

  test('its agent calls our app', async () => {
    const { url } = await serve([], { env });
    const { app, board } = await startBoard(url);
    const ada = await neoAgent(url, 'ada');

    await ada.api.call(await ada.waitForApp(), 'rename_card', { id: 'card-1', title: 'By Neo' });

    expect(board.card('card-1').title).toBe('By Neo');
    expect(app.heldLocks()).toMatchObject([{ agentId: 'ada', target: 'card-1' }]);
  });
});

describe("our clients on Neo's Bridge", () => {
  async function startNeoBridge(key?: string, port = 0) {
    const { api, kill } = await forkNeoBridge(key);
    onTestFinished(kill);
    return { url: await api.listen(port), kill };
  }
  const rename = (id: string, title = 'x') => ['board', 'rename_card', { id, title }] as const;

  test.for([
    ['no key', undefined, () => undefined],
    ['a key', pem, (agentId: string) => neoToken(agentId, privateKey)],
  ] as const)('with %s, writes are stamped, guarded and freed', async ([, key, tokenOf]) => {
    const { url } = await startNeoBridge(key);
    const { app, board } = await startBoard(url);
    const ada = await join(url, 'ada', { token: tokenOf('ada') });
    const bob = await join(url, 'bob', { token: tokenOf('bob') });
    for (const agent of [ada, bob]) await agent.waitForApp('board');

    await ada.call(...rename('card-1'));
    // That Bridge sends every answer to every agent.
    for (let round = 0; round < 20; round++) {
      const [, error] = await Promise.all([
        ada.call(...rename('card-1')),
        failureOf(bob.call(...rename('card-1'))),
      ]);
      expect(error.data).toMatchObject({ reason: 'conflict', holder: { agentId: 'ada' } });
    }
    await bob.call(...rename('card-2'));

    await ada.close();
    await expect.poll(() => app.heldLocks()).toHaveLength(1);
    await bob.call(...rename('card-1', 'By Bob'));
    expect(board.card('card-1').title).toBe('By Bob');

    const letGo = app.takeOver('card-1');
    const undoing = bob.undo('board', { waitMs: 60_000 });
    await expect.poll(() => app.counts().waiters).toBe(1);
    letGo();
    expect(await undoing).toEqual({ undone: ['rename_card'], remaining: 1 });
  });

  test('they return after it restarts, and the old locks are gone', async () => {
    const first = await startNeoBridge();
    await startBoard(first.url);
    const [ada, bob] = [await join(first.url, 'ada'), await join(first.url, 'bob')];
    await ada.waitForApp('board');
    await ada.call(...rename('card-1'));

    await first.kill();
    await startNeoBridge(undefined, Number(new URL(first.url).port));

    await bob.waitForApp('board');
    expect(await bob.call(...rename('card-1', 'After'))).toHaveProperty('title', 'After');
  });

  test('a call does not hang when its app leaves, and readOnly is not silently dropped', async () => {
    const { url } = await startNeoBridge();
    const { app } = await startBoard(url);
    const started = gate();
    app.write('stuck', { target: 'all', run: () => new Promise(() => started.open()) });
    const agent = await join(url);
    await agent.waitForApp('board');
    const asRead = await failureOf(agent.call('board', 'clear_board', {}, { readOnly: true }));
    const failure = failureOf(agent.call('board', 'stuck', {}, { timeoutMs: Infinity }));
    await started.opened;

    await app.close();

    expect([asRead.reason, (await failure).reason]).toEqual(['forbidden', 'outcome_unknown']);
  });
});
