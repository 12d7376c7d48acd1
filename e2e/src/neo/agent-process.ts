import { serveRemote } from '../remote.js';
import type { NeoAgent } from './peers.js';
import { importFromNeo } from './package.js';

const service = await importFromNeo<NeoAgent>('ai/services/neural-link/ConnectionService.mjs');

serveRemote({
  connectToBridge: () => service.connectToBridge(),
  call: (appId, method, params) => service.call(appId, method, params),
  getStatus: () => service.getStatus(),
} satisfies NeoAgent);
