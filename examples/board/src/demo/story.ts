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

  async function rename(agent: typeof author, id: string, title: string, expected: string) {
    const failure = await agent.call(appId, 'rename_card', { id, title }).then(
      () => undefined,
      (error: unknown) => (error instanceof CohabitError ? error : Promise.reject(error)),
    );
    const outcome = failure?.reason ?? 'ok';
    const deed = `renames ${id} to "${title}"`.padEnd(50, ' ');
    await tell(agent, `${deed}${outcome}`);
    if (failure) stage.say(`          ${failure.message}`);
    if (outcome !== expected) throw new Error(`The story expected ${expected}, not ${outcome}.`);
  }

  try {
    const { columns } = await author.call(appId, 'get_board');
    const [card, sibling] = columns.find(({ cards }) => cards.length > 1)?.cards ?? [];
    if (!card || !sibling) throw new Error('The story needs a column with two cards.');

    await rename(author, card.id, 'Draft the launch post', 'ok');
    await rename(editor, card.id, 'Publish the launch post', 'conflict');
    await rename(editor, sibling.id, 'Pick a fair price', 'ok');
    await author.close();
    await tell(author, 'disconnects, which frees its locks');
    await rename(editor, card.id, 'Publish the launch post', 'ok');
  } finally {
    await Promise.all([author.close(), editor.close()]);
  }
}
