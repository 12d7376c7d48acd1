import { CohabitError, messageOf, type CallContext } from '@cohabit/envelope-protocol';
import type { Hold, Target, WriteGuard } from '@cohabit/write-guard';
import type { WriteMethod } from './method.js';

export interface Write {
  name: string;
  method: WriteMethod;
  /** As the caller sent them. */
  sent: unknown;
  /** As the method's schema gave them. */
  params: unknown;
  context: CallContext;
}

/** Takes the locks of one write, or throws the error that refuses it. */
export function lock(write: Write, guard: WriteGuard, onLost: () => void): Hold {
  const { agentId, sessionId } = write.context;
  const target = targetOf(write);
  const outcome = guard.beginWrite({ agentId, sessionId, target }, onLost);
  if (!outcome.granted) {
    const { reason, message, conflict } = outcome;
    const details = conflict && {
      holder: { agentId: conflict.agentId, sessionId: conflict.sessionId },
      node: conflict.target,
    };
    throw new CohabitError(reason, message, details);
  }
  if (target !== 'all' || write.method.target === 'all' || !mentionsAll(write.sent)) return outcome;

  // The word may be a node's id, and a lock on the whole app ends with its write.
  return {
    ...outcome,
    finish(succeeded) {
      if (succeeded && outcome.isHeld())
        guard.requestWrite({ agentId, sessionId, target: ['all'] });
      outcome.finish(succeeded);
    },
  };
}

function targetOf({ name, method: { target }, params }: Write): Target {
  if (typeof target !== 'function') return target;
  try {
    const found = target(params);
    // Ids come from the caller, who must not get past the guard by sending the id "none".
    return found === 'none' ? [found] : found;
  } catch (cause) {
    if (cause instanceof CohabitError) throw cause;
    const message = `The app could not tell what ${name} would change: ${messageOf(cause)}. Nothing was changed. Check the ids in the params.`;
    throw new CohabitError('unresolvable_target', message, {}, { cause });
  }
}

function mentionsAll(value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return value === 'all';
  return Object.values(value).some(mentionsAll);
}
