import type { IncomingMessage } from 'node:http';
import {
  CLOSE_REFUSED,
  DEFAULT_HOST,
  DEFAULT_PORT,
  FEATURES,
  messageOf,
  PROTOCOL_VERSION,
  type BridgeInfo,
  type BridgeLimits,
} from '@cohabit/envelope-protocol';
import { admit, type Admitted } from './admission.js';
import { AgentSession } from './agent-session.js';
import { AppSocket, ConnectedApp, type AppDial } from './connected-app.js';
import type { BridgeEvent } from './events.js';
import { DEFAULT_SPACE, type Grant } from './grant.js';
import { HttpMounts, type HttpServer } from './http-mounts.js';
import { LocalMode } from './local-mode.js';
import { checkBridgeOptions, checkListenOptions, heartbeatOf, limitsOf } from './options.js';
import type { AttachOptions, BridgeOptions, ListenOptions } from './options.js';
import type { PeerSocket } from './peer.js';
import { AppMemories } from './plain-apps.js';
import { relayToAgents } from './relay-to-agents.js';
import { relayToApp } from './relay-to-app.js';
import { Space } from './space.js';
import { TokenVerifier } from './token-verifier.js';
import { WebSocketDoor, type Decide, type Listener } from './websocket-door.js';

/** The authority on who is calling: it admits peers, stamps each call, and routes it. */
export class Bridge {
  readonly #limits: BridgeLimits;
  readonly #verifier: TokenVerifier;
  readonly #localMode: LocalMode | undefined;
  readonly #onEvent: BridgeOptions['onEvent'];
  readonly #program: BridgeOptions['program'];
  readonly #door: WebSocketDoor;
  readonly #mounts: HttpMounts;
  readonly #spaces = new Map<string, Space>();
  readonly #memories = new AppMemories();
  readonly #startedAt = performance.now();
  #closing: Promise<void> | undefined;

  constructor(options: BridgeOptions) {
    checkBridgeOptions(options);
    this.#limits = limitsOf(options);
    this.#verifier = new TokenVerifier([options.publicKey ?? []].flat());
    this.#localMode = options.localMode ? new LocalMode(options.allowedOrigins ?? []) : undefined;
    this.#onEvent = options.onEvent;
    this.#program = options.program;
    this.#door = new WebSocketDoor((request) => this.#decide(request), {
      maxFrameBytes: this.#limits.maxFrameBytes,
      heartbeatMs: heartbeatOf(options),
    });
    this.#mounts = new HttpMounts((...upgrade) => void this.#door.handleUpgrade(...upgrade));
  }

  /** Opens a listener of its own, on loopback unless `host` says otherwise. */
  async listen(options: ListenOptions = {}): Promise<{ url: string; port: number }> {
    checkListenOptions(options);
    const { port = DEFAULT_PORT, host } = options;
    this.#assertOpen();
    const bound = await this.#mounts.listen(port, host || DEFAULT_HOST);
    // `localhost` may resolve to either address. Not every machine has the second.
    if (!host) await this.#mounts.listen(bound.port, '::1').catch(() => undefined);
    // A `close` that came meanwhile did not find these listeners.
    if (this.#closing) await this.#mounts.close();
    this.#assertOpen();
    return bound;
  }

  /** Takes the WebSocket upgrades for one path of an existing server. */
  attach(server: HttpServer, { path = '/' }: AttachOptions = {}): void {
    this.#assertOpen();
    this.#mounts.attach(server, path);
  }

  /** Starts a writer on a socket whose grant is already verified, and mints its `sessionId`. */
  registerAgent(socket: PeerSocket, grant: Grant): AgentSession {
    const agent = new AgentSession(socket, grant, this.#spaceOf(grant));
    const uptimeMs = Math.round(performance.now() - this.#startedAt);
    const program = this.#program && { ...this.#program, uptimeMs };
    agent.send({ ...this.#greeting(agent), ...agent.writer, program });
    agent.space.addAgent(agent);
    return agent;
  }

  /** Closes the socket, and returns undefined, when the id belongs to another credential. */
  registerApp(socket: PeerSocket, grant: Grant, dial: AppDial): AppSocket | undefined {
    const holder = this.#spaceOf(grant).apps.get(dial.id);
    if (holder && holder.credential !== dial.credential) {
      const reason =
        'Another app is connected under this appWorkerId. Dial with an id of your own.';
      this.#report({ type: 'refused', reason });
      socket.close(CLOSE_REFUSED, reason);
      return undefined;
    }
    // Such an app dials again only when its socket is dead, and will answer nothing sent there.
    if (dial.tracksWriters) holder?.sockets[0]?.end(1000, 'The app reconnected.');

    const space = this.#spaceOf(grant);
    const memory = dial.tracksWriters
      ? undefined
      : this.#memories.recall(space.name, dial.id, grant.subject);
    const app = space.apps.get(dial.id) ?? new ConnectedApp(dial, grant, space, memory);
    const appSocket = new AppSocket(socket, grant, dial, app);
    const writers = space.agentsWhoSee(app).map((agent) => agent.writer);
    appSocket.send({ ...this.#greeting(appSocket), writers });
    space.addAppSocket(appSocket);
    return appSocket;
  }

  /** Forwards one frame of an agent as `agent_message`, under that agent's stamp. */
  handleAgentMessage(agent: AgentSession, text: string): void {
    if (agent.mayStillSpeak()) relayToApp(agent, text, this.#limits, this.#verifier);
  }

  /** Wraps one frame of an app as `app_message`, for those whom it concerns. */
  handleAppMessage(socket: AppSocket, text: string): void {
    if (socket.mayStillSpeak()) relayToAgents(socket, text, this.#verifier);
  }

  /** Ends every connection. A server given to `attach` stays open. */
  close(): Promise<void> {
    this.#closing ??= this.#shutDown();
    return this.#closing;
  }

  async #shutDown(): Promise<void> {
    for (const space of Array.from(this.#spaces.values())) space.close();
    await Promise.all([this.#mounts.close(), this.#door.close()]);
  }

  async #decide(request: IncomingMessage): ReturnType<Decide> {
    try {
      const admitted = await admit(request, this.#verifier, this.#localMode);
      return (socket) => this.#register(socket, admitted);
    } catch (refusal) {
      const reason = messageOf(refusal);
      this.#report({ type: 'refused', reason });
      return reason;
    }
  }

  #register(socket: PeerSocket, admitted: Admitted): Listener | undefined {
    if (admitted.as === 'agent') {
      const agent = this.registerAgent(socket, admitted.grant);
      return {
        onText: (text) => this.handleAgentMessage(agent, text),
        onClose: (reason) => agent.end(1000, reason),
      };
    }
    const app = this.registerApp(socket, admitted.grant, admitted.dial);
    return (
      app && {
        onText: (text) => this.handleAppMessage(app, text),
        onClose: (reason) => app.end(1000, reason),
      }
    );
  }

  #greeting({ expiresInMs }: AgentSession | AppSocket): BridgeInfo {
    return {
      type: 'bridge_info',
      protocolVersion: PROTOCOL_VERSION,
      features: Object.values(FEATURES),
      maxFrameBytes: this.#limits.maxFrameBytes,
      expiresInMs,
    };
  }

  #spaceOf({ space: name = DEFAULT_SPACE }: Grant): Space {
    const known = this.#spaces.get(name);
    if (known) return known;
    const space: Space = new Space(name, (event) => {
      if (space.isEmpty) this.#spaces.delete(name);
      this.#report(event);
    });
    this.#spaces.set(name, space);
    return space;
  }

  /** Later, so that a listener that throws or calls back finds no routing half done. */
  #report(event: BridgeEvent): void {
    const onEvent = this.#onEvent;
    if (onEvent) queueMicrotask(() => onEvent(event));
  }

  #assertOpen(): void {
    if (this.#closing) throw new Error('This Bridge is closed. Make a new one.');
  }
}
