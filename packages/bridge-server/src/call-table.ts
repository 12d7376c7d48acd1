import { outcomeUnknown, type RequestId } from '@cohabit/envelope-protocol';
import type { AgentSession } from './agent-session.js';
import type { AppSocket, ConnectedApp } from './connected-app.js';

export interface PendingCall {
  readonly app: ConnectedApp;
  /** The one that carried it. */
  readonly socket: AppSocket | undefined;
  readonly caller: AgentSession;
  /** As the caller sent it. */
  readonly id: RequestId;
  /** As the app knows it. */
  readonly wireId: RequestId;
}

/**
 * The calls that one app has not answered. An id stays taken until the answer comes, even after
 * its caller has left, so that a late answer can never reach someone else.
 */
export class CallTable {
  readonly #calls = new Map<RequestId, PendingCall>();
  readonly #app: ConnectedApp;
  #swaps = 0;

  constructor(app: ConnectedApp) {
    this.#app = app;
  }

  get size(): number {
    return this.#calls.size;
  }

  /** Returns the id to send to the app. */
  open(caller: AgentSession, id: RequestId): RequestId {
    let wireId = id;
    while (this.#calls.has(wireId) || this.#app.memory?.unansweredIds.has(wireId)) {
      wireId = `cohabit-${++this.#swaps}`;
    }
    const call: PendingCall = {
      app: this.#app,
      socket: this.#app.sockets.at(-1),
      caller,
      id,
      wireId,
    };
    this.#calls.set(wireId, call);
    caller.calls.add(call);
    return wireId;
  }

  find(wireId: RequestId): PendingCall | undefined {
    return this.#calls.get(wireId);
  }

  close(call: PendingCall): void {
    this.#calls.delete(call.wireId);
    call.caller.calls.delete(call);
  }

  /** Answers with `outcome_unknown` every call, or those that one socket carried. */
  abandon(cause: string, socket?: AppSocket): void {
    const error = outcomeUnknown(cause);
    for (const call of this.#calls.values()) {
      if (socket && call.socket !== socket) continue;
      this.close(call);
      this.#app.memory?.noteUnanswered(call.wireId);
      call.caller.refuse(this.#app.id, call.id, error);
    }
  }
}
