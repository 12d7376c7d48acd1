import {
  CLOSE_REFUSED,
  CohabitError,
  MAX_TIMER_MS,
  messageOf,
  type LinkFrame,
} from '@cohabit/envelope-protocol';
import { grantsTheSame, Refusal, type Grant } from './grant.js';
import { TOKEN_EXPIRED, type TokenVerifier } from './token-verifier.js';

/** All that the Bridge needs of a socket. */
export interface PeerSocket {
  send(text: string): void;
  close(code: number, reason: string): void;
}

/** An admitted connection. It lasts as long as its socket and its token both do. */
export class Peer<Frame> {
  readonly grant: Grant;
  #link: { socket: PeerSocket; onEnd: (reason: string) => void } | undefined;
  #expiresAt: number | undefined;
  #expiryTimer: NodeJS.Timeout | undefined;
  #isRenewing = false;

  constructor(socket: PeerSocket, grant: Grant, onEnd: (reason: string) => void) {
    this.grant = grant;
    this.#link = { socket, onEnd };
    this.#expiresAt = grant.expiresAt;
    this.#watchExpiry();
  }

  get expiresInMs(): number | undefined {
    return this.#expiresAt === undefined ? undefined : this.#expiresAt - Date.now();
  }

  /** Asked for every frame, because timers stand still while a machine sleeps. */
  mayStillSpeak(): boolean {
    if ((this.expiresInMs ?? 1) <= 0) this.end(CLOSE_REFUSED, TOKEN_EXPIRED);
    return this.#link !== undefined;
  }

  send(frame: Frame | LinkFrame): void {
    this.#link?.socket.send(JSON.stringify(frame));
  }

  sendText(text: string): void {
    this.#link?.socket.send(text);
  }

  /** Takes effect at once, without waiting for the peer to agree. A repeat is harmless. */
  end(code = 1000, reason = 'The connection closed.'): void {
    const link = this.#link;
    if (!link) return;
    this.#link = undefined;
    clearTimeout(this.#expiryTimer);
    link.socket.close(code, reason);
    link.onEnd(reason);
  }

  /** A refusal leaves the connection to its old token. */
  async renew(token: string, verifier: TokenVerifier): Promise<void> {
    if (this.#isRenewing) return;
    this.#isRenewing = true;
    try {
      const grant = await verifier.verify(token);
      if (this.#expiresAt === undefined || !grantsTheSame(grant, this.grant)) {
        throw new Refusal(
          'A renewal cannot change identity or scope. Connect anew with that token.',
        );
      }
      if (!this.mayStillSpeak()) return;
      this.#expiresAt = Math.max(this.#expiresAt, grant.expiresAt ?? 0);
      this.#watchExpiry();
      this.send({ type: 'token_renewed', expiresInMs: this.#expiresAt - Date.now() });
    } catch (refusal) {
      const error = new CohabitError('forbidden', messageOf(refusal)).toJsonRpc();
      this.send({ type: 'renewal_refused', error });
    } finally {
      this.#isRenewing = false;
    }
  }

  #watchExpiry(): void {
    clearTimeout(this.#expiryTimer);
    const { expiresInMs } = this;
    if (expiresInMs === undefined) return;
    const check = (): void => {
      if (this.mayStillSpeak()) this.#watchExpiry();
    };
    this.#expiryTimer = setTimeout(check, Math.max(1, Math.min(expiresInMs, MAX_TIMER_MS))).unref();
  }
}
