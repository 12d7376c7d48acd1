import { chmodSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { vacantAddress } from './support/mcp.js';
import { cohabit, scratchFolder, serve } from './support/processes.js';
import { occupyPort, startApp, startBoard, startBridge } from './support/world.js';

async function doctor(url: string, env = {}) {
  const { code, stdout } = await cohabit(['doctor', '--json', '--url', url], { env });
  const { checks }: { checks: Record<string, string>[] } = JSON.parse(stdout);
  const problems = checks.filter(({ status }) => status !== 'ok');
  for (const { fix } of problems) expect(fix).toMatch(/\w/);
  return {
    code,
    problems: problems.map(
      ({ status, name, finding, fix }) => `${status} ${name}: ${finding} ${fix}`,
    ),
  };
}

test('all is well: it names the key, the process and the app', async () => {
  const { url, child } = await serve();
  await startBoard(url);
  const { code, stdout } = await cohabit(['doctor', '--url', url]);
  expect(code).toBe(0);
  expect(stdout.trim().split('\n')).toEqual(
    [
      /^ok +key .*private-key/,
      `^ok +port .*process ${child.pid}`,
      /^ok +bridge/,
      /^ok +version/,
      /^ok +apps +"board"/,
    ].map((line) => expect.stringMatching(line)),
  );
});

test('no Bridge, which it does not start; and a port that something else owns', async () => {
  const vacant = await vacantAddress();
  expect(await doctor(vacant.url)).toEqual({
    code: 1,
    problems: [expect.stringMatching(/^fail bridge: .*cohabit mcp/)],
  });
  expect(await vacant.bridgePid()).toBeUndefined();
  const { url, port } = await occupyPort();
  expect(await doctor(url)).toEqual({
    code: 1,
    problems: [expect.stringMatching(`^fail port: ${port} .*--url`)],
  });
});

test('another key than the Bridge has, one that others can read, and a damaged one', async () => {
  const { url } = await startBridge();
  const env = { COHABIT_HOME: scratchFolder() };
  const file = join(env.COHABIT_HOME, 'private-key.pem');
  expect(await doctor(url, env)).toEqual({
    code: 1,
    problems: [expect.stringMatching(/^fail bridge: .*same COHABIT_HOME/)],
  });
  chmodSync(file, 0o644);
  if (process.platform !== 'win32')
    expect((await doctor(url, env)).problems[0]).toMatch(/^warn key: .*chmod 600/);
  writeFileSync(file, 'damaged');
  expect(await doctor(url, env)).toEqual({
    code: 1,
    problems: [expect.stringMatching(/^fail key: .*Restore it/)],
  });
});

test('a Bridge of another version, with no app', async () => {
  const { url } = await startBridge({ program: { version: '99.0.0', pid: 4242 } });
  expect(await doctor(url)).toEqual({
    code: 0,
    problems: [
      expect.stringMatching(/^warn version: .*99\.0\.0.*Stop process 4242/),
      expect.stringMatching(/^warn apps: None.*connect\(\)/),
    ],
  });
});

test("an app whose person's edits go unnoticed, until it announces one; and two tabs", async () => {
  const { url } = await startBridge();
  const app = await startApp(url);
  app.write('set', { target: 'all', run() {} });
  expect((await doctor(url)).problems).toEqual([
    expect.stringMatching(/^warn apps: .*edits go unnoticed.*versionOf/),
  ]);

  app.changed('a');
  await Promise.all([startBoard(url), startBoard(url)]);
  expect((await doctor(url)).problems).toEqual([
    expect.stringMatching(/^warn apps: Several are named "board"/),
  ]);
});
