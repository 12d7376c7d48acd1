import type { Effect, Part, Store } from './store.js';

/** What an agent's write, or the person, does to the store. */
export interface Deed {
  kind: 'fill' | 'set' | 'fillAll' | 'add' | 'move' | 'remove';
  id: string;
  to: string;
}

export function partsOf({ kind, id, to }: Deed): Part[] {
  if (kind === 'fillAll') return [{ id: null, scope: 'subtree' }];
  if (kind === 'add') return [{ id: to, scope: 'under' }];
  if (kind === 'set') return [{ id, scope: 'only' }];
  const node: Part = { id, scope: 'subtree' };
  return kind === 'move' ? [node, { id: to, scope: 'under' }] : [node];
}

export function isPossible({ kind, id, to }: Deed, store: Store) {
  if (kind === 'add') return store.nodes.has(to) && store.nodes.size < 18;
  if (kind === 'move') return store.nodes.has(id) && store.nodes.has(to) && !store.isWithin(to, id);
  return kind !== 'remove' || (store.nodes.has(id) && id !== 'a' && !store.isWithin('a', id));
}

export function perform(deed: Deed, store: Store): Effect[] {
  const { kind, id, to } = deed;
  if (kind === 'add') {
    const node = { parent: to, value: store.fresh(), position: store.fresh() };
    return [store.put(`n${store.fresh()}`, node)];
  }
  const ids = kind === 'move' ? [id] : partsOf(deed).flatMap((part) => store.idsIn(part));
  // Children first, so that the tree is whole after each step.
  const depthOf = (each: string) => ids.filter((other) => store.isWithin(each, other)).length;
  return ids
    .toSorted((one, other) => depthOf(other) - depthOf(one))
    .flatMap((each) => {
      const node = store.nodes.get(each);
      if (!node) return [];
      if (kind === 'remove') return store.put(each, undefined);
      if (kind === 'move') return store.put(each, { ...node, parent: to, position: store.fresh() });
      return store.put(each, { ...node, value: store.fresh() });
    });
}

/** What putting these back now would erase, if anything. */
export function erasedBy(effects: readonly Effect[], store: Store) {
  return effects.find(({ id, before, after }) => {
    const now = store.nodes.get(id);
    if (!after || !now) return after !== now;
    if (!before)
      return (
        now.value !== after.value ||
        now.position !== after.position ||
        store.childrenOf(id).length > 0
      );
    return before.value === after.value
      ? now.position !== after.position
      : now.value !== after.value;
  });
}

/** As an app's undo would: blindly. */
export function putBack(effects: readonly Effect[], store: Store): Effect[] {
  for (const { id, before, after } of effects) {
    const parent = before?.position === after?.position ? null : (before?.parent ?? null);
    const isThere =
      parent === null || store.nodes.has(parent) || effects.some((e) => e.id === parent);
    if (!isThere || (parent !== null && store.isWithin(parent, id)))
      throw new Error('No place for it.');
  }
  return effects.toReversed().map(({ id, before, after }) => {
    const now = store.nodes.get(id);
    if (!before || !after || !now) return store.put(id, before);
    const isMove = before.value === after.value;
    return store.put(
      id,
      isMove ? { ...before, value: now.value } : { ...now, value: before.value },
    );
  });
}
