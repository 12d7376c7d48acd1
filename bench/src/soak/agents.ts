import { randomInt, randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { AgentClient, CohabitError } from '@cohabit/agent-client';
import { serveRemote } from '@cohabit/e2e';
import { memory, type Memory } from './memory.js';
import { RUDE_PEERS } from './rude-peers.js';

export interface Tally {
  calls: number;
  /** Additions to the app that stays, less those that were undone. */
  total: number;
  wrong: string[];
}

export interface SoakedAgents {
  run(url: string, forMs: number): Promise<Tally>;
  memory(): Memory;
}

const VISITORS = 12;
const COUNTERS = 1000;
const RUDE_EVERY_MS = 500;
const EXPECTED: Record<string, string[]> = {
  steady: ['conflict', 'deadlock', 'stale_read', 'undo_conflict'],
  tab: [
    'conflict',
    'stale_read',
    'undo_conflict',
    'nothing_to_undo',
    'deadlock',
    'app_not_found',
    'outcome_unknown',
  ],
};

const tally: Tally = { calls: 0, total: 0, wrong: [] };
let resident: AgentClient | undefined;

async function work(agent: AgentClient, app: string): Promise<void> {
  const mark = randomUUID();
  const params = { id: `counter-${randomInt(COUNTERS)}`, mark };
  const check = (result: unknown, size: number, added: number): void => {
    if (!isDeepStrictEqual(result, [mark, agent.sessionId, 'x'.repeat(size)]))
      throw new Error("The answer was another call's.");
    if (app === 'steady') tally.total += added;
  };
  const call = <Result>(answer: Promise<Result>): Promise<Result> => (tally.calls++, answer);

  const size = randomInt(100) === 0 ? 200_000 : randomInt(100);
  check(await call(agent.call(app, 'echo', { mark, size })), size, 0);
  const options = { idempotencyKey: mark, overwrite: true, waitMs: randomInt(2) * 5 };
  check(await call(agent.call(app, 'add', params, options)), 0, 1);
  check(await call(agent.call(app, 'add', params, options)), 0, 0);
  if (randomInt(4) > 0) return;
  const step = { method: 'add', params };
  check((await call(agent.transact(app, [step, step]))).results[1], 0, 2);
  const { undone } = await call(agent.undo(app));
  if (app === 'steady') tally.total -= undone.length;
  await call(agent.release(app));
}

/** Four at a time, on one connection. */
async function visit(agent: AgentClient): Promise<void> {
  const app = randomInt(4) === 0 ? 'tab' : 'steady';
  const refused = (error: unknown): void => {
    if (error instanceof CohabitError && EXPECTED[app]?.includes(error.reason)) return;
    if (tally.wrong.length < 10) tally.wrong.push(`${app}: ${String(error)}`);
  };
  for (let rounds = randomInt(1, 20); rounds > 0; rounds--)
    await Promise.all([1, 2, 3, 4].map(() => work(agent, app).catch(refused)));
}

async function run(url: string, forMs: number): Promise<Tally> {
  const endsAt = performance.now() + forMs;
  const repeat = async (step: () => Promise<unknown>): Promise<void> => {
    while (performance.now() < endsAt) await step();
  };
  const stayer = (resident ??= await AgentClient.connect({ url }));
  const visitor = async (): Promise<void> => {
    const agent = await AgentClient.connect({ url });
    await visit(agent);
    await agent.close();
  };
  const rude = async (): Promise<void> => {
    for (const peer of RUDE_PEERS) await Promise.all([peer(url), sleep(RUDE_EVERY_MS)]);
  };
  const visitors = Array.from({ length: VISITORS }, () => repeat(visitor));
  await Promise.all([...visitors, repeat(() => visit(stayer)), repeat(rude)]);
  await stayer.release('steady');
  return tally;
}

serveRemote({ run, memory } satisfies SoakedAgents);
