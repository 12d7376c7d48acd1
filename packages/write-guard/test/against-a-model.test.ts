import { WriteGuard } from '@cohabit/write-guard';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';

const NODES = 12;
const node = fc.nat(NODES - 1).map(String);
const writer = fc.constantFrom('ada', 'bob', 'cy');
const step = fc.oneof(
  {
    weight: 5,
    arbitrary: fc.record({
      is: fc.constant('lock'),
      writer,
      ids: fc.array(node, { minLength: 1, maxLength: 2 }),
    }),
  },
  { weight: 1, arbitrary: fc.record({ is: fc.constant('release'), writer, id: node }) },
  { weight: 1, arbitrary: fc.record({ is: fc.constant('leave'), writer }) },
  { weight: 3, arbitrary: fc.record({ is: fc.constant('move'), id: node, to: fc.option(node) }) },
  { weight: 1, arbitrary: fc.record({ is: fc.constant('list') }) },
);
type Step = typeof step extends fc.Arbitrary<infer Value> ? Value : never;

/** The rules, written as plainly as can be: every pair of locks is compared. */
class Model {
  readonly parents = new Map<string, string | null>();
  locks: { agentId: string; target: string }[] = [];

  constructor() {
    for (let n = 0; n < NODES; n++)
      this.parents.set(String(n), n < 2 ? null : String((n >> 1) - 1));
  }

  isWithin(id: string | null, top: string): boolean {
    return id !== null && (id === top || this.isWithin(this.parents.get(id) ?? null, top));
  }

  isBlocked(agentId: string, id: string, locks = this.locks) {
    const overlaps = (other: string) => this.isWithin(id, other) || this.isWithin(other, id);
    return locks.some((lock) => lock.agentId !== agentId && overlaps(lock.target));
  }

  lock(agentId: string, ids: string[]) {
    if (ids.some((id) => this.isBlocked(agentId, id))) return false;
    for (const target of ids) {
      if (!this.locks.some((lock) => lock.target === target)) this.locks.push({ agentId, target });
    }
    return true;
  }

  /** Oldest first, each lock stands unless an older one that stands overlaps it. */
  dropNested() {
    const standing: typeof this.locks = [];
    for (const lock of this.locks) {
      if (!this.isBlocked(lock.agentId, lock.target, standing)) standing.push(lock);
    }
    const dropped = this.locks.length - standing.length;
    this.locks = standing;
    return dropped;
  }
}

/** With `watchesMoves`, the guard is asked after each move, and must then equal the model. */
function play(
  steps: Step[],
  hasChildrenOf: boolean,
  watchesMoves: boolean,
  seen: Record<string, number>,
) {
  const model = new Model();
  const { parents } = model;
  const childrenOf = (id: string) =>
    [...parents.keys()].filter((child) => parents.get(child) === id);
  const guard = new WriteGuard({
    tree: { parentOf: (id) => parents.get(id), ...(hasChildrenOf && { childrenOf }) },
  });
  const count = (event: string, times = 1) => (seen[event] = (seen[event] ?? 0) + times);
  const held = () => guard.heldLocks().map(({ agentId, target }) => ({ agentId, target }));
  const stamp = (agentId: string) => ({ agentId, sessionId: 'shared' });

  for (const next of steps) {
    if (next.is === 'lock') {
      const { granted } = guard.requestWrite({ ...stamp(next.writer), target: next.ids });
      count(granted ? 'granted' : 'refused');
      if (watchesMoves) expect(granted).toBe(model.lock(next.writer, next.ids));
      // However late the guard notices a move, what it has just granted must stand.
      else if (granted) {
        const granting = next.ids.map((target) => ({ agentId: next.writer, target }));
        expect(held()).toEqual(expect.arrayContaining(granting));
      }
    } else if (next.is === 'release') {
      guard.releaseWrite({ ...stamp(next.writer), target: next.id });
      model.locks = model.locks.filter(
        (lock) => lock.agentId !== next.writer || lock.target !== next.id,
      );
    } else if (next.is === 'leave') {
      guard.releaseAll(stamp(next.writer));
      model.locks = model.locks.filter((lock) => lock.agentId !== next.writer);
    } else if (next.is === 'move') {
      if (!model.isWithin(next.to, next.id)) parents.set(next.id, next.to);
      count('nested', model.dropNested());
    } else {
      const locks = held();
      expect(locks.filter((lock) => model.isBlocked(lock.agentId, lock.target, locks))).toEqual([]);
    }
    if (watchesMoves) expect(held()).toEqual(model.locks);
  }
}

const steps = fc.array(step, { minLength: 20, maxLength: 60 });

test('on a tree that keeps changing, the guard decides as the plain rules do', async () => {
  const seen = {};
  const property = fc.property(steps, fc.boolean(), (plan, hasChildrenOf) =>
    play(plan, hasChildrenOf, true, seen),
  );
  await fc.assert(property, { seed: 1, numRuns: 1000 });
  expect(seen).toSatisfy(
    ({ granted, refused, nested }) => Math.min(granted, refused, nested) > 200,
  );
});

test('after any number of moves that nobody announced, no two writers overlap', async () => {
  const seen = {};
  const property = fc.property(steps, fc.boolean(), (plan, hasChildrenOf) =>
    play(plan, hasChildrenOf, false, seen),
  );
  await fc.assert(property, { seed: 2, numRuns: 1000 });
  expect(seen).toSatisfy(({ granted, refused }) => Math.min(granted, refused) > 200);
});
