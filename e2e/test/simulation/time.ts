import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Dice } from '../support/dice.js';

const EPOCH = Date.UTC(2030, 0);

const MAX_EVENTS = 100_000;

interface Event {
  at: number;
  /** Undefined for what the network or the script does. */
  machine: Machine | undefined;
  run: (() => void) | undefined;
  isTimer: boolean;
}

/** A process or a page, with timers and a clock of its own. */
export class Machine {
  /** A frozen page still answers pings, and a stopped process does not. */
  state: 'running' | 'frozen' | 'stopped' | 'dead' = 'running';
  readonly parked: Event[] = [];
  readonly timers = new Set<object>();
  readonly skewMs: number;
  /** A synchronous handler runs until then. */
  busyUntil = 0;

  constructor(skewMs = 0) {
    this.skewMs = skewMs;
  }
}

/** Runs all machines in one thread, an event at a time, in time that passes only between events. */
export class Time {
  now = 0;
  current: Machine | undefined;
  readonly #dice: Dice;
  /** The next is last. */
  #events: Event[] = [];

  constructor(dice: Dice) {
    this.#dice = dice;
  }

  /** For the machine that is running, which may be deep in a long handler. */
  get here() {
    return Math.max(this.now, this.current?.busyUntil ?? 0);
  }

  at(at: number, machine: Machine | undefined, run: () => void, isTimer = false) {
    return this.#insert({ at, machine, run, isTimer });
  }

  soon(machine: Machine, run: () => void) {
    this.at(this.now, machine, run);
  }

  block(ms: number) {
    if (this.current) this.current.busyUntil = this.here + ms;
  }

  /** Whether its overdue timers or its unread frames come first is up to the platform. */
  thaw(machine: Machine) {
    if (machine.state === 'dead') return;
    machine.state = 'running';
    const order = this.#dice.chance(0.5) ? 1 : -1;
    const parked = machine.parked.splice(0);
    parked.sort((a, b) => order * (Number(a.isTimer) - Number(b.isTimer)));
    for (const event of parked) this.#insert(Object.assign(event, { at: this.now }));
  }

  /** As for a laptop's lid: clocks move on, and nothing else does. */
  sleep(ms: number) {
    this.now += ms;
    for (const event of this.#events) event.at += ms;
  }

  async pass(ms: number) {
    let isOver = false;
    this.at(this.now + ms, undefined, () => (isOver = true));
    for (let event, count = 0; (event = isOver ? undefined : this.#events.pop()); count++) {
      const { machine, run } = event;
      if (count > MAX_EVENTS) throw new Error(`The machines never come to rest: ${String(run)}`);
      this.now = Math.max(this.now, event.at);
      if (!run || machine?.state === 'dead') continue;
      if (machine && machine.state !== 'running') machine.parked.push(event);
      else if (machine && machine.busyUntil > this.now)
        this.#insert(Object.assign(event, { at: machine.busyUntil }));
      else {
        this.current = machine;
        run();
        // Its promises belong to its turn.
        if (machine) await nextTurn();
        this.current = undefined;
      }
    }
  }

  /** Has the product's timers, clocks and jitter obey this. Returns what undoes that. */
  install() {
    const start =
      (repeats: boolean) =>
      (callback: () => void, ms = 0) => {
        const machine = this.current;
        const arm = () => this.at(this.here + Math.max(1, ms), machine, fire, true);
        const fire = () => {
          if (repeats) event = arm();
          else machine?.timers.delete(timer);
          callback();
        };
        let event = arm();
        const stop = () => ((event.run = undefined), machine?.timers.delete(timer));
        const timer = { stop, unref: () => timer };
        machine?.timers.add(timer);
        return timer;
      };
    const clear = (timer?: { stop(): void }) => timer?.stop();
    const restorers = [
      replace(globalThis, { setTimeout: start(false), clearTimeout: clear }),
      replace(globalThis, { setInterval: start(true), clearInterval: clear }),
      replace(Date, { now: () => EPOCH + Math.floor(this.here) + (this.current?.skewMs ?? 0) }),
      replace(performance, { now: () => this.here }),
      replace(Math, { random: () => this.#dice.roll() }),
    ];
    return () => restorers.forEach((restore) => restore());
  }

  #insert(event: Event) {
    this.#events.splice(this.#events.findLastIndex(({ at }) => at > event.at) + 1, 0, event);
    return event;
  }
}

/** Not `vi.spyOn`, which would keep every one of millions of calls. */
function replace(owner: object, members: object) {
  const originals = Object.keys(members).map((name) => [name, Reflect.get(owner, name)]);
  Object.assign(owner, members);
  return () => Object.assign(owner, Object.fromEntries(originals));
}
