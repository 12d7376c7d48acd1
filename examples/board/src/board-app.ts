import { AppClient, read, write, type AppClientOptions } from '@cohabit/app-client';
import * as z from 'zod';
import type { Board } from './board.js';

export const APP_NAME = 'board';
export const MAX_TITLE_LENGTH = 200;

/** The notification with which the page asks the demo to play its story there. */
export const STORY_WANTED = 'story_wanted';

const id = z.string().describe('A card id from get_board, such as card-1.');
const column = z.string().describe('A column id: todo, doing or done.');
const title = z.string().trim().min(1).max(MAX_TITLE_LENGTH);

function methodsOf(board: Board) {
  return {
    get_board: read({
      description: 'Every column, with its cards.',
      run: () => ({ columns: board.columns() }),
    }),
    get_card: read({
      description: 'One card, and the column that it is in.',
      input: z.object({ id }),
      run: (params) => board.card(params.id),
    }),
    rename_card: write({
      description: "Changes a card's title. Locks the card.",
      input: z.object({ id, title }),
      target: (params) => params.id,
      run: (params) => board.renameCard(params.id, params.title),
    }),
    add_card: write({
      description: 'Adds a card at the end of a column. Locks the column.',
      input: z.object({ column, title }),
      target: (params) => params.column,
      run: (params) => board.addCard(params.column, params.title),
    }),
    move_card: write({
      description: 'Moves a card to the end of a column. Locks the card and that column.',
      input: z.object({ id, column }),
      target: (params) => [params.id, params.column],
      run: (params) => board.moveCard(params.id, params.column),
    }),
    remove_card: write({
      description: 'Deletes a card.',
      input: z.object({ id }),
      target: (params) => params.id,
      run: (params) => board.removeCard(params.id),
    }),
    clear_board: write({
      description: 'Deletes every card. Refused while another agent holds any lock.',
      target: 'all',
      run: () => board.clear(),
    }),
  };
}

/** Types an agent's calls: `AgentClient.connect<BoardMethods>()`. */
export type BoardMethods = ReturnType<typeof methodsOf>;

/** Offers a board to agents. */
export function boardApp(
  board: Board,
  options: Omit<AppClientOptions, 'name' | 'tree'> = {},
): AppClient {
  const app = new AppClient({ ...options, name: APP_NAME, tree: board });
  app.register(methodsOf(board));
  return app;
}
