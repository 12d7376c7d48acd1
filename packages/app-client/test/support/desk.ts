import {
  AppClient,
  type AppClientOptions,
  type Call,
  type Target,
  type WriteOptions,
  type Writer,
} from '@cohabit/app-client';
import { onTestFinished } from 'vitest';
import { settled, TestClock } from './clock.js';

export const ada = { agentId: 'ada', sessionId: 'ada-1' };
export const bob = { agentId: 'bob', sessionId: 'bob-1' };
export const cy = { agentId: 'cy', sessionId: 'cy-1' };

export interface SetParams {
  id: string;
  value?: number;
  /** In place of `id`. */
  target?: Target;
  /** The name of a gate at which the handler waits before its change. */
  gate?: string;
  throws?: 'before' | 'after';
}

/** An app without a Bridge: a board of two columns, whose nodes each hold a number. */
export function desk(options: Partial<AppClientOptions> & { versions?: boolean } = {}) {
  const { versions, ...appOptions } = options;
  const parents = new Map<string, string | null>(
    Object.entries({ board: null, todo: 'board', done: 'board', a: 'todo', b: 'todo', c: 'done' }),
  );
  const values = new Map([...parents.keys()].map((id) => [id, 0]));
  const clock = new TestClock();
  const tree = {
    parentOf: (id: string) => parents.get(id),
    childrenOf: (id: string) => [...parents.keys()].filter((child) => parents.get(child) === id),
    ...(versions && { versionOf: (id: string) => values.get(id) }),
  };
  const app = new AppClient({ name: 'desk', tree, clock, onError() {}, ...appOptions });
  onTestFinished(() => app.close());

  const gates = new Map<string, { open: () => void; call: Call }>();
  const started: string[] = [];
  const change = ({ id, value = 1, throws }: SetParams) => {
    if (throws !== 'before') values.set(id, value);
    if (throws) throw new Error('No.');
    return value;
  };
  const set = {
    target: (params: SetParams) => params.target ?? params.id,
    run(params: SetParams, _context: unknown, call: Call) {
      const { gate } = params;
      started.push(gate ?? params.id);
      if (!gate) return change(params);
      const opened = new Promise<void>((open) => gates.set(gate, { open, call }));
      return opened.then(() => (call.assertHeld(), change(params)));
    },
  };
  app.write('set_for_good', set);
  app.write('set', {
    ...set,
    prepareUndo({ id }) {
      const before = values.get(id) ?? 0;
      return () => values.set(id, before);
    },
  });
  app.write('add', {
    target: ({ under }: { under: string; id: string }) => ({ under }),
    run: ({ under, id }) => (parents.set(id, under), values.set(id, 0), id),
    creates: (id) => id,
    prepareUndo:
      ({ id }) =>
      () =>
        parents.delete(id),
  });
  app.write('move', {
    target: ({ id, under }: { id: string; under?: string }) => (under ? [id, { under }] : id),
    run({ id, under }) {
      if (under) parents.set(id, under);
      else parents.delete(id);
    },
    prepareUndo({ id }) {
      const before = parents.get(id) ?? null;
      return () => parents.set(id, before);
    },
  });
  app.read('get', { target: ({ id }: { id: Target }) => id, run: () => null });
  app.read('list', { run: () => Object.fromEntries(values) });

  const call = (writer: Writer, method: string, params = {}, callOptions?: WriteOptions) =>
    app.handleRequest(method, params, writer, callOptions).catch((error) => error);
  /** `ok`, or the reason. */
  const outcome = async (...args: Parameters<typeof call>) => (await call(...args))?.reason ?? 'ok';
  return {
    app,
    clock,
    parents,
    values,
    started,
    gates,
    call,
    outcome,
    set: (writer: Writer, params: string | SetParams, callOptions?: WriteOptions) =>
      outcome(writer, 'set', typeof params === 'string' ? { id: params } : params, callOptions),
    get: (writer: Writer, id: Target) => outcome(writer, 'get', { id }),
    claim: (writer: Writer, targets: Target, terms = {}) =>
      outcome(writer, 'cohabit.claim', { targets, ...terms }),
    release: (writer: Writer, targets?: Target) => outcome(writer, 'cohabit.release', { targets }),
    transact: (writer: Writer, steps: SetParams[], callOptions?: WriteOptions) =>
      call(
        writer,
        'cohabit.transact',
        { calls: steps.map((params) => ({ method: 'set', params })) },
        callOptions,
      ),
    undo: (writer: Writer) => outcome(writer, 'cohabit.undo'),
    redo: (writer: Writer) => outcome(writer, 'cohabit.redo'),
    leave: (writer: Writer) => app.onSocketMessage({ type: 'agent_disconnected', ...writer }),
    open: async (gate: string) => (await settled(), gates.get(gate)?.open(), settled()),
    held: () => app.heldLocks().map(({ agentId, target }) => [agentId, target]),
  };
}

/** Whether the promise has settled once all that is due has run. */
export async function isPending(promise: Promise<unknown>) {
  const pending = Symbol();
  return (await Promise.race([promise, settled().then(() => pending)])) === pending;
}
