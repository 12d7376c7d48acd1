import { BridgeLink, bridgeUrl, randomId, type Connection } from '@cohabit/bridge-link';
import {
  AgentDisconnected,
  CANCEL,
  CohabitError,
  explainBadCall,
  isStampedReadOnly,
  JsonRpcCall,
  matches,
  messageOf,
  Name,
  parseAgentEnvelope,
  requestIdOf,
  RESERVED_PREFIX,
  type AppDescription,
  type AppToBridge,
  type CallContext,
  type DialQuery,
  type JsonObject,
  type Undone,
  type WriteOptions,
  type UndoParams,
  Writer,
} from '@cohabit/envelope-protocol';
import { systemClock, withDefaults, WriteGuard, type Target } from '@cohabit/write-guard';
import { builtIns } from './built-ins.js';
import { Callers } from './callers.js';
import { describeMethod } from './describe.js';
import { dispatch, type Services } from './dispatch.js';
import { Exchange, unsendable } from './exchange.js';
import { DEFAULT_APP_LIMITS } from './limits.js';
import {
  read,
  write,
  type Method,
  type ReadDefinition,
  type ServiceMethods,
  type WriteDefinition,
} from './method.js';
import { MethodTable } from './method-table.js';
import { checkOptions, logError, type AppClientOptions } from './options.js';
import { RunningCall } from './running-call.js';
import { methodsOfService } from './service.js';
import { History } from './writes/history.js';
import { IdempotencyKeys } from './writes/idempotency.js';
import { Writes } from './writes/writes.js';

/** Offers an app's methods to agents, and guards their writes. */
export class AppClient {
  /** Random per instance and never stored, so that a duplicated tab is another app. */
  readonly id: string = `app-${randomId(6)}`;
  readonly name: string;
  readonly guard: WriteGuard;

  readonly #methods = new MethodTable(() => this.#announceReadsSoon());
  readonly #history: History;
  readonly #services: Services;
  readonly #link: BridgeLink<AppToBridge>;
  readonly #onError: (error: CohabitError) => void;
  readonly #callers: Callers;
  #announcementIsQueued = false;

  constructor(options: AppClientOptions) {
    checkOptions(options);
    const { name, url, token, onConnectionChange } = options;
    const { clock = systemClock, onError = logError } = options;
    if (!matches(Name, name)) {
      throw new TypeError(
        "An app needs a short name for agents to call it by: new AppClient({ name: 'board' }).",
      );
    }
    this.name = name;
    this.#onError = onError;

    const limits = withDefaults(DEFAULT_APP_LIMITS, options.limits);
    const guard = (this.guard = new WriteGuard({ ...options, limits, clock }));
    const methods = this.#methods;
    this.#history = new History(limits, clock);
    this.#callers = new Callers(guard, this.#history);
    const writes = new Writes(guard, methods, this.#history, limits);
    this.#services = { methods, guard, writes, keys: new IdempotencyKeys(this.id, limits, clock) };
    for (const entry of Object.entries(builtIns(guard, writes, () => this.#describe())))
      methods.builtIn.set(...entry);

    const query: DialQuery = {
      appWorkerId: this.id,
      appName: name,
      instanceKey: randomId(16),
      enforcesReadOnly: 'true',
    };
    this.#link = new BridgeLink<AppToBridge>(
      { url: bridgeUrl(url), query, token, waitForBridge: true },
      {
        onConnect: (connection) => {
          this.#connected(connection);
          onConnectionChange?.(true);
        },
        onFrame: (frame) => this.onSocketMessage(frame),
        onDisconnect: () => onConnectionChange?.(false),
        onStop: () => this.#callers.keepOnly([]),
        onError,
      },
    );
  }

  get connected(): boolean {
    return this.#link.connection !== undefined;
  }

  /** Resolves once connected, however long that takes. Rejects if the Bridge refuses the app. */
  connect(): Promise<void> {
    return this.#link.connect();
  }

  /** Disconnects, aborts running calls and frees every lock. */
  close(): Promise<void> {
    return this.#link.close();
  }

  /** Like the other ways to register, it replaces a namesake and returns what unregisters it. */
  read<Params = JsonObject>(
    name: string,
    definition: ReadDefinition<Params, unknown, unknown>,
  ): () => void {
    return this.register({ [name]: read(definition) });
  }

  write<Params = JsonObject, Result = unknown>(
    name: string,
    definition: WriteDefinition<Params, Result, unknown>,
  ): () => void {
    return this.register({ [name]: write(definition) });
  }

  /** Registers a table made with `read` and `write`. Its `typeof` types an agent's calls. */
  register(methods: Record<string, Method>): () => void {
    return this.#methods.register(methods);
  }

  /** Registers the named methods of an object, called as `fn.call(service, params, context)`. */
  service<Service extends object>(service: Service, methods: ServiceMethods<Service>): () => void {
    return this.register(methodsOfService(service, methods));
  }

  /** Announces the person's edit. Called by a handler or an undo as it runs, it is that writer's. */
  changed(target: Target): void {
    this.guard.changed(target);
  }

  /** Gives the person a lock at once, and stops any write under it. Returns what frees it. */
  takeOver(target: Target): () => void {
    return this.guard.takeOver(target);
  }

  /** The writers whose work can be undone, also those that have left, with their steps' methods. */
  undoable(): (Writer & { steps: string[][] })[] {
    return this.#history.all().flatMap(({ writer, done }) => {
      const steps = done.map((entry) => entry.map(({ name }) => name));
      return steps.length > 0 ? { ...writer, steps } : [];
    });
  }

  /** Takes back a writer's last step for the person. It fails as that writer's own undo would. */
  async undo(writer: Writer, params: UndoParams = {}): Promise<Undone> {
    if (!matches(Writer, writer))
      throw new TypeError('undo takes { agentId, sessionId }, such as an entry of app.undoable().');
    return this.#services.writes.undoForPerson(writer, params);
  }

  /** How many entries it keeps of each kind. */
  counts(): Record<string, number> {
    const histories = this.#history.all().length;
    return { ...this.guard.counts(), histories, idempotencyKeys: this.#services.keys.size };
  }

  /** Tells every agent that may see this app. Dropped while disconnected. */
  notify(method: string, params?: unknown): void {
    if (method.startsWith(RESERVED_PREFIX)) {
      throw new TypeError(`Names that start with "${RESERVED_PREFIX}" are reserved. Pick another.`);
    }
    try {
      this.#link.connection?.send({ jsonrpc: '2.0', method, params });
    } catch (cause) {
      throw unsendable('The notification', cause);
    }
  }

  /** Takes one parsed frame from the Bridge, and hands the call in it to `handleRequest`. */
  onSocketMessage(frame: unknown): void {
    this.#callers.beforeFrame();
    const { jsonrpc, context } = parseAgentEnvelope(frame);
    if (context === null && matches(AgentDisconnected, frame)) return this.#callers.left(frame);
    if (!jsonrpc || (context === null && !('method' in jsonrpc))) return;

    const { connection } = this.#link;
    if (!matches(JsonRpcCall, jsonrpc)) {
      const error = new CohabitError('invalid_request', explainBadCall(jsonrpc));
      return new Exchange(requestIdOf(jsonrpc), context, connection).fail(error);
    }
    if (jsonrpc.method === CANCEL && jsonrpc.id === undefined)
      return this.#callers.cancel(jsonrpc.params, context, connection);
    void this.#serve(
      jsonrpc,
      new Exchange(jsonrpc.id, context, connection),
      isStampedReadOnly(frame),
    );
  }

  /** Validates, guards and runs one call. With a null context, no lock is taken or checked. */
  handleRequest(
    method: string,
    params: unknown,
    context: CallContext | null = null,
    given?: WriteOptions,
  ): Promise<unknown> {
    const exchange = this.#callers.exchanges.get(context ?? params);
    const call = exchange?.call.forDispatch() ?? new RunningCall();
    const options = this.#inEffect(given ?? exchange?.options ?? {}, call);
    return dispatch({ name: method, sent: params ?? {}, context, options, call }, this.#services);
  }

  #inEffect(options: WriteOptions, call: RunningCall): WriteOptions {
    const { appId = this.id, needsRead = false, overwrite } = options;
    // The key stands for the outer call alone.
    if (call.outer) return { overwrite };
    if (!needsRead && appId === this.id) return options;
    return { ...options, needsRead: this.#methods.hasReads() };
  }

  async #serve(
    { method, params, options }: JsonRpcCall,
    exchange: Exchange,
    isReadOnly: boolean,
  ): Promise<void> {
    const { context } = exchange;
    const key = context ?? (typeof params === 'object' && params ? params : exchange);
    this.#callers.exchanges.set(key, exchange);
    try {
      exchange.options = options;
      exchange.isRead = this.#methods.isRead(method);
      // Here, and not in `handleRequest`, which a subclass may replace.
      if (isReadOnly && !exchange.isRead) throw this.#methods.refusalAsReadOnly(method);
      exchange.succeed(await this.handleRequest(method, params, context));
    } catch (cause) {
      const error =
        cause instanceof CohabitError
          ? cause
          : new CohabitError('handler_failed', messageOf(cause), {}, { cause });
      exchange.fail(error);
      if (error.reason === 'handler_failed') this.#onError(error);
    } finally {
      this.#callers.exchanges.delete(key);
    }
  }

  #connected({ info }: Connection<AppToBridge>): void {
    this.#callers.reconnected(info?.writers);
    this.#announceReads();
  }

  #describe(): AppDescription {
    const methods = this.#methods.registered().map(describeMethod);
    const builtInMethods = [...this.#methods.builtIn].map(describeMethod);
    return { id: this.id, name: this.name, methods, builtInMethods };
  }

  #announceReadsSoon(): void {
    if (this.#announcementIsQueued) return;
    this.#announcementIsQueued = true;
    queueMicrotask(() => {
      this.#announcementIsQueued = false;
      this.#announceReads();
    });
  }

  #announceReads(): void {
    const { connection } = this.#link;
    if (connection?.isCohabit)
      connection.send({ type: 'read_methods', names: this.#methods.readNames() });
  }
}
