import { mintToken, type MintOptions } from '@cohabit/agent-client/node';
import { BATCH_SEPARATOR } from '@cohabit/envelope-protocol';
import { onTestFinished, vi } from 'vitest';
import { WebSocket, type ClientOptions } from 'ws';

type Frame = ReturnType<typeof JSON.parse>;

/** A peer that knows only WebSocket and JSON, and keeps every frame that it gets. */
export class RawPeer {
  readonly frames: Frame[] = [];
  readonly texts: string[] = [];
  readonly socket: WebSocket;
  readonly closed: Promise<{ code: number; reason: string }>;
  readonly #taken = new Set<Frame>();

  constructor(url: string, options?: ClientOptions) {
    this.socket = new WebSocket(url, options);
    const takesBatches = url.includes('batches=true');
    this.socket.on('message', (data: Buffer) => {
      const text = data.toString();
      this.texts.push(text);
      for (const each of takesBatches ? text.split(BATCH_SEPARATOR) : [text])
        this.frames.push(JSON.parse(each));
    });
    this.socket.on('error', () => {});
    this.closed = new Promise((resolve) =>
      this.socket.on('close', (code, reason) => resolve({ code, reason: String(reason) })),
    );
    onTestFinished(() => this.socket.terminate());
  }

  send(frame: unknown) {
    this.socket.send(typeof frame === 'string' ? frame : JSON.stringify(frame));
  }

  call(target: string, id: unknown, method: string, params?: unknown) {
    this.send({ target, message: { jsonrpc: '2.0', id, method, params } });
  }

  ofType(type: string) {
    return this.frames.filter((frame) => frame.type === type);
  }

  /** The oldest frame of this type that `next` has not given yet. */
  next(type: string): Promise<Frame> {
    const take = () => {
      const frame = this.ofType(type).find((candidate) => !this.#taken.has(candidate));
      if (!frame) throw new Error(`No ${type} in ${JSON.stringify(this.frames).slice(0, 2000)}`);
      this.#taken.add(frame);
      return frame;
    };
    return vi.waitFor(take, { timeout: 20_000, interval: 2 });
  }

  async nextAnswer() {
    return (await this.next('app_message')).message;
  }

  /** Resolves when the Bridge has read all that was sent, and all that it sent before is here. */
  drain() {
    return this.ping();
  }

  ping() {
    return new Promise((resolve) => this.socket.once('pong', resolve).ping());
  }

  async close() {
    this.socket.close();
    await this.closed;
  }
}

export function dialAgent(url: string, token: string, query = '') {
  return new RawPeer(`${url}/?role=agent${query}`, {
    headers: { authorization: `Bearer ${token}` },
  });
}

export async function rawAgent(url: string, subject = 'raw', claims: Partial<MintOptions> = {}) {
  const peer = dialAgent(url, await mintToken({ subject, ...claims }));
  const { agentId, sessionId } = await peer.next('bridge_info');
  await peer.next('presence_complete');
  return Object.assign(peer, { writer: { agentId, sessionId } });
}

export async function rawApp(url: string, id = 'raw-app', query = '', options?: ClientOptions) {
  const peer = new RawPeer(`${url}/?appWorkerId=${id}${query}`, options);
  await peer.next('bridge_info');
  return peer;
}
