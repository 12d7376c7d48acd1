import type { IncomingMessage } from 'node:http';
import type { Duplex } from 'node:stream';
import { CLOSE_REFUSED } from '@cohabit/envelope-protocol';
import { WebSocketServer, type WebSocket } from 'ws';
import type { PeerSocket } from './peer.js';

const CLOSE_TIMEOUT_MS = 1000;
const MAX_CLOSE_REASON_BYTES = 123;
const MAX_MISSED_HEARTBEATS = 2;
const CLOSED = 'The connection closed.';

/** The Bridge's side of one socket. */
export interface Listener {
  onText(text: string): void;
  onClose(reason: string): void;
}

/** Says why a request is refused, or gives the function that takes over its socket. */
export type Decide = (
  request: IncomingMessage,
) => Promise<string | ((socket: PeerSocket) => Listener | undefined)>;

/** Turns upgrade requests into sockets, and notices those that die silently. Only it knows `ws`. */
export class WebSocketDoor {
  readonly #admitted: WebSocketServer;
  /** A refused peer is upgraded only to be told why, so it may make us buffer nothing. */
  readonly #refused = webSocketServer(1);
  readonly #decide: Decide;
  readonly #heartbeatMs: number;

  constructor(decide: Decide, options: { maxFrameBytes: number; heartbeatMs: number }) {
    this.#decide = decide;
    this.#admitted = webSocketServer(options.maxFrameBytes);
    this.#heartbeatMs = options.heartbeatMs;
  }

  async handleUpgrade(request: IncomingMessage, stream: Duplex, head: Buffer): Promise<void> {
    // Node has taken its own listener off, and `ws` adds one only after the token is checked.
    stream.on('error', () => stream.destroy());
    const decision = await this.#decide(request);
    const server = typeof decision === 'string' ? this.#refused : this.#admitted;
    server.handleUpgrade(request, stream, head, (socket) => {
      const peerSocket = adapt(socket, stream);
      let listener: Listener | undefined;
      socket.on('error', ({ message }) => listener?.onClose(message));
      if (typeof decision === 'string') return peerSocket.close(CLOSE_REFUSED, decision);
      listener = decision(peerSocket);
      if (listener) this.#serve(socket, stream, listener);
    });
  }

  /** Resolves when the sockets, which the Bridge has ended, are gone. */
  async close(): Promise<void> {
    const servers = [this.#admitted, this.#refused];
    await Promise.all(servers.map((server) => new Promise((resolve) => server.close(resolve))));
  }

  #serve(socket: WebSocket, stream: Duplex, listener: Listener): void {
    // Counted in beats, not in time, so that a stall of our own is not blamed on the peer.
    let missed = 0;
    const heartbeat = setInterval(() => {
      if (missed++ < MAX_MISSED_HEARTBEATS) return socket.ping();
      socket.terminate();
      listener.onClose('It stopped answering heartbeats.');
    }, this.#heartbeatMs).unref();
    stream.on('data', () => {
      // Any bytes count, since a pong may be queued behind a large frame.
      missed = 0;
      // At the goodbye, so that a writer's locks are free by the time that its `close` resolves.
      if (socket.readyState === socket.CLOSING) listener.onClose(CLOSED);
    });
    socket.on('message', (data: Buffer) => listener.onText(data.toString()));
    socket.on('close', () => {
      clearInterval(heartbeat);
      listener.onClose(CLOSED);
    });
  }
}

function webSocketServer(maxPayload: number): WebSocketServer {
  const options = { noServer: true, maxPayload, closeTimeout: CLOSE_TIMEOUT_MS };
  return new WebSocketServer(options);
}

function adapt(socket: WebSocket, stream: Duplex): PeerSocket {
  const uncork = (): void => stream.uncork();
  return {
    send(text) {
      // One system call for all that a packet of calls gives rise to.
      if (stream.writableCorked === 0) {
        stream.cork();
        process.nextTick(uncork);
      }
      socket.send(text);
    },
    close(code, reason) {
      const { read } = new TextEncoder().encodeInto(reason, new Uint8Array(MAX_CLOSE_REASON_BYTES));
      socket.close(code, reason.slice(0, read));
    },
  };
}
