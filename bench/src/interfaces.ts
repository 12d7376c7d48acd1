import { spawn } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { createInterface } from 'node:readline';
import { AgentClient } from '@cohabit/agent-client';
import { findChromium, launchChromium, NO_CHROMIUM, stop } from '@cohabit/e2e';
import { benchLaunches } from './launches.js';
import { benchMcp } from './mcp/tools.js';
import { benchSmoothness } from './smoothness.js';
import { printTiming, startTimings } from './timing.js';

const fromRoot = (path: string): string => fileURLToPath(new URL(`../../${path}`, import.meta.url));
const rename = { id: 'card-1', title: 'A new title' };

/** What a user of the board example waits for, from a shell and with the app in a page. */
export async function benchInterfaces(): Promise<void> {
  const demo = spawn(process.execPath, [fromRoot('examples/board/dist/demo/main.js'), '--port=0']);
  try {
    let url = '';
    for await (const line of createInterface(demo.stdout)) {
      url = /http:\S+/.exec(line)?.[0] ?? '';
      if (url) break;
    }
    await benchLaunches(url);
    if (findChromium()) await benchPage(url);
    else console.warn(`SKIPPED: the page. ${NO_CHROMIUM}`);
  } finally {
    await stop(demo, 'SIGTERM');
  }
}

async function benchPage(url: string): Promise<void> {
  const agent = await AgentClient.connect({ url });
  const [inNode] = agent.apps();
  const browser = await launchChromium();
  try {
    const page = await browser.newPage();
    await page.goto(url);
    await page.getByText('Open to agents').waitFor();
    const inPage = agent.apps().find(({ id }) => id !== inNode?.id);
    const call = (): Promise<unknown> => agent.call(inPage?.id ?? '', 'rename_card', rename);
    startTimings('The board example');
    await printTiming('Writes to the board in Chromium, 64 in flight', call, 64);
    await printTiming('One at a time', call);
    await benchMcp(url, inPage?.id ?? '');
    await page.close();
    await benchSmoothness(browser, url);
  } finally {
    await Promise.all([browser.close(), agent.close()]);
  }
}
