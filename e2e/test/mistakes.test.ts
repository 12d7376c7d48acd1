import { EventEmitter } from 'node:events';
import { AgentClient } from '@cohabit/agent-client';
import { loadLocalKey, mintToken } from '@cohabit/agent-client/node';
import { AppClient } from '@cohabit/app-client';
import { Bridge } from '@cohabit/bridge-server';
import { expect, onTestFinished, test, vi } from 'vitest';
import * as z from 'zod';
import { failureOf, join, startApp, startBridge, startTrio } from './support/world.js';

// Slips that types would catch, and that plain JavaScript would act on in silence.

const untyped = (value: unknown): ReturnType<typeof JSON.parse> => value;

test.for([
  [{ readonly: true }, /no option "readonly". Write "readOnly"/],
  [{ read_only: true }, /Write "readOnly"/],
  [{ timeout: 100 }, /Write "timeoutMs"/],
  [{ signal: new AbortController() }, /controller\.signal/],
  [100, /as one object/],
] as const)('a call with the options %j is not sent', async ([options, cause]) => {
  const { app, agent } = await startTrio();
  const run = vi.fn();
  app.write('put', { target: 'none', run });

  await expect(agent.call('app', 'put', {}, untyped(options))).rejects.toThrow(cause);

  await agent.call('app', 'cohabit.locks');
  expect(run).not.toHaveBeenCalled();
});

test('an address in place of the options does not lead to the default Bridge', async () => {
  const { url } = await startBridge();
  vi.stubEnv('COHABIT_URL', url);
  for (const address of [url, new URL(url)]) {
    await expect(AgentClient.connect(untyped(address))).rejects.toThrow(/one object: { url,/);
  }
  await expect(AgentClient.connect(untyped({ bridgeUrl: url }))).rejects.toThrow(/Write "url"/);
});

test('misspelt options of an app or a Bridge are named, and unrelated keys pass', async () => {
  const { publicKey } = loadLocalKey();
  expect(() => new AppClient(untyped({ name: 'a', URL: 'ws://a' }))).toThrow(/Write "url"/);
  expect(() => new Bridge(untyped({ publicKey, localmode: true }))).toThrow(/"localMode"/);
  await expect(new Bridge({ publicKey }).listen(untyped(0))).rejects.toThrow(/{ port, host }/);
  expect(new AppClient(untyped({ name: 'a', theme: 'dark' })).name).toBe('a');
});

test.for(['readonly', 'app', 'tenant'])(
  'no token is minted without its limit "%s"',
  async (key) => {
    await expect(mintToken({ subject: 'ada', [key]: 'x' })).rejects.toThrow(`no option "${key}"`);
  },
);

test('an empty COHABIT_TOKEN does not fall back to the local key', async () => {
  const { url } = await startBridge();
  vi.stubEnv('COHABIT_TOKEN', '');
  expect(await failureOf(join(url))).toMatchObject({
    reason: 'forbidden',
    message: expect.stringContaining('COHABIT_TOKEN is set but empty'),
  });
});

test.for([
  [Promise.resolve('a.b.c'), /Promise/],
  ['"a.b.c"', /quotes/],
  ['a.b\n.c', /line break/],
  ['', /empty/],
] as const)('the token %j is refused with its flaw', async ([token, flaw]) => {
  const { url } = await startBridge();
  await expect(join(url, 'ada', { token: untyped(token) })).rejects.toThrow(flaw);
});

test('a token for other apps says which it allows', async () => {
  const { url } = await startTrio();
  const agent = await join(url, 'ada', {
    token: await mintToken({ subject: 'ada', apps: ['ap'] }),
  });
  await expect(agent.call('app', 'cohabit.locks')).rejects.toThrow(/allows only: "ap"/);
});

test('a call with its arguments out of place shows their order', async () => {
  const { agent } = await startTrio();
  await expect(agent.call('list', untyped({}))).rejects.toThrow('call(app, method, params)');
  await expect(agent.call('app', 'describe')).rejects.toThrow('nearest is "cohabit.describe"');
});

test.for(['schema', 'inputSchema', 'parameters'])('a schema under "%s" is refused', (key) => {
  const definition = { [key]: z.object({}), run: () => null };
  expect(() => new AppClient({ name: 'a' }).read('x', definition)).toThrow(/checked by "input"/);
});

test.for([
  [() => 7, /String\(id\)/],
  [async () => 'a', /cannot be async/],
] as const)('a target of the wrong type says how to mend it', async ([target, advice]) => {
  const { app, agent } = await startTrio();
  app.write('put', { target: untyped(target), run: () => null });
  await expect(agent.call('app', 'put')).rejects.toThrow(advice);
});

test("attach refuses a framework's app, which never hears of an upgrade", () => {
  const bridge = new Bridge({ publicKey: loadLocalKey().publicKey });
  expect(() => bridge.attach(untyped(new EventEmitter()))).toThrow(/app\.listen\(\) returns/);
});

test("the default log of a handler's failure says where it threw", async () => {
  const { url } = await startBridge();
  const logged = vi.spyOn(console, 'error').mockImplementation(() => {});
  onTestFinished(() => logged.mockRestore());
  const app = await startApp(url, { onError: undefined });
  app.read('fail', { run: () => Promise.reject(new Error('One.\nTwo.')) });

  await failureOf((await join(url)).call('app', 'fail'));

  expect(logged.mock.calls).toEqual([
    ['%s', expect.stringMatching(/^\[cohabit] fail failed: .*mistakes\.test\.ts:\d+.*$/)],
  ]);
});
