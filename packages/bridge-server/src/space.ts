import {
  ambiguousApp,
  appNotFound,
  appOutOfScope,
  keepNewest,
  outcomeUnknown,
  quoted,
  type BridgeToAgent,
  type CohabitError,
} from '@cohabit/envelope-protocol';
import type { AgentSession } from './agent-session.js';
import type { AppSocket } from './app-socket.js';
import type { Commons } from './commons.js';
import type { ConnectedApp } from './connected-app.js';
import { SILENT } from './peer.js';
import type { News } from './records/records.js';
import { droppedAsSilent, leftBeforeCall, shuttingDown, unresponsive } from './refusals.js';

const CLOSE_GOING_AWAY = 1001;
const MAX_NAMES_KEPT = 4096;
/** How long an app may answer on another socket what it was asked on one that closed. */
const OTHER_SOCKET_GRACE_MS = 5000;

/** The agents and apps of one tenant: who is here, who may see whom, and who must be told. */
export class Space {
  readonly name: string;
  readonly commons: Commons;
  /** By sessionId. */
  readonly agents = new Map<string, AgentSession>();
  readonly apps = new Map<string, ConnectedApp>();
  readonly #appsByName = new Map<string, readonly ConnectedApp[]>();
  /** Names that came with a token, kept while their app is away too. */
  readonly #vouchedNames = new Set<string>();
  /** The ids and names of apps that were dropped for silence, and have not returned. */
  readonly #silent = new Set<string>();
  readonly #report: (event: News) => void;

  constructor(name: string, commons: Commons, report: (event: News) => void) {
    this.commons = commons;
    this.name = name;
    this.#report = report;
  }

  get isEmpty(): boolean {
    return this.agents.size === 0 && this.apps.size === 0;
  }

  addAgent(agent: AgentSession): void {
    const arrival = JSON.stringify({
      type: 'agent_connected',
      ...agent.writer,
    } satisfies BridgeToAgent);
    for (const other of this.agents.values()) {
      other.sendText(arrival);
      agent.send({ type: 'agent_connected', ...other.writer });
    }
    this.agents.set(agent.sessionId, agent);
    for (const app of this.#appsSeenBy(agent)) introduce(app, agent);
    agent.send({ type: 'presence_complete' });
    this.#report({ type: 'agent_connected', space: this.name, ...agent.writer });
  }

  removeAgent(agent: AgentSession, reason: string): void {
    this.agents.delete(agent.sessionId);
    this.commons.records.unwatch(agent);
    const notice = { type: 'agent_disconnected', ...agent.writer } as const;
    // Apps first: an agent that acts on this news must find the locks free.
    const text = JSON.stringify(notice);
    for (const app of this.#appsSeenBy(agent)) {
      app.line.left(agent);
      app.socket?.sendText(text);
    }
    for (const call of agent.calls) call.caller = undefined;
    for (const other of this.agents.values()) other.sendText(text);
    this.#report({ ...notice, space: this.name, reason });
  }

  addAppSocket(socket: AppSocket): void {
    const { app } = socket;
    const isNew = app.sockets.push(socket) === 1;
    // It may have missed these notices while it was away, and a repeat is harmless.
    for (const writer of app.memory?.callers() ?? []) {
      if (!this.agents.has(writer.sessionId)) app.send({ type: 'agent_disconnected', ...writer });
    }
    if (!isNew) return app.line.advance();
    this.apps.set(app.id, app);
    for (const target of [app.id, app.name]) this.#silent.delete(target);
    if (app.nameIsFromToken) keepNewest(this.#vouchedNames.add(app.name), MAX_NAMES_KEPT);
    this.#appsByName.set(app.name, [...this.#appsNamed(app.name), app]);
    for (const agent of this.agentsWhoSee(app)) introduce(app, agent);
    this.reportOn(app, 'app_connected');
  }

  reportOn(
    { id, name }: ConnectedApp,
    type: 'app_connected' | 'app_unresponsive' | 'app_responsive',
  ): void {
    this.#report({ type, space: this.name, app: { id, name } });
  }

  removeAppSocket(socket: AppSocket, reason: string): void {
    const { app } = socket;
    const { id, name, sockets } = app;
    sockets.splice(sockets.indexOf(socket), 1);
    if (sockets.length > 0) {
      const cause = `The app ${quoted(name)} lost the socket that carried the call`;
      const abandon = (): void => app.calls.abandon(outcomeUnknown(cause), socket);
      if (socket.pulse.sentCalls > 0) setTimeout(abandon, OTHER_SOCKET_GRACE_MS).unref();
      return app.socket?.pulse.isStalled ? app.giveUpCalls() : app.line.advance();
    }

    this.apps.delete(id);
    const namesakes = this.#appsNamed(name).filter((other) => other !== app);
    if (namesakes.length > 0) this.#appsByName.set(name, namesakes);
    else this.#appsByName.delete(name);

    const isSilent = reason === SILENT;
    for (const target of isSilent ? [id, name] : [])
      keepNewest(this.#silent.add(target), MAX_NAMES_KEPT);
    const how = isSilent ? 'stopped answering heartbeats' : 'disconnected before it answered';
    app.abandonCalls(
      `The app ${quoted(name)} ${how}`,
      isSilent ? unresponsive(app) : leftBeforeCall(app),
    );
    for (const agent of this.agentsWhoSee(app))
      agent.send({ type: 'app_disconnected', appWorkerId: id });
    this.#report({ type: 'app_disconnected', space: this.name, app: { id, name }, reason });
  }

  close(): void {
    const apps = [...this.apps.values()];
    for (const app of apps)
      app.abandonCalls('The Bridge shut down before the app answered', shuttingDown());
    this.commons.records.flush(this.name);
    const agents = [...this.agents.values()];
    // They need not hear of each other's leaving.
    this.agents.clear();
    // Agents first, so that the apps still hear that they left, and free their locks.
    for (const peer of [...agents, ...apps.flatMap((app) => app.sockets)]) {
      peer.end(CLOSE_GOING_AWAY, 'The Bridge is shutting down.');
    }
  }

  /** An app that the agent may not see is treated as one that is not there. */
  resolve(agent: AgentSession, target: string): ConnectedApp | CohabitError {
    const named = agent.maySee(target) ? this.#appsNamed(target) : [];
    const byId = this.apps.get(target);
    // An app picks its own id, so an id must not capture a name that a token vouches for.
    const isVouched = this.#vouchedNames.has(target) || named.some((app) => app.nameIsFromToken);
    if (byId && agent.maySee(byId.name) && !isVouched) return byId;
    if (named.length > 1) return ambiguousApp(target, named);
    if (named[0]) return named[0];
    const seen = this.#appsSeenBy(agent);
    if (agent.maySee(target) && this.#silent.has(target)) return droppedAsSilent(target, seen);
    const scope = agent.maySee(target) ? undefined : agent.grant.apps;
    return scope && seen.length === 0 ? appOutOfScope(target, scope) : appNotFound(target, seen);
  }

  tellWhoSees(app: ConnectedApp, frameText: string): void {
    for (const agent of this.agentsWhoSee(app)) agent.sendText(frameText);
  }

  /** Whether an agent still awaits an answer, or an app a notification. */
  hasWork(): boolean {
    return (
      [...this.agents.values()].some(({ calls }) => calls.size > 0) ||
      [...this.apps.values()].some(({ line }) => !line.isEmpty)
    );
  }

  sessionsOf(agentId: string): AgentSession[] {
    return [...this.agents.values()].filter((agent) => agent.agentId === agentId);
  }

  /** Without apps that local mode admitted, whose names prove nothing. */
  tokenHolders(): (AgentSession | AppSocket)[] {
    const apps = [...this.apps.values()].filter((app) => app.nameIsFromToken);
    return [...this.agents.values(), ...apps.flatMap(({ sockets }) => sockets)];
  }

  agentsWhoSee(app: ConnectedApp): AgentSession[] {
    return [...this.agents.values()].filter((agent) => agent.maySee(app.name));
  }

  #appsSeenBy(agent: AgentSession): ConnectedApp[] {
    return [...this.apps.values()].filter((app) => agent.maySee(app.name));
  }

  #appsNamed(name: string): readonly ConnectedApp[] {
    return this.#appsByName.get(name) ?? [];
  }
}

function introduce({ id: appWorkerId, name, replay }: ConnectedApp, agent: AgentSession): void {
  agent.send({ type: 'app_connected', appWorkerId, appName: name });
  for (const text of replay.frameTexts()) agent.sendText(text);
}
