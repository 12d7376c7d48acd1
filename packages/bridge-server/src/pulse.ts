import type { Heartbeat } from '@cohabit/envelope-protocol';
import type { Commons } from './commons.js';
import type { PeerSocket } from './peer-socket.js';

/** A pong is never longer. */
const MAX_CONTROL_FRAME_BYTES = 131;

export interface PulseEvents {
  /** The socket gives no sign of life. */
  onDead(): void;
  /** The socket lives, and the program behind it does not answer: a browser pongs for a frozen page. */
  onStalled(): void;
}

/** Notices a peer that falls silent. It counts beats, not time, so our own stall is not blamed on the peer. */
export class Pulse {
  readonly answersHeartbeats: boolean;
  sentCalls = 0;
  readonly #socket: PeerSocket;
  readonly #maxMissed: number;
  readonly #patienceMs: number;
  readonly #events: PulseEvents;
  readonly #timer: NodeJS.Timeout | undefined;
  #missedBySocket = 0;
  #missedByProgram = 0;
  #askedAt = Date.now();
  /** When a long silence of our own ended, until the peer answers what we have sent since. */
  #lapsedUntil: number | undefined;

  constructor(
    socket: PeerSocket,
    answersHeartbeats: boolean,
    commons: Commons,
    events: PulseEvents,
  ) {
    this.answersHeartbeats = answersHeartbeats;
    this.#socket = socket;
    this.#maxMissed = commons.limits.maxMissedHeartbeats;
    this.#patienceMs = commons.heartbeatMs * this.#maxMissed;
    this.#events = events;
    if (this.canAsk) this.#timer = setInterval(() => this.#beat(), commons.heartbeatMs).unref();
  }

  get canAsk(): boolean {
    return this.answersHeartbeats || this.#socket.ping !== undefined;
  }

  get isStalled(): boolean {
    return this.#missedByProgram > this.#maxMissed;
  }

  /** After a stall of our own, the peer's goodbye may be right behind the frame that we are reading. */
  mayHaveHungUp(now: number): boolean {
    if (!this.answersHeartbeats) return false;
    return this.#lapsedUntil !== undefined || now - this.#askedAt >= this.#patienceMs;
  }

  heardAnswerTo(sentAt: number): void {
    if (sentAt >= (this.#lapsedUntil ?? 0)) this.#lapsedUntil = undefined;
  }

  /** Any bytes count, since an answer may be queued behind a large frame. */
  heardBytes(count: number): void {
    this.#missedBySocket = 0;
    if (count > MAX_CONTROL_FRAME_BYTES && !this.isStalled) this.#missedByProgram = 0;
  }

  heardProgram(): void {
    this.#missedByProgram = 0;
  }

  /** The answer shows that the peer has read all the calls before it. It passes the outbox. */
  ask(): void {
    const { sentCalls } = this;
    if (!this.answersHeartbeats) return this.#socket.ping?.(sentCalls);
    const sentAt = Date.now();
    // The second is for a clock that was set back.
    if (sentAt - this.#askedAt >= this.#patienceMs || sentAt < (this.#lapsedUntil ?? 0))
      this.#lapsedUntil = sentAt;
    this.#askedAt = sentAt;
    const heartbeat: Heartbeat = { type: 'heartbeat', sentAt, sentCalls };
    this.#socket.send(JSON.stringify(heartbeat));
  }

  stop(): void {
    clearInterval(this.#timer);
  }

  #beat(): void {
    if (this.#missedBySocket++ >= this.#maxMissed) return this.#events.onDead();
    this.#socket.ping?.(this.sentCalls);
    if (!this.answersHeartbeats || this.isStalled) return;
    if (this.#missedByProgram++ < this.#maxMissed) this.ask();
    else this.#events.onStalled();
  }
}
