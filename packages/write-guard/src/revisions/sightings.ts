import { WHOLE_APP, type Located, type Place, type Region } from '../tree/region.js';
import { RegionIndex } from '../tree/region-index.js';
import type { TreeView } from '../tree/tree-view.js';

/** When a read started and ended. 0 is never. */
interface Read {
  readonly at: number;
  readonly until: number;
  /** What counts for a write that arrived before `until`, and so cannot rest on this read. */
  prior: Read | undefined;
  /** At most how many come before it. */
  depth: number;
}

const UNREAD: Read = { at: 0, until: 0, prior: undefined, depth: 0 };

export interface Mark extends Region {
  read: Read;
  writtenAt: number;
  readonly firstAt: number;
}

/** Of more reads that are unanswered when a write is sent, the older ones count as seen. */
const MAX_PENDING_READS = 32;

const nothing = (): void => {};

/** What one writer has seen, and when. Marking gives what takes the mark back. */
export class Sightings {
  readonly marks: RegionIndex<Mark>;
  /** Where it was refused as stale since its last read. */
  readonly refusedAt = new Set<Place>();
  /** Its unfinished writes. */
  readonly arrivals = new Set<{ at: number }>();
  /** When it was told that it must read a place before it writes there. */
  readonly toldToRead = new Map<Place, number>();
  runningReads = 0;
  lastReadUntil = 0;
  firstSeenAt = Infinity;
  /** Nothing was seen before this. */
  readonly since: number;
  /**
   * Stands for reads without a target. Such a read may have shown anything, so it counts as a look
   * at every node. It may have shown nothing, so it never replaces a read that named the node.
   */
  readonly #glance = { read: UNREAD };
  /** When its latest reads ended, which is the order in which their answers travel. */
  readonly #readEnds: number[] = [];
  readonly #view: TreeView;
  readonly #maxSize: number;
  /** Stands for the marks that made room for others. */
  #evicted: Mark | undefined;
  #evictedReadUntil = 0;
  #isClosed = false;

  constructor(view: TreeView, maxSize: number, since: number) {
    this.marks = new RegionIndex(view);
    this.#view = view;
    this.#maxSize = maxSize;
    this.since = since;
  }

  endRead(time: number): void {
    this.runningReads--;
    if (this.#readEnds.push(time) > MAX_PENDING_READS) this.#readEnds.shift();
  }

  /** A time just before the end of its last `count` reads, if any of those has ended. */
  beforeReads(count: number): number | undefined {
    const ended = Math.min(count - this.runningReads, this.#readEnds.length);
    const time = ended > 0 ? this.#readEnds.at(-ended) : undefined;
    return time && time - 1;
  }

  /** Without a region it is a glance. */
  markRead(region: Region | undefined, at: number, until: number): () => void {
    const mark = region && this.#markFor(region, at);
    if (region && !mark) return nothing;
    const seen = mark ?? this.#glance;
    const before = seen.read;
    this.lastReadUntil = until;
    const read = (seen.read = {
      at: Math.max(at, before.at),
      until,
      prior: before,
      depth: before.depth + 1,
    });
    this.#prune(read);
    return () => {
      if (seen.read === read) seen.read = before;
      if (mark) this.#dropIfBlank(mark);
    };
  }

  markWritten(region: Region, at: number): () => void {
    const mark = this.#markFor(region, at);
    if (!mark) return nothing;
    const before = mark.writtenAt;
    mark.writtenAt = Math.max(at, before);
    return () => {
      if (mark.writtenAt === at) mark.writtenAt = before;
      this.#dropIfBlank(mark);
    };
  }

  /** The marks that each hold all of the region. */
  covering(region: Located): Mark[] {
    const found = this.#evicted ? [this.#evicted] : [];
    for (const place of region.path) {
      for (const mark of this.marks.at(place)) {
        if (mark.scope === 'subtree' || (place === region.place && region.scope === 'only'))
          found.push(mark);
      }
    }
    return found;
  }

  /** When, for a write that came at `arrival`, it last saw what these marks cover. 0 if never. */
  timeOf(marks: readonly Mark[], arrival: number): number {
    const isRead = marks.some(({ read }) => readAt(read, arrival) > 0);
    return Math.max(latestOf(marks, arrival), isRead ? 0 : readAt(this.#glance.read, arrival));
  }

  /** Whether a read of any part of the region was running at `time`, or has run since. */
  hasReadSince(region: Located, time: number): boolean {
    const isLater = ({ read }: { read: Read }): boolean => read.until > time;
    if (this.#evictedReadUntil > time) return true;
    return this.runningReads > 0 || isLater(this.#glance) || !!this.marks.find(region, isLater);
  }

  close(): void {
    this.#isClosed = true;
    for (const mark of Array.from(this.marks)) this.#remove(mark);
  }

  /** Drops those before `latest` on which no write can rest any more. */
  #prune(latest: Read): void {
    if (latest.depth < 2 * (MAX_PENDING_READS + this.arrivals.size)) return;
    const times = Array.from(this.arrivals, ({ at }) => at).toSorted((one, other) => one - other);
    let kept = latest;
    let count = 0;
    for (let read = latest.prior; read; read = read.prior) {
      let isNeeded = count < MAX_PENDING_READS;
      for (; read.until <= (times.at(-1) ?? -1); times.pop()) isNeeded = true;
      if (!isNeeded) continue;
      kept.prior = read;
      kept = read;
      count++;
    }
    kept.prior = undefined;
    latest.depth = count;
  }

  #markFor(region: Region, firstAt: number): Mark | undefined {
    if (this.#isClosed || region.scope === 'under') return undefined;
    const known = this.marks.at(region.place).find(({ scope }) => scope === region.scope);
    if (known) return known;
    this.firstSeenAt = Math.min(this.firstSeenAt, firstAt);
    if (this.marks.size >= this.#maxSize) this.#evict();
    const { place, scope } = region;
    const mark: Mark = { place, scope, read: UNREAD, writtenAt: 0, firstAt };
    this.marks.add(mark);
    this.#view.pin(place);
    return mark;
  }

  #dropIfBlank(mark: Mark): void {
    const isBlank = mark.read === UNREAD && mark.writtenAt === 0;
    if (isBlank && this.marks.at(mark.place).includes(mark)) this.#remove(mark);
  }

  #remove(mark: Mark): void {
    this.marks.delete(mark);
    this.#view.unpin(mark.place);
  }

  /** A dropped mark must not read as "never seen", so the whole app counts as seen long ago. */
  #evict(): void {
    const { since } = this;
    const ageOf = (mark: Mark): number => Math.max(mark.read.at, mark.writtenAt);
    const marks = [...this.marks].toSorted((one, other) => ageOf(one) - ageOf(other));
    const whole = (this.#evicted ??= {
      ...WHOLE_APP,
      read: UNREAD,
      writtenAt: since,
      firstAt: since,
    });
    for (const mark of marks.slice(0, Math.ceil(marks.length / 2))) {
      if (mark.read !== UNREAD) whole.read = { ...UNREAD, at: since, until: since };
      this.#evictedReadUntil = Math.max(this.#evictedReadUntil, mark.read.until);
      this.#remove(mark);
    }
  }
}

function readBefore(arrival: number, latest: Read): Read {
  let read = latest;
  while (read.until > arrival) read = read.prior ?? UNREAD;
  return read;
}

function readAt(latest: Read, arrival: number): number {
  return readBefore(arrival, latest).at;
}

/** Like `timeOf`, without a glance. */
export function latestOf(marks: readonly Mark[], arrival: number): number {
  return marks.reduce((at, mark) => Math.max(at, mark.writtenAt, readAt(mark.read, arrival)), 0);
}
