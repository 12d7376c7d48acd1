import type { IncomingMessage, ServerResponse } from 'node:http';
import {
  BRIDGE,
  CLOSE_FULL,
  CLOSE_REFUSED,
  DEFAULT_HOST,
  DEFAULT_PORT,
  messageOf,
  REVOKED,
} from '@cohabit/envelope-protocol';
import { admit, type Admitted } from './admission.js';
import { AgentSession } from './agent-session.js';
import { AppSocket, type AppDial } from './app-socket.js';
import { Commons } from './commons.js';
import { ConnectedApp } from './connected-app.js';
import { DEFAULT_SPACE, Refusal, type Grant } from './grant.js';
import { Handshakes } from './handshakes.js';
import { HttpMounts, type HttpServer } from './http-mounts.js';
import { LocalMode } from './local-mode.js';
import { checkBridgeOptions, checkListenOptions } from './options.js';
import type { AttachOptions, BridgeOptions, ListenOptions } from './options.js';
import type { Dial } from './peer.js';
import type { PeerSocket } from './peer-socket.js';
import { AppMemories } from './plain-apps.js';
import { metricsText } from './records/metrics.js';
import { relayToAgents } from './relay-to-agents.js';
import { relayToApp } from './relay-to-app.js';
import { Space } from './space.js';
import { WebSocketDoor, type Decide, type Listener } from './websocket-door.js';

const DRAIN_POLL_MS = 10;

/** The authority on who is calling: it admits peers, stamps each call, and routes it. */
export class Bridge {
  readonly #commons: Commons;
  readonly #localMode: LocalMode | undefined;
  readonly #program: BridgeOptions['program'];
  readonly #handshakes: Handshakes;
  readonly #door: WebSocketDoor;
  readonly #mounts: HttpMounts;
  readonly #spaces = new Map<string, Space>();
  readonly #memories: AppMemories;
  readonly #startedAt = performance.now();
  readonly #stopFollowing: () => void;
  #closing: Promise<void> | undefined;

  constructor(options: BridgeOptions) {
    checkBridgeOptions(options);
    const { limits, records, revocations } = (this.#commons = new Commons(options));
    this.#memories = new AppMemories(limits.maxRememberedApps);
    this.#localMode = options.localMode ? new LocalMode(options.allowedOrigins ?? []) : undefined;
    this.#program = options.program;
    const handshakes = (this.#handshakes = new Handshakes(limits));
    const decide: Decide = (request) => this.#decide(request);
    this.#door = new WebSocketDoor(decide, handshakes, limits.maxFrameBytes);
    this.#mounts = new HttpMounts(
      (...upgrade) => void this.#door.handleUpgrade(...upgrade),
      handshakes,
      {
        isHealthy: () => !this.#commons.isDraining,
        metrics: () => metricsText(records.tally, this.counts()),
        console: options.consolePage,
      },
    );
    this.#stopFollowing = revocations.follow(() => {
      for (const peer of [...this.#spaces.values()].flatMap((space) => space.tokenHolders()))
        if (revocations.covers(peer.grant)) peer.expel(CLOSE_REFUSED, REVOKED);
    });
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
    if (this.#commons.isDraining) await this.#mounts.close();
    this.#assertOpen();
    return bound;
  }

  /** Takes the WebSocket upgrades for one path of an existing server. */
  attach(server: HttpServer, { path = '/' }: AttachOptions = {}): void {
    this.#assertOpen();
    this.#mounts.attach(server, path);
  }

  /** For an attached server: answers healthz, metrics and console under that path. False for any other request. */
  handleHttp(request: IncomingMessage, response: ServerResponse): boolean {
    return this.#mounts.answerAttached(request, response);
  }

  /** Starts a writer on a socket whose grant is already verified, and mints its `sessionId`. */
  registerAgent(socket: PeerSocket, grant: Grant, dial: Dial = {}): AgentSession {
    const agent = new AgentSession(socket, grant, dial, this.#spaceOf(grant));
    const uptimeMs = Math.round(performance.now() - this.#startedAt);
    const program = this.#program && { ...this.#program, uptimeMs };
    agent.greet({ ...agent.writer, program });
    agent.space.addAgent(agent);
    return agent;
  }

  /** Closes the socket, and returns undefined, when the id belongs to another credential. */
  registerApp(socket: PeerSocket, grant: Grant, dial: AppDial): AppSocket | undefined {
    if (dial.id === BRIDGE || grant.subject === BRIDGE) {
      const reason = `"${BRIDGE}" names the Bridge itself. Give the app another name or id.`;
      return this.#turnAway(socket, grant, CLOSE_REFUSED, reason);
    }
    const holder = this.#spaceOf(grant).apps.get(dial.id);
    if (holder && holder.credential !== dial.credential) {
      const reason =
        'Another app is connected under this appWorkerId. Dial with an id of your own.';
      return this.#turnAway(socket, grant, CLOSE_REFUSED, reason);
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
    appSocket.greet({ writers });
    space.addAppSocket(appSocket);
    return appSocket;
  }

  /** Forwards one frame of an agent as `agent_message`, under that agent's stamp. */
  handleAgentMessage(agent: AgentSession, text: string): void {
    if (agent.hears()) relayToApp(agent, text);
  }

  /** Wraps one frame of an app as `app_message`, for those whom it concerns. */
  handleAppMessage(socket: AppSocket, text: string): void {
    if (socket.hears()) relayToAgents(socket, text);
  }

  /** How much it keeps of each kind. */
  counts(): Record<string, number> {
    const { connections, waitingBytes, backlog } = this.#commons;
    const spaces = [...this.#spaces.values()];
    const apps = spaces.flatMap((space) => [...space.apps.values()]);
    return {
      handshakes: this.#handshakes.size,
      connections,
      spaces: spaces.length,
      agents: spaces.reduce((sum, space) => sum + space.agents.size, 0),
      apps: apps.length,
      calls: apps.reduce((sum, app) => sum + app.calls.size, 0),
      unsentBytes: waitingBytes + backlog.bytes,
    };
  }

  /** Takes no more peers or calls, gives those in flight `limits.drainMs` to end, and closes. */
  async drain(): Promise<void> {
    const { limits, backlog } = this.#commons;
    const endsAt = performance.now() + limits.drainMs;
    // At once, so that a successor can have the port.
    const unmounting = this.#stopAdmitting();
    const spaces = (): Space[] => [...this.#spaces.values()];
    const agents = (): AgentSession[] => spaces().flatMap((space) => [...space.agents.values()]);
    await whileTrue(() => backlog.bytes > 0 || spaces().some((space) => space.hasWork()), endsAt);
    // Answers may still be in the system's buffers, which a close could cut off.
    for (const agent of agents()) agent.knock();
    await whileTrue(() => agents().some((agent) => agent.isAsked), endsAt);
    await Promise.all([this.close(), unmounting]);
  }

  /** Ends every connection at once. A server given to `attach` stays open. */
  close(): Promise<void> {
    this.#closing ??= this.#shutDown();
    return this.#closing;
  }

  async #shutDown(): Promise<void> {
    this.#stopFollowing();
    for (const space of Array.from(this.#spaces.values())) space.close();
    await Promise.all([this.#stopAdmitting(), this.#door.close()]);
  }

  #stopAdmitting(): Promise<void> {
    this.#commons.isDraining = true;
    this.#handshakes.dropAll();
    return this.#mounts.close();
  }

  async #decide(request: IncomingMessage): ReturnType<Decide> {
    try {
      const admitted = await admit(request, this.#commons.verifier, this.#localMode);
      return (socket) => this.#register(socket, admitted);
    } catch (refusal) {
      const reason = messageOf(refusal);
      this.#reportRefusal(reason, refusal instanceof Refusal ? refusal.grant : undefined);
      return reason;
    }
  }

  #register(socket: PeerSocket, admitted: Admitted): Listener | undefined {
    const crowding = this.#crowding(admitted);
    if (crowding) return this.#turnAway(socket, admitted.grant, CLOSE_FULL, crowding);
    if (admitted.as === 'agent') {
      const peer = this.registerAgent(socket, admitted.grant, admitted.dial);
      return { peer, onText: (text) => this.handleAgentMessage(peer, text) };
    }
    const peer = this.registerApp(socket, admitted.grant, admitted.dial);
    return peer && { peer, onText: (text) => this.handleAppMessage(peer, text) };
  }

  /** Why there is no room for this peer, if there is none. */
  #crowding({ as, grant: { subject, space = DEFAULT_SPACE } }: Admitted): string | undefined {
    const { connections, limits, isDraining } = this.#commons;
    if (isDraining) return 'The Bridge is shutting down.';
    if (connections >= limits.maxConnections)
      return `The Bridge has its limit of ${connections} connections. Try again later, or raise maxConnections.`;
    const own = as === 'agent' ? (this.#spaces.get(space)?.sessionsOf(subject).length ?? 0) : 0;
    if (own >= limits.maxConnectionsPerAgent)
      return `This agent has its limit of ${own} connections. Close one, or raise maxConnectionsPerAgent.`;
    return undefined;
  }

  #turnAway(socket: PeerSocket, grant: Grant, code: number, reason: string): undefined {
    this.#reportRefusal(reason, grant);
    socket.close(code, reason);
    return undefined;
  }

  #spaceOf({ space: name = DEFAULT_SPACE }: Grant): Space {
    const known = this.#spaces.get(name);
    if (known) return known;
    const space: Space = new Space(name, this.#commons, (event) => {
      if (space.isEmpty) this.#spaces.delete(name);
      this.#commons.records.event(event);
    });
    this.#spaces.set(name, space);
    return space;
  }

  /** A stranger belongs to no space, so the admins of the default one hear of it. */
  #reportRefusal(reason: string, grant: Grant | undefined): void {
    const { space = DEFAULT_SPACE, subject } = grant ?? {};
    this.#commons.records.event({ type: 'refused', space, reason, subject });
  }

  #assertOpen(): void {
    if (this.#commons.isDraining) throw new Error('This Bridge is closed. Make a new one.');
  }
}

async function whileTrue(holds: () => boolean, endsAt: number): Promise<void> {
  while (holds() && performance.now() < endsAt)
    await new Promise((resolve) => setTimeout(resolve, DRAIN_POLL_MS));
}
