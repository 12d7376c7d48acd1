import { setTimeout as sleep } from 'node:timers/promises';
import { AgentClient } from '@cohabit/agent-client';
import { mintToken } from '@cohabit/agent-client/node';
import { AppClient } from '@cohabit/app-client';
import type { Browser, Page } from 'playwright-core';
import { quantile } from './measure.js';
import { duration, figure, printRow, startTable } from './table.js';

const MEASURE_MS = 8000;
const TICK_MS = 10;

/** Sends calls at a steady rate until `until` settles, and gives the rate that it reached. */
async function pace(
  perSecond: number,
  call: (n: number) => Promise<unknown>,
  until: Promise<unknown>,
) {
  const start = performance.now();
  const state = { isOver: false, sent: 0, answered: 0 };
  void until.finally(() => (state.isOver = true));
  const answered = (): number => state.answered++;
  while (!state.isOver) {
    const due = ((performance.now() - start) * perSecond) / 1000;
    while (state.sent < Math.min(due, state.answered + 1000))
      void call(state.sent++).then(answered, answered);
    await sleep(TICK_MS);
  }
  return (state.answered * 1000) / (performance.now() - start);
}

function frameGaps(forMs: number): Promise<number[]> {
  return new Promise((resolve) => {
    const times: number[] = [];
    const note = (): void => {
      const now = performance.now();
      times.push(now);
      if (now - (times[0] ?? 0) < forMs) requestAnimationFrame(note);
      else resolve(times.slice(1).map((time, index) => time - (times[index] ?? 0)));
    };
    requestAnimationFrame(note);
  });
}

async function printSmoothness(
  work: string,
  page: Page,
  perSecond: number,
  call: (n: number) => Promise<unknown>,
) {
  const devtools = await page.context().newCDPSession(page);
  await devtools.send('Performance.enable', { timeDomain: 'threadTicks' });
  const busyMs = async (): Promise<number> => {
    const { metrics } = await devtools.send('Performance.getMetrics');
    return (metrics.find(({ name }) => name === 'TaskDuration')?.value ?? 0) * 1000;
  };
  const before = await busyMs();
  const measuring = page.evaluate(frameGaps, MEASURE_MS);
  const [gaps, rate] = await Promise.all([measuring, pace(perSecond, call, measuring)]);
  const share = ((await busyMs()) - before) / MEASURE_MS;
  const frames = figure((gaps.length * 1000) / MEASURE_MS);
  const slow = [quantile(gaps, 0.99), Math.max(...gaps)].map(duration);
  printRow([work, figure(rate), frames, ...slow, `${Math.round(share * 100)}%`]);
}

/** `url` is the board example's, whose Bridge serves the console too. */
export async function benchSmoothness(browser: Browser, url: string): Promise<void> {
  startTable('The console and the overlay under load', [
    'Page',
    'Calls/s',
    'Frames/s',
    'p99 frame',
    'Longest frame',
    'Main thread busy',
  ]);
  const agents = await Promise.all(
    Array.from({ length: 8 }, (_, n) => AgentClient.connect({ url, agentId: `agent-${n}` })),
  );
  const agentOf = (n: number): AgentClient => agents[n % agents.length] ?? agentOf(0);

  const app = new AppClient({ name: 'load', url });
  app.write<{ id: string }>('set', { target: ({ id }) => id, run: () => null });
  await app.connect();
  // Eight agents share 100 nodes, so some calls are refused.
  const set = (n: number): Promise<unknown> =>
    agentOf(n).call('load', 'set', { id: `node-${n % 100}` });
  const consolePage = await browser.newPage();
  await consolePage.goto(
    `${url}console#token=${await mintToken({ subject: 'operator', role: 'admin' })}`,
  );
  await consolePage.getByRole('button', { name: 'load' }).click();
  for (const rate of [1000, 10_000])
    await printSmoothness('The console, with 100 locks', consolePage, rate, set);
  await Promise.all([consolePage.close(), app.close()]);

  const board = await browser.newPage();
  await board.goto(url);
  await board.getByText('Open to agents').waitFor();
  const appId = /app-\w+/.exec(await board.innerText('#command'))?.[0] ?? '';
  const rename = (n: number): Promise<unknown> =>
    agentOf(n % 6).call(appId, 'rename_card', { id: `card-${(n % 6) + 1}`, title: `Title ${n}` });
  await printSmoothness('The board and its overlay, with 6 locks', board, 1000, rename);
  await agentOf(7).claim(
    appId,
    Array.from({ length: 10_000 }, (_, n) => ({ path: ['limits', n] })),
  );
  await printSmoothness('The same, with 10,000 more', board, 1000, rename);
  await Promise.all([board, ...agents].map((each) => each.close()));
}
