import {
  CohabitError,
  compiled,
  JsonRpcNotification,
  JsonRpcResponse,
  knownReasonOf,
  LooseResponse,
  matches,
  PROGRESS,
  ProgressParams,
  ReadMethods,
  Upkeep,
  wellFormed,
  type AppMessage,
  type BridgeToAgent,
  type JsonObject,
} from '@cohabit/envelope-protocol';
import type { PendingCall } from './call-table.js';
import type { AppSocket } from './app-socket.js';
import type { ConnectedApp } from './connected-app.js';
import { holderNamedIn } from './plain-apps.js';
import { explainBadUpkeep, readFrame } from './read-frame.js';
import { pausedMidCall } from './refusals.js';

const FastResponse = compiled(JsonRpcResponse);

/** Sends an answer or progress to its caller alone, and a notification to all who see the app. */
export function relayToAgents(socket: AppSocket, text: string): void {
  const { app } = socket;
  const frame = readFrame(text);
  if (frame instanceof CohabitError) return complain(socket, frame);

  if (matches(FastResponse, frame)) answer(app, frame, text);
  else if (matches(LooseResponse, frame)) answer(app, wellFormed(frame));
  else if (matches(JsonRpcNotification, frame)) notify(app, frame, text);
  else if (matches(ReadMethods, frame)) announceReads(app, frame);
  else if (matches(Upkeep, frame)) socket.keepUp(frame);
  else {
    const flaw = flawOf(frame);
    if (flaw) complain(socket, new CohabitError('invalid_request', flaw));
  }
}

/** `text` is the response as it came, if that can go on unchanged. */
function answer(app: ConnectedApp, response: JsonRpcResponse, text?: string): void {
  if (response.id === null) return;
  const call = app.calls.findSent(response.id);
  if (!call) return void app.memory?.unansweredIds.delete(response.id);
  app.calls.close(call);
  deliver(call, response, text);
  app.record(call.note, response.error ? knownReasonOf(response.error) : 'ok');
  call.socket?.noteRead(call.number);
}

function deliver(call: PendingCall, response: JsonRpcResponse, text?: string): void {
  const { app, caller } = call;
  if (!caller) return;

  const holder = app.memory && response.error && holderNamedIn(response.error);
  if (holder && !app.space.agents.has(holder.sessionId)) {
    // A Bridge that crashed never told the app that this writer left.
    app.send({ type: 'agent_disconnected', ...holder });
    const message = `The write was denied for a lock of a writer that has left. That lock is now free: send the write again.`;
    return app.calls.refuse(call, new CohabitError('conflict', message, { holder }));
  }
  if (caller.isPaused && response.error && knownReasonOf(response.error) === 'cancelled')
    return app.calls.refuse(call, pausedMidCall(CohabitError.fromJsonRpc(response.error)));

  if (text !== undefined && call.id === call.wireId) return caller.sendText(app.wrap(text));
  if (!sendAnew(call, { ...response, id: call.id })) {
    const message =
      'The call ran, but its result nests too deeply to relay. Ask for a smaller part.';
    app.calls.refuse(call, new CohabitError('too_large', message));
  }
}

function notify(app: ConnectedApp, notification: JsonRpcNotification, text: string): void {
  const { method, params } = notification;
  if (method === PROGRESS) {
    if (!matches(ProgressParams, params)) return;
    const call = app.calls.findSent(params.id);
    if (call) sendAnew(call, { ...notification, params: { ...params, id: call.id } });
    return;
  }
  const frameText = app.wrap(text);
  app.replay.note(notification, frameText);
  app.space.tellWhoSees(app, frameText);
}

function announceReads(app: ConnectedApp, { names }: ReadMethods): void {
  const frame: BridgeToAgent = { type: 'read_methods', appWorkerId: app.id, names };
  const frameText = JSON.stringify(frame);
  app.replay.keep(frame.type, frameText);
  app.space.tellWhoSees(app, frameText);
}

/** False when the message nests so deeply that serialising it overflows the stack. */
function sendAnew({ caller, app }: PendingCall, message: AppMessage['message']): boolean {
  try {
    caller?.send({ type: 'app_message', appWorkerId: app.id, message });
    return true;
  } catch (error) {
    if (error instanceof RangeError) return false;
    throw error;
  }
}

/** The rest is ignored: frames of a later version, and Neo.mjs's answers to notifications. */
function flawOf(frame: JsonObject): string | undefined {
  if (!('method' in frame)) return explainBadUpkeep(frame);
  return 'An app sends only responses, and notifications: a "method" string and no "id".';
}

/** Never a bare JSON-RPC error, which an app would take for a call that no one stamped. */
function complain(socket: AppSocket, error: CohabitError): void {
  socket.send({ type: 'protocol_error', error: error.toJsonRpc() });
}
