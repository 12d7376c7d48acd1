import type { BridgeToApp } from '@cohabit/envelope-protocol';
import type { ConnectedApp } from './connected-app.js';
import type { Grant } from './grant.js';
import { Peer, type Dial } from './peer.js';
import type { PeerSocket } from './peer-socket.js';

/** An app that spoke this recently counts as awake, so calls in quick succession need no question. */
const AWAKE_MS = 10;

/** What an app said about itself as it dialled. */
export interface AppDial extends Dial {
  id: string;
  /** Sockets with one id are one app only when this is equal too. */
  credential: string;
  /** It drops the locks of writers that the greeting does not list, and answers no old request. */
  tracksWriters?: boolean;
  enforcesReadOnly?: boolean;
}

/** One socket of an app, and whether the app is ready there for another call. */
export class AppSocket extends Peer<BridgeToApp> {
  readonly app: ConnectedApp;
  readonly enforcesReadOnly: boolean;
  #readCalls = 0;
  #heardAt = 0;
  #isAsking = false;

  constructor(socket: PeerSocket, grant: Grant, dial: AppDial, app: ConnectedApp) {
    super(socket, grant, dial, app.space.commons);
    this.app = app;
    this.enforcesReadOnly = dial.enforcesReadOnly ?? false;
  }

  /** Whether the app has few enough calls unread that another agent's would soon be next. */
  get hasRoom(): boolean {
    const { canAsk, sentCalls } = this.pulse;
    const unread = canAsk ? sentCalls - this.#readCalls : 0;
    return unread < this.commons.limits.maxUnreadCalls && this.outbox.hasRoom;
  }

  /** A call that went into a frozen page could no longer be taken back. */
  isAwake(now: number): boolean {
    if (!this.pulse.answersHeartbeats) return true;
    return this.clock.aheadMs !== undefined && Math.abs(now - this.#heardAt) <= AWAKE_MS;
  }

  /** Has the app show that it is awake and how far it has read, unless it was asked already. */
  knock(): void {
    // A socket that is backed up tells when it has drained, and questions would only add to it.
    if (this.#isAsking || !this.outbox.hasRoom) return;
    this.#isAsking = true;
    this.pulse.ask();
  }

  /** Gives the call's number on this socket. */
  sendCall(text: string): number {
    this.sendText(text);
    return ++this.pulse.sentCalls;
  }

  /** An answer to a call shows that all calls before it were read. */
  noteRead(calls: number): void {
    if (calls > this.#readCalls) this.#readCalls = Math.min(calls, this.pulse.sentCalls);
    this.app.line.advance();
  }

  override hears(): boolean {
    const wasStalled = this.pulse.isStalled;
    if (!super.hears()) return false;
    if (this.pulse.answersHeartbeats) this.#heardAt = Date.now();
    if (wasStalled) this.app.space.reportOn(this.app, 'app_responsive');
    return true;
  }

  override drained(): void {
    super.drained();
    this.app.line.advance();
  }

  protected override hasRead(calls: number): void {
    this.#isAsking = false;
    this.noteRead(calls);
  }

  /** It stays connected and keeps its locks, since a tab may thaw and a handler may end. */
  protected override stalled(): void {
    if (this !== this.app.socket) return;
    this.app.giveUpCalls();
    this.app.space.reportOn(this.app, 'app_unresponsive');
  }

  protected override ended(reason: string): void {
    this.app.space.removeAppSocket(this, reason);
  }
}
