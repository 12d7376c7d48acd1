import type { Tree } from '@cohabit/app-client';

export const ROOT = 'board';

export interface Card {
  id: string;
  title: string;
}

export interface Column {
  id: string;
  title: string;
  /** How many cards it should hold at most. */
  limit: number | null;
  cards: Card[];
}

const SAMPLE = [
  ['todo', 'To do', ['Write the launch post', 'Pick a price', 'Record a demo']],
  ['doing', 'Doing', ['Fix the sign-up form', 'Translate the docs']],
  ['done', 'Done', ['Choose a name']],
] as const;

/** A card and where it stands, which is all that it takes to put it back. */
export interface PlacedCard extends Card {
  column: string;
  index: number;
}

/** A kanban board. It knows nothing of agents, and runs alike in Node and in a page. */
export class Board implements Tree {
  readonly #columns = new Map<string, { title: string; cardIds: string[] }>();
  /** A record is replaced and never changed, so that it can serve as the card's version. */
  readonly #cards = new Map<string, Readonly<{ title: string; column: string }>>();
  readonly #limits = new Map<string, number | null>();
  readonly #listeners = new Set<() => void>();
  #cardsMade = 0;

  constructor() {
    for (const [id, title, cardTitles] of SAMPLE) {
      this.#columns.set(id, { title, cardIds: [] });
      for (const cardTitle of cardTitles) this.addCard(id, cardTitle);
    }
  }

  parentOf(id: string): string | null | undefined {
    if (id === ROOT) return null;
    return this.#columns.has(id) ? ROOT : this.#cards.get(id)?.column;
  }

  childrenOf(id: string): Iterable<string> | undefined {
    return id === ROOT ? this.#columns.keys() : this.#columns.get(id)?.cardIds;
  }

  roots(): string[] {
    return [ROOT];
  }

  versionOf(id: string): unknown {
    return id === ROOT ? ROOT : (this.#cards.get(id) ?? this.#columns.get(id)?.title);
  }

  columns(): Column[] {
    return Array.from(this.#columns, ([id, { title, cardIds }]) => ({
      id,
      title,
      limit: this.limitOf(id),
      cards: cardIds.map((cardId) => ({ id: cardId, title: this.#card(cardId).title })),
    }));
  }

  card(id: string): Card & { column: string } {
    return { id, ...this.#card(id) };
  }

  placed(id: string): PlacedCard {
    const card = this.card(id);
    return { ...card, index: this.#column(card.column).cardIds.indexOf(id) };
  }

  titleOf(column: string): string {
    return this.#column(column).title;
  }

  limitOf(column: string): number | null {
    this.#column(column);
    return this.#limits.get(column) ?? null;
  }

  addCard(column: string, title: string): Card {
    this.#column(column);
    const id = `card-${++this.#cardsMade}`;
    this.put({ id, title, column, index: Infinity });
    return { id, title };
  }

  renameCard(id: string, title: string): Card {
    this.#cards.set(id, { ...this.#card(id), title });
    this.#changed();
    return { id, title };
  }

  moveCard(id: string, column: string): void {
    this.put({ ...this.card(id), column, index: Infinity });
  }

  /** Makes or moves a card. */
  put({ id, title, column, index }: PlacedCard): void {
    const { cardIds } = this.#column(column);
    if (this.#cards.has(id)) this.removeCard(id);
    cardIds.splice(index, 0, id);
    this.#cards.set(id, { title, column });
    this.#changed();
  }

  removeCard(id: string): void {
    const { column, index } = this.placed(id);
    this.#column(column).cardIds.splice(index, 1);
    this.#cards.delete(id);
    this.#changed();
  }

  renameColumn(id: string, title: string): void {
    this.#column(id).title = title;
    this.#changed();
  }

  setLimit(column: string, limit: number | null): void {
    this.#column(column);
    this.#limits.set(column, limit);
    this.#changed();
  }

  clear(): void {
    this.#cards.clear();
    for (const column of this.#columns.values()) column.cardIds = [];
    this.#changed();
  }

  subscribe(listener: () => void): void {
    this.#listeners.add(listener);
  }

  #card(id: string): Readonly<{ title: string; column: string }> {
    return this.#cards.get(id) ?? missing('card', id);
  }

  #column(id: string): { title: string; cardIds: string[] } {
    return this.#columns.get(id) ?? missing('column', id);
  }

  #changed(): void {
    for (const listener of this.#listeners) listener();
  }
}

function missing(kind: string, id: string): never {
  throw new Error(`There is no ${kind} ${JSON.stringify(id)}. get_board lists the ids.`);
}
