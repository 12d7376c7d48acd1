import type { AppInfo, AppMessage, BridgeToApp } from '@cohabit/envelope-protocol';
import { AppReplay } from './app-replay.js';
import { CallTable } from './call-table.js';
import type { Grant } from './grant.js';
import { Peer, type PeerSocket } from './peer.js';
import type { AppMemory } from './plain-apps.js';
import type { Space } from './space.js';

/** What an app said about itself as it dialled. */
export interface AppDial {
  id: string;
  /** Sockets with one id are one app only when this is equal too. */
  credential: string;
  /** It drops the locks of writers that the greeting does not list, and answers no old request. */
  tracksWriters?: boolean;
  enforcesReadOnly?: boolean;
}

export class AppSocket extends Peer<BridgeToApp> {
  readonly app: ConnectedApp;
  readonly enforcesReadOnly: boolean;

  constructor(socket: PeerSocket, grant: Grant, dial: AppDial, app: ConnectedApp) {
    super(socket, grant, (reason) => app.space.removeAppSocket(this, reason));
    this.app = app;
    this.enforcesReadOnly = dial.enforcesReadOnly ?? false;
  }
}

/** One app, on one socket or several. Neo.mjs opens four after a drop. */
export class ConnectedApp implements AppInfo {
  readonly id: string;
  readonly name: string;
  readonly nameIsFromToken: boolean;
  readonly credential: string;
  readonly space: Space;
  /** Oldest first. */
  readonly sockets: AppSocket[] = [];
  readonly calls: CallTable = new CallTable(this);
  readonly replay = new AppReplay();
  /** Only for an app that does not track writers itself. */
  readonly memory: AppMemory | undefined;
  readonly #frameStart: string;

  constructor(dial: AppDial, grant: Grant, space: Space, memory: AppMemory | undefined) {
    this.id = dial.id;
    this.name = grant.subject;
    this.nameIsFromToken = grant.expiresAt !== undefined;
    this.credential = dial.credential;
    this.space = space;
    this.memory = memory;
    const empty: AppMessage = {
      type: 'app_message',
      appWorkerId: this.id,
      message: { method: '' },
    };
    this.#frameStart = JSON.stringify(empty).slice(0, -`${JSON.stringify(empty.message)}}`.length);
  }

  get enforcesReadOnly(): boolean {
    return this.sockets.at(-1)?.enforcesReadOnly ?? false;
  }

  send(frame: BridgeToApp): void {
    this.sockets.at(-1)?.send(frame);
  }

  /**
   * An `app_message` around the app's own text, which saves serialising it again. The text must
   * have parsed as JSON: being one whole value, it cannot reach the fields around it.
   */
  wrap(messageText: string): string {
    return `${this.#frameStart}${messageText}}`;
  }
}
