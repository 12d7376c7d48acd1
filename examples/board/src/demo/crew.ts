import { setTimeout as sleep } from 'node:timers/promises';
import { CohabitError, type AgentClient } from '@cohabit/agent-client';
import type { Card, Column } from '../board.js';
import type { BoardMethods } from '../board-app.js';
import { CREW } from '../crew.js';
import { joinAs } from './story.js';

const BEAT_MS = 1400;
const ROUNDS = 12;

const POLISHED = new Map([
  ['Write the launch post', 'Write a launch post that shows the demo'],
  ['Pick a price', 'Pick a price for small teams'],
  ['Record a demo', 'Record a two-minute demo'],
  ['Fix the sign-up form', 'Fix the sign-up form on phones'],
  ['Translate the docs', 'Translate the docs into Spanish'],
]);
const IDEAS = ['Answer the first users', 'Draw a logo', 'Write the FAQ', 'Plan the next release'];

interface Shift {
  agent: AgentClient<BoardMethods>;
  appId: string;
  round: number;
  columns: Column[];
  think(beats: number): Promise<void>;
}

const cardsIn = ({ columns }: Shift, id: string): Card[] =>
  columns.find((column) => column.id === id)?.cards ?? [];

const JOBS: Record<(typeof CREW)[number], (shift: Shift) => Promise<unknown>> = {
  async writer(shift) {
    const { agent, appId, round } = shift;
    const open = [...cardsIn(shift, 'todo'), ...cardsIn(shift, 'doing')];
    const card = open.find(({ title }) => POLISHED.has(title));
    const idea = IDEAS[round % IDEAS.length] ?? '';
    if (!card)
      return open.length < 6 && agent.call(appId, 'add_card', { column: 'todo', title: idea });
    await agent.claim(appId, card.id, { note: 'Sharpening the title' });
    await shift.think(2);
    await agent.call(appId, 'rename_card', { id: card.id, title: POLISHED.get(card.title) ?? '' });
    return shift.think(1);
  },

  /** It wants the card that the writer starts with, and so shows a conflict. */
  async planner(shift) {
    const { agent, appId, round } = shift;
    const [from, column] = round % 2 === 0 ? ['todo', 'doing'] : ['doing', 'done'];
    const [card] = cardsIn(shift, from);
    if (!card) return undefined;
    await agent.claim(appId, card.id, { note: column === 'done' ? 'Is this done?' : 'Up next' });
    await shift.think(2);
    await agent.call(appId, 'move_card', { id: card.id, column });
    return shift.think(1);
  },

  /** Its deletions need the person's consent. */
  async tidier(shift) {
    const { agent, appId } = shift;
    const [card] = cardsIn(shift, 'done');
    if (!card) return undefined;
    await agent.claim(appId, card.id, { note: 'Clearing what is done' });
    await shift.think(3);
    await agent.call(appId, 'remove_card', { id: card.id }).finally(() => agent.release(appId));
    return shift.think(6);
  },
};

/** Three scripted agents work on a board, and take each refusal as a model should. */
export async function runCrew(url: string, appId: string, signal: AbortSignal): Promise<void> {
  const think = (beats: number): Promise<void> => sleep(beats * BEAT_MS, undefined, { signal });

  async function work(name: (typeof CREW)[number], index: number): Promise<void> {
    const agent = await joinAs(name, url);
    const leave = (): void => void agent.close();
    signal.addEventListener('abort', leave);
    try {
      await think(index / 3);
      for (let round = 0; round < ROUNDS; round++) {
        const { columns } = await agent.call(appId, 'get_board');
        const refusal = await JOBS[name]({ agent, appId, round, columns, think }).catch(asRefusal);
        if (refusal instanceof CohabitError && refusal.reason === 'declined') return;
        if (!(refusal instanceof CohabitError)) await agent.release(appId);
        await think(1);
      }
    } finally {
      leave();
    }
  }

  await Promise.allSettled(CREW.map(work));
}

function asRefusal(thrown: unknown): CohabitError {
  if (thrown instanceof CohabitError) return thrown;
  throw thrown;
}
