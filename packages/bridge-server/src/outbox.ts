import type { BridgeLimits } from './limits.js';
import type { PeerSocket } from './peer-socket.js';

/** What keeping a frame costs besides its text, so that tiny ones are bounded too. */
const FRAME_OVERHEAD_BYTES = 64;

export function weightOf(text: string): number {
  return Buffer.byteLength(text) + FRAME_OVERHEAD_BYTES;
}

/** Keeps what waits in outboxes within its limits, at the cost of the fullest. */
export class Backlog {
  readonly #limits: BridgeLimits;
  readonly #bytesByOutbox = new Map<Outbox, number>();
  #bytes = 0;

  constructor(limits: BridgeLimits) {
    this.#limits = limits;
  }

  get bytes(): number {
    return this.#bytes;
  }

  add(outbox: Outbox, bytes: number): void {
    const own = (this.#bytesByOutbox.get(outbox) ?? 0) + bytes;
    this.#bytes += bytes;
    if (own === 0) this.#bytesByOutbox.delete(outbox);
    else this.#bytesByOutbox.set(outbox, own);

    if (own > this.#limits.maxUnsentBytes) outbox.overflow();
    while (this.#bytes > this.#limits.maxUnsentBytesInAll) {
      const [fullest] = [...this.#bytesByOutbox].reduce((a, b) => (b[1] > a[1] ? b : a));
      fullest.overflow();
    }
  }

  forget(outbox: Outbox): void {
    this.#bytes -= this.#bytesByOutbox.get(outbox) ?? 0;
    this.#bytesByOutbox.delete(outbox);
  }
}

/** The frames that a socket has no room for yet. Here they can be counted, and dropped. */
export class Outbox {
  readonly #socket: PeerSocket;
  readonly #backlog: Backlog;
  readonly #onOverflow: () => void;
  /** Undefined once it is closed. */
  #frames: string[] | undefined = [];

  constructor(socket: PeerSocket, backlog: Backlog, onOverflow: () => void) {
    this.#socket = socket;
    this.#backlog = backlog;
    this.#onOverflow = onOverflow;
  }

  /** Whether a frame would go out at once. */
  get hasRoom(): boolean {
    return this.#frames?.length === 0 && !this.#socket.isBackedUp?.();
  }

  send(text: string): void {
    if (this.hasRoom) this.#socket.send(text);
    else if (this.#frames?.push(text)) this.#backlog.add(this, weightOf(text));
  }

  flush(): void {
    let [count, bytes] = [0, 0];
    for (const text of this.#frames ?? []) {
      if (this.#socket.isBackedUp?.()) break;
      this.#socket.send(text);
      count++;
      bytes += weightOf(text);
    }
    if (count === 0) return;
    this.#frames?.splice(0, count);
    this.#backlog.add(this, -bytes);
  }

  overflow(): void {
    this.close();
    // Later, since this may be in the middle of routing.
    queueMicrotask(this.#onOverflow);
  }

  close(): void {
    this.#frames = undefined;
    this.#backlog.forget(this);
  }
}
