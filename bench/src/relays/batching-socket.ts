import { once } from 'node:events';
import type { Duplex } from 'node:stream';
import { WebSocket } from 'ws';

export const FRAMES_PER_WRITE = 32;

export interface BatchingSocket {
  send(text: string): void;
  close(): Promise<unknown>;
}

/** Batches its writes, or the load would be the limit. */
export async function batchingSocket(
  url: string,
  onData: (data: Buffer, socket: BatchingSocket) => void,
): Promise<BatchingSocket> {
  const socket = new WebSocket(url, { perMessageDeflate: false });
  let stream: Duplex | undefined;
  let sent = 0;
  const batching: BatchingSocket = {
    send(text) {
      if (stream?.writableCorked === 0) {
        stream.cork();
        setImmediate(() => stream?.uncork());
      }
      socket.send(text);
      if (++sent % FRAMES_PER_WRITE === 0) stream?.uncork();
    },
    close: () => (socket.close(1000), once(socket, 'close')),
  };
  socket.on('upgrade', (response) => (stream = response.socket));
  socket.on('message', (data: Buffer) => onData(data, batching));
  await once(socket, 'open');
  return batching;
}
