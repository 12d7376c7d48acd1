import { AppClient } from '@cohabit/app-client';
import { serveRemote } from '@cohabit/e2e';
import * as z from 'zod';
import { memory, type Memory } from './memory.js';

export interface SoakedApps {
  connect(url: string): Promise<void>;
  /** Of the app that stays: the sum of its counters, and what it keeps. */
  state(): { total: number; counts: Record<string, number> };
  memory(): Memory;
}

const TAB_LIFE_MS = 250;

function countersApp(name: string, url: string) {
  const counters = new Map<string, number>();
  const app = new AppClient({ name, url, tree: { versionOf: (id) => counters.get(id) } });
  const add = (id: string, step: number): unknown =>
    counters.set(id, (counters.get(id) ?? 0) + step);
  app.read('echo', {
    input: z.object({ mark: z.string(), size: z.number() }),
    target: () => 'none',
    run: ({ mark, size }, context) => [mark, context?.sessionId, 'x'.repeat(size)],
  });
  app.write('add', {
    input: z.object({ id: z.string(), mark: z.string() }),
    target: ({ id }) => id,
    run: ({ id, mark }, context) => (add(id, 1), [mark, context?.sessionId, '']),
    prepareUndo:
      ({ id }) =>
      () =>
        add(id, -1),
  });
  return { app, counters };
}

let steady: ReturnType<typeof countersApp> | undefined;

/** Like a tab that is reloaded again and again. */
async function keepReloading(url: string): Promise<void> {
  for (;;) {
    const { app } = countersApp('tab', url);
    await app.connect();
    await new Promise((resolve) => setTimeout(resolve, TAB_LIFE_MS));
    await app.close();
  }
}

serveRemote({
  connect(url) {
    void keepReloading(url);
    return (steady = countersApp('steady', url)).app.connect();
  },
  state: () => ({
    total: [...(steady?.counters.values() ?? [])].reduce((sum, count) => sum + count, 0),
    counts: steady?.app.counts() ?? {},
  }),
  memory,
} satisfies SoakedApps);
