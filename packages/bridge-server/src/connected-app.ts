import {
  CANCEL,
  outcomeUnknown,
  type AppInfo,
  type BridgeToApp,
  type CancelParams,
  type CohabitError,
} from '@cohabit/envelope-protocol';
import { AppReplay } from './app-replay.js';
import type { AppDial, AppSocket } from './app-socket.js';
import { CallLine } from './call-line.js';
import { CallTable, type PendingCall } from './call-table.js';
import type { Grant } from './grant.js';
import type { AppMemory } from './plain-apps.js';
import type { CallNote } from './records/records.js';
import { cancelledInLine, unresponsive, unresponsiveWithCall } from './refusals.js';
import type { Space } from './space.js';
import { spliced, startOf } from './splice.js';

/** One app, on one socket or several. Neo.mjs opens four after a drop. */
export class ConnectedApp implements AppInfo {
  readonly id: string;
  readonly name: string;
  readonly nameIsFromToken: boolean;
  readonly credential: string;
  readonly space: Space;
  readonly connectedAt: number = Date.now();
  /** Oldest first. */
  readonly sockets: AppSocket[] = [];
  readonly calls: CallTable = new CallTable(this);
  readonly line: CallLine = new CallLine(this);
  readonly replay: AppReplay;
  /** Only for an app that does not track writers itself. */
  readonly memory: AppMemory | undefined;
  readonly #frameStart: string;

  constructor(dial: AppDial, grant: Grant, space: Space, memory: AppMemory | undefined) {
    this.id = dial.id;
    this.name = grant.subject;
    this.nameIsFromToken = grant.expiresAt !== undefined;
    this.credential = dial.credential;
    this.space = space;
    this.replay = new AppReplay(space.commons.limits.maxCachedBytesPerApp);
    this.memory = memory;
    this.#frameStart = startOf({ type: 'app_message', appWorkerId: this.id });
  }

  /** The one that it is sent to on. */
  get socket(): AppSocket | undefined {
    return this.sockets.at(-1);
  }

  send(frame: BridgeToApp): void {
    this.socket?.send(frame);
  }

  /** An `app_message` around the app's own text, which must have parsed as JSON. */
  wrap(messageText: string): string {
    return spliced(this.#frameStart, messageText);
  }

  record(note: CallNote, outcome: string): void {
    this.space.commons.records.call(note, this, outcome);
  }

  /** The app hears of it once, however often the caller asks. */
  cancel(call: PendingCall): void {
    if (call.waiting) return this.line.refuse(call.waiting, cancelledInLine());
    if (call.isCancelled || !call.caller) return;
    call.isCancelled = true;
    const params: CancelParams = { id: call.wireId };
    const message = { jsonrpc: '2.0', method: CANCEL, params } as const;
    this.send({ type: 'agent_message', ...call.caller.writer, message });
  }

  /** Answers every call in the stead of an app that is still there, and has stalled. */
  giveUpCalls(): void {
    this.line.refuseAll(unresponsive(this));
    const error = unresponsiveWithCall(this);
    for (const call of this.calls.sent()) {
      this.cancel(call);
      this.calls.refuse(call, error);
    }
    this.space.reportOn(this, 'app_unresponsive');
  }

  /** Answers every call, when the app no longer can. */
  abandonCalls(cause: string, forUnsent: CohabitError): void {
    this.calls.abandon(outcomeUnknown(cause));
    this.line.refuseAll(forUnsent);
  }
}
