import { AppClient, type Writer } from '@cohabit/app-client';
import { interleaved, timeCalls } from './measure.js';
import { duration, printRow, startTable } from './table.js';

const ada = { agentId: 'ada', sessionId: '1' };

/** One list of cards, with every tree callback and an undo. */
export function listApp(size: number, url?: string): AppClient {
  const cards = new Map(Array.from({ length: size }, (_, n) => [String(n), { value: 0 }]));
  const app = new AppClient({
    name: 'list',
    url,
    tree: {
      parentOf: (id) => (id === 'list' ? null : cards.has(id) ? 'list' : undefined),
      childrenOf: (id) => (id === 'list' ? cards.keys() : []),
      versionOf: (id) => cards.get(id),
    },
  });
  app.read<{ id: string }>('get', { target: ({ id }) => id, run: ({ id }) => cards.get(id) });
  app.write<{ id: string }>('set', {
    target: ({ id }) => id,
    run: ({ id }) => void cards.set(id, { value: 1 }),
    prepareUndo({ id }) {
      const before = cards.get(id) ?? { value: 0 };
      return () => cards.set(id, before);
    },
  });
  return app;
}

export function settingAll(size: number): { method: string; params: object }[] {
  return Array.from({ length: size }, (_, n) => ({ method: 'set', params: { id: String(n) } }));
}

function worksOf(size: number): Record<string, () => Promise<unknown>> {
  const app = listApp(size);
  const call = (method: string, params = {}, writer: Writer = ada): Promise<unknown> =>
    app.handleRequest(method, params, writer, { waitMs: 60_000 });
  const calls = settingAll(size);
  const waiters = Array.from({ length: Math.min(size, 1000) }, (_, n) => ({
    agentId: 'waiter',
    sessionId: String(n),
  }));
  let next = 0;
  return {
    'A read of one card': () => call('get', { id: String(next++ % size) }),
    'A read of the list, which compares every version': () => call('get', { id: 'list' }),
    'An undoable write to one card': () => call('set', { id: String(next++ % size) }),
    'A transaction over every card, and its undo': () =>
      call('cohabit.transact', { calls }).then(() => call('cohabit.undo')),
    'A waiter per card (1,000 at most) on one lock, each served': async () => {
      await call('cohabit.release');
      await Promise.all(
        waiters.map((writer) =>
          call('cohabit.claim', { targets: '0' }, writer).then(() =>
            call('cohabit.release', {}, writer),
          ),
        ),
      );
    },
  };
}

/** Through `handleRequest`, so that no socket hides the cost. */
export async function benchCoordination(): Promise<void> {
  const sizes = [10, 1000, 10_000].map(worksOf);
  startTable('Coordination inside the app', ['Work', '10 cards', '1,000 cards', '10,000 cards']);
  for (const work of Object.keys(sizes[0] ?? {})) {
    const results = await interleaved(
      sizes.map((works) => () => timeCalls([() => works[work]?.()], 150)),
    );
    printRow([work, ...results.map((median) => duration(1000 / median('perSecond')))]);
  }
}
