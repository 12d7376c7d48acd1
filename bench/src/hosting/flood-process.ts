import { serveRemote } from '@cohabit/e2e';
import { inBatches, tenantPeer } from './tenants.js';

const CALL = JSON.stringify({ target: 'nobody', message: { id: 1, method: 'ask' } });
const AHEAD = 2000;

export interface Flood {
  start(url: string, sockets: number): Promise<void>;
}

serveRemote({
  async start(url, sockets) {
    for (const socket of await inBatches(sockets, () => tenantPeer(url, 'agent', 'busy'))) {
      socket.on('message', () => socket.send(CALL));
      for (let sent = 0; sent < AHEAD; sent++) socket.send(CALL);
    }
  },
} satisfies Flood);
