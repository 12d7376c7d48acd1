import { CohabitError, messageOf, type CallContext } from '@cohabit/envelope-protocol';
import type { Hold, Target, WriteGuard } from '@cohabit/write-guard';
import type { Method, WriteMethod } from './method.js';
import type { MethodTable } from './method-table.js';
import { checkedParams } from './params.js';
import { lockLost, type RunningCall } from './running-call.js';

export interface Request {
  name: string;
  params: unknown;
  context: CallContext | null;
  call: RunningCall;
}

/**
 * Takes one call through every step: find, validate, lock, run, unlock.
 * It awaits only real promises, so that synchronous calls run at once and in their order.
 */
export async function dispatch(
  request: Request,
  methods: MethodTable,
  guard: WriteGuard,
): Promise<unknown> {
  const { name, context, call } = request;
  let succeeded = false;
  try {
    const method = methods.get(name);

    const sent = request.params ?? {};
    const validation = method.input?.['~standard'].validate(sent) ?? { value: sent };
    const params = checkedParams(
      name,
      sent,
      validation instanceof Promise ? await validation : validation,
    );
    // A writer that left during validation must not take a lock that nothing would free.
    if (call.abortedBy) throw call.abortedBy;

    call.hold = lock(method, params, request, guard);

    const returned = method.run(params, context, call);
    const result = isThenable(returned) ? await returned : returned;
    succeeded = true;
    return result;
  } catch (thrown) {
    throw failureOf(request, thrown);
  } finally {
    call.hold?.finish(succeeded);
  }
}

function lock(
  method: Method,
  params: unknown,
  request: Request,
  guard: WriteGuard,
): Hold | undefined {
  const { name, context, call } = request;
  if (method.kind === 'read' || context === null) return undefined;

  const { agentId, sessionId } = context;
  const target = targetOf(name, method, params);
  const outcome = guard.beginWrite({ agentId, sessionId, target }, () => call.abort(lockLost()));
  if (outcome.granted) return outcome;

  const { reason, message, conflict } = outcome;
  throw new CohabitError(
    reason,
    message,
    conflict && {
      holder: { agentId: conflict.agentId, sessionId: conflict.sessionId },
      node: conflict.target,
    },
  );
}

function targetOf(name: string, { target }: WriteMethod, params: unknown): Target {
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

function failureOf({ name, call }: Request, thrown: unknown): CohabitError {
  if (thrown instanceof CohabitError) return thrown;
  // What a handler throws after an abort is, as a rule, its library's word for that abort.
  return (
    call.abortedBy ??
    new CohabitError(
      'handler_failed',
      `${name} failed: ${messageOf(thrown)}`,
      {},
      { cause: thrown },
    )
  );
}

function isThenable(value: unknown): value is PromiseLike<unknown> {
  return (
    typeof value === 'object' &&
    value !== null &&
    'then' in value &&
    typeof value.then === 'function'
  );
}
