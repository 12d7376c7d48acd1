import { setTimeout as sleep } from 'node:timers/promises';
import { AgentClient, CohabitError } from '@cohabit/agent-client';
import { mintToken } from '@cohabit/agent-client/node';
import type { BoardMethods } from '../board-app.js';

export function joinAs(agentId: string, url: string): Promise<AgentClient<BoardMethods>> {
  return AgentClient.connect<BoardMethods>({ url, token: () => mintToken({ subject: agentId }) });
}

export interface Stage {
  url: string;
  appId: string;
  pauseMs: number;
  say(line: string): void;
}

/** Two agents want the same card. It tells what really happened, and throws at a surprise. */
export async function playStory(stage: Stage): Promise<void> {
  const { url, appId, pauseMs } = stage;
  const [author, editor] = await Promise.all([joinAs('author', url), joinAs('editor', url)]);

  async function tell(agent: AgentClient<BoardMethods>, deed: string): Promise<void> {
    stage.say(`  ${agent.agentId}  ${deed}`);
    await sleep(pauseMs);
  }

  async function act(agent: typeof author, deed: string, call: Promise<unknown>, expected = 'ok') {
    const failure = await call.then(
      () => undefined,
      (error: unknown) => (error instanceof CohabitError ? error : Promise.reject(error)),
    );
    const outcome = failure?.reason ?? 'ok';
    await tell(agent, `${deed.padEnd(50, ' ')}${outcome}`);
    if (failure) stage.say(`          ${failure.message}`);
    if (outcome !== expected) throw new Error(`The story expected ${expected}, not ${outcome}.`);
  }

  function rename(agent: typeof author, id: string, title: string, expected?: string) {
    const call = agent.call(appId, 'rename_card', { id, title });
    return act(agent, `renames ${id} to "${title}"`, call, expected);
  }

  try {
    const { columns } = await editor.call(appId, 'get_board');
    const [card, sibling] = columns.find(({ cards }) => cards.length > 1)?.cards ?? [];
    if (!card || !sibling) throw new Error('The story needs a column with two cards.');
    const { id } = card;

    await tell(editor, 'reads the board, and starts to think');
    await rename(author, id, 'Draft the launch post');
    await rename(editor, id, 'Publish the launch post', 'conflict');
    await rename(editor, sibling.id, 'Pick a fair price');
    await author.close();
    await tell(author, 'disconnects, which frees its locks');
    await rename(editor, id, 'Publish the launch post', 'stale_read');
    await act(editor, `reads ${id} again`, editor.call(appId, 'get_card', { id }));
    await rename(editor, id, 'Publish the launch post');
    const tidying = editor.transact(appId, [
      { method: 'move_card', params: { id, column: 'done' } },
      { method: 'remove_card', params: { id: sibling.id } },
    ]);
    await act(editor, `moves ${id} and deletes ${sibling.id}, as one step`, tidying);
    await act(editor, 'undoes that step', editor.undo(appId));
  } finally {
    await Promise.all([author.close(), editor.close()]);
  }
}
