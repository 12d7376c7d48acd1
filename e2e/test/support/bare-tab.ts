import { spawn } from 'node:child_process';
import { on, once } from 'node:events';
import { findChromium, LOOPBACK_ONLY } from '@cohabit/e2e';
import { onTestFinished } from 'vitest';
import { WebSocket } from 'ws';
import { scratchFolder } from './processes.js';

/** A tab without Playwright, which keeps its pages in focus: the browser freezes no such page. */
export async function openBareTab(url: string) {
  const flags = ['--headless', '--no-sandbox', '--disable-background-networking', ...LOOPBACK_ONLY];
  const own = ['--remote-debugging-port=0', `--user-data-dir=${scratchFolder()}`];
  const browser = spawn(findChromium() ?? '', [...flags, ...own, 'about:blank'], {
    stdio: ['ignore', 'ignore', 'pipe'],
    detached: true,
  });
  // Its whole group, or a helper process would write to the profile while that is deleted.
  onTestFinished(async () => {
    if (browser.pid && process.kill(-browser.pid, 'SIGKILL')) await once(browser, 'exit');
  });
  let log = '';
  let address: string | undefined;
  for await (const [chunk] of on(browser.stderr, 'data'))
    if ((address = /listening on (ws:\S+)\s/.exec((log += chunk))?.[1])) break;
  const socket = new WebSocket(address ?? '').on('error', () => {});
  await once(socket, 'open');

  let lastId = 0;
  async function send(method: string, params: object = {}, sessionId?: string) {
    const id = ++lastId;
    socket.send(JSON.stringify({ id, method, params, sessionId }));
    for await (const [data] of on(socket, 'message')) {
      const { id: answered, result, error } = JSON.parse(String(data));
      if (answered === id) return error ? Promise.reject(new Error(error.message)) : result;
    }
  }
  const { targetId } = await send('Target.createTarget', { url });
  const { sessionId } = await send('Target.attachToTarget', { targetId, flatten: true });
  return (method: string, params?: object) => send(method, params, sessionId);
}
