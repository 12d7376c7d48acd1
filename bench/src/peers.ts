import { once } from 'node:events';
import type { Duplex } from 'node:stream';
import { AgentClient } from '@cohabit/agent-client';
import { loadLocalKey } from '@cohabit/agent-client/node';
import { AppClient } from '@cohabit/app-client';
import { neoToken } from '@cohabit/e2e';
import { WebSocket } from 'ws';
import * as z from 'zod';

export interface Peers {
  /** One per agent. Each makes a call, and rejects unless the right answer comes. */
  agents: (() => Promise<unknown>)[];
  close(): Promise<unknown>;
}

export type ConnectPeers = (url: string, agentCount: number, result: unknown) => Promise<Peers>;

/** Both Bridges verify this kind of token. */
export const tokenOf = (agentId: string): string => neoToken(agentId, loadLocalKey().privateKey);
const agentIds = (count: number): string[] => Array.from({ length: count }, (_, n) => `agent-${n}`);
const paramsOf = (agentId: string): object => ({ id: `card-of-${agentId}`, title: 'A new title' });

/** Our two clients, with validated params and a lock on every call. */
export const connectClients: ConnectPeers = async (url, agentCount, result) => {
  const app = new AppClient({ name: 'bench', url });
  const input = z.object({ id: z.string(), title: z.string() });
  app.write('rename', { input, target: ({ id }) => id, run: () => result });
  await app.connect();
  const agents = await Promise.all(
    agentIds(agentCount).map((agentId) =>
      AgentClient.connect({ url, agentId, token: tokenOf(agentId) }),
    ),
  );
  return {
    agents: agents.map((agent) => () => agent.call(app.id, 'rename', paramsOf(agent.agentId))),
    close: () => Promise.all([...agents, app].map((client) => client.close())),
  };
};

/** Peers that do as little as they can, so that the Bridge is what is measured. */
export async function connectPlainPeers(
  url: string,
  agentCount: number,
  result: unknown,
  appUrl: string = url,
): Promise<Peers> {
  const resultText = JSON.stringify(result);
  const app = await plainSocket(`${appUrl}/?appWorkerId=bench`, (data) => {
    const { message } = JSON.parse(data.toString());
    if (message) app.send(`{"jsonrpc":"2.0","id":${message.id},"result":${resultText}}`);
  });
  // Unique across agents, because Neo's Bridge sends every answer to all of them.
  let lastId = 0;
  const sockets = [app];

  async function connectAgent(agentId: string): Promise<() => Promise<unknown>> {
    const pending = new Map<number, (isResult: boolean) => void>();
    const query = `role=agent&id=${agentId}&token=${tokenOf(agentId)}`;
    const socket = await plainSocket(`${url}/?${query}`, (data) => {
      // Reading only the start keeps the cost of others' answers off this side.
      const [, id, kind] = /"id":(\d+),"(\w+)"/.exec(data.toString('latin1', 0, 200)) ?? [];
      pending.get(Number(id))?.(kind === 'result');
      pending.delete(Number(id));
    });
    sockets.push(socket);
    return () =>
      new Promise((resolve, reject) => {
        const message = {
          jsonrpc: '2.0',
          id: ++lastId,
          method: 'rename',
          params: paramsOf(agentId),
        };
        pending.set(message.id, (isResult) =>
          isResult ? resolve(undefined) : reject(new Error('A call failed.')),
        );
        socket.send(JSON.stringify({ target: 'bench', message }));
      });
  }

  return {
    agents: await Promise.all(agentIds(agentCount).map(connectAgent)),
    close: () => Promise.all(sockets.map((socket) => socket.close())),
  };
}

/** Batches its writes, or the load would be the limit. */
async function plainSocket(url: string, onData: (data: Buffer) => void) {
  const socket = new WebSocket(url, { perMessageDeflate: false }).on('message', onData);
  let stream: Duplex | undefined;
  let sent = 0;
  socket.on('upgrade', (response) => (stream = response.socket));
  await once(socket, 'open');
  return {
    send(text: string): void {
      if (stream?.writableCorked === 0) {
        stream.cork();
        setImmediate(() => stream?.uncork());
      }
      socket.send(text);
      if (++sent % 32 === 0) stream?.uncork();
    },
    close: () => (socket.close(), once(socket, 'close')),
  };
}
