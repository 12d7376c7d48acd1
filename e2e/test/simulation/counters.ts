import { AppClient, type Call, type CallContext } from '@cohabit/app-client';
import type { Ledger } from './ledger.js';
import type { Time } from './time.js';

export interface Job {
  job: string;
  node: string;
  /** How long the handler awaits between reading its counter and writing it. */
  awaitMs?: number;
  /** How long it then keeps the thread. */
  blockMs?: number;
}

/** The real client, with leases so long that only a writer's leaving frees a lock. */
export function countersApp(name: string, time: Time, ledger: Ledger) {
  const app = new AppClient({ name, leaseMs: 1e9, onError() {} });
  const counters = new Map<string, number>();

  async function work({ job, awaitMs, blockMs }: Job, context: CallContext | null, call?: Call) {
    if (awaitMs) await new Promise((resolve) => setTimeout(resolve, awaitMs));
    call?.assertHeld();
    if (blockMs) time.block(blockMs);
    return { job, agentId: context?.agentId };
  }

  app.read<Job>('look', { target: ({ node }) => node, run: (job, context) => work(job, context) });
  app.write<Job>('add', {
    target: ({ node }) => node,
    async run(job, context, call) {
      ledger.started(job.job, time.here);
      const before = counters.get(job.node) ?? 0;
      const result = await work(job, context, call);
      ledger.require(before === (counters.get(job.node) ?? 0), 'one writer at a time', job);
      counters.set(job.node, before + 1);
      ledger.applied(job.job);
      return result;
    },
    // It changes nothing before its last step, so a write that is stopped can be repeated.
    prepareUndo: () => () => {},
  });
  return app;
}
