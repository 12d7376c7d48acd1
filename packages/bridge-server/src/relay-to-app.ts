import {
  CallFrame,
  CANCEL,
  CancelParams,
  CohabitError,
  compiled,
  excerpt,
  matches,
  MAX_NAME_LENGTH,
  quoted,
  RenewToken,
  requestIdOf,
  type AgentMessage,
  type BridgeLimits,
  type JsonObject,
  type JsonRpcCall,
} from '@cohabit/envelope-protocol';
import type { AgentSession } from './agent-session.js';
import type { ConnectedApp } from './connected-app.js';
import { explainBadFrame, nestsDeeperThan, readFrame } from './read-frame.js';
import type { TokenVerifier } from './token-verifier.js';

const FastCallFrame = compiled(CallFrame);

/** Checks a frame from an agent, stamps it, and sends it to the app that it names. */
export function relayToApp(
  agent: AgentSession,
  text: string,
  limits: BridgeLimits,
  verifier: TokenVerifier,
): void {
  const frame = readFrame(text);
  if (frame instanceof CohabitError) return agent.refuse('', null, frame);
  if (matches(FastCallFrame, frame)) {
    // Each level takes two characters, so a short frame needs no walk.
    const isTooDeep =
      text.length > 2 * limits.maxNesting && nestsDeeperThan(limits.maxNesting, frame);
    const refusal = isTooDeep ? tooDeep(limits) : forward(agent, frame, limits);
    if (refusal) agent.refuse(echoed(frame.target), frame.message.id, refusal);
  } else if (matches(RenewToken, frame)) {
    void agent.renew(frame.token, verifier);
  } else if (!isOfLaterVersion(frame)) {
    const error = new CohabitError('invalid_request', explainBadFrame(frame));
    agent.refuse(echoed(frame.target), requestIdOf(frame.message ?? frame), error);
  }
}

function forward(agent: AgentSession, frame: CallFrame, limits: BridgeLimits): CohabitError | void {
  const { message } = frame;
  if (message.method === CANCEL) return forwardCancel(agent, frame);

  const app = agent.space.resolve(agent, frame.target);
  if (app instanceof CohabitError) return app;

  const readOnly = agent.grant.readOnly || frame.readOnly;
  if (readOnly && !app.enforcesReadOnly) {
    return new CohabitError(
      'forbidden',
      `This call is read-only, and the app ${quoted(app.name)} cannot tell reads from writes. Calling it needs a token that may write.`,
    );
  }

  if (message.id !== undefined) {
    const overload = overloadOf(agent, app, limits);
    if (overload) return overload;
    message.id = app.calls.open(agent, message.id);
  }
  app.memory?.noteCaller(agent);
  app.send(stamped(agent, message, readOnly));
}

/** Reaches the agent's own calls alone, under the ids by which their apps know them. */
function forwardCancel(agent: AgentSession, { target, message }: CallFrame): CohabitError | void {
  const { id, params } = message;
  if (id !== undefined || !matches(CancelParams, params)) {
    return new CohabitError(
      'invalid_request',
      `${CANCEL} is a notification. Send it without an id of its own, with params {"id":<id of the call>}.`,
    );
  }
  // Not resolved anew: the name may have become ambiguous since the call was sent.
  for (const { app, id: callId, wireId } of agent.calls) {
    if (callId !== params.id || (app.id !== target && app.name !== target)) continue;
    app.send(stamped(agent, { ...message, params: { ...params, id: wireId } }));
  }
}

function stamped(agent: AgentSession, message: JsonRpcCall, readOnly?: boolean): AgentMessage {
  const { agentId, sessionId } = agent;
  return { type: 'agent_message', agentId, sessionId, message, readOnly: readOnly || undefined };
}

function overloadOf(
  agent: AgentSession,
  app: ConnectedApp,
  limits: BridgeLimits,
): CohabitError | void {
  if (agent.calls.size >= limits.maxCallsPerAgent) {
    return new CohabitError(
      'overloaded',
      `You have ${limits.maxCallsPerAgent} calls in flight, which is the limit. This one was not sent. Wait for some answers, then send it again.`,
    );
  }
  if (app.calls.size >= limits.maxCallsPerApp) {
    return new CohabitError(
      'overloaded',
      `The app has ${limits.maxCallsPerApp} unanswered calls, which is the limit. This one was not sent. Try again later.`,
    );
  }
}

function tooDeep({ maxNesting }: BridgeLimits): CohabitError {
  return new CohabitError(
    'too_large',
    `The frame nests more than ${maxNesting} levels deep, so it was not sent. Flatten the params.`,
    { maxNesting },
  );
}

function isOfLaterVersion({ type, target, message }: JsonObject): boolean {
  const isUnknownType = typeof type === 'string' && !matches(RenewToken.shape.type, type);
  return isUnknownType && target === undefined && message === undefined;
}

function echoed(target: unknown): string {
  return typeof target === 'string' ? excerpt(target, MAX_NAME_LENGTH) : '';
}
