import { once } from 'node:events';
import { mintToken } from '@cohabit/agent-client/node';
import type { Call } from '@cohabit/app-client';
import { expect, onTestFinished, test, vi } from 'vitest';
import { cableTo } from './support/cable.js';
import { dialAgent, rawAgent, rawApp, type RawPeer } from './support/raw-peer.js';
import { failureOf, gate, join, startApp, startBridge, startTrio } from './support/world.js';

const HOUR_MS = 3_600_000;
const ANSWERS = '&answersHeartbeats=true';

function answerHeartbeats(peer: RawPeer, aheadMs: () => number) {
  const answer = (frame: { type: string }) => {
    if (frame.type === 'heartbeat') peer.send({ ...frame, now: Date.now() + aheadMs() });
  };
  peer.frames.forEach(answer);
  peer.socket.on('message', (data: Buffer) => answer(JSON.parse(data.toString())));
}

/** Only the date, as when a machine wakes: no timer has fired, and no frame has come. */
function jumpAhead(ms: number) {
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + ms, shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());
}

test("a deadline arrives on the app's clock, whatever the three clocks say, also after one is set", async () => {
  const { url } = await startBridge();
  const app = await rawApp(url, 'app', ANSWERS);
  const agent = dialAgent(url, await mintToken({ subject: 'ada' }), ANSWERS);
  await agent.next('presence_complete');
  let appAheadMs = HOUR_MS;
  answerHeartbeats(app, () => appAheadMs);
  answerHeartbeats(agent, () => -5 * HOUR_MS);
  async function minutesLeft(id: number) {
    agent.send({
      target: 'app',
      deadline: Date.now() - 5 * HOUR_MS + 600_000,
      message: { id, method: 'x' },
    });
    const { deadline } = await app.next('agent_message');
    return Math.round((deadline - Date.now() - appAheadMs) / 60_000);
  }

  let id = 0;
  expect(await minutesLeft(id)).toBe(10);
  for (appAheadMs of [-HOUR_MS, 2 * HOUR_MS])
    await expect.poll(() => minutesLeft(++id), { interval: 200 }).toBe(10);
});

test('the Bridge sends no call past its deadline, even to an app that knows of none', async () => {
  const { url } = await startBridge();
  const [app, agent] = [await rawApp(url), await rawAgent(url)];

  for (const [id, leftMs] of [
    [1, -1],
    [2, 60_000],
  ] as const)
    agent.send({ target: 'raw-app', deadline: Date.now() + leftMs, message: { id, method: 'x' } });

  expect(await agent.nextAnswer()).toMatchObject({
    id: 1,
    error: { data: { reason: 'timeout', mayHaveRun: false } },
  });
  expect(await app.next('agent_message')).toEqual({
    type: 'agent_message',
    ...agent.writer,
    message: { id: 2, method: 'x' },
  });
});

test('a write whose deadline passed while it waited for a lock does not run', async () => {
  const { app, agent } = await startTrio();
  const run = vi.fn();
  app.write('set', { target: () => 'node', run });
  const release = app.takeOver('node');
  const failure = failureOf(agent.call('app', 'set', {}, { timeoutMs: 5000, waitMs: 10_000 }));
  await expect.poll(() => app.counts().waiters).toBe(1);

  jumpAhead(16_000);
  release();

  expect(await failure).toMatchObject({
    reason: 'timeout',
    message: expect.stringMatching(/Nothing was changed/),
  });
  expect([run.mock.calls, app.heldLocks()]).toEqual([[], []]);
});

test.for([
  ['stops at its fence', false, 16_000, 'timeout'],
  ['goes on if it has reported progress', true, 16_000, 'done'],
  ['stops when that progress is too long ago', true, 31_000, 'timeout'],
] as const)('past its deadline, a running write %s', async ([, reports, laterMs, outcome]) => {
  const { app, agent } = await startTrio();
  const [started, resumed] = [gate<Call>(), gate()];
  app.write('set', {
    target: () => 'node',
    run: (_params, _context, call) => (
      started.open(call),
      resumed.opened.then(() => (call.assertHeld(), 'done'))
    ),
  });
  const result = agent.call('app', 'set').catch((error) => error.reason);
  const call = await started.opened;

  jumpAhead(15_000);
  if (reports) call.progress();
  jumpAhead(laterMs);
  resumed.open();

  expect(await result).toBe(outcome);
});

test('a read that ends past its deadline has not been seen', async () => {
  const { url, app, agent } = await startTrio();
  let delay: Promise<void> | undefined;
  const run = vi.fn(() => delay);
  app.read('get', { target: () => 'node', run });
  app.write('set', { target: () => 'node', run() {} });
  await agent.call('app', 'get');
  const other = await join(url, 'other');
  await other.call('app', 'set').then(() => other.close());
  const resumed = gate();
  delay = resumed.opened;
  const late = agent.call('app', 'get', {}, { timeoutMs: 10_000 });
  await expect.poll(() => run.mock.calls).toHaveLength(2);

  jumpAhead(11_000);
  resumed.open();
  await late.catch(() => {});

  expect((await failureOf(agent.call('app', 'set'))).reason).toBe('stale_read');
});

test("when an app's connection ends, a waiting write never starts, and a running one may finish", async () => {
  const { url, port } = await startBridge();
  const cable = await cableTo(port);
  const [app, agent] = [await startApp(cable.url), await join(url)];
  const [resumed, finished] = [gate(), vi.fn()];
  app.write<{ id: string }>('set', {
    target: ({ id }) => id,
    run: ({ id }, _context, call) => resumed.opened.then(() => (call.assertHeld(), finished(id))),
  });
  const release = app.takeOver('waiting');
  const calls = ['running', 'waiting'].map((id) =>
    failureOf(agent.call('app', 'set', { id }, { waitMs: 60_000 })),
  );
  await expect.poll(() => app.counts().waiters).toBe(1);

  cable.unplug();
  await Promise.all(calls);
  await expect.poll(() => app.connected).toBe(false);
  release();
  resumed.open();

  await expect.poll(() => app.counts().writes).toBe(0);
  expect(finished.mock.calls).toEqual([['running']]);
});

test('an agent that pongs and no longer answers heartbeats, as in a frozen page, loses its locks', async () => {
  const { url } = await startBridge({ heartbeatMs: 300 });
  const app = await startApp(url);
  app.write('set', { target: () => 'node', run() {} });
  const agent = dialAgent(url, await mintToken({ subject: 'ada' }), ANSWERS);
  await agent.next('presence_complete');
  agent.call('app', 1, 'set');
  expect(await agent.nextAnswer()).toHaveProperty('result');

  expect(await agent.closed).toEqual({ code: 4000, reason: expect.stringMatching(/heartbeats/) });
  await expect.poll(() => app.heldLocks()).toEqual([]);
});

test('tokens that ran out during a sleep are fetched anew, also in the middle of a dial', async () => {
  const { url } = await startBridge({ localMode: false });
  const agent = await join(url);
  const { sessionId } = agent;
  const token = vi.fn(() => mintToken({ subject: 'app', role: 'app' }));
  token.mockImplementationOnce(() =>
    mintToken({ subject: 'app', role: 'app' }).finally(() => jumpAhead(8 * HOUR_MS)),
  );

  await startApp(url, { token });

  await expect.poll(() => agent.call('app', 'cohabit.locks').catch(String)).toEqual({ locks: [] });
  expect([token.mock.calls.length, agent.sessionId === sessionId]).toEqual([2, false]);
});

test('an app that answers heartbeats wrongly is told why, and its calls do not hang', async () => {
  const { url } = await startBridge({ heartbeatMs: 200 });
  const [agent, app] = [await rawAgent(url), await rawApp(url, 'app', ANSWERS)];
  app.socket.on(
    'message',
    (data: Buffer) => data.includes('sentCalls":') && app.send(data.toString()),
  );

  agent.call('app', 1, 'ask');

  expect((await app.next('protocol_error')).error.message).toMatch(/heartbeat frame needs.*now/);
  expect((await agent.nextAnswer()).error.data.reason).toBe('app_unresponsive');
});

test("after an agent's clock is set back, one call fails and the next works", async () => {
  const { url } = await startBridge();
  const [app, agent] = [
    await rawApp(url, 'app'),
    dialAgent(url, await mintToken({ subject: 'ada' }), ANSWERS),
  ];
  await agent.next('heartbeat');
  let aheadMs = 0;
  answerHeartbeats(agent, () => aheadMs);
  const call = (id: number) =>
    agent.send({
      target: 'app',
      deadline: Date.now() + aheadMs + 30_000,
      message: { id, method: 'x' },
    });

  aheadMs = -HOUR_MS;
  call(1);
  expect((await agent.nextAnswer()).error.data.reason).toBe('timeout');
  call(2);

  expect((await app.next('agent_message')).message.id).toBe(2);
});

test('calls that wait for an app with several sockets meet the checks of the one that is left', async () => {
  const { url } = await startBridge({ heartbeatMs: 200, limits: { maxUnreadCalls: 1 } });
  const [agent, enforcing] = [
    await rawAgent(url, 'viewer', { readOnly: true }),
    await rawApp(url, 'app', '&enforcesReadOnly=true'),
  ];
  enforcing.socket.pause();
  for (const id of [1, 2]) agent.call('app', id, 'ask');
  await agent.drain();
  await rawApp(url, 'app');
  expect(await agent.nextAnswer()).toMatchObject({
    id: 2,
    error: { data: { reason: 'forbidden' } },
  });

  const [writer, stalled, newest] = [
    await rawAgent(url),
    await rawApp(url, 'other', ANSWERS),
    await rawApp(url, 'other'),
  ];
  for (let pings = 0; pings < 4; pings++) await once(stalled.socket, 'ping');
  newest.socket.pause();
  for (const id of [1, 2]) writer.call('other', id, 'ask');
  await writer.drain();
  newest.socket.terminate();
  expect(await writer.nextAnswer()).toMatchObject({
    id: 2,
    error: { data: { reason: 'app_unresponsive' } },
  });
});

test("a call that was held up along with its agent's first heartbeat is not taken for fresh", async () => {
  const { url } = await startBridge();
  await rawApp(url, 'app');
  const agent = dialAgent(url, await mintToken({ subject: 'ada' }), ANSWERS);
  const heartbeat = await agent.next('heartbeat');
  const now = Date.now();

  jumpAhead(5000);
  agent.send({ ...heartbeat, now });
  agent.send({ target: 'app', deadline: now + 1000, message: { id: 1, method: 'x' } });

  expect((await agent.nextAnswer()).error.data.reason).toBe('timeout');
});

test('after a long silence of the Bridge, a call waits until its agent answers a new heartbeat', async () => {
  const { url } = await startBridge();
  const app = await rawApp(url, 'app');
  const agent = dialAgent(url, await mintToken({ subject: 'ada' }), ANSWERS);
  const answer = (heartbeat: object) => agent.send({ ...heartbeat, now: Date.now() });
  const beforeTheSilence = await agent.next('heartbeat');
  const bystander = await rawAgent(url);

  jumpAhead(60_000);
  agent.call('app', 1, 'held');
  const afterTheSilence = await agent.next('heartbeat');
  answer(beforeTheSilence);
  await agent.drain();
  bystander.call('app', 1, 'passes');

  expect((await app.next('agent_message')).message.method).toBe('passes');
  answer(afterTheSilence);
  expect((await app.next('agent_message')).message.method).toBe('held');
});
