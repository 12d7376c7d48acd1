import { isJsonObject, type JsonRpcNotification } from '@cohabit/envelope-protocol';

const MAX_WINDOWS = 256;
const MAX_FRAME_LENGTH = 64 * 1024;

/** What an app announced earlier that an agent who joins later still needs to know. */
export class AppReplay {
  readMethods: string[] | undefined;
  #registration: string | undefined;
  readonly #windows = new Map<string, string>();

  /** Keeps the frames with which a Neo.mjs app describes itself and its windows. */
  note({ method, params }: JsonRpcNotification, frameText: string): void {
    if (frameText.length > MAX_FRAME_LENGTH) return;
    if (method === 'register') this.#registration = frameText;

    const windowId = isJsonObject(params) ? params.windowId : undefined;
    if (typeof windowId !== 'string' && typeof windowId !== 'number') return;
    if (method === 'window_disconnected') this.#windows.delete(String(windowId));
    if (method === 'window_connected' && this.#windows.size < MAX_WINDOWS) {
      this.#windows.set(String(windowId), frameText);
    }
  }

  frameTexts(): string[] {
    return [...(this.#registration ? [this.#registration] : []), ...this.#windows.values()];
  }
}
