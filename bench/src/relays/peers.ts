import { AgentClient } from '@cohabit/agent-client';
import { AppClient } from '@cohabit/app-client';
import * as z from 'zod';
import { BRIDGE_WIRE, tokenOf, type Wire } from './wires.js';

export interface Peers {
  /** One per agent. Each makes a call, and rejects unless the right answer comes. */
  agents: (() => Promise<unknown>)[];
  close(): Promise<unknown>;
}

export interface Address {
  url: string;
  /** If the app dials another node. */
  appUrl?: string;
  /** Default: that of a Bridge. */
  wire?: Wire;
}

export type ConnectPeers = (to: Address, agentCount: number, result: unknown) => Promise<Peers>;

const agentIds = (count: number): string[] => Array.from({ length: count }, (_, n) => `agent-${n}`);
const paramsOf = (agentId: string): object => ({ id: `card-of-${agentId}`, title: 'A new title' });

/** Our two clients, with validated params and a lock on every call. */
export const connectClients: ConnectPeers = async ({ url }, agentCount, result) => {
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

/** Peers that do as little as they can, so that the relay is what is measured. */
export const connectPlainPeers: ConnectPeers = async (to, agentCount, result) => {
  const { url, appUrl = url, wire = BRIDGE_WIRE } = to;
  const resultText = JSON.stringify(result);
  const sockets = [
    await wire.app(appUrl, (id) => `{"jsonrpc":"2.0","id":${id},"result":${resultText}}`),
  ];
  // Unique across agents, because Neo's Bridge sends every answer to all of them.
  let lastId = 0;

  async function connectAgent(agentId: string): Promise<() => Promise<unknown>> {
    const pending = new Map<number, (isResult: boolean) => void>();
    const agent = await wire.agent(url, agentId, (id, isResult) => {
      pending.get(id)?.(isResult);
      pending.delete(id);
    });
    sockets.push(agent);
    const rest = `"method":"rename","params":${JSON.stringify(paramsOf(agentId))}`;
    return () =>
      new Promise((resolve, reject) => {
        pending.set(++lastId, (isResult) =>
          isResult ? resolve(undefined) : reject(new Error('A call failed.')),
        );
        agent.call(lastId, `{"target":"bench","message":{"jsonrpc":"2.0","id":${lastId},${rest}}}`);
      });
  }

  return {
    agents: await Promise.all(agentIds(agentCount).map(connectAgent)),
    close: () => Promise.all(sockets.map((socket) => socket.close())),
  };
};
