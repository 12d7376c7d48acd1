import { importFromNeo } from '@cohabit/e2e';
import { WriteGuard } from '@cohabit/write-guard';
import { interleaved, timeCalls } from './measure.js';
import { duration, figure, printRow, startTable } from './table.js';

interface NeoLock {
  agentId: string;
  sessionId: string;
  subtreePath: string[];
}

interface NeoGuard {
  locks: NeoLock[];
  requestWrite(lock: NeoLock): { granted: boolean };
  releaseWrite(lock: NeoLock): void;
}

const holder = { agentId: 'holder', sessionId: '1' };
const writer = { agentId: 'writer', sessionId: '2' };

export function lockAndRelease<Request>(
  guard: {
    requestWrite(request: Request): { granted: boolean };
    releaseWrite(request: Request): void;
  },
  request: Request,
): () => void {
  return () => {
    if (!guard.requestWrite(request).granted) throw new Error('A free card was refused.');
    guard.releaseWrite(request);
  };
}

function ourGuard(cards: string[], hasChildrenOf: boolean): () => void {
  const parentOf = (id: string): string | null => (id === 'board' ? null : 'board');
  const childrenOf = (id: string): string[] => (id === 'board' ? [...cards, 'free'] : []);
  const guard = new WriteGuard({
    tree: hasChildrenOf ? { parentOf, childrenOf } : { parentOf },
    leaseMs: 3_600_000,
  });
  guard.requestWrite({ ...holder, target: cards });
  return lockAndRelease(guard, { ...writer, target: 'free' });
}

export async function benchGuard(): Promise<void> {
  const { prototype } = await importFromNeo<{ prototype: NeoGuard }>('src/ai/WriteGuard.mjs');
  const header = [
    'Locks held by another',
    'Neo',
    'Cohabit',
    'Ratio',
    'Without childrenOf',
    'Ratio',
  ];
  startTable('Locking and releasing one card', header);
  for (const count of [10, 10_000]) {
    const cards = Array.from({ length: count }, (_, n) => `card-${n}`);
    const neo: NeoGuard = Object.create(prototype);
    // Filled directly, since taking the locks one by one costs it quadratic time.
    neo.locks = cards.map((id) => ({ ...holder, subtreePath: ['board', id] }));
    const steps = [
      lockAndRelease(neo, { ...writer, subtreePath: ['board', 'free'] }),
      ourGuard(cards, true),
      ourGuard(cards, false),
    ];
    const results = await interleaved(steps.map((step) => () => timeCalls([step])));
    const [neoMs = 0, ...ours] = results.map((median) => 1000 / median('perSecond'));
    printRow([
      figure(count),
      duration(neoMs),
      ...ours.flatMap((ms) => [duration(ms), `${figure(neoMs / ms)}x`]),
    ]);
  }
}
