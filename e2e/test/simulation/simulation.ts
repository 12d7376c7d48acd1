import { generateKeyPairSync } from 'node:crypto';
import type { AppClient } from '@cohabit/app-client';
import { Bridge, type BridgeLimits } from '@cohabit/bridge-server';
import { Dice } from '../support/dice.js';
import { ClientCaller, PlainCaller, type Caller, type Order, type Stage } from './callers.js';
import { countersApp } from './counters.js';
import { Ledger } from './ledger.js';
import { Wire, type Server } from './network.js';
import { plug } from '../support/plugged-platform.js';
import { Machine, Time } from './time.js';

const HEARTBEAT_MS = 1000;
const ROUNDS = 2;
const STEPS_PER_ROUND = 40;
/** Longer than a fault, a dial that hangs, a call and its repeats, and a lost lock's grace together. */
const CALM_MS = 70_000;
const APP_NAMES = ['north', 'south'];
const CRAMPED: Partial<BridgeLimits> = {
  maxUnreadCalls: 2,
  maxCallsPerAgent: 8,
  maxUnsentBytes: 1500,
  drainMs: 500,
};

const { publicKey } = generateKeyPairSync('ed25519');

/** The real Bridge, two real apps and four agents, under a seeded run of calls and faults. */
export class Simulation implements Stage {
  readonly dice: Dice;
  readonly time: Time;
  readonly ledger: Ledger;
  readonly wires: Wire[] = [];
  readonly #limits: Partial<BridgeLimits>;
  readonly #apps = new Map<string, { machine: Machine; app?: AppClient }>();
  readonly #callers = new Map<number, Caller>();
  #server!: Server;
  #jobs = 0;

  constructor(seed: number, tally: Record<string, number> = {}) {
    this.dice = new Dice(seed);
    this.time = new Time(this.dice);
    this.ledger = new Ledger(tally);
    this.#limits = this.dice.chance(0.4) ? CRAMPED : {};
  }

  /** Throws a `Violation`. */
  async play() {
    const { time, dice } = this;
    const uninstall = time.install();
    plug.open = (url, _token, events) => this.#dial(url, events);
    try {
      this.#startBridge();
      for (const name of APP_NAMES) this.#startApp(name);
      for (const seat of [0, 1, 2, 3]) this.#startCaller(seat);
      await time.pass(500);
      for (let round = 0; round < ROUNDS; round++) {
        for (let step = 0; step < STEPS_PER_ROUND; step++) {
          if (dice.chance(0.15)) this.#injectFault();
          else this.#work();
          await time.pass(dice.pick([0, 0, 1, 5, 30, 200, 700]));
        }
        await this.#checkWhenCalm();
      }
      await this.#checkWhenAllHaveLeft();
    } finally {
      uninstall();
    }
  }

  #dial(url: URL, events: Parameters<NonNullable<typeof plug.open>>[2]) {
    const ends: [Machine, Server] = [this.time.current ?? new Machine(), this.#server];
    const wire = new Wire(this.time, this.dice, ends, url, events);
    this.wires.push(wire);
    if (!url.searchParams.has('answersHeartbeats') || !url.searchParams.has('role'))
      return wire.socket;

    // A promise settles once whatever happens, so agent-client's calls are watched on the wire.
    const asked = new Set<string>();
    wire.onSent = (text) => {
      const { type, message } = JSON.parse(text);
      if (type === 'app_message')
        this.ledger.require(asked.delete(message.id), 'one answer', message);
    };
    const send = (text: string) => (
      asked.add(JSON.parse(text).message?.id),
      wire.socket.send(text)
    );
    return { ...wire.socket, send };
  }

  #newMachine() {
    return new Machine(this.dice.pick([0, 0, -3_600_000, 90_000]));
  }

  #startBridge() {
    const bridge = new Bridge({ publicKey, heartbeatMs: HEARTBEAT_MS, limits: this.#limits });
    this.#server = { bridge, machine: this.#newMachine() };
  }

  #startApp(name: string) {
    const seat: { machine: Machine; app?: AppClient } = { machine: this.#newMachine() };
    this.#apps.set(name, seat);
    this.time.soon(seat.machine, () => {
      seat.app = countersApp(name, this.time, this.ledger);
      void seat.app.connect();
    });
  }

  /** Two of them share an agentId. */
  #startCaller(seat: number) {
    const Kind = seat < 2 ? ClientCaller : PlainCaller;
    const caller = new Kind(['ada', 'bob', 'ada', 'cy'][seat] ?? '', this.#newMachine(), this);
    this.#callers.set(seat, caller);
    this.time.soon(caller.machine, () => caller.start());
  }

  #order(app = this.dice.pick(APP_NAMES)): Order {
    const { dice } = this;
    const job = {
      job: `job-${++this.#jobs}`,
      node: dice.pick(['a', 'b', 'c']),
      awaitMs: dice.pick([0, 0, 0, 20, 900]),
      blockMs: dice.chance(0.02) ? dice.pick([300, 1200, 4500]) : 0,
    };
    return { app, method: dice.chance(0.7) ? 'add' : 'look', job, waitMs: dice.pick([0, 0, 4000]) };
  }

  #work() {
    const { dice } = this;
    const caller = dice.pick([...this.#callers.values()]);
    const orders = Array.from({ length: dice.pick([1, 1, 1, 3, 14]) }, () => this.#order());
    const releases = dice.chance(0.4) ? APP_NAMES : [];
    this.time.soon(caller.machine, () => {
      for (const order of orders) caller.call(order);
      for (const app of releases) caller.release(app);
    });
  }

  #injectFault() {
    const { dice, time } = this;
    const lengthMs = dice.pick([100, 900, 2500, 3500, 9000]);
    const [seat, name] = [dice.between(0, 3), dice.pick(APP_NAMES)];
    const app = this.#apps.get(name)?.machine;
    const agent = this.#callers.get(seat)?.machine;
    const open = this.wires.filter(({ isOpenAtBridge }) => isOpenAtBridge);
    const wire = open.length > 0 ? dice.pick(open) : undefined;
    const faults = {
      cut: () => wire?.cut(),
      delay: () => this.#stall(wire, time.now + lengthMs),
      'black hole': () => this.#stall(wire, Infinity),
      'frozen app': () => this.#halt(app, 'frozen', lengthMs),
      'stopped app': () => this.#halt(app, 'stopped', lengthMs),
      'halted agent': () => this.#halt(agent, dice.pick(['frozen', 'stopped']), lengthMs),
      'stopped Bridge': () => this.#halt(this.#server.machine, 'stopped', lengthMs),
      sleep: () => time.sleep(dice.pick([5000, 3_000_000])),
      'killed app': () => (this.#kill(app), this.#startApp(name)),
      'killed agent': () => (this.#kill(agent), this.#startCaller(seat)),
      'killed Bridge': () => this.#restartBridge(lengthMs, () => Promise.resolve()),
      'drained Bridge': () => this.#restartBridge(lengthMs, (bridge) => bridge.drain()),
    };
    const [fault, inject] = dice.pick(Object.entries(faults));
    this.ledger.count(fault);
    inject();
  }

  #stall(wire: Wire | undefined, until: number) {
    const pipes = wire ? this.dice.pick([[wire.up], [wire.down], [wire.up, wire.down]]) : [];
    // A path that loses all of one direction soon carries nothing in the other.
    for (const pipe of wire && until === Infinity ? [wire.up, wire.down] : pipes)
      pipe.stalledUntil = Math.max(pipe.stalledUntil, until);
  }

  #halt(machine: Machine | undefined, state: 'frozen' | 'stopped', ms: number) {
    if (machine?.state !== 'running') return;
    machine.state = state;
    this.time.at(this.time.now + ms, undefined, () => this.time.thaw(machine));
  }

  /** A killed process resets its sockets. A machine that loses power says nothing. */
  #kill(machine: Machine | undefined) {
    if (!machine) return;
    machine.state = 'dead';
    const isSilent = this.dice.chance(0.3);
    for (const wire of this.wires)
      if (!isSilent && (wire.client === machine || wire.server.machine === machine)) wire.cut();
  }

  #restartBridge(downMs: number, stop: (bridge: Bridge) => Promise<void>) {
    const server = this.#server;
    const replace = () => {
      this.#kill(server.machine);
      this.time.at(this.time.now + downMs, undefined, () => {
        if (this.#server === server) this.#startBridge();
      });
    };
    this.time.soon(server.machine, () => {
      void stop(server.bridge).then(() => this.time.at(this.time.now + 50, undefined, replace));
    });
  }

  async #checkWhenCalm() {
    const { time, ledger } = this;
    await time.pass(CALM_MS);
    const live = this.wires
      .filter((wire) => wire.isOpenAtBridge && wire.server === this.#server)
      .filter(({ client, up }) => client.state !== 'dead' && up.stalledUntil < Infinity)
      .map(({ peer }) => peer && 'sessionId' in peer && peer.sessionId);
    for (const { app } of this.#apps.values())
      for (const lock of app?.heldLocks() ?? [])
        ledger.require(live.includes(lock.sessionId), 'no orphaned lock', lock);
    ledger.audit();

    const outcomes: (string | undefined)[] = [];
    for (const caller of this.#callers.values()) {
      if (!(caller instanceof ClientCaller)) continue;
      for (const app of APP_NAMES) {
        const job = `job-${++this.#jobs}`;
        const order: Order = { app, method: 'add', job: { job, node: job } };
        const attempt = () => caller.attempt(order, { timeoutMs: 1000 }, 0);
        time.soon(caller.machine, () => void attempt().then((reason) => outcomes.push(reason)));
      }
    }
    await time.pass(1000);
    ledger.require(outcomes.join() === 'ok,ok,ok,ok', 'recovers', outcomes);
    ledger.audit();
  }

  async #checkWhenAllHaveLeft() {
    const { time, ledger } = this;
    const callers = [...this.#callers.values()];
    for (const caller of callers) time.soon(caller.machine, () => caller.close());
    await time.pass(1000);
    for (const { app, machine } of this.#apps.values()) {
      const { locks, waiters, writes, readers } = app?.counts() ?? {};
      ledger.require(locks === 0, 'no orphaned lock', app?.heldLocks());
      ledger.require(
        [waiters, writes, readers].join() === '0,0,0',
        'leaves nothing',
        app?.counts(),
      );
      time.soon(machine, () => void app?.close());
    }
    await time.pass(2000);
    const { bridge, machine } = this.#server;
    const timers = [machine, ...callers.map((each) => each.machine)].map(
      (each) => each.timers.size,
    );
    const left = { ...bridge.counts(), ...Object.fromEntries(timers.entries()) };
    ledger.require(
      Object.values(left).every((count) => count === 0),
      'leaves nothing',
      left,
    );
    ledger.audit();
  }
}
