import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { count } from './format.js';

const MAX_SHOWN = 50;
const SEARCH_FROM = 12;

interface ShortList<Item> {
  shown: Item[];
  search: VNode | false;
  rest: VNode | false;
}

/** The first few of a list, with a search for the others once it is long. */
export function useShortList<Item>(
  noun: string,
  items: readonly Item[],
  textOf: (item: Item) => string,
): ShortList<Item> {
  const [query, setQuery] = useState('');
  const wanted = query.trim().toLowerCase();
  const found = items.filter((item) => textOf(item).toLowerCase().includes(wanted));
  const unshown = found.length - MAX_SHOWN;
  return {
    shown: found.slice(0, MAX_SHOWN),
    search: (items.length >= SEARCH_FROM || query !== '') && (
      <input
        class="find"
        type="search"
        placeholder={`Find ${noun}`}
        aria-label={`Find ${noun}`}
        value={query}
        onInput={({ currentTarget }) => setQuery(currentTarget.value)}
      />
    ),
    rest: unshown > 0 && <p class="empty">{count(unshown)} more. Search to find them.</p>,
  };
}
