import { randomUUID } from 'node:crypto';
import type { BridgeToAgent, CohabitError, RequestId, Writer } from '@cohabit/envelope-protocol';
import type { PendingCall } from './call-table.js';
import type { Grant } from './grant.js';
import { Peer, type PeerSocket } from './peer.js';
import type { Space } from './space.js';

/** One connection of one agent: a writer. */
export class AgentSession extends Peer<BridgeToAgent> implements Writer {
  readonly agentId: string;
  readonly sessionId: string = randomUUID();
  readonly space: Space;
  readonly calls = new Set<PendingCall>();

  constructor(socket: PeerSocket, grant: Grant, space: Space) {
    super(socket, grant, (reason) => space.removeAgent(this, reason));
    this.agentId = grant.subject;
    this.space = space;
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
}
