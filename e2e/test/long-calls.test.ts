import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import type { Call } from '@cohabit/app-client';
import { expect, test, vi } from 'vitest';
import { node, REPOSITORY, scratchFolder } from './support/processes.js';
import { rawAgent } from './support/raw-peer.js';
import { failureOf, fakeTimeouts, gate, join, startBridge, startTrio } from './support/world.js';

/** An app whose `slow_read` and `slow_write` run until the test lets them finish. */
async function startSlowApp() {
  const trio = await startTrio();
  const started = gate<Call>();
  const finish = gate<string>();
  const run = (_params: unknown, _context: unknown, call: Call) => {
    started.open(call);
    return finish.opened;
  };
  trio.app.read('slow_read', { run });
  trio.app.write('slow_write', { target: () => 'node', run });
  trio.app.read('quick', { run: () => 'quick' });
  await trio.agent.call('app', 'quick');
  return { ...trio, started: started.opened, finish: finish.open };
}

test("aborting rejects the call and fires the handler's signal", async () => {
  const { agent, started } = await startSlowApp();
  const controller = new AbortController();
  const failure = failureOf(agent.call('app', 'slow_write', {}, { signal: controller.signal }));
  const call = await started;
  const aborted = once(call.signal, 'abort');

  controller.abort();

  expect(await failure).toMatchObject({
    reason: 'cancelled',
    message: expect.stringMatching(/may have run/),
  });
  await aborted;
  expect(() => call.assertHeld()).toThrow(expect.objectContaining({ reason: 'cancelled' }));
});

test('a call that was aborted beforehand is never sent', async () => {
  const { app, agent } = await startSlowApp();
  const failure = await failureOf(
    agent.call('app', 'slow_write', {}, { signal: AbortSignal.abort() }),
  );
  await agent.call('app', 'quick');
  expect(failure.reason).toBe('cancelled');
  expect(app.heldLocks()).toEqual([]);
});

test('on the wire, a cancelled write is answered once, with its real outcome', async () => {
  const { url, started, finish } = await startSlowApp();
  const agent = await rawAgent(url);
  agent.call('app', 1, 'slow_write');
  const aborted = once((await started).signal, 'abort');
  agent.call('app', undefined, 'cohabit.cancel', { id: 1 });
  await aborted;

  finish('done all the same');

  expect(await agent.nextAnswer()).toMatchObject({ id: 1, result: 'done all the same' });
});

test.for([
  ['slow_read', 'timeout'],
  ['slow_write', 'outcome_unknown'],
])(
  '%s times out after 30 s as %s, and its late answer disturbs no other call',
  async ([method, reason]) => {
    const { agent, started, finish } = await startSlowApp();
    fakeTimeouts();
    const failure = failureOf(agent.call('app', method ?? ''));
    const aborted = once((await started).signal, 'abort');

    vi.advanceTimersByTime(30_000);

    expect((await failure).data).toEqual({ reason, timeoutMs: 30_000 });
    await aborted;
    const next = agent.call('app', 'quick');
    finish('late');
    expect(await next).toBe('quick');
  },
);

test('progress reaches the caller in order, and restarts its timeout', async () => {
  const { agent, started, finish } = await startSlowApp();
  fakeTimeouts();
  const onProgress = vi.fn();
  const result = agent.call('app', 'slow_write', {}, { timeoutMs: 1000, onProgress });
  const { progress } = await started;

  for (const done of [1, 2, 3]) {
    vi.advanceTimersByTime(900);
    progress({ done });
    await agent.call('app', 'quick');
  }
  finish('finished');

  expect(await result).toBe('finished');
  expect(onProgress.mock.calls).toEqual([[{ done: 1 }], [{ done: 2 }], [{ done: 3 }]]);
});

test('progress leaves a synchronous handler while it still runs', async () => {
  const { url } = await startBridge();
  const receipt = `${scratchFolder()}/receipt`;
  const script = `
    import { existsSync } from 'node:fs';
    import { AppClient } from '@cohabit/app-client';
    const app = new AppClient({ name: 'app' });
    app.read('crunch', {
      run({ receipt }, context, call) {
        call.progress();
        while (!existsSync(receipt));
        return 'done';
      },
    });
    await app.connect();`;
  node(['--input-type=module', '-e', script], { cwd: REPOSITORY, env: { COHABIT_URL: url } });
  const agent = await join(url);
  await agent.waitForApp('app');

  const onProgress = () => writeFileSync(receipt, '');
  expect(await agent.call('app', 'crunch', { receipt }, { onProgress })).toBe('done');
});

test('when the caller leaves, the signal fires and assertHeld throws', async () => {
  const { agent, started } = await startSlowApp();
  const failure = failureOf(agent.call('app', 'slow_write'));
  const call = await started;
  call.assertHeld();
  const aborted = once(call.signal, 'abort');

  await agent.close();

  await aborted;
  expect(() => call.assertHeld()).toThrow(expect.objectContaining({ reason: 'lease_lost' }));
  expect((await failure).reason).toBe('outcome_unknown');
});

test('a read is not held up by a running write', async () => {
  const { url, agent, started, finish } = await startSlowApp();
  const write = agent.call('app', 'slow_write');
  await started;
  expect(await (await join(url)).call('app', 'quick')).toBe('quick');
  finish('done');
  expect(await write).toBe('done');
});
