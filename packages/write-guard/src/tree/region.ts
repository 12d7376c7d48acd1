/** A node's id, the key of a path, or null for the whole app, which stands above every root. */
export type Place = string | null;

export interface Region {
  readonly place: Place;
  /** The node with all under it, the node alone, or only the addition of children to it. */
  readonly scope: 'subtree' | 'only' | 'under';
}

/** A region, with where it is now. It is outdated after any await. */
export interface Located extends Region {
  /** From its place up to the whole app. */
  readonly path: readonly Place[];
  /** Whether the tree itself gave every step of `path`, so that it need not be asked again. */
  readonly isLive?: boolean;
}

export const WHOLE_APP: Located = { place: null, scope: 'subtree', path: [null] };

/** For two regions at one place. */
export function scopesOverlap(one: Region, other: Region): boolean {
  if (one.scope === 'subtree' || other.scope === 'subtree') return true;
  return one.scope === 'only' && other.scope === 'only';
}

export function covers(outer: Region, inner: Located): boolean {
  if (outer.scope === 'subtree') return inner.path.includes(outer.place);
  return outer.place === inner.place && outer.scope === inner.scope;
}

export function overlap(one: Located, other: Located): boolean {
  if (one.place === other.place) return scopesOverlap(one, other);
  return covers(one, other) || covers(other, one);
}

/** A lock that a write takes on the whole app, or to add a child, ends with that write. */
export function outlastsWrite({ place, scope }: Region): boolean {
  return place !== null && scope !== 'under';
}

export function areSame(some: readonly Region[], others: readonly Region[]): boolean {
  return (
    some.length === others.length &&
    some.every(({ place, scope }, n) => others[n]?.place === place && others[n].scope === scope)
  );
}

/** JSON escapes it inside a key, so it can both mark a path and part its keys. */
const SEPARATOR = '\0';

export function placeOfPath(path: readonly (string | number)[]): Place {
  return path.map((key) => SEPARATOR + JSON.stringify(String(key))).join('') || null;
}

export function isPath(place: string): boolean {
  return place.startsWith(SEPARATOR);
}

export function keysOfPath(place: string): string[] {
  const [, ...keys] = place.split(SEPARATOR);
  return keys.map((key) => String(JSON.parse(key)));
}

export function parentOfPath(place: string): Place {
  return place.slice(0, place.lastIndexOf(SEPARATOR)) || null;
}
