import type { LockTree } from '@cohabit/envelope-protocol';

export interface LockNode {
  readonly name: string;
  readonly locks: LockTree['locks'];
  readonly waiters: LockTree['waiters'];
  readonly children: Map<string, LockNode>;
}

const nodeNamed = (name: string): LockNode => ({
  name,
  locks: [],
  waiters: [],
  children: new Map(),
});

/** The part of the app's tree that leads to a lock or a waiter. Its root is the whole app. */
export function nested({ locks, waiters }: LockTree): LockNode {
  const root = nodeNamed('the whole app');
  const nodeAt = (trail: readonly string[]): LockNode =>
    trail.reduce((parent, name) => {
      const child = parent.children.get(name) ?? nodeNamed(name);
      parent.children.set(name, child);
      return child;
    }, root);
  for (const lock of locks) nodeAt(lock.trail).locks.push(lock);
  for (const waiter of waiters) nodeAt(waiter.trail).waiters.push(waiter);
  return root;
}
