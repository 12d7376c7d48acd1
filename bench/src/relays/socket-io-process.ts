import { randomUUID, verify } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { loadLocalKey } from '@cohabit/agent-client/node';
import { cpuMicroseconds, portOf, residentBytes, serveRemote } from '@cohabit/e2e';
import type { BridgeProcess } from '@cohabit/e2e';
import { Server, type Socket } from 'socket.io';

// The Bridge's job as one would write it on Socket.IO: verify, stamp, and answer the caller alone.
const { publicKey } = loadLocalKey();
const server = createServer();
const io = new Server(server, { transports: ['websocket'], maxHttpBufferSize: 32 * 1024 * 1024 });
const apps = new Map<string, Socket>();

function verifiedId(token = ''): string | undefined {
  const [payload, signature] = token.split('.').map((part) => Buffer.from(part, 'base64url'));
  if (!payload || !signature || !verify(null, payload, publicKey, signature)) return undefined;
  return JSON.parse(payload.toString()).agentId;
}

io.on('connection', (socket) => {
  const { appId, token } = socket.handshake.auth;
  if (appId) return void apps.set(appId, socket);
  const [agentId, sessionId] = [verifiedId(token), randomUUID()];
  if (!agentId) return void socket.disconnect();
  socket.on('call', ({ target, message }, answer) =>
    apps.get(target)?.emit('call', { agentId, sessionId, message }, answer),
  );
});

serveRemote({
  async listen(port) {
    await once(server.listen(port, '127.0.0.1'), 'listening');
    return `ws://127.0.0.1:${portOf(server)}`;
  },
  cpuMicroseconds,
  residentBytes,
} satisfies BridgeProcess);
