import { spawn } from 'node:child_process';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { cohabitHome } from '@cohabit/agent-client/node';
import { findChromium, LOOPBACK_ONLY, stop } from '@cohabit/e2e';
import * as z from 'zod';

const FLAGS = [
  '--headless',
  // Chromium has no sandbox for root.
  ...(process.getuid?.() === 0 ? ['--no-sandbox'] : []),
  '--no-first-run',
  '--disable-component-update',
  '--remote-debugging-port=0',
  '--disable-background-networking',
  // So that each tab runs as the one in front would.
  '--disable-renderer-backgrounding',
  '--disable-background-timer-throttling',
  ...LOOPBACK_ONLY,
];
const READY_WITHIN_MS = 60_000;

const Tab = z.object({ id: z.string(), title: z.string() });

export interface BareChromium {
  /** Resolves once the page's title is "ready", with what closes it. */
  open(url: string): Promise<() => Promise<unknown>>;
  close(): Promise<void>;
}

/** With no debugger on its pages. Playwright's is told of every frame, which costs more than the frame. */
export async function launchBareChromium(): Promise<BareChromium> {
  const profile = `--user-data-dir=${join(cohabitHome(), 'chromium')}`;
  const child = spawn(findChromium() ?? '', [...FLAGS, profile], {
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  process.on('exit', () => child.kill());
  let host: string | undefined;
  for await (const line of createInterface(child.stderr))
    if ((host = /ws:\/\/([^/]+)/.exec(line)?.[1])) break;
  child.stderr.resume();
  const ask = (path: string): Promise<Response> =>
    fetch(`http://${host}/json/${path}`, { method: 'PUT' });

  return {
    async open(url) {
      const { id } = Tab.parse(await (await ask(`new?${encodeURIComponent(url)}`)).json());
      for (const signal = AbortSignal.timeout(READY_WITHIN_MS); ; await sleep(50, 0, { signal })) {
        const tabs = z.array(Tab).parse(await (await ask('list')).json());
        if (tabs.some((tab) => tab.id === id && tab.title === 'ready'))
          return () => ask(`close/${id}`);
      }
    },
    close: () => stop(child, 'SIGTERM'),
  };
}
