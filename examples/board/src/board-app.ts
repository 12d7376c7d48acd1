import { AppClient, read, write, type AppClientOptions, type Target } from '@cohabit/app-client';
import * as z from 'zod';
import type { Board } from './board.js';

export const APP_NAME = 'board';
export const MAX_TITLE_LENGTH = 200;

const id = z.string().describe('A card id from get_board, such as card-1.');
const column = z.string().describe('A column id: todo, doing or done.');
const title = z.string().trim().min(1).max(MAX_TITLE_LENGTH);

/** Limits are settings, not nodes of the tree, so they are addressed by path. */
export function limitTarget(columnId: string): Target {
  return { path: ['limits', columnId] };
}

function methodsOf(board: Board, asksFirst: boolean) {
  const putBackCard = (params: { id: string }): (() => void) => {
    const card = board.placed(params.id);
    return () => board.put(card);
  };

  return {
    get_board: read({
      description: 'Every column, with its limit and its cards.',
      target: 'all',
      run: () => ({ columns: board.columns() }),
    }),
    get_card: read({
      description: 'One card, and the column that it is in.',
      input: z.object({ id }),
      target: (params) => params.id,
      run: (params) => board.card(params.id),
    }),
    rename_card: write({
      description: "Changes a card's title.",
      input: z.object({ id, title }),
      target: (params) => params.id,
      run: (params) => board.renameCard(params.id, params.title),
      prepareUndo(params) {
        const before = board.card(params.id);
        return () => board.renameCard(before.id, before.title);
      },
    }),
    add_card: write({
      description: 'Adds a card at the end of a column. Others may add to it at the same time.',
      input: z.object({ column, title }),
      target: (params) => ({ under: params.column }),
      run: (params) => board.addCard(params.column, params.title),
      creates: (card) => card.id,
      prepareUndo: () => (card) => card && board.removeCard(card.id),
    }),
    move_card: write({
      description: 'Moves a card to the end of a column.',
      input: z.object({ id, column }),
      target: (params) => [params.id, { under: params.column }],
      run: (params) => board.moveCard(params.id, params.column),
      prepareUndo: putBackCard,
    }),
    remove_card: write({
      description: 'Deletes a card.',
      input: z.object({ id }),
      target: (params) => params.id,
      confirm: asksFirst && ((params) => `Delete “${board.card(params.id).title}”?`),
      run: (params) => board.removeCard(params.id),
      prepareUndo: putBackCard,
    }),
    rename_column: write({
      description: "Changes a column's title. Others may work on its cards meanwhile.",
      input: z.object({ column, title }),
      target: (params) => ({ id: params.column, only: true }),
      run: (params) => board.renameColumn(params.column, params.title),
      prepareUndo(params) {
        const before = board.titleOf(params.column);
        return () => board.renameColumn(params.column, before);
      },
    }),
    set_limit: write({
      description: 'Sets how many cards a column should hold at most, or null for any number.',
      input: z.object({ column, limit: z.int().min(1).nullable() }),
      target: (params) => limitTarget(params.column),
      run: (params) => board.setLimit(params.column, params.limit),
      prepareUndo(params) {
        const before = board.limitOf(params.column);
        return () => board.setLimit(params.column, before);
      },
    }),
    clear_board: write({
      description: 'Deletes every card. Refused while anyone else holds any lock.',
      target: 'all',
      confirm: asksFirst,
      run: () => board.clear(),
      prepareUndo() {
        const cards = board
          .columns()
          .flatMap((each) =>
            each.cards.map((card, index) => ({ ...card, column: each.id, index })),
          );
        return () => cards.forEach((card) => board.put(card));
      },
    }),
  };
}

type BoardOptions = Omit<AppClientOptions, 'name' | 'tree'> & { asksFirst?: boolean };

/** Types an agent's calls: `AgentClient.connect<BoardMethods>()`. */
export type BoardMethods = ReturnType<typeof methodsOf>;

/** Offers a board to agents. `asksFirst` is for where a person is there to allow deletions. */
export function boardApp(
  board: Board,
  { asksFirst = false, ...options }: BoardOptions = {},
): AppClient {
  const app = new AppClient({ ...options, name: APP_NAME, tree: board });
  app.register(methodsOf(board, asksFirst));
  return app;
}
