import { AgentClient, type CallOptions } from '@cohabit/agent-client';
import type { Dice } from '../support/dice.js';
import type { Job } from './counters.js';
import type { Attempt, Ledger } from './ledger.js';
import type { Wire } from './network.js';
import { openSocket } from '../support/plugged-platform.js';
import type { Machine, Time } from './time.js';

export interface Stage {
  time: Time;
  dice: Dice;
  ledger: Ledger;
  wires: Wire[];
}

export interface Order {
  app: string;
  method: 'add' | 'look';
  job: Job;
  waitMs?: number;
}

/** Every method is called in a turn of its machine. */
export interface Caller {
  readonly machine: Machine;
  start(): void;
  call(order: Order, isPatient?: boolean): void;
  release(app: string): void;
  close(): void;
}

/** The real client, with timeouts, cancels, and repeats under an idempotency key. */
export class ClientCaller implements Caller {
  agent: AgentClient | undefined;
  readonly machine: Machine;
  readonly #agentId: string;
  readonly #stage: Stage;
  #isClosed = false;

  constructor(agentId: string, machine: Machine, stage: Stage) {
    this.#agentId = agentId;
    this.machine = machine;
    this.#stage = stage;
  }

  start() {
    AgentClient.connect({ agentId: this.#agentId, token: 'token' }).then(
      (agent) => (this.#isClosed ? agent.close() : (this.agent = agent)),
      () => this.#isClosed || setTimeout(() => this.start(), 500),
    );
  }

  call(order: Order) {
    const { dice } = this.#stage;
    const isKeyed = order.method === 'add' && dice.chance(0.5);
    void this.attempt(order, {
      timeoutMs: dice.pick([300, 1500, 8000]),
      idempotencyKey: isKeyed ? order.job.job : undefined,
    });
  }

  async attempt(order: Order, options: CallOptions & { timeoutMs: number }, repeats = 2) {
    const { time, dice, ledger } = this.#stage;
    const { app, method, job, waitMs = 0 } = order;
    const { agent } = this;
    if (!agent) return undefined;
    const attempt: Attempt = {
      job: job.job,
      agentId: this.#agentId,
      isWrite: method === 'add',
      // It may wait for a connection before its timeout starts, so the wire tells.
      deadline: -Infinity,
      isAwaited: () => this.machine.state !== 'dead',
    };
    ledger.called(attempt);
    const params = {
      toJSON: () => (
        Object.assign(attempt, { deadline: time.here + options.timeoutMs + waitMs }),
        job
      ),
    };
    const cancel = new AbortController();
    const timer =
      repeats && dice.chance(0.1)
        ? setTimeout(() => cancel.abort(), dice.between(0, 500))
        : undefined;
    const outcome = await agent
      .call(app, method, params, { ...options, waitMs, overwrite: true, signal: cancel.signal })
      .then(
        (result) => ({ reason: 'ok', result }),
        ({ reason, data }) => ({ reason, mayHaveRun: data.mayHaveRun }),
      );
    clearTimeout(timer);
    ledger.settled(attempt, { at: time.here, ...outcome });
    if (outcome.reason !== 'ok' && options.idempotencyKey && repeats > 0) {
      ledger.count('repeats');
      setTimeout(() => void this.attempt(order, options, repeats - 1), dice.between(0, 2000));
    }
    return outcome.reason;
  }

  release(app: string) {
    this.agent?.release(app, undefined, { timeoutMs: 2000 }).catch(() => {});
  }

  close() {
    this.#isClosed = true;
    void this.agent?.close();
  }
}

/** Plain JSON, with no timeout and no heartbeat, and the lowest id that is free, as all its kind. */
export class PlainCaller implements Caller {
  readonly machine: Machine;
  readonly #agentId: string;
  readonly #stage: Stage;
  #link: { wire: Wire; pending: Map<unknown, Attempt> } | undefined;

  constructor(agentId: string, machine: Machine, stage: Stage) {
    this.#agentId = agentId;
    this.machine = machine;
    this.#stage = stage;
  }

  start() {
    const { time, ledger, wires } = this.#stage;
    const pending = new Map<unknown, Attempt>();
    openSocket(new URL(`ws://bridge/?role=agent&id=${this.#agentId}`), undefined, {
      onOpen: () => (this.#link = wire && { wire, pending }),
      onBytes() {},
      onClose() {},
      onText(text) {
        const { type, message } = JSON.parse(text);
        if (type !== 'app_message') return;
        const attempt = pending.get(message.id);
        ledger.require(pending.delete(message.id), 'one answer', message);
        const { reason = 'ok', mayHaveRun } = message.error?.data ?? {};
        if (attempt)
          ledger.settled(attempt, { at: time.here, reason, mayHaveRun, result: message.result });
      },
    });
    const wire = wires.at(-1);
  }

  call({ app: target, method, job, waitMs }: Order) {
    const link = this.#link;
    if (!link?.wire.isOpenAtBridge) return (this.close(), this.start());
    const { wire, pending } = link;
    let id = 0;
    while (pending.has(id)) id++;
    const attempt: Attempt = {
      job: job.job,
      agentId: this.#agentId,
      isWrite: method === 'add',
      deadline: Infinity,
      isAwaited: () => wire.isOpenAtBridge && wire.server.machine.state !== 'dead',
    };
    pending.set(id, attempt);
    this.#stage.ledger.called(attempt);
    const message = { id, method, params: job, options: { waitMs, overwrite: true } };
    wire.socket.send(JSON.stringify({ target, message }));
  }

  release(target: string) {
    this.#link?.wire.socket.send(
      JSON.stringify({ target, message: { method: 'cohabit.release' } }),
    );
  }

  close() {
    for (const wire of this.#stage.wires) if (wire.client === this.machine) wire.socket.close();
    this.#link = undefined;
  }
}
