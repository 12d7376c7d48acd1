import {
  CohabitError,
  compiled,
  JsonRpcNotification,
  JsonRpcResponse,
  LooseResponse,
  matches,
  PROGRESS,
  ProgressParams,
  ReadMethods,
  RenewToken,
  wellFormed,
  type AppMessage,
  type JsonObject,
} from '@cohabit/envelope-protocol';
import type { PendingCall } from './call-table.js';
import type { AppSocket, ConnectedApp } from './connected-app.js';
import { holderNamedIn } from './plain-apps.js';
import { readFrame } from './read-frame.js';
import type { TokenVerifier } from './token-verifier.js';

const FastResponse = compiled(JsonRpcResponse);

/** Sends an answer or progress to its caller alone, and a notification to all who see the app. */
export function relayToAgents(socket: AppSocket, text: string, verifier: TokenVerifier): void {
  const { app } = socket;
  const frame = readFrame(text);
  if (frame instanceof CohabitError) return complain(socket, frame);

  if (matches(FastResponse, frame)) answer(app, frame, text);
  else if (matches(LooseResponse, frame)) answer(app, wellFormed(frame));
  else if (matches(JsonRpcNotification, frame)) notify(app, frame, text);
  else if (matches(ReadMethods, frame)) announceReads(app, frame);
  else if (matches(RenewToken, frame)) void socket.renew(frame.token, verifier);
  else if (isFailedCall(frame)) {
    const message =
      'An app sends only responses, and notifications: a "method" string and no "id".';
    complain(socket, new CohabitError('invalid_request', message));
  }
}

/** `text` is the response as it came, if that can go on unchanged. */
function answer(app: ConnectedApp, response: JsonRpcResponse, text?: string): void {
  if (response.id === null) return;
  const call = app.calls.find(response.id);
  if (!call) return void app.memory?.unansweredIds.delete(response.id);
  app.calls.close(call);

  const holder = app.memory && response.error && holderNamedIn(response.error);
  if (holder && !app.space.agents.has(holder.sessionId)) {
    // A Bridge that crashed never told the app that this writer left.
    app.send({ type: 'agent_disconnected', ...holder });
    const message = `The write was denied for a lock of a writer that has left. That lock is now free: send the write again.`;
    return call.caller.refuse(app.id, call.id, new CohabitError('conflict', message, { holder }));
  }

  if (text !== undefined && call.id === call.wireId) return call.caller.sendText(app.wrap(text));
  if (!sendAnew(call, { ...response, id: call.id })) {
    const message =
      'The call ran, but its result nests too deeply to relay. Ask for a smaller part.';
    call.caller.refuse(app.id, call.id, new CohabitError('too_large', message));
  }
}

function notify(app: ConnectedApp, notification: JsonRpcNotification, text: string): void {
  const { method, params } = notification;
  if (method === PROGRESS) {
    if (!matches(ProgressParams, params)) return;
    const call = app.calls.find(params.id);
    if (call) sendAnew(call, { ...notification, params: { ...params, id: call.id } });
    return;
  }
  const frameText = app.wrap(text);
  app.replay.note(notification, frameText);
  for (const agent of app.space.agentsWhoSee(app)) agent.sendText(frameText);
}

function announceReads(app: ConnectedApp, { names }: ReadMethods): void {
  app.replay.readMethods = names;
  for (const agent of app.space.agentsWhoSee(app)) {
    agent.send({ type: 'read_methods', appWorkerId: app.id, names });
  }
}

/** False when the message nests so deeply that serialising it overflows the stack. */
function sendAnew({ caller, app }: PendingCall, message: AppMessage['message']): boolean {
  try {
    caller.send({ type: 'app_message', appWorkerId: app.id, message });
    return true;
  } catch (error) {
    if (error instanceof RangeError) return false;
    throw error;
  }
}

/** The rest is ignored: frames of a later version, and Neo.mjs's answers to notifications. */
function isFailedCall(frame: JsonObject): boolean {
  return 'method' in frame;
}

/** Never a bare JSON-RPC error, which an app would take for a call that no one stamped. */
function complain(socket: AppSocket, error: CohabitError): void {
  socket.send({ type: 'protocol_error', error: error.toJsonRpc() });
}
