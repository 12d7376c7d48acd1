import { mintToken } from '@cohabit/agent-client/node';
import { expect, test } from 'vitest';
import { cableTo } from './support/cable.js';
import { mcpHost } from './support/mcp.js';
import { serve } from './support/processes.js';
import { dialAgent, rawAgent, rawApp, RawPeer } from './support/raw-peer.js';
import { failureOf, gate, join, startApp, startBridge } from './support/world.js';

async function slowApp(url: string) {
  const app = await startApp(url);
  const [started, finish] = [gate(), gate<string>()];
  app.write('slow', { target: () => 'node', run: () => (started.open(), finish.opened) });
  return { app, started: started.opened, finish: finish.open };
}

async function serveWithCallInFlight(drainMs: number) {
  const server = await serve(['--limit', `drainMs=${drainMs}`]);
  const { app, started, finish } = await slowApp(server.url);
  const [agent, watcher] = [await join(server.url), await rawAgent(server.url)];
  const call = agent.call('app', 'slow').catch((error) => error.reason);
  await started;
  server.child.kill('SIGTERM');
  await expect.poll(() => server.output.stderr).toContain('draining');
  return { server, app, agent, watcher, call, finish };
}

test('SIGTERM frees the port, refuses new calls, answers those in flight, and closes with a reason', async () => {
  const { server, app, agent, watcher, call, finish } = await serveWithCallInFlight(60_000);

  expect((await failureOf(agent.call('app', 'slow'))).data).toEqual({
    reason: 'no_bridge',
    mayHaveRun: false,
  });
  await serve(['--port', server.port]);
  finish('finished');

  expect(await call).toBe('finished');
  expect(await watcher.closed).toEqual({ code: 1001, reason: 'The Bridge is shutting down.' });
  expect((await server.ended).code).toBe(0);
  await expect.poll(() => app.heldLocks()).toEqual([]);
  expect(await agent.call('app', 'cohabit.locks')).toEqual({ locks: [] });
});

test.for([
  ['when drainMs is over', 300, 0],
  ['at a second signal', 600_000, 1],
] as const)(
  'a call that does not end gets outcome_unknown %s',
  async ([, drainMs, moreSignals]) => {
    const { server, call } = await serveWithCallInFlight(drainMs);

    if (moreSignals) server.child.kill('SIGINT');

    expect([await call, (await server.ended).code]).toEqual(['outcome_unknown', 0]);
  },
);

test('a drain also waits until an agent has been sent its answers', async () => {
  const { bridge, url } = await startBridge({ limits: { drainMs: 60_000 } });
  (await startApp(url)).read('large', { run: () => 'x'.repeat(1_000_000) });
  const agent = await rawAgent(url);
  agent.socket.pause();
  for (let id = 0; id < 30; id++) agent.call('app', id, 'large');
  await expect
    .poll(() => bridge.counts())
    .toSatisfy(({ calls, unsentBytes }) => !calls && unsentBytes > 0);

  const draining = bridge.drain();
  agent.socket.resume();

  await Promise.all([draining, agent.closed]);
  expect(agent.ofType('app_message')).toHaveLength(30);
});

test('on SIGTERM the MCP server answers the calls that it has, and takes no more', async () => {
  const { url } = await startBridge();
  const { app, started, finish } = await slowApp(url);
  const host = await mcpHost(url);
  const model = await host.join('model', 'app');
  const write = model.write('slow');
  await started;

  host.stop('SIGTERM');
  await expect
    .poll(async () => (await model.read('cohabit.locks')).text)
    .toMatch(/^no_bridge: .*shutting down/);
  finish('finished');

  expect((await write).text).toContain('finished');
  await expect.poll(() => app.heldLocks()).toEqual([]);
});

test('the log holds no token and no payload, whatever goes wrong', async () => {
  const server = await serve(['--limit', 'maxFrameBytes=5000']);
  const token = await mintToken({ subject: 'ada' });
  const [app, agent] = [
    await rawApp(server.url, 'app'),
    new RawPeer(`${server.url}/?role=agent&token=${token}`),
  ];
  await agent.next('presence_complete');

  agent.call('app', 'PAYLOAD', 'PAYLOAD', { text: 'PAYLOAD' });
  await app.next('agent_message');
  app.send({ id: 'PAYLOAD', error: { code: 1, message: 'PAYLOAD' } });
  agent.send({ type: 'renew_token', token: `${token}PAYLOAD` });
  for (const peer of [app, agent])
    for (const text of ['PAYLOAD', 'PAYLOAD'.repeat(1000)]) peer.send(text);
  const refused = [
    dialAgent(server.url, `${token}A`),
    new RawPeer(`${server.url}/?id=x&token=${token}`),
  ];
  await Promise.all([app, agent, ...refused].map(({ closed }) => closed));
  server.child.kill('SIGTERM');

  const { stderr } = await server.ended;
  expect(stderr.match(/"msg":"\w+"/g)).toHaveLength(7);
  for (const secret of ['PAYLOAD', ...token.split('.')]) expect(stderr).not.toContain(secret);
});

test('strangers cannot fill the log, and a log that nobody reads stops neither the Bridge nor its end', async () => {
  const server = await serve();
  const burst = (dial: () => Promise<unknown>) => Promise.all(Array.from({ length: 200 }, dial));
  await burst(() => dialAgent(server.url, 'garbage').closed);
  const agent = await join(server.url);
  await expect.poll(() => server.output.stderr).toContain('agent_connected');
  const lines = server.output.stderr
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect(lines.length).toBeLessThan(200);
  expect(lines.reduce((sum, { skipped = 0 }) => sum + skipped, lines.length)).toBe(201);

  server.child.stderr.pause();
  let apps = 0;
  for (let round = 0; round < 3; round++)
    await burst(() =>
      rawApp(server.url, String(apps++).padEnd(256, 'x')).then((app) => app.close()),
    );
  await agent.close();
  server.child.kill('SIGTERM');

  await expect.poll(() => server.child.exitCode).toBe(0);
});

test('a drain waits for an answer that takes seconds to arrive', async () => {
  const { bridge, url, port } = await startBridge({ limits: { drainMs: 60_000 } });
  const { started, finish } = await slowApp(url);
  const agent = await join((await cableTo(port, { delayDownMs: 25 })).url);
  const call = agent.call('app', 'slow');
  await started;

  const draining = bridge.drain();
  finish('x'.repeat(8_000_000));

  expect(await call).toHaveLength(8_000_000);
  await draining;
});

test('a call that the MCP server cannot wait for is still answered', async () => {
  const { url } = await startBridge();
  const { started } = await slowApp(url);
  const host = await mcpHost(url);
  const write = (await host.join('model', 'app')).write('slow');
  await started;

  for (const signal of ['SIGTERM', 'SIGINT'] as const) host.stop(signal);

  expect((await write).outcome).toBe('outcome_unknown');
});
