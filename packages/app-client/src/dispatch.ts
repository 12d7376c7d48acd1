import { CohabitError, messageOf, type CallContext } from '@cohabit/envelope-protocol';
import type { WriteGuard } from '@cohabit/write-guard';
import { lock } from './lock.js';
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
 * It awaits nothing but promises, and frames come a turn apart, so calls start in their order.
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
    const params = method.input ? await checkedParams(name, method.input, sent) : sent;
    // A writer that left during validation must not take a lock that nothing would free.
    if (call.abortedBy) throw call.abortedBy;

    if (method.kind === 'write' && context !== null) {
      const write = { name, method, sent, params, context };
      call.hold = lock(write, guard, () => call.abort(lockLost()));
    }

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
