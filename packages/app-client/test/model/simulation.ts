import { CohabitError, type HeldLock, type Writer } from '@cohabit/app-client';
import { settled } from '../support/clock.js';
import type { Command, PlannedDeed, PlannedWrite } from './commands.js';
import { isPossible, partsOf, perform, type Deed } from './deeds.js';
import { targetOf, type Part, type Wiring } from './store.js';
import { WatchedApp, type Sent } from './watched-app.js';

export interface Setup {
  wiring: Wiring;
  /** Limits so low that history is evicted all the time. */
  isCramped: boolean;
  /** Listing the locks settles nested ones, so some runs must go without. */
  listsLocks: boolean;
}

const LEASE_MS = 30_000;
const HOUR_MS = 3_600_000;

/** Plays commands against a real app, and checks every rule after each. */
export class Simulation {
  readonly #setup: Setup;
  readonly #tally: Record<string, number>;
  readonly #world: WatchedApp;
  readonly #agents: Writer[] = [];
  readonly #takeOvers: (() => void)[] = [];

  constructor(setup: Setup, tally: Record<string, number>) {
    this.#setup = setup;
    this.#tally = tally;
    this.#world = new WatchedApp(setup.wiring, setup.isCramped, (sent) => this.#answered(sent));
  }

  async play(commands: readonly Command[]) {
    for (const command of commands) {
      await this.#do(command);
      await settled();
      this.#count('steps');
      if (this.#setup.listsLocks) this.#checkLocks();
      this.#world.oracle.throwIfBroken();
    }
    await this.#end();
  }

  async #do(command: Command) {
    const world = this.#world;
    const { store, oracle, app, clock } = world;
    const writer = this.#agent('agent' in command ? command.agent : 0);
    const subtree = (pick: number): Part => ({ id: store.pick(pick), scope: 'subtree' });
    const options = { waitMs: 'waitMs' in command ? command.waitMs : 0 };
    switch (command.is) {
      case 'read': {
        const { of, isSlow } = command;
        const isWhole = of === 'all' || of === 'unstated';
        const part = isWhole
          ? { id: null, scope: 'subtree' }
          : { id: store.pick(command.id), scope: of };
        return world.send(writer, of === 'unstated' ? 'glance' : 'read', { part, isSlow });
      }
      case 'write': {
        const { method, params } = this.#call(command.write);
        const isFinal = command.isFinal && command.write.manner === 'at once';
        return world.send(writer, isFinal ? 'final' : method, params, {
          ...options,
          overwrite: command.overwrite,
        });
      }
      case 'transact':
        return world.send(
          writer,
          'cohabit.transact',
          { calls: command.writes.map((write) => this.#call(write)) },
          options,
        );
      case 'undo':
      case 'redo':
        return world.send(writer, `cohabit.${command.is}`, {}, options);
      case 'read, write, undo':
        return this.#readWriteUndo(writer, store.pick(command.id));
      case 'claim': {
        const parts = command.ids.map(subtree);
        const sent = world.send(writer, 'cohabit.claim', { targets: targetOf(parts), ...options });
        return sent.lessons.push(
          () => this.#unpromised.has(sent) || oracle.promise(writer, parts, 300_000),
        );
      }
      case 'release':
        oracle.revoke((held) => held.writer === writer);
        // What runs now ends without its locks.
        for (const sent of world.unanswered) if (sent.writer === writer) this.#unpromised.add(sent);
        return world.send(writer, 'cohabit.release', {});
      case 'resume':
        return world.gates.splice(command.which % world.gates.length, 1)[0]?.();
      case 'cancel': {
        const sent = [...world.unanswered][command.which % world.unanswered.size];
        return (
          sent && world.tell(sent.writer, { method: 'cohabit.cancel', params: { id: sent.id } })
        );
      }
      case 'wait':
        return command.isHidden ? clock.jump(command.ms) : clock.advance(command.ms);
      case 'leave':
        return this.#leave(command.agent);
      case 'person edits':
        return this.#personEdits(this.#deed(command.deed));
      case 'person takes over':
        return this.#takeOvers.push(this.#takeOver([subtree(command.id)]));
      case 'person lets go':
        return this.#takeOvers.shift()?.();
      case 'person undoes': {
        const writers = app.undoable();
        const author = writers[command.which % writers.length];
        // The person takes whatever locks that needs.
        if (author) oracle.revoke(() => true);
        world.personUndoes = { sessionId: author?.sessionId };
        const outcome = await (author && app.undo(author))?.then(
          () => 'ok',
          (error) => error.reason,
        );
        world.personUndoes = {};
        return this.#count(`person's undo ${outcome}`);
      }
    }
  }

  readonly #unpromised = new WeakSet<Sent>();

  #answered(sent: Sent) {
    const { oracle, store } = this.#world;
    const { writer, outcome, steps, method } = sent;
    const isRefused = outcome instanceof CohabitError;
    this.#count(isRefused ? outcome.reason : `${method} ok`);
    if (isRefused && outcome.data.notRolledBack) {
      return this.#count('partial rollback');
    }
    if (isRefused) {
      oracle.demand(
        steps.every(({ isPutBack, effects }) => isPutBack || effects.length === 0) ||
          method === 'final',
        'trace',
        outcome.message,
      );
      return steps.length > 1 && this.#count('rollback');
    }
    if (!this.#agents.includes(writer)) return;
    for (const learn of sent.lessons) learn(store.fresh());
    // A slow write may have had its locks nested or taken over meanwhile.
    const [step, ...later] = steps;
    const isPlain = step && later.length === 0 && !this.#unpromised.has(sent);
    const lasting = step?.parts.filter(({ id, scope }) => id !== null && scope !== 'under') ?? [];
    if (isPlain && step.parts.length === 1) oracle.promise(writer, lasting, LEASE_MS);
  }

  /** With nothing in between, none of these may be refused for a change. */
  async #readWriteUndo(writer: Writer, id: string) {
    const world = this.#world;
    if (world.unanswered.size > 0) return;
    const reasonOf = async (method: string, params: object) => {
      const sent = world.send(writer, method, params);
      await settled();
      return sent.outcome instanceof CohabitError ? sent.outcome.reason : 'ok';
    };
    await reasonOf('read', { part: { id, scope: 'subtree' }, isSlow: false });
    const written = await reasonOf('write', {
      deed: { kind: 'fill', id, to: id },
      manner: 'at once',
    });
    const undone = written === 'ok' ? await reasonOf('cohabit.undo', {}) : 'ok';
    const isFair = ['ok', 'conflict'].includes(written) && ['ok', 'conflict'].includes(undone);
    world.oracle.demand(isFair || this.#setup.isCramped, 'needless refusal', {
      id,
      written,
      undone,
    });
  }

  #personEdits(deed: Deed) {
    const world = this.#world;
    const { store, oracle } = world;
    if (!isPossible(deed, store)) return;
    // Versions cannot tell the person's new node from one that a running handler has added.
    const around = partsOf(deed).map((part): Part => ({ ...part, scope: 'subtree' }));
    const runs = [...oracle.busy].filter(({ parts }) =>
      parts.some(({ scope }) => scope === 'under'),
    );
    const widened = runs.map((run) => ({
      ...run,
      until: Infinity,
      parts: run.parts.map((part): Part => ({ ...part, scope: 'subtree' })),
    }));
    const met = store.wiring.includes('versions')
      ? widened.filter((run) => store.overlap(run.parts, around))
      : [];
    const letGo = this.#takeOver(met.flatMap(({ parts }) => parts));
    world.change(undefined, perform(deed, store));
    letGo();
  }

  #takeOver(parts: Part[]) {
    const { oracle, store, app } = this.#world;
    const held = { writer: undefined, parts, until: Infinity };
    oracle.busy.add(held);
    oracle.revoke((other) => store.overlap(other.parts, parts));
    const letGo = app.takeOver(targetOf(parts));
    return () => (oracle.busy.delete(held), letGo());
  }

  #leave(index: number) {
    const writer = this.#agent(index);
    this.#world.oracle.revoke((held) => held.writer === writer);
    this.#agents[index] = { ...writer, sessionId: String(this.#world.store.fresh()) };
    this.#world.app.onSocketMessage({ type: 'agent_disconnected', ...writer });
  }

  #checkLocks() {
    const { app, oracle } = this.#world;
    const locks = app.heldLocks();
    for (const lock of locks) {
      const rival = locks.find(
        (other) =>
          other.sessionId !== lock.sessionId && oracle.collide([partOf(lock)], [partOf(other)]),
      );
      oracle.demand(!rival, 'overlap', { lock, rival });
      const isHere =
        lock.agentId === 'person' || this.#agents.some((each) => each.sessionId === lock.sessionId);
      oracle.demand(isHere, 'stuck', lock);
    }
  }

  /** First all fall idle, which must free every lock. Then all leave, which must free all else. */
  async #end() {
    const { app, clock, oracle, gates, unanswered } = this.#world;
    for (const letGo of this.#takeOvers) letGo();
    for (let round = 0; unanswered.size + gates.length > 0 && round < 200; round++) {
      for (const open of gates.splice(0)) await (open(), settled());
      await clock.advance(gates.length > 0 ? 0 : LEASE_MS);
    }
    await clock.advance(HOUR_MS);
    oracle.demand(unanswered.size + (app.counts().locks ?? 0) === 0, 'stuck', app.counts());
    for (const index of this.#agents.keys()) this.#leave(index);
    await clock.advance(HOUR_MS);
    const counts = { ...app.counts(), timers: clock.timers.size };
    oracle.demand(
      Object.values(counts).every((count) => count === 0),
      'leak',
      counts,
    );
    oracle.throwIfBroken();
  }

  #agent(index: number) {
    return (this.#agents[index] ??= { agentId: `agent-${index}`, sessionId: `first-${index}` });
  }

  #deed({ kind, id, to }: PlannedDeed): Deed {
    const { store } = this.#world;
    return {
      kind,
      id: store.pick(id, kind === 'move' || kind === 'remove'),
      to: store.pick(to, true),
    };
  }

  #call({ deed, manner }: PlannedWrite) {
    // Some additions go without `creates`, but none that others could find before it has ended.
    const method =
      deed.kind === 'add' && (deed.id % 4 > 0 || manner === 'waits after') ? 'create' : 'write';
    return { method, params: { deed: this.#deed(deed), manner } };
  }

  #count(event: string) {
    this.#tally[event] = (this.#tally[event] ?? 0) + 1;
  }
}

function partOf({ target }: HeldLock): Part {
  if (typeof target === 'string') return { id: target === 'all' ? null : target, scope: 'subtree' };
  if ('under' in target)
    return { id: typeof target.under === 'string' ? target.under : null, scope: 'under' };
  return {
    id: 'id' in target ? target.id : `/${target.path.join('/')}`,
    scope: target.only ? 'only' : 'subtree',
  };
}
