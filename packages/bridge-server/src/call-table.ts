import type { RequestId } from '@cohabit/envelope-protocol';
import type { AgentSession } from './agent-session.js';
import type { ConnectedApp } from './connected-app.js';

export interface PendingCall {
  readonly app: ConnectedApp;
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
    const call: PendingCall = { app: this.#app, caller, id, wireId };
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

  closeAll(): PendingCall[] {
    const calls = [...this.#calls.values()];
    for (const call of calls) this.close(call);
    return calls;
  }
}
