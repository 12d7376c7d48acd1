import { loadLocalKey } from '@cohabit/agent-client/node';
import { Bridge } from '@cohabit/bridge-server';
import { vi } from 'vitest';
import { Dice } from './dice.js';
import { MemoryNetwork } from './memory-bus.js';

type Frame = ReturnType<typeof JSON.parse>;

const SPACE = 'space';
const DOCUMENTS = ['plan', 'notes'];

/** An app that does what the protocol asks, and no more. */
class Tab {
  readonly writers = new Set<string>();
  readonly refused = new Set<string>();
  readonly lastOf = new Map<string, number>();
  socket: { end(): void } | undefined;
  dials = 0;
  serves = false;
  isClosed = false;
  readonly id: string;
  readonly document: string | undefined;
  readonly isPlain: boolean;

  constructor(id: string, document: string | undefined, isPlain: boolean) {
    this.id = id;
    this.document = document;
    this.isPlain = isPlain;
  }

  hearOfWriters(frame: Frame) {
    if (frame.type === 'take_over') this.serves = true;
    if (frame.type === 'agent_disconnected') this.#drop(frame.sessionId, frame.isFinal);
    if (frame.type !== 'bridge_info') return;
    this.serves = !frame.standsBy;
    const listed = new Set(frame.writers.map(({ sessionId }: Frame) => sessionId));
    for (const writer of this.isPlain ? [] : this.writers)
      if (!listed.has(writer)) this.#drop(writer, !frame.startsOver);
  }

  #drop(writer: string, isFinal: boolean) {
    this.writers.delete(writer);
    if (isFinal) this.refused.add(writer);
  }
}

/** Three nodes on fake timers, whose peers come, go, move and call while nodes are cut off. */
export class Churn {
  readonly faults: string[] = [];
  readonly ran = new Set<number>();
  readonly #dice: Dice;
  readonly #network = new MemoryNetwork();
  readonly #nodes: Bridge[];
  readonly #tabs: Tab[] = [];
  readonly #agents = new Set<{
    call(target: string): void;
    end(): void;
    sessionId: string;
    owed: Set<number>;
    sees: Set<string>;
  }>();
  #calls = 0;

  constructor(seed: number) {
    this.#dice = new Dice(seed);
    this.#network.delayMs = this.#dice.between(1, 15);
    const { publicKey } = loadLocalKey();
    const options = { publicKey, heartbeatMs: 1000 };
    this.#nodes = [0, 1, 2].map(
      (index) => new Bridge({ ...options, cluster: this.#network.busOf(index) }),
    );
  }

  async run(steps: number) {
    // These keep every node in the space, since `register` does not wait to enter it.
    const anchors = this.#nodes.map((node) =>
      node.registerAgent(
        { send() {}, close() {} },
        { subject: 'anchor', role: 'agent', space: SPACE },
      ),
    );
    await vi.advanceTimersByTimeAsync(1200);
    for (let step = 0; step < steps; step++) {
      this.#step();
      await vi.advanceTimersByTimeAsync(this.#dice.pick([0, 2, 10, 50, 150]));
    }
    await vi.advanceTimersByTimeAsync(9000);
    this.#checkAtRest();

    for (const tab of this.#tabs) this.#close(tab);
    for (const agent of [...this.#agents, ...anchors]) agent.end();
    await vi.advanceTimersByTimeAsync(4000);
    for (const node of this.#nodes) {
      const { nodes, ...kept } = node.counts();
      this.#check(nodes === 2 && !Object.values(kept).some(Boolean), 'something is left');
    }
    vi.clearAllTimers();
  }

  #step() {
    const dice = this.#dice;
    const [roll, agents, tabs] = [dice.roll(), [...this.#agents], this.#openTabs()];
    if (roll < 0.08 || agents.length === 0) return this.#addAgent();
    if (roll < 0.14 || tabs.length === 0) {
      const tab = new Tab(
        `tab-${this.#tabs.length}`,
        dice.pick([...DOCUMENTS, undefined]),
        dice.chance(0.3),
      );
      this.#tabs.push(tab);
      return this.#dial(tab);
    }
    const [agent, tab] = [dice.pick(agents), dice.pick(tabs)];
    if (roll < 0.17) return agent.end();
    if (roll < 0.21) return this.#close(tab);
    if (roll < 0.25) return tab.socket?.end();
    if (roll < 0.29) {
      // Its old node notices late.
      const { socket } = tab;
      setTimeout(() => socket?.end(), 2500);
      return this.#dial(tab);
    }
    if (roll < 0.32) return this.#cutOff(dice.between(0, 2));
    for (let calls = 0; calls < 2; calls++) agent.call(tab.document ?? tab.id);
  }

  #cutOff(index: number) {
    const { cutOff } = this.#network;
    if (cutOff.has(index)) return;
    cutOff.add(index);
    setTimeout(() => cutOff.delete(index), this.#dice.pick([300, 1500, 2100, 2300, 4000]));
  }

  #addAgent() {
    const node = this.#dice.pick(this.#nodes);
    const [owed, sees] = [new Set<number>(), new Set<string>()];
    const send = (text: string) => {
      const { type, appWorkerId, message } = JSON.parse(text);
      if (type === 'app_connected') sees.add(appWorkerId);
      if (type === 'app_disconnected') sees.delete(appWorkerId);
      if (type !== 'app_message') return;
      const { id, result, error } = message;
      this.#check(owed.delete(id), 'a second answer');
      if (!error) this.#check(result === id, 'a wrong answer');
      else if (error.data.reason !== 'outcome_unknown')
        this.#check(!this.ran.has(id), 'refused, and ran');
    };
    const close = () => void this.#agents.delete(agent);
    const session = node.registerAgent(
      { send, close },
      { subject: 'agent', role: 'agent', space: SPACE },
    );
    const call = (target: string) => {
      const id = ++this.#calls;
      owed.add(id);
      node.handleAgentMessage(
        session,
        JSON.stringify({ target, message: { id, method: 'write', params: id } }),
      );
    };
    const agent = { call, end: () => session.end(), sessionId: session.sessionId, owed, sees };
    this.#agents.add(agent);
  }

  #dial(tab: Tab) {
    const node = this.#dice.pick(this.#nodes);
    const dial = ++tab.dials;
    const isCurrent = () => tab.dials === dial && !tab.isClosed;
    const send = (text: string) => {
      if (!isCurrent()) return;
      const frame = JSON.parse(text);
      if (frame.type !== 'agent_message') return tab.hearOfWriters(frame);
      const { id, params: result } = frame.message;
      if (!tab.refused.has(frame.sessionId)) this.#write(tab, frame.sessionId, result);
      const answer = () =>
        socket && isCurrent() && node.handleAppMessage(socket, JSON.stringify({ id, result }));
      setTimeout(answer, this.#dice.between(0, 40));
    };
    const close = () =>
      void setTimeout(() => isCurrent() && this.#dial(tab), this.#dice.between(20, 300));
    const { id, document, isPlain } = tab;
    const grant = { subject: document ? 'editor' : id, role: 'app', space: SPACE } as const;
    const socket = node.registerApp({ send, close }, grant, {
      id,
      document,
      credential: id,
      tracksWriters: !isPlain,
    });
    tab.socket = socket;
  }

  #write(tab: Tab, writer: string, number: number) {
    this.#check(tab.serves, 'a call to a tab that stands by');
    this.#check(!this.ran.has(number), 'a repeated write');
    this.#check(number > (tab.lastOf.get(writer) ?? 0), 'a write out of order');
    this.ran.add(number);
    tab.lastOf.set(writer, number);
    tab.writers.add(writer);
  }

  #checkAtRest() {
    const serving = this.#openTabs().filter(({ serves }) => serves);
    const alive = new Set(Array.from(this.#agents, ({ sessionId }) => sessionId));
    for (const { owed, sees } of this.#agents) {
      this.#check(owed.size === 0, 'an unanswered call');
      this.#check(
        sees.size === serving.length && serving.every(({ id }) => sees.has(id)),
        'a wrong list of apps',
      );
    }
    for (const { document } of this.#openTabs())
      this.#check(
        !document || serving.filter((tab) => tab.document === document).length === 1,
        'not one tab serves',
      );
    for (const { writers } of serving)
      this.#check(
        [...writers].every((writer) => alive.has(writer)),
        'a leaked lock',
      );
  }

  #close(tab: Tab) {
    tab.isClosed = true;
    tab.socket?.end();
  }

  #openTabs() {
    return this.#tabs.filter(({ isClosed }) => !isClosed);
  }

  #check(holds: boolean, fault: string) {
    if (!holds) this.faults.push(fault);
  }
}
