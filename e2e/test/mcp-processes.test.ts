import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join as joinPath, parse } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { stop } from '@cohabit/e2e';
import { expect, onTestFinished, test } from 'vitest';
import { hostOn, launchOf, mcpHost, vacantAddress } from './support/mcp.js';
import { COHABIT, cohabit, scratchFolder, serve } from './support/processes.js';
import { startDemo } from './support/sites.js';
import { join, newApp, occupyPort, startApp, startBoard, startBridge } from './support/world.js';

const ROOT = parse(process.cwd()).root;

function waitingApp(url: string) {
  const app = newApp(url);
  app.write('set', { target: ({ id }) => String(id), run: () => 'done' });
  void app.connect();
  return app;
}

/** A host that writes the lines itself, and sees every byte that comes back. */
function bareHost(url: string, flags: string[] = []) {
  const child = spawn(process.execPath, [COHABIT, 'mcp', '--url', url, ...flags], { cwd: ROOT });
  onTestFinished(() => stop(child, 'SIGKILL'));
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr'] as const)
    child[name].setEncoding('utf8').on('data', (text) => (output[name] += text));
  const messages = () =>
    output.stdout
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  let lastId = 0;
  async function call(name: string, args: object) {
    const id = ++lastId;
    child.stdin.write(
      `${JSON.stringify({ jsonrpc: '2.0', id, method: 'tools/call', params: { name, arguments: args } })}\r\n`,
    );
    const answer = () => messages().find((message) => message.id === id);
    await expect.poll(answer).toBeDefined();
    return answer().result;
  }
  return { child, output, messages, call, closed: once(child, 'close') };
}

test('five servers that start at once share one Bridge, and closing the first harms none', async () => {
  const { url, bridgePid } = await vacantAddress();
  const launch = { ...launchOf(url), cwd: ROOT };
  const app = waitingApp(url);
  const hosts = await Promise.all(Array.from({ length: 5 }, () => hostOn(launch, '2025')));
  const subagents = await Promise.all(hosts.map((host, n) => host.join(`agent-${n}`)));
  const pid = await bridgePid();
  const writeAll = (some: typeof subagents) =>
    Promise.all(
      some.map(async ({ write, writer }) => (await write('set', { id: writer })).outcome),
    );

  expect(await writeAll(subagents)).toEqual(Array(5).fill('ok'));
  await hosts[0]?.client.close();
  await expect.poll(() => app.heldLocks()).toHaveLength(4);
  expect(await writeAll(subagents.slice(1))).toEqual(Array(4).fill('ok'));

  await Promise.all(hosts.map(({ client }) => client.close()));
  expect([await bridgePid(), app.connected]).toEqual([pid, true]);
});

test('a join that starts the Bridge also lists an app that is slow to find it', async () => {
  const { url, bridgePid } = await vacantAddress();
  const [quick, slow] = [newApp(url), newApp(url, { name: 'slow' })];
  const host = await mcpHost(url, { client: '2025' });
  const joining = host.join('ada');
  await expect.poll(bridgePid).toBeDefined();
  await quick.connect();
  await sleep(300);
  await slow.connect();

  const { apps } = await joining;

  expect(apps).toMatchObject([{ name: 'app' }, { name: 'slow' }]);
});

test('a Bridge that dies is started again, by the next call or without one', async () => {
  const { url, bridgePid } = await vacantAddress();
  const app = waitingApp(url);
  const ada = await (await mcpHost(url, { client: '2025' })).join('ada');
  const kill = async () => {
    process.kill(Number(await bridgePid()), 'SIGKILL');
    await expect.poll(() => app.connected).toBe(false);
  };

  await kill();
  // The server may notice later than the app, and a write sent before that has an unknown outcome.
  await ada.read('cohabit.locks');
  expect((await ada.write('set', { id: 'a' })).outcome).toBe('ok');
  await kill();
  await expect.poll(() => app.connected).toBe(true);
  expect((await ada.write('set', { id: 'a' })).outcome).toBe('ok');
});

test('a port that something else owns is left alone, and the error names it and the flag', async () => {
  const { url, port, server } = await occupyPort();
  const host = await mcpHost(url);

  expect((await host.client.listTools()).tools).toHaveLength(10);
  expect((await host.tool('join', { label: 'ada' })).text).toMatch(
    new RegExp(`^no_bridge: Port ${port} .*--url`),
  );
  expect(server.listening).toBe(true);
});

test('when no Bridge can be started, join says why', async () => {
  const { url } = await vacantAddress();
  const home = scratchFolder();
  writeFileSync(joinPath(home, 'private-key.pem'), 'damaged');
  const host = await hostOn(
    { ...launchOf(url), env: { COHABIT_URL: url, COHABIT_HOME: home } },
    '2025',
  );
  expect((await host.tool('join', { label: 'ada' })).text).toMatch(
    /^no_bridge: .*holds no Ed25519/,
  );
});

test('started in the root folder, it exits when stdin closes, and its locks go', async () => {
  const { url } = await vacantAddress();
  const app = waitingApp(url);
  const { child, call, closed } = bareHost(url);
  const { writer } = (await call('join', { label: 'ada' })).structuredContent;
  await call('write', { writer, app: 'app', method: 'set', params: { id: 'a' } });
  expect(app.heldLocks()).toHaveLength(1);

  child.stdin.end();

  // `close` also waits for the pipes, which the Bridge that it started must not hold.
  expect(await closed).toEqual([0, null]);
  await expect.poll(() => app.heldLocks()).toEqual([]);
});

test('with --verbose, stdout carries only MCP, and a 5 MB result is one short line', async () => {
  const { url } = await startBridge();
  (await startApp(url)).read('big\u001b[2J', { run: () => 'secret '.repeat(750_000) });
  const { child, call, output, messages, closed } = bareHost(url, ['--verbose']);
  const { writer } = (await call('join', { label: 'ada' })).structuredContent;
  child.stdin.write('not JSON\n');
  await call('read', { writer, app: 'app', method: 'big\u001b[2J' });
  child.stdin.end();
  await closed;

  expect(messages().map(({ jsonrpc, id }) => [jsonrpc, id])).toEqual([
    ['2.0', 1],
    ['2.0', 2],
  ]);
  expect(output.stderr).toMatch(/"tool":"read".*"outcome":"ok"/);
  expect(output.stderr.length).toBeLessThan(500);
  for (const hidden of [writer, 'secret', '\u001b']) expect(output.stderr).not.toContain(hidden);
});

test('with --idle-exit, a Bridge stays for an agent, and not for an app', async () => {
  const { url, child, ended } = await serve(['--idle-exit', '3s']);
  const agent = await join(url);
  await startBoard(url);
  await sleep(3200);
  expect([child.exitCode, agent.connected]).toEqual([null, true]);

  await agent.close();
  expect((await ended).code).toBe(0);
});

test('the config that npm start prints works as printed', async () => {
  const { printed } = await startDemo();
  const { mcpServers } = JSON.parse(await printed(/\{"mcpServers".*\n/));
  const ada = await (await hostOn({ ...mcpServers.cohabit, cwd: ROOT })).join('ada', 'board');
  expect((await ada.write('rename_card', { id: 'card-3', title: 'Hello' })).outcome).toBe('ok');
});

test('npm start joins a Bridge that is already on its port', async () => {
  const { url, port } = await startBridge();
  const demo = await startDemo(String(port));
  expect(demo.url).toContain(`?port=${port}`);
  expect((await join(url)).apps()).toMatchObject([{ name: 'board' }]);
});

test("--print-config gives each host's form of one launch", async () => {
  const { url } = await startBridge();
  await startBoard(url);
  const print = async (host: string) =>
    (await cohabit(['mcp', '--url', url, '--print-config', host])).stdout;
  const [claude, cursor, code, codex] = await Promise.all([
    print('Claude Code'),
    print('cursor'),
    print('VS Code'),
    print('codex'),
  ]);
  const launch = JSON.parse(claude).mcpServers.cohabit;

  expect(cursor).toBe(claude);
  expect(JSON.parse(code)).toEqual({ servers: { cohabit: { type: 'stdio', ...launch } } });
  expect(codex.split('\n').slice(0, 3)).toEqual([
    '[mcp_servers.cohabit]',
    `command = ${JSON.stringify(launch.command)}`,
    `args = ${JSON.stringify(launch.args)}`,
  ]);
  expect((await (await hostOn(launch)).join('ada')).apps).toMatchObject([{ name: 'board' }]);
});
