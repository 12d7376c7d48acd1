import { randomUUID } from 'node:crypto';
import {
  CANCEL,
  CLOSE_DROPPED,
  type BridgeToAgent,
  type CohabitError,
  type RequestId,
  type Writer,
} from '@cohabit/envelope-protocol';
import type { PendingCall } from './call-table.js';
import type { Grant } from './grant.js';
import { Peer, SILENT, type Dial } from './peer.js';
import type { PeerSocket } from './peer-socket.js';
import type { Author } from './records/records.js';
import { expelled, paused } from './refusals.js';
import type { Space } from './space.js';
import { startOf } from './splice.js';

/** One connection of one agent: a writer. */
export class AgentSession extends Peer<BridgeToAgent> implements Writer {
  readonly agentId: string;
  readonly sessionId: string = randomUUID();
  readonly space: Space;
  readonly author: Author;
  readonly connectedAt: number = Date.now();
  /** How each of its calls starts on the way to an app. */
  readonly stamp: string;
  /** Those that it is still owed an answer to. */
  readonly calls = new Set<PendingCall>();
  /** Of its calls that wait for any app. */
  waitingBytes = 0;
  isPaused: boolean;
  /** Whether an app may be running a notification of its. */
  hasNotified = false;

  constructor(socket: PeerSocket, grant: Grant, dial: Dial, space: Space) {
    super(socket, grant, dial, space.commons);
    this.agentId = grant.subject;
    this.space = space;
    const isAdmin = grant.role === 'admin';
    this.author = { ...this.writer, space: space.name, isAdmin, label: undefined };
    this.isPaused = space.commons.pauses.has(space.name, this.agentId);
    this.stamp = startOf({ type: 'agent_message', ...this.writer, admin: isAdmin || undefined });
  }

  get writer(): Writer {
    return { agentId: this.agentId, sessionId: this.sessionId };
  }

  maySee(appName: string): boolean {
    return this.grant.apps?.includes(appName) ?? true;
  }

  /** Answers a call in the app's stead. An `id` of undefined marks a notification. */
  refuse(appWorkerId: string, id: RequestId | null | undefined, error: CohabitError): void {
    if (id === undefined) this.send({ type: 'protocol_error', error: error.toJsonRpc() });
    else this.send({ type: 'app_message', appWorkerId, message: error.toResponse(id) });
  }

  /** Refuses its calls from now on, and cancels those that an app has. */
  pause(): void {
    this.isPaused = true;
    this.#refuseWaiting(paused());
    for (const call of this.calls) call.app.cancel(call);
    const message = { jsonrpc: '2.0', method: CANCEL } as const;
    for (const app of this.hasNotified ? this.space.apps.values() : []) {
      if (!app.memory && this.maySee(app.name))
        app.send({ type: 'agent_message', ...this.writer, message });
    }
  }

  /** One that merely leaves still has its waiting notifications delivered. */
  override expel(code: number, reason: string): void {
    this.#refuseWaiting(expelled(reason));
    super.expel(code, reason);
  }

  #refuseWaiting(error: CohabitError): void {
    if (this.waitingBytes === 0) return;
    for (const app of this.space.apps.values()) app.line.refuseOf(this, error);
  }

  /** An agent in a frozen page must not keep its locks. */
  protected override stalled(): void {
    this.end(CLOSE_DROPPED, SILENT);
  }

  protected override ended(reason: string): void {
    this.space.removeAgent(this, reason);
  }
}
