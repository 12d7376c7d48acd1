import type { Actor } from '../actor.js';
import { ChurnMap } from './churn-map.js';
import { scopesOverlap, type Located, type Place, type Region } from './region.js';
import type { TreeView } from './tree-view.js';

/** The entries that a search may find, and at most how many they are. */
export interface Candidates<Entry> {
  readonly size: number;
  /** In groups, since a generator's step costs more than the test of an entry. */
  groups(): Iterable<Iterable<Entry>>;
}

const NONE: readonly never[] = [];

/** Entries by region. It keeps no ancestry of its own, so it stays right when nodes move unannounced. */
export class RegionIndex<Entry extends Region> {
  readonly #view: TreeView;
  /** Replaced on delete, so that a search may delete what it finds. */
  readonly #byPlace = new ChurnMap<Place, Entry[]>();
  #size = 0;

  constructor(view: TreeView) {
    this.#view = view;
  }

  get size(): number {
    return this.#size;
  }

  *[Symbol.iterator](): Generator<Entry> {
    for (const entries of this.groups()) yield* entries;
  }

  groups(): Iterable<readonly Entry[]> {
    return this.#byPlace.values();
  }

  at(place: Place): readonly Entry[] {
    return this.#byPlace.get(place) ?? NONE;
  }

  add(entry: Entry): void {
    const entries = this.#byPlace.get(entry.place);
    if (entries) entries.push(entry);
    else this.#byPlace.set(entry.place, [entry]);
    this.#size++;
  }

  delete(entry: Entry): void {
    const entries = this.at(entry.place);
    if (entries.length === 1) this.#byPlace.delete(entry.place);
    else this.#byPlace.set(entry.place, entries.toSpliced(entries.indexOf(entry), 1));
    this.#size--;
  }

  /** An entry that overlaps the region and passes `test`. At one place, the newest comes first. */
  find(
    region: Located,
    test: (entry: Entry) => boolean,
    candidates: Candidates<Entry> = this,
  ): Entry | undefined {
    if (candidates.size === 0) return undefined;
    return this.findOnPath(region, test) ?? this.findBelow(region, test, candidates);
  }

  /** Like `find`, at the region's own place and above it. */
  findOnPath(region: Located, test: (entry: Entry) => boolean): Entry | undefined {
    for (const place of region.path) {
      const entries = this.at(place);
      for (let n = entries.length - 1, entry; n >= 0 && (entry = entries[n]); n--) {
        const overlaps =
          place === region.place ? scopesOverlap(entry, region) : entry.scope === 'subtree';
        if (overlaps && test(entry)) return entry;
      }
    }
    return undefined;
  }

  /** It walks down while that is shorter than walking each candidate up. */
  findBelow(
    { place: top, scope }: Region,
    test: (entry: Entry) => boolean,
    candidates: Candidates<Entry>,
  ): Entry | undefined {
    if (scope !== 'subtree') return undefined;
    const descendants = this.#view.descendantsOf(top, candidates.size);
    for (const place of descendants ?? NONE) {
      const found = this.#byPlace.get(place)?.findLast(test);
      if (found) return found;
    }
    if (descendants) return undefined;
    const isBelow = this.#view.belowTest(top);
    for (const group of candidates.groups())
      for (const entry of group) if (isBelow(entry.place) && test(entry)) return entry;
    return undefined;
  }
}

/** Also knows whose each entry is, so that one writer's entries cost its own searches nothing. */
export class OwnedIndex<Entry extends Region & { actor: Actor }> extends RegionIndex<Entry> {
  readonly #byActor = new ChurnMap<string, Set<Entry>>();

  override add(entry: Entry): void {
    super.add(entry);
    const { key } = entry.actor;
    const owned = this.#byActor.get(key);
    if (owned) owned.add(entry);
    else this.#byActor.set(key, new Set<Entry>().add(entry));
  }

  override delete(entry: Entry): void {
    super.delete(entry);
    const owned = this.#byActor.get(entry.actor.key);
    if (owned?.delete(entry) && owned.size === 0) this.#byActor.delete(entry.actor.key);
  }

  of({ key }: Actor): ReadonlySet<Entry> {
    return this.#byActor.get(key) ?? NO_ENTRIES;
  }

  findOthers(actor: Actor, region: Located, test: (entry: Entry) => boolean): Entry | undefined {
    const own = this.of(actor);
    const size = this.size - own.size;
    if (size === 0) return undefined;
    const others = { size, groups: () => this.#except(own) };
    return this.find(region, (entry) => entry.actor.key !== actor.key && test(entry), others);
  }

  *#except(own: ReadonlySet<Entry>): Generator<Set<Entry>> {
    for (const owned of this.#byActor.values()) if (owned !== own) yield owned;
  }
}

const NO_ENTRIES: ReadonlySet<never> = new Set();
