import {
  keepNewest,
  type JsonRpcError,
  type RequestId,
  type Writer,
} from '@cohabit/envelope-protocol';

const MAX_WRITERS = 1024;
const MAX_UNANSWERED_IDS = 1024;

/**
 * What the Bridge remembers across the connections of a plain app, such as Neo.mjs. That kind
 * frees locks only when told, and may answer a request from before it reconnected.
 */
export class AppMemory {
  /** Agent ids by session: all who called it, and so may hold a lock there. */
  readonly #callers = new Map<string, string>();
  readonly unansweredIds = new Set<RequestId>();

  noteCaller({ agentId, sessionId }: Writer): void {
    this.#callers.set(sessionId, agentId);
    keepNewest(this.#callers, MAX_WRITERS);
  }

  noteUnanswered(id: RequestId): void {
    this.unansweredIds.add(id);
    keepNewest(this.unansweredIds, MAX_UNANSWERED_IDS);
  }

  callers(): Writer[] {
    return Array.from(this.#callers, ([sessionId, agentId]) => ({ agentId, sessionId }));
  }
}

export class AppMemories {
  readonly #memories = new Map<string, AppMemory>();
  readonly #maxApps: number;

  constructor(maxApps: number) {
    this.#maxApps = maxApps;
  }

  /** Not by credential, since an app may return with a fresh token. */
  recall(space: string, appId: string, appName: string): AppMemory {
    const key = JSON.stringify([space, appId, appName]);
    const memory = this.#memories.get(key) ?? new AppMemory();
    this.#memories.delete(key);
    this.#memories.set(key, memory);
    keepNewest(this.#memories, this.#maxApps);
    return memory;
  }
}

/** The writer that a Neo.mjs app names when it denies a write. */
export function holderNamedIn({ message }: JsonRpcError): Writer | undefined {
  const [, agentId, sessionId] =
    /conflict \(held by (.{1,256}) \/ ([\da-f-]{36})\)$/.exec(message.slice(-400)) ?? [];
  return agentId && sessionId ? { agentId, sessionId } : undefined;
}
