import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { WebSocketServer, type WebSocket } from 'ws';
import { cpuMicroseconds, portOf, residentBytes, type BridgeProcess } from '../bridge-process.js';
import { serveRemote } from '../remote.js';
import { importFromNeo } from './package.js';

const bridge = await importFromNeo<{
  handleConnection(socket: WebSocket, request: IncomingMessage): void;
}>('ai/mcp/server/neural-link/Bridge.mjs');

serveRemote({
  async listen(port) {
    const server = new WebSocketServer({ host: '127.0.0.1', port });
    server.on('connection', (socket, request) => bridge.handleConnection(socket, request));
    await once(server, 'listening');
    return `ws://127.0.0.1:${portOf(server)}`;
  },
  cpuMicroseconds,
  residentBytes,
} satisfies BridgeProcess);
