import {
  ambiguousApp,
  appNotFound,
  CohabitError,
  outcomeUnknown,
  quoted,
  type BridgeToAgent,
} from '@cohabit/envelope-protocol';
import type { AgentSession } from './agent-session.js';
import type { AppSocket, ConnectedApp } from './connected-app.js';
import type { BridgeEvent } from './events.js';

const CLOSE_GOING_AWAY = 1001;

/** The agents and apps of one tenant: who is here, who may see whom, and who must be told. */
export class Space {
  readonly name: string;
  /** By sessionId. */
  readonly agents = new Map<string, AgentSession>();
  readonly apps = new Map<string, ConnectedApp>();
  readonly #appsByName = new Map<string, readonly ConnectedApp[]>();
  readonly #report: (event: BridgeEvent) => void;

  constructor(name: string, report: (event: BridgeEvent) => void) {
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
    const notice = { type: 'agent_disconnected', ...agent.writer } as const;
    // Apps first: an agent that acts on this news must find the locks free.
    for (const app of this.#appsSeenBy(agent)) app.send(notice);
    for (const other of this.agents.values()) other.send(notice);
    this.#report({ ...notice, space: this.name, reason });
  }

  addAppSocket(socket: AppSocket): void {
    const { app } = socket;
    const isNew = app.sockets.push(socket) === 1;
    // It may have missed these notices while it was away, and a repeat is harmless.
    for (const writer of app.memory?.callers() ?? []) {
      if (!this.agents.has(writer.sessionId)) app.send({ type: 'agent_disconnected', ...writer });
    }
    if (!isNew) return;
    this.apps.set(app.id, app);
    this.#appsByName.set(app.name, [...this.#appsNamed(app.name), app]);
    for (const agent of this.agentsWhoSee(app)) introduce(app, agent);
    this.#report({ type: 'app_connected', space: this.name, app: { id: app.id, name: app.name } });
  }

  removeAppSocket(socket: AppSocket, reason: string): void {
    const { app } = socket;
    const { id, name, sockets } = app;
    sockets.splice(sockets.indexOf(socket), 1);
    if (sockets.length > 0) return;

    this.apps.delete(id);
    const namesakes = this.#appsNamed(name).filter((other) => other !== app);
    if (namesakes.length > 0) this.#appsByName.set(name, namesakes);
    else this.#appsByName.delete(name);

    abandonCalls(app, `The app ${quoted(name)} disconnected before it answered`);
    for (const agent of this.agentsWhoSee(app))
      agent.send({ type: 'app_disconnected', appWorkerId: id });
    this.#report({ type: 'app_disconnected', space: this.name, app: { id, name }, reason });
  }

  close(): void {
    const apps = [...this.apps.values()];
    for (const app of apps) abandonCalls(app, 'The Bridge shut down before the app answered');
    // Agents first, so that the apps still hear that they left, and free their locks.
    for (const peer of [...this.agents.values(), ...apps.flatMap((app) => app.sockets)]) {
      peer.end(CLOSE_GOING_AWAY, 'The Bridge is shutting down.');
    }
  }

  /** An app that the agent may not see is treated as one that is not there. */
  resolve(agent: AgentSession, target: string): ConnectedApp | CohabitError {
    const named = agent.maySee(target) ? this.#appsNamed(target) : [];
    const byId = this.apps.get(target);
    // An app picks its own id, so an id must not capture a name that a token vouches for.
    if (byId && agent.maySee(byId.name) && !named.some((app) => app.nameIsFromToken)) return byId;
    if (named.length > 1) return ambiguousApp(target, named);
    return named[0] ?? appNotFound(target, this.#appsSeenBy(agent));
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
  if (replay.readMethods)
    agent.send({ type: 'read_methods', appWorkerId, names: replay.readMethods });
  for (const text of replay.frameTexts()) agent.sendText(text);
}

function abandonCalls(app: ConnectedApp, cause: string): void {
  const error = outcomeUnknown(cause);
  for (const call of app.calls.closeAll()) {
    app.memory?.noteUnanswered(call.wireId);
    call.caller.refuse(app.id, call.id, error);
  }
}
