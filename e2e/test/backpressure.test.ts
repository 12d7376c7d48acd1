import { expect, onTestFinished, test, vi } from 'vitest';
import { cableTo } from './support/cable.js';
import { rawAgent, rawApp, type RawPeer } from './support/raw-peer.js';
import { failureOf, gate, join, startApp, startBridge } from './support/world.js';

const MIB = 1024 * 1024;
const MEGABYTE = 'x'.repeat(MIB);

const reasons = (peer: RawPeer) =>
  peer.ofType('app_message').map(({ message }) => message.error?.data.reason ?? 'ok');

/** Sends once the last has left this process, so that the test's own buffers stay small. */
const sendFully = (peer: RawPeer, frame: unknown) =>
  new Promise((resolve) => peer.socket.send(JSON.stringify(frame), resolve));

test('an agent that does not read is closed at 64 MiB, alone, and its locks go', async () => {
  const onEvent = vi.fn();
  const { bridge, url } = await startBridge({ onEvent });
  const app = await startApp(url);
  app.write('large', { target: () => 'node', run: () => MEGABYTE });
  const [deaf, other] = [await rawAgent(url, 'deaf'), await join(url, 'other')];
  deaf.socket.pause();

  let sent = 0;
  let mostUnsent = 0;
  for (; bridge.counts().connections === 3; sent++) {
    await sendFully(deaf, { target: 'app', message: { id: sent, method: 'large' } });
    await other.call('app', 'cohabit.locks');
    mostUnsent = Math.max(mostUnsent, bridge.counts().unsentBytes ?? 0);
  }

  // One more is in the socket.
  expect(Math.ceil(mostUnsent / MIB)).toBe(64 + 1);
  expect(onEvent).toHaveBeenLastCalledWith(
    expect.objectContaining({ agentId: 'deaf', reason: expect.stringMatching(/did not read/) }),
  );
  expect(await other.call('app', 'large')).toHaveLength(MIB);
  expect(bridge.counts()).toMatchObject({ unsentBytes: 0, calls: 0 });
});

test('an agent that pauses below the limit gets everything in order, and its pong', async () => {
  const { bridge, url } = await startBridge();
  const app = await startApp(url);
  app.read('large', { run: () => MEGABYTE });
  const agent = await rawAgent(url);
  const ids = Array.from({ length: 60 }, (_, id) => id);
  agent.socket.pause();

  for (const id of ids) agent.call('app', id, 'large');
  await expect
    .poll(() => bridge.counts())
    .toSatisfy(({ calls, unsentBytes }) => !calls && unsentBytes > 0);
  const ponged = agent.drain();
  await join(url);
  agent.socket.resume();

  await ponged;
  await expect
    .poll(() => agent.ofType('app_message').map(({ message }) => message.id))
    .toEqual(ids);
});

test('past the limit for all sockets, the fullest goes', async () => {
  const { bridge, url } = await startBridge({ limits: { maxUnsentBytesInAll: 40 * MIB } });
  const app = await startApp(url);
  app.read('large', { run: () => MEGABYTE });
  const [fuller, other, pacer] = [await rawAgent(url), await rawAgent(url), await join(url)];
  async function askUntil(agent: RawPeer, isEnough: (counts: Record<string, number>) => boolean) {
    agent.socket.pause();
    for (let id = 0; !isEnough(bridge.counts()); id++) {
      await sendFully(agent, { target: 'app', message: { id, method: 'large' } });
      await pacer.call('app', 'cohabit.locks');
    }
  }

  await askUntil(fuller, ({ unsentBytes = 0 }) => unsentBytes > 30 * MIB);
  await askUntil(other, ({ connections }) => connections === 3);

  other.socket.resume();
  expect(await other.next('agent_disconnected')).toMatchObject(fuller.writer);
});

test('a peer that only pings, or only errs, and does not read makes the Bridge keep little', async () => {
  const { bridge, url } = await startBridge({ limits: { maxUnsentBytes: MIB } });
  const agent = await rawAgent(url);
  const onPong = vi.fn();
  agent.socket.on('pong', onPong).pause();
  const pings = 150_000;

  for (let n = 0; n < pings; n++) agent.socket.ping('x'.repeat(125));
  await sendFully(agent, { type: 'unknown' });
  await expect.poll(() => (agent.send('garbage'), bridge.counts().unsentBytes)).toBeGreaterThan(0);
  for (let n = 0; n < 10_000; n++) agent.send('garbage');

  await expect.poll(() => bridge.counts()).toMatchObject({ connections: 0, unsentBytes: 0 });
  agent.socket.resume();
  await agent.closed;
  expect(onPong.mock.calls.length).toBeLessThan(pings);
});

test('behind a flood of 4,096 calls, another agent waits for only 8, and the rest is overloaded', async () => {
  const { url } = await startBridge();
  const app = await rawApp(url);
  const [flooder, other] = [await rawAgent(url, 'flooder'), await rawAgent(url, 'other')];
  app.socket.pause();

  for (let id = 0; id < 4097; id++) flooder.call('raw-app', id, 'work');
  await flooder.drain();
  other.call('raw-app', 'mine', 'work');
  await other.drain();
  app.socket.resume();

  await expect.poll(() => app.ofType('agent_message')).toHaveLength(4097);
  const callers = app.ofType('agent_message').map(({ agentId }) => agentId);
  expect(callers.indexOf('other')).toBe(9);
  expect(flooder.ofType('app_message')).toMatchObject([
    { message: { id: 4096, error: { data: { reason: 'overloaded' } } } },
  ]);
  const ids = app
    .ofType('agent_message')
    .flatMap(({ message }) => (message.id === 'mine' ? [] : message.id));
  expect(ids).toEqual([...ids.keys()]);
});

test('calls that an app has read and not answered hold up no others', async () => {
  const { url } = await startBridge({ limits: { maxUnreadCalls: 2 } });
  const [app, agent] = [await startApp(url), await join(url)];
  const all = gate();
  let arrived = 0;
  app.read('meet', { run: () => (++arrived === 50 && all.open(), all.opened) });

  expect(
    await Promise.all(Array.from({ length: 50 }, () => agent.call('app', 'meet'))),
  ).toHaveLength(50);
});

test.for([
  ['requests', (id: number) => id],
  ['notifications', () => undefined],
] as const)(
  'a slow app outlives a flood of large %s, and others still reach it',
  async ([, idOf]) => {
    const { bridge, url } = await startBridge();
    const app = await rawApp(url);
    const [flooder, other] = [await rawAgent(url, 'flooder'), await rawAgent(url, 'other')];
    app.socket.pause();

    for (let n = 0; n < 100; n++)
      await sendFully(flooder, {
        target: 'raw-app',
        message: { id: idOf(n), method: 'work', params: MEGABYTE },
      });
    await flooder.drain();
    other.call('raw-app', 'mine', 'work', MEGABYTE);
    await other.drain();

    const refusals = flooder.frames.flatMap(
      (frame) => (frame.message ?? frame).error?.data.reason ?? [],
    );
    expect(new Set(refusals)).toEqual(new Set(['overloaded']));
    expect(Math.ceil((bridge.counts().unsentBytes ?? 0) / MIB)).toBe(64 + 1);
    app.socket.resume();
    await expect.poll(() => app.ofType('agent_message')).toHaveLength(101 - refusals.length);
    expect([reasons(other), bridge.counts().connections]).toEqual([[], 3]);
  },
);

test('a flood of small notifications and of cancels is bounded too', async () => {
  const { url } = await startBridge({ limits: { maxCallsPerAgent: 10, maxUnreadCalls: 5 } });
  const [app, agent] = [await rawApp(url), await rawAgent(url)];
  app.socket.pause();

  agent.call('raw-app', 1, 'work');
  for (let n = 0; n < 15; n++) agent.call('raw-app', undefined, 'note');
  for (let n = 0; n < 100; n++)
    agent.call('raw-app', undefined, 'cohabit.cancel', { id: 1, padding: MEGABYTE.slice(0, 1000) });
  await agent.drain();
  app.socket.resume();

  expect(agent.ofType('protocol_error')).toMatchObject([
    { error: { data: { reason: 'overloaded' } } },
  ]);
  await expect.poll(() => app.ofType('agent_message')).toHaveLength(16);
  const cancels = app
    .ofType('agent_message')
    .filter(({ message }) => message.method === 'cohabit.cancel');
  expect(cancels.map(({ message }) => message.params)).toEqual([{ id: 1 }]);
});

test('a call that waits at the Bridge is taken back by a cancel, and refused if its app leaves', async () => {
  const { bridge, url } = await startBridge({ limits: { maxUnreadCalls: 1 } });
  const [app, agent] = [await rawApp(url), await rawAgent(url)];
  app.socket.pause();
  for (const id of [1, 2, 3]) agent.call('raw-app', id, 'work');
  agent.call('raw-app', undefined, 'cohabit.cancel', { id: 2 });
  // It cannot answer what it was not sent.
  app.send({ id: 3, result: 'guessed' });
  await agent.drain();

  app.socket.terminate();

  await expect
    .poll(() => reasons(agent))
    .toEqual(['cancelled', 'outcome_unknown', 'app_not_found']);
  expect(bridge.counts()).toMatchObject({ calls: 0, unsentBytes: 0 });
});

test("busy agents cannot use up an app's last quarter of calls", async () => {
  const { url } = await startBridge({ limits: { maxCallsPerApp: 40 } });
  await rawApp(url);
  const [busy, modest] = [await rawAgent(url), await rawAgent(url)];

  for (let id = 0; id < 31; id++) busy.call('raw-app', id, 'work');
  await busy.drain();
  for (let id = 0; id < 11; id++) modest.call('raw-app', id, 'work');

  expect([(await busy.nextAnswer()).id, (await modest.nextAnswer()).id]).toEqual([30, 10]);
});

test('agent-client gives overloaded past its calls in flight, and goes on', async () => {
  const { url } = await startBridge({ limits: { maxCallsPerAgent: 1 } });
  const [app, agent] = [await startApp(url), await join(url)];
  const finish = gate<string>();
  app.read('slow', { run: () => finish.opened });
  const first = agent.call('app', 'slow');

  expect((await failureOf(agent.call('app', 'slow'))).reason).toBe('overloaded');

  finish.open('done');
  expect([await first, await agent.call('app', 'slow')]).toEqual(['done', 'done']);
});

test('an app that reads fast and answers slowly is not filled with params', async () => {
  const { url } = await startBridge({ limits: { maxCallBytesPerApp: 3.5 * MIB } });
  const [app, agent] = [await startApp(url), await join(url)];
  const finish = gate<string>();
  app.read('slow', { run: () => finish.opened });
  const call = () => agent.call('app', 'slow', { text: MEGABYTE });
  const fitting = [call(), call(), call()];

  expect((await failureOf(call())).reason).toBe('overloaded');

  finish.open('done');
  expect([...(await Promise.all(fitting)), await call()]).toEqual(['done', 'done', 'done', 'done']);
});

test('notifications whose handlers have not ended are bounded in the app', async () => {
  const { url } = await startBridge();
  const onError = vi.fn();
  const app = await startApp(url, { limits: { maxNotifications: 2 }, onError });
  const agent = await rawAgent(url);
  const finish = gate();
  const run = vi.fn(() => finish.opened);
  app.read('slow', { run });

  for (let n = 0; n < 3; n++) agent.call('app', undefined, 'slow');
  await expect.poll(() => onError.mock.calls).toMatchObject([[{ reason: 'overloaded' }]]);
  finish.open();
  agent.call('app', undefined, 'slow');

  await expect.poll(() => run.mock.calls).toHaveLength(3);
});

test('a large frame that sockets have not sent counts towards the limit for all', async () => {
  const { bridge, url } = await startBridge({ limits: { maxUnsentBytesInAll: 50 * MIB } });
  const app = await rawApp(url);
  for (let n = 0; n < 4; n++) (await rawAgent(url)).socket.pause();

  await sendFully(app, { method: 'large', params: MEGABYTE.repeat(20) });
  await app.drain();

  await expect.poll(() => bridge.counts().connections).toBe(1 + 2);
  expect(Math.round((bridge.counts().unsentBytes ?? 0) / MIB)).toBe(40);
});

test('an agent that downloads for longer than the heartbeat allows is not taken for silent', async () => {
  const { url, port } = await startBridge({ heartbeatMs: 400 });
  (await startApp(url)).read('large', { run: () => MEGABYTE.repeat(3) });
  const agent = await join((await cableTo(port, { delayDownMs: 50 })).url);

  expect(await agent.call('app', 'large')).toHaveLength(3 * MIB);
});

test('an app that reads fast is sent more at once, up to maxUnreadCalls', async () => {
  const { bridge } = await startBridge({ limits: { maxUnreadCalls: 20 } });
  const socket = { send: vi.fn(), close() {}, ping() {} };
  const app = bridge.registerApp(
    socket,
    { subject: 'app', role: 'app' },
    { id: 'app', credential: '' },
  );
  const agent = bridge.registerAgent({ send() {}, close() {} }, { subject: 'ada', role: 'agent' });
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  socket.send.mockClear();
  for (let id = 0; id < 200; id++)
    bridge.handleAgentMessage(
      agent,
      JSON.stringify({ target: 'app', message: { id, method: 'work' } }),
    );
  const readAll = () => {
    const read = socket.send.mock.calls.length;
    app?.ponged(read);
    return socket.send.mock.calls.length - read;
  };

  expect([readAll(), readAll(), readAll(), readAll()]).toEqual([8, 16, 20, 20]);
  vi.advanceTimersByTime(1000);
  expect(readAll()).toBe(8);
});

test('notifications arrive though their sender leaves at once, and before word of its leaving', async () => {
  const { url } = await startBridge();
  const [app, agent] = [await rawApp(url), await rawAgent(url)];
  app.socket.pause();

  for (let n = 0; n < 100; n++) agent.call('raw-app', undefined, 'note', n);
  await agent.close();
  app.socket.resume();

  await app.next('agent_disconnected');
  expect(app.frames.slice(1, -1).map(({ message }) => message.params)).toEqual([
    ...Array(100).keys(),
  ]);
});
