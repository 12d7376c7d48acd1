import { isJsonObject, type JsonRpcNotification } from '@cohabit/envelope-protocol';
import { weightOf } from './outbox.js';

/** What an app announced earlier that an agent who joins later still needs to know. */
export class AppReplay {
  readonly #maxBytes: number;
  readonly #frames = new Map<string, string>();
  #bytes = 0;

  constructor(maxBytes: number) {
    this.#maxBytes = maxBytes;
  }

  /** Keeps the frames with which a Neo.mjs app describes itself and its windows. */
  note({ method, params }: JsonRpcNotification, frameText: string): void {
    if (method === 'register') return this.keep(method, frameText);
    const windowId = isJsonObject(params) ? params.windowId : undefined;
    if (typeof windowId !== 'string' && typeof windowId !== 'number') return;
    if (method === 'window_connected') this.keep(`window ${windowId}`, frameText);
    if (method === 'window_disconnected') this.#forget(`window ${windowId}`);
  }

  /** One that does not fit still outdates the last on its topic. */
  keep(topic: string, frameText: string): void {
    const old = this.#frames.get(topic);
    const bytes = this.#bytes + weightOf(frameText) - (old ? weightOf(old) : 0);
    if (bytes > this.#maxBytes) return this.#forget(topic);
    this.#frames.set(topic, frameText);
    this.#bytes = bytes;
  }

  frameTexts(): Iterable<string> {
    return this.#frames.values();
  }

  #forget(topic: string): void {
    const old = this.#frames.get(topic);
    if (old) this.#bytes -= weightOf(old);
    this.#frames.delete(topic);
  }
}
