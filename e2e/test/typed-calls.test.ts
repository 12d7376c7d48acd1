import { expect, test } from 'vitest';
import { linesThatFail } from './support/type-check.js';

test("with typeof an app's methods, names, params and results are checked", () => {
  const { actual, expected } = linesThatFail(`
    import { AgentClient } from '@cohabit/agent-client';
    import { AppClient, read, write } from '@cohabit/app-client';
    import * as z from 'zod';

    const methods = {
      list: read({ run: async () => [{ id: 'a', at: new Date() }] }),
      page: read({ input: z.object({ size: z.number().default(5) }), run: ({ size }) => size + 1 }),
      tags: read({ run: () => new Map([['a', new Set([1])]]) }),
      plain: read({ run: (params: { id: string }) => params.id }),
      rename: write({
        input: z.object({ id: z.string(), title: z.string() }),
        target: ({ id }) => id,
        run: ({ title }) => void title.trim(),
      }),
    };
    new AppClient({ name: 'app' }).register(methods);
    const agent = await AgentClient.connect<typeof methods>();

    const list: { id: string; at: string }[] = await agent.call('app', 'list');
    const dates: { at: Date }[] = await agent.call('app', 'list'); // wrong
    const tags: Record<string, number[]> = await agent.call('app', 'tags');
    const page: number = await agent.call('app', 'page');
    const nothing: null = await agent.call('app', 'rename', { id: 'a', title: 'b' });
    const { locks } = await agent.call('app', 'cohabit.locks');
    await agent.call('app', 'plain', { id: 'a' }, { timeoutMs: 5 });
    await agent.call('app', 'plain', { id: 7 }); // wrong
    await agent.call('app', 'renam', { id: 'a', title: 'b' }); // wrong
    await agent.call('app', 'rename'); // wrong
    await agent.call('app', 'rename', { id: 'a' }); // wrong
    await agent.call('app', 'rename', { id: 'a', title: 'b', extra: 1 }); // wrong
    await agent.call('app', 'page', { size: '5' }); // wrong

    const { results } = await agent.transact('app', [{ method: 'rename', params: { id: 'a', title: 'b' } }]);
    const typedResults: [null] = results;
    await agent.transact('app', [{ method: 'rename', params: { id: 'a' } }]); // wrong
    await agent.transact('app', [{ method: 'list' }]); // wrong
    await agent.call('app', 'cohabit.transact', { calls: [{ method: 'renam' }] }); // wrong
    const claimed: number | null | undefined = (await agent.claim('app', ['a', { under: 'b' }])).locks[0]?.expiresAt;
    await agent.claim('app', [{ ids: 'a' }]); // wrong
    await agent.call('app', 'cohabit.claim'); // wrong
    await agent.call('app', 'cohabit.release');
    const undone: string[] = (await agent.undo('app', { waitMs: 5 })).undone;
    const redone: string[] = (await agent.call('app', 'cohabit.redo')).redone;

    const untyped = await AgentClient.connect();
    const anything: unknown = await untyped.call('app', 'anything', [1]);
    const guessed: string = await untyped.call('app', 'anything'); // wrong
  `);
  expect(actual).toEqual(expected);
});

test('in the app, the schema types the handler, and a write needs a target', () => {
  const { actual, expected } = linesThatFail(`
    import { AppClient } from '@cohabit/app-client';
    import * as z from 'zod';
    const app = new AppClient({ name: 'app' });
    const input = z.object({ id: z.string() });

    app.write('a', { input, target: ({ id }) => [id], run: ({ id }) => id.length });
    app.write('b', { input, run: () => null }); // wrong
    app.write('c', { input, target: 'card-1', run: () => null }); // wrong
    app.write('e', { input, target: 'all', run: async ({ id }) => ({ id }), creates: ({ id }) => id, prepareUndo: () => (made) => made?.id });
    app.write('f', { input, target: 'all', run: ({ id }) => ({ id }), prepareUndo: () => (made) => made.id }); // wrong
    app.read('d', { input, run: ({ title }) => title }); // wrong

    const store = { rename: (params: { id: string }) => params.id };
    app.service(store, { rename: { kind: 'write', target: ({ id }) => id } });
    app.service(store, { rename: { kind: 'write' } }); // wrong
    app.service(store, { remove: { kind: 'read' } }); // wrong
  `);
  expect(actual).toEqual(expected);
});
