import {
  CLOSE_REFUSED,
  CohabitError,
  DEFAULT_MAX_FRAME_BYTES,
  FEATURES,
  isJsonObject,
  LinkFrame,
  matches,
  messageOf,
  type BridgeInfo,
  type Upkeep,
} from '@cohabit/envelope-protocol';
import { openSocket } from '#platform';
import { fetchToken, type TokenSource } from './dialling.js';
import { jsonText } from './json-text.js';
import { Liveness } from './liveness.js';
import type { Socket } from './platform.js';
import { TokenRenewal } from './token-renewal.js';

export const DIAL_TIMEOUT_MS = 10_000;
export const UNANSWERED = 'it did not answer';
/** The Bridge of Neo.mjs never greets an app, so silence on an open socket also means "admitted". */
const GREETING_GRACE_MS = 250;

const LINK_FRAME_TYPES = new Set<unknown>(
  LinkFrame.def.options.flatMap((option) => option.shape.type.def.values),
);

export interface Ending {
  /** Also with `wasAdmitted`, when the refusal took longer than the grace. */
  wasRefused: boolean;
  wasAdmitted: boolean;
  code: number;
  reason: string;
}

export interface ConnectionEvents {
  onAdmitted(): void;
  onFrame(frame: unknown): void;
  onError(error: CohabitError): void;
  onEnd(ending: Ending): void;
}

/** One socket to the Bridge. What is sent after it ends goes nowhere, never to its successor. */
export class Connection<Outgoing> {
  /** Undefined on a Bridge that does not greet. */
  info: BridgeInfo | undefined;
  /** Undefined on a Bridge that sends no heartbeats. */
  liveness: Liveness | undefined;
  /** Resolves when the socket is gone. */
  readonly closed: Promise<void>;

  readonly #events: ConnectionEvents;
  readonly #socket: Socket;
  readonly #renewal: TokenRenewal | undefined;
  #state: 'dialling' | 'admitted' | 'ended' = 'dialling';
  #hasHeard = false;
  readonly #dialledAt: number;
  #diallingTimer: ReturnType<typeof setTimeout>;

  constructor(
    url: URL,
    token: { current: string | undefined; source: TokenSource | undefined; askedAt: number },
    events: ConnectionEvents,
  ) {
    this.#events = events;
    this.#dialledAt = token.askedAt;
    if (typeof token.source === 'function') {
      this.#renewal = new TokenRenewal(() => void this.#renew(token.source));
    }
    let markClosed: () => void;
    this.closed = new Promise((resolve) => (markClosed = resolve));
    this.#socket = openSocket(url, token.current, {
      onOpen: () => {
        // Every Bridge greets an agent.
        if (url.searchParams.get('role') === 'agent') return;
        clearTimeout(this.#diallingTimer);
        this.#diallingTimer = setTimeout(() => {
          if (this.#socket.isOpen()) this.#admit();
        }, GREETING_GRACE_MS);
      },
      onBytes: () => this.#heard(),
      onText: (text) => {
        this.#receive(text);
        this.#heard();
      },
      onClose: (code, reason) => {
        markClosed();
        this.#end(code, reason);
      },
    });
    this.#diallingTimer = setTimeout(() => this.close(UNANSWERED), DIAL_TIMEOUT_MS);
  }

  /** Whether the Bridge knows more than the frames of Neo.mjs. */
  get isCohabit(): boolean {
    return this.info?.features.includes(FEATURES.cohabit) ?? false;
  }

  /** Throws, with nothing sent, for a frame that is not JSON or that would cost us the socket. */
  send(frame: Outgoing | Upkeep): void {
    if (this.#state !== 'admitted') return;
    const text = jsonText(frame);
    const maxBytes = this.info?.maxFrameBytes ?? DEFAULT_MAX_FRAME_BYTES;
    // No UTF-16 unit takes more than three bytes, so most frames need no counting.
    if (text.length * 3 > maxBytes && new TextEncoder().encode(text).length > maxBytes) {
      throw new CohabitError('too_large', `it is over the Bridge's limit of ${maxBytes} bytes`, {
        maxBytes,
      });
    }
    this.liveness?.spoke(Date.now());
    this.#socket.send(text);
  }

  /** For a frame whose failure no caller could be told of. */
  trySend(frame: Outgoing | Upkeep): boolean {
    try {
      this.send(frame);
      return true;
    } catch {
      return false;
    }
  }

  /** Sends what is queued now, though the caller goes on without yielding. */
  flush(): void {
    this.#socket.mailroom?.flush();
  }

  close(reason = 'closed by this client'): void {
    this.flush();
    this.#socket.close();
    this.#end(1000, reason);
  }

  #receive(text: string): void {
    if (this.#state === 'ended') return;
    this.#hasHeard = true;
    let frame: unknown;
    try {
      frame = JSON.parse(text);
    } catch {
      return;
    }
    if (isJsonObject(frame) && LINK_FRAME_TYPES.has(frame.type)) {
      if (matches(LinkFrame, frame)) this.#handle(frame);
      return;
    }
    this.#admit();
    this.#events.onFrame(frame);
  }

  #heard(): void {
    if (this.liveness?.heard()) this.#sendAtOnce({ type: 'alive' });
  }

  /** A long handler may come next. */
  #sendAtOnce(frame: Upkeep): void {
    this.trySend(frame);
    this.flush();
  }

  #handle(frame: LinkFrame): void {
    if (frame.type === 'heartbeat') {
      const { type, sentAt, sentCalls } = frame;
      return this.#sendAtOnce({ type, sentAt, sentCalls, now: Date.now() });
    }
    if (frame.type === 'renewal_refused' || frame.type === 'protocol_error') {
      return this.#events.onError(CohabitError.fromJsonRpc(frame.error));
    }
    if (frame.expiresInMs !== undefined) this.#renewal?.expiresIn(frame.expiresInMs);
    if (frame.type === 'bridge_info' && !this.info) {
      this.info = frame;
      if (this.#socket.mailroom) this.#socket.mailroom.maxBytes = frame.maxBatchBytes ?? 0;
      const onDead = (): void => this.close('the Bridge stopped sending heartbeats');
      this.liveness = frame.heartbeat && new Liveness(frame.heartbeat, onDead);
      // Also when the grace ran out first: the client must still hear what the greeting says.
      this.#state = 'dialling';
      this.#admit();
    }
  }

  #admit(): void {
    if (this.#state !== 'dialling') return;
    clearTimeout(this.#diallingTimer);
    this.#state = 'admitted';
    this.#events.onAdmitted();
  }

  async #renew(source: TokenSource | undefined): Promise<void> {
    try {
      const token = await fetchToken(source);
      if (token) this.send({ type: 'renew_token', token });
    } catch (cause) {
      const message = `Could not fetch a new token: ${messageOf(cause)}`;
      this.#events.onError(new CohabitError('forbidden', message, {}, { cause }));
    }
  }

  #end(code: number, reason: string): void {
    clearTimeout(this.#diallingTimer);
    if (this.#state === 'ended') return;
    const wasAdmitted = this.#state === 'admitted';
    this.#state = 'ended';
    this.#renewal?.stop();
    this.liveness?.stop();
    const wasHeard = wasAdmitted && this.#hasHeard;
    // A token that ran out while this machine slept is no reason to stop for good.
    const isFresh = Date.now() - this.#dialledAt < 2 * DIAL_TIMEOUT_MS;
    const wasRefused = code === CLOSE_REFUSED && !wasHeard && isFresh;
    this.#events.onEnd({ wasRefused, wasAdmitted, code, reason });
  }
}
