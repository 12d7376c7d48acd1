import type { AgentClient } from '@cohabit/agent-client';
import { failureOf, gate } from './world.js';

/** Short enough to wait for, and long enough that a busy machine misses no two in a row. */
export const HEARTBEAT_MS = 500;
export const PATIENT = { timeoutMs: 60_000 };

/** The same app for a process and for a page. `ran` lists the writes whose handlers were entered. */
export const notes = (url: string) => `
  import { AppClient } from '@cohabit/app-client';
  const ran = [];
  const app = new AppClient({ name: 'notes', url: '${url}', onError() {} });
  app.read('ran', { run: () => ran });
  app.write('note', { target: ({ id }) => id, run: ({ id }) => ran.push(id) });
  app.write('hang', {
    target: ({ id }) => id,
    run: ({ id }, context, call) => (ran.push(id), call.progress(), new Promise(() => {})),
  });
  app.write('crunch', {
    target: ({ id }) => id,
    run({ id, ms, progressEveryMs = Infinity }, context, call) {
      for (let start = Date.now(), told = start; Date.now() - start < ms; )
        if (Date.now() - told > progressEveryMs) call.progress((told = Date.now()));
      return ran.push(id);
    },
  });
  app.connect();`;

/** Resolves once the handler runs. */
export async function hang(agent: AgentClient, id: string) {
  const started = gate<unknown>();
  const failure = failureOf(
    agent.call('notes', 'hang', { id }, { ...PATIENT, onProgress: started.open }),
  );
  await started.opened;
  return { failure };
}
