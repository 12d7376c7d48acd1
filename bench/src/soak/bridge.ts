import { loadLocalKey } from '@cohabit/agent-client/node';
import { Bridge } from '@cohabit/bridge-server';
import { serveRemote } from '@cohabit/e2e';
import { memory, type Memory } from './memory.js';

export interface SoakedBridge {
  listen(): Promise<string>;
  /** How often each event came. Agents that were dropped for not reading count on their own. */
  events(): Record<string, number>;
  counts(): Record<string, number>;
  memory(): Memory;
}

const events: Record<string, number> = {};
const bridge = new Bridge({
  publicKey: loadLocalKey().publicKey,
  localMode: true,
  onEvent(event) {
    const kind = 'reason' in event && event.reason?.includes('did not read') ? 'deaf' : event.type;
    events[kind] = (events[kind] ?? 0) + 1;
  },
});

serveRemote({
  listen: async () => (await bridge.listen({ port: 0 })).url,
  events: () => events,
  counts: () => bridge.counts(),
  memory,
} satisfies SoakedBridge);
