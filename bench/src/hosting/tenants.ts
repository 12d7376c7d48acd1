import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { loadLocalKey, mintToken } from '@cohabit/agent-client/node';
import { WebSocket } from 'ws';

export const SPACES = 1000;
export const APPS = 10_000;
export const spaceOf = (index: number): string => `space-${index % SPACES}`;

const AT_ONCE = 100;
const READS = JSON.stringify({ type: 'read_methods', names: ['get_board', 'get_card', 'search'] });

let privateKey: ReturnType<typeof loadLocalKey>['privateKey'] | undefined;

/** It dials and answers heartbeats as our clients do, and takes far less room in this process. */
export async function tenantPeer(
  url: string,
  role: 'app' | 'agent',
  space: string,
): Promise<WebSocket> {
  const id = randomUUID();
  const documents = role === 'app' ? [id] : undefined;
  privateKey ??= loadLocalKey().privateKey;
  const token = await mintToken({
    subject: role === 'app' ? 'board' : id,
    role,
    space,
    documents,
    privateKey,
  });
  const query = new URLSearchParams({ role, token, answersHeartbeats: 'true' });
  if (role === 'app') for (const name of ['appWorkerId', 'instanceKey']) query.set(name, id);
  const socket = new WebSocket(`${url}/?${query.toString()}`, { perMessageDeflate: false });
  socket.on('message', (data: Buffer) => {
    if (data.includes('"type":"heartbeat"'))
      socket.send(JSON.stringify({ ...JSON.parse(data.toString()), now: Date.now() }));
  });
  await once(socket, 'message');
  if (role === 'app') socket.send(READS);
  return socket;
}

export async function inBatches<Made>(
  count: number,
  make: (index: number) => Promise<Made>,
): Promise<Made[]> {
  const made: Made[] = [];
  while (made.length < count) {
    const length = Math.min(AT_ONCE, count - made.length);
    made.push(...(await Promise.all(Array.from({ length }, (_, n) => make(made.length + n)))));
  }
  return made;
}

export function hears(socket: WebSocket, type: string): Promise<void> {
  return new Promise((resolve) => {
    socket.on('message', function listen(data: Buffer) {
      if (!data.includes(`"type":"${type}"`)) return;
      socket.off('message', listen);
      resolve();
    });
  });
}
