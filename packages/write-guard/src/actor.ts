import type { CallContext, Writer } from '@cohabit/envelope-protocol';

/** A writer, with a key that equals another's only when both ids do. */
export interface Actor extends Writer {
  readonly key: string;
  readonly label?: string;
}

/** A writer's ids as they arrived. Without both ids, nothing is locked or released. */
export interface Identity extends Partial<CallContext> {
  /** Shown beside the agentId. It tells apart writers that share a token. */
  label?: string;
}

/** Stands for whoever uses the app directly. No Bridge mints this sessionId. */
export const PERSON: Readonly<Writer> = { agentId: 'person', sessionId: 'person' };

export const PERSON_ACTOR: Actor = { ...PERSON, key: 'person' };

/** Calls come in runs from one writer, and a fresh key would have to be hashed for each. */
let latest: Actor = PERSON_ACTOR;

/** Undefined without both ids. */
export function actorOf({ agentId, sessionId, label }: Identity): Actor | undefined {
  if (typeof agentId !== 'string' || typeof sessionId !== 'string' || !agentId || !sessionId)
    return undefined;
  if (agentId === PERSON.agentId && sessionId === PERSON.sessionId) return PERSON_ACTOR;
  if (latest.sessionId !== sessionId || latest.agentId !== agentId || latest.label !== label)
    latest = { agentId, sessionId, label, key: `${agentId.length}:${agentId}${sessionId}` };
  return latest;
}

export function writerOf({ agentId, sessionId }: Writer): Writer {
  return { agentId, sessionId };
}
