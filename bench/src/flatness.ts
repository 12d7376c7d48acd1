import { WriteGuard, type Hold, type Target, type Writer } from '@cohabit/write-guard';
import { lockAndRelease } from './guard.js';
import { interleaved, timeCalls } from './measure.js';
import { duration, figure, printRow, startTable } from './table.js';

const COUNTS = [10, 1000, 100_000];
const COLUMNS = 100;
const writer = { agentId: 'writer', sessionId: 'w' };

type Addressing = (card: number) => Target;
const byId: Addressing = (card) => `card-${card}`;
const byPath: Addressing = (card) => ({ path: ['columns', card % COLUMNS, 'cards', card] });

function begin(guard: WriteGuard, by: Writer, target: Target): Hold {
  const hold = guard.beginWrite(by);
  if ('granted' in hold || hold.lock(target)) throw new Error('A free card was refused.');
  return hold;
}

/** The writer has read everything. Ten others have since written, and still hold, `count` cards. */
async function crowdedGuard(count: number, address: Addressing): Promise<WriteGuard> {
  const parents = new Map<string, string | null>([['board', null]]);
  const children = new Map<string | null, string[]>();
  for (let n = 0; n < COLUMNS; n++) parents.set(`column-${n}`, 'board');
  for (let n = 0; n < count + COLUMNS; n++) parents.set(`card-${n}`, `column-${n % COLUMNS}`);
  for (const id of parents.keys()) children.set(id, []);
  for (const [id, parent] of parents) children.get(parent)?.push(id);
  const tree = {
    parentOf: (id: string) => parents.get(id),
    childrenOf: (id: string) => children.get(id),
  };
  const guard = new WriteGuard({ tree, leaseMs: 3_600_000 });

  guard.beginRead({ ...writer, target: 'all' })?.finish();
  for (let n = 0; n < count; n++) {
    const hold = begin(guard, { agentId: 'holder', sessionId: String(n % 10) }, address(n));
    const edit = hold.edit();
    if ('granted' in edit) throw new Error(edit.message);
    await edit.run(() => null);
    hold.finish(true);
  }
  if (guard.counts().locks !== count) throw new Error('Not all locks are held.');
  return guard;
}

/** It ends unsuccessfully, so that the next check again reaches back to the first read. */
function checkForStaleness(guard: WriteGuard, target: Target): () => void {
  return () => {
    const hold = begin(guard, writer, target);
    if ('granted' in hold.edit()) throw new Error('An unchanged card was stale.');
    hold.finish(false);
  };
}

function inTurn(steps: (() => void)[]): () => void {
  let next = 0;
  return () => steps[next++ % steps.length]?.();
}

export async function benchFlatness(): Promise<void> {
  const sizes = COUNTS.map((count) => `${figure(count)} held`);
  startTable('Cost against the number of locks', ['Work on one free card', ...sizes, 'Growth']);
  for (const [name, address] of [
    ['Ids', byId],
    ['Paths', byPath],
  ] as const) {
    const guards: [WriteGuard, Target[]][] = [];
    for (const count of COUNTS) {
      const free = Array.from({ length: COLUMNS }, (_, n) => address(count + n));
      guards.push([await crowdedGuard(count, address), free]);
    }
    const works = {
      'lock and release': (guard: WriteGuard, target: Target) =>
        lockAndRelease(guard, { ...writer, target }),
      'lock, stale check and release': checkForStaleness,
    };
    for (const [work, stepOf] of Object.entries(works)) {
      const steps = guards.map(([guard, free]) => inTurn(free.map((each) => stepOf(guard, each))));
      const results = await interleaved(steps.map((step) => () => timeCalls([step], 200)));
      const times = results.map((median) => 1000 / median('perSecond'));
      const growth = (times.at(-1) ?? 0) / (times[0] ?? 0);
      printRow([`${name}: ${work}`, ...times.map(duration), `${growth.toFixed(1)}x`]);
    }
  }
}
