import type { Actor } from '../actor.js';
import { ChurnMap } from '../tree/churn-map.js';
import { areSame, WHOLE_APP, type Located, type Region } from '../tree/region.js';
import { RegionIndex } from '../tree/region-index.js';
import type { TreeView } from '../tree/tree-view.js';
import { wakeSleepers, type Obstacle } from './obstacle.js';

export interface Turn extends Obstacle {
  readonly actor: Actor;
  readonly order: number;
  isRunning: boolean;
  stakes: Stake[];
}

interface Stake extends Region {
  readonly turn: Turn;
}

/** A writer's open turns. Most writes are alone, and those need no index. */
interface Line {
  first: Turn;
  index: RegionIndex<Stake> | undefined;
}

/** It overlaps only the whole app, so that an undo still comes after a write that locks nothing. */
const NOWHERE: readonly Located[] = [{ ...WHOLE_APP, scope: 'under' }];
const EVERYWHERE: readonly Located[] = [WHOLE_APP];

/** Makes one writer's overlapping writes run one at a time, in the order in which they came. */
export class Turns {
  readonly #view: TreeView;
  readonly #lines = new ChurnMap<string, Line>();
  #nextOrder = 0;

  constructor(view: TreeView) {
    this.#view = view;
  }

  /** Until its target is known, a turn comes before all of its writer's later ones. */
  open(actor: Actor): Turn {
    const order = this.#nextOrder++;
    const turn: Turn = { actor, order, isRunning: false, stakes: [], sleepers: undefined };
    const line = this.#lines.get(actor.key);
    if (!line) this.#lines.set(actor.key, { first: turn, index: undefined });
    else if (!line.index) {
      line.index = new RegionIndex(this.#view);
      for (const stake of line.first.stakes) line.index.add(stake);
    }
    this.#stake(turn, EVERYWHERE);
    return turn;
  }

  /** Gives the turn that must end first, if any. Without regions, it stands for the whole app. */
  place(turn: Turn, regions: readonly Located[] = EVERYWHERE): Turn | undefined {
    const staked = regions.length > 0 ? regions : NOWHERE;
    if (!areSame(turn.stakes, staked)) this.#stake(turn, staked);
    const index = this.#lines.get(turn.actor.key)?.index;
    if (!index) return undefined;
    const isAhead = ({ turn: other }: Stake): boolean =>
      other.order < turn.order || (other.isRunning && other !== turn);
    for (const region of staked) {
      const ahead = index.find(region, isAhead);
      if (ahead) return ahead.turn;
    }
    return undefined;
  }

  /** For a turn whose target is unknown: an earlier one that may be about to create it. */
  creatorFor(turn: Turn, named: () => readonly Region[]): Turn | undefined {
    const mayCreate = ({ place, scope, turn: other }: Stake): boolean =>
      other.order < turn.order && (other.isRunning || scope === 'under' || place === null);
    const creator = this.#lines.get(turn.actor.key)?.index?.find(WHOLE_APP, mayCreate)?.turn;
    const regions = creator ? [...named(), ...NOWHERE] : [];
    if (creator && !areSame(turn.stakes, regions)) this.#stake(turn, regions);
    return creator;
  }

  close(turn: Turn): void {
    this.#stake(turn, []);
    if (!this.#lines.get(turn.actor.key)?.index?.size) this.#lines.delete(turn.actor.key);
  }

  get size(): number {
    return this.#lines.size;
  }

  #stake(turn: Turn, regions: readonly Region[]): void {
    const index = this.#lines.get(turn.actor.key)?.index;
    for (const stake of turn.stakes) index?.delete(stake);
    turn.stakes = regions.map(({ place, scope }) => ({ place, scope, turn }));
    for (const stake of turn.stakes) index?.add(stake);
    wakeSleepers(turn);
  }
}
