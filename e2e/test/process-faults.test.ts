import { expect, test, vi } from 'vitest';
import { hang, HEARTBEAT_MS, notes, PATIENT } from './support/notes-app.js';
import { node, REPOSITORY, serve } from './support/processes.js';
import { rawAgent, rawApp } from './support/raw-peer.js';
import { failureOf, gate, join, startApp, startBridge, writerOf } from './support/world.js';

const script = (code: string, url: string) =>
  node(['--input-type=module', '-e', code], { cwd: REPOSITORY, env: { COHABIT_URL: url } });

async function withAppProcess() {
  const { url } = await startBridge({ heartbeatMs: HEARTBEAT_MS });
  const { child } = script(notes(url), url);
  const agent = await join(url, 'ada');
  return { url, child, agent, ...(await agent.waitForApp('notes')) };
}

test.for(['SIGKILL', 'SIGSTOP'] as const)(
  'after %s of an agent, its locks go and its handler is told',
  async (signal) => {
    const { url } = await startBridge({ heartbeatMs: HEARTBEAT_MS });
    const app = await startApp(url);
    const aborted = gate();
    app.write('set', { target: () => 'held', run: () => 'set' });
    app.write('slow', {
      target: () => 'busy',
      run: (_params, _context, call) => (
        call.signal.addEventListener('abort', () => aborted.open()),
        aborted.opened
      ),
    });
    const { child, printed } = script(
      `import { AgentClient } from '@cohabit/agent-client';
     const agent = await AgentClient.connect();
     await agent.call('app', 'set');
     const reasonOf = (method) => agent.call('app', method).catch((error) => error.reason);
     console.log(await reasonOf('slow'), await reasonOf('set'));`,
      url,
    );
    await expect.poll(() => app.heldLocks()).toHaveLength(2);

    child.kill(signal);

    await aborted.opened;
    await expect.poll(() => app.heldLocks()).toEqual([]);
    // It comes back as a new writer, who has not read what it would overwrite.
    app.read('get', { run: () => null });
    if (signal === 'SIGSTOP' && child.kill('SIGCONT'))
      expect(await printed(/.*\n/)).toBe('outcome_unknown stale_read\n');
  },
);

test('after SIGKILL of an app, its calls get outcome_unknown and it is gone', async () => {
  const { child, agent } = await withAppProcess();
  const { failure } = await hang(agent, 'a');

  child.kill('SIGKILL');

  expect((await failure).data).toEqual({ reason: 'outcome_unknown' });
  expect((await failureOf(agent.call('notes', 'ran'))).reason).toBe('app_not_found');
});

test('after SIGSTOP of an app, its calls fail and never run, and it returns with its locks', async () => {
  const { url, child, agent, id } = await withAppProcess();
  const leaver = await join(url, 'leaver');
  await leaver.call('notes', 'note', { id: 'of the leaver' });
  await agent.call('notes', 'note', { id: 'kept' });

  child.kill('SIGSTOP');
  // The first is sent while the app still counts as awake, unless this machine is slow.
  const atOnce = failureOf(agent.call('notes', 'note', { id: 'at once' }, PATIENT));
  await new Promise((resolve) => setTimeout(resolve, 50));
  const later = failureOf(agent.call('notes', 'note', { id: 'later' }, PATIENT));

  expect((await atOnce).reason).toMatch(/outcome_unknown|app_unresponsive/);
  expect((await later).data).toEqual({ reason: 'app_unresponsive', mayHaveRun: false });
  await expect.poll(() => agent.apps()).toEqual([]);
  await leaver.close();
  child.kill('SIGCONT');
  expect(await agent.waitForApp('notes')).toMatchObject({ id });
  expect(await agent.call('notes', 'ran')).toEqual(['of the leaver', 'kept']);
  expect(await agent.call('notes', 'cohabit.locks')).toMatchObject({
    locks: [{ ...writerOf(agent), target: 'kept' }],
  });
});

test.for(['SIGKILL', 'SIGSTOP'] as const)(
  'after %s of the Bridge, no call hangs or runs late, and all return without the old locks',
  async (signal) => {
    const flags = ['--heartbeat-ms', String(HEARTBEAT_MS)];
    const bridge = await serve(flags);
    script(notes(bridge.url), bridge.url);
    const agent = await join(bridge.url, 'ada');
    await agent.waitForApp('notes');
    await agent.call('notes', 'note', { id: 'before' });
    const { sessionId } = agent;

    bridge.child.kill(signal);
    const [write, read] = await Promise.all([
      failureOf(agent.call('notes', 'note', { id: 'during' }, PATIENT)),
      failureOf(agent.call('notes', 'ran', {}, PATIENT)),
    ]);
    if (signal === 'SIGSTOP') bridge.child.kill('SIGCONT');
    else await bridge.ended.then(() => serve(['--port', bridge.port, ...flags]));

    expect([write.reason, read.reason]).toEqual(['outcome_unknown', 'no_bridge']);
    await expect
      .poll(() => agent.call('notes', 'cohabit.locks').catch(String))
      .toEqual({ locks: [] });
    expect(await agent.call('notes', 'ran')).toEqual(['before']);
    expect(agent.sessionId).not.toBe(sessionId);
  },
);

test('a Bridge that thaws passes on no call of an agent that hung up meanwhile', async () => {
  const bridge = await serve(['--heartbeat-ms', String(HEARTBEAT_MS)]);
  const app = await rawApp(bridge.url, 'patient', '&answersHeartbeats=true');
  app.send({ ...(await app.next('heartbeat')), now: Date.now() });
  const agent = await join(bridge.url, 'ada');
  await app.drain();

  bridge.child.kill('SIGSTOP');
  // The Bridge reads this first, so the app seems awake when it reads the call.
  app.send({ type: 'alive' });
  const failure = await failureOf(agent.call('patient', 'write', {}, PATIENT));
  bridge.child.kill('SIGCONT');
  await app.next('agent_disconnected');

  expect(failure.reason).toBe('outcome_unknown');
  expect(app.ofType('agent_message')).toEqual([]);
});

test('a synchronous handler that outlasts the heartbeat costs its app only a reconnect', async () => {
  const { agent, id } = await withAppProcess();
  const crunch = () =>
    agent.call('notes', 'crunch', { id: 'a', ms: 7 * HEARTBEAT_MS }, { idempotencyKey: 'once' });

  expect((await failureOf(crunch())).reason).toMatch(/outcome_unknown|app_unresponsive/);
  await expect.poll(() => agent.apps()).toEqual([]);

  expect(await failureOf(crunch())).toMatchObject({
    data: { reason: 'app_not_found', mayHaveRun: true },
    message: expect.stringMatching(
      /comes back by itself.*call.progress.*earlier call with this idempotency key/,
    ),
  });
  await expect.poll(() => crunch().catch(String)).toBe(1);
  expect(agent.apps()).toMatchObject([{ id }]);
});

test('handlers that report progress, or are many and each short enough, keep their app connected', async () => {
  const { agent } = await withAppProcess();
  const onAppsChange = vi.fn();
  agent.onAppsChange(onAppsChange);
  const crunch = (params: object) => agent.call('notes', 'crunch', { id: 'a', ...params }, PATIENT);

  const long = crunch({ ms: 4 * HEARTBEAT_MS, progressEveryMs: 50 });
  const many = Array.from({ length: 20 }, () => crunch({ ms: HEARTBEAT_MS / 5 }));

  expect((await Promise.all([long, ...many])).at(-1)).toBe(21);
  expect(onAppsChange).not.toHaveBeenCalled();
});

test('when the whole machine sleeps, peers keep their connection and their locks', async () => {
  const bridge = await serve(['--heartbeat-ms', String(HEARTBEAT_MS)]);
  const app = script(notes(bridge.url), bridge.url);
  const agent = script(
    `import { AgentClient } from '@cohabit/agent-client';
     const agent = await AgentClient.connect();
     await agent.waitForApp('notes');
     await agent.call('notes', 'note', { id: 'a' });
     process.on('SIGCONT', async () => {
       await agent.call('notes', 'note', { id: 'b' });
       console.log((await agent.call('notes', 'cohabit.locks')).locks.map(({ target }) => target).join());
     });
     console.log('ready');`,
    bridge.url,
  );
  await agent.printed(/ready/);

  for (const { child } of [bridge, app, agent]) child.kill('SIGSTOP');
  await new Promise((resolve) => setTimeout(resolve, 5 * HEARTBEAT_MS));
  for (const { child } of [bridge, app, agent]) child.kill('SIGCONT');

  expect(await agent.printed(/\n.*\n/)).toBe('\na,b\n');
  expect(bridge.output.stderr).not.toMatch(/disconnected|unresponsive/);
});

test('an app that works through notifications, and so answers nothing, drops no call', async () => {
  const { url, agent } = await withAppProcess();
  const notifier = await rawAgent(url);

  for (let n = 0; n < 8; n++)
    notifier.call('notes', undefined, 'crunch', { id: 'a', ms: HEARTBEAT_MS / 2 });
  await notifier.drain();

  expect(await agent.call('notes', 'ran')).toHaveLength(8);
});
