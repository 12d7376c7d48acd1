import {
  CallFrame,
  CANCEL,
  CancelParams,
  CohabitError,
  compiled,
  excerpt,
  matches,
  MAX_NAME_LENGTH,
  requestIdOf,
  Upkeep,
  type JsonObject,
} from '@cohabit/envelope-protocol';
import type { AgentSession } from './agent-session.js';
import type { ConnectedApp } from './connected-app.js';
import { withoutDeepParts } from './nesting.js';
import { explainBadFrame, explainBadUpkeep, readFrame } from './read-frame.js';
import { overloaded, shuttingDown, tooDeep, unresponsive } from './refusals.js';

const FastCallFrame = compiled(CallFrame);

/** A frame's target, and its message's id and method, lie within these. */
const ENVELOPE_LEVELS = 2;
/** An agent with fewer calls in flight may also use the part of an app's limits that others may not. */
const FEW_CALLS = 16;
const SHARE_FOR_BUSY_AGENTS = 3 / 4;

/** Checks a frame from an agent, and puts it in line for the app that it names. */
export function relayToApp(agent: AgentSession, text: string): void {
  const { maxNesting } = agent.commons.limits;
  // Each level takes two characters, so a short frame needs no scan.
  const isTooDeep =
    text.length > 2 * maxNesting && withoutDeepParts(text, maxNesting) !== undefined;
  const frame = readFrame((isTooDeep && withoutDeepParts(text, ENVELOPE_LEVELS)) || text);
  if (frame instanceof CohabitError) return agent.refuse('', null, frame);
  if (isTooDeep) return refuseUnread(agent, frame, tooDeep(maxNesting));
  if (matches(FastCallFrame, frame)) {
    const refusal = forward(agent, frame, text.length);
    if (refusal) agent.refuse(echoed(frame.target), frame.message.id, refusal);
  } else if (matches(Upkeep, frame)) {
    agent.keepUp(frame);
  } else {
    const flaw = explainBadUpkeep(frame) ?? (!isOfLaterVersion(frame) && explainBadFrame(frame));
    if (flaw) refuseUnread(agent, frame, new CohabitError('invalid_request', flaw));
  }
}

function forward(agent: AgentSession, frame: CallFrame, bytes: number): CohabitError | void {
  const { message } = frame;
  if (message.method === CANCEL) return forwardCancel(agent, frame);
  if (agent.commons.isDraining) return shuttingDown();

  const app = agent.space.resolve(agent, frame.target);
  if (app instanceof CohabitError) return app;

  const readOnly = agent.grant.readOnly || frame.readOnly || undefined;
  if (app.socket?.pulse.isStalled) return unresponsive(app);

  const overload = message.id !== undefined && overloadOf(agent, app, bytes);
  if (overload) return overload;
  const call = message.id === undefined ? undefined : app.calls.open(agent, message.id, bytes);
  if (call) message.id = call.wireId;
  const deadline = frame.deadline === undefined ? undefined : agent.clock.toOurs(frame.deadline);
  app.line.join({
    caller: agent,
    call,
    messageText: JSON.stringify(message),
    readOnly,
    deadline,
    timeoutMs: frame.timeoutMs,
  });
}

/** Reaches the agent's own calls alone. */
function forwardCancel(agent: AgentSession, { target, message }: CallFrame): CohabitError | void {
  const { id, params } = message;
  if (id !== undefined || !matches(CancelParams, params)) {
    return new CohabitError(
      'invalid_request',
      `${CANCEL} is a notification. Send it without an id of its own, with params {"id":<id of the call>}.`,
    );
  }
  // Not resolved anew: the name may have become ambiguous since the call was sent.
  for (const call of agent.calls) {
    const { app } = call;
    if (call.id === params.id && (app.id === target || app.name === target)) app.cancel(call);
  }
}

function overloadOf(
  agent: AgentSession,
  app: ConnectedApp,
  bytes: number,
): CohabitError | undefined {
  const { maxCallsPerAgent, maxCallsPerApp, maxCallBytesPerApp } = agent.commons.limits;
  if (agent.calls.size >= maxCallsPerAgent)
    return overloaded(
      `You have ${maxCallsPerAgent} calls in flight, which is the limit. Those that you gave up count until the app has ended them`,
    );
  const share = agent.calls.size < FEW_CALLS ? 1 : SHARE_FOR_BUSY_AGENTS;
  if (app.calls.size >= maxCallsPerApp * share)
    return overloaded(`The app has ${app.calls.size} unanswered calls, which is too many`);
  if (app.calls.size > 0 && app.calls.bytes + bytes > maxCallBytesPerApp * share)
    return overloaded(
      `The app has ${app.calls.bytes} bytes of unanswered calls, which is too much`,
    );
  return undefined;
}

function refuseUnread(agent: AgentSession, frame: JsonObject, error: CohabitError): void {
  agent.refuse(echoed(frame.target), requestIdOf(frame.message ?? frame), error);
}

function isOfLaterVersion({ type, target, message }: JsonObject): boolean {
  return typeof type === 'string' && target === undefined && message === undefined;
}

function echoed(target: unknown): string {
  return typeof target === 'string' ? excerpt(target, MAX_NAME_LENGTH) : '';
}
