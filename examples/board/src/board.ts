import type { Tree } from '@cohabit/app-client';

export const ROOT = 'board';

export interface Card {
  id: string;
  title: string;
}

export interface Column {
  id: string;
  title: string;
  cards: Card[];
}

const SAMPLE = [
  ['todo', 'To do', ['Write the launch post', 'Pick a price', 'Record a demo']],
  ['doing', 'Doing', ['Fix the sign-up form', 'Translate the docs']],
  ['done', 'Done', ['Choose a name']],
] as const;

/** A kanban board. It knows nothing of agents, and runs alike in Node and in a page. */
export class Board implements Tree {
  readonly #columns = new Map<string, { title: string; cardIds: Set<string> }>();
  readonly #cards = new Map<string, { title: string; column: string }>();
  readonly #listeners = new Set<() => void>();
  #cardsMade = 0;

  constructor() {
    for (const [id, title, cardTitles] of SAMPLE) {
      this.#columns.set(id, { title, cardIds: new Set() });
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

  columns(): Column[] {
    return Array.from(this.#columns, ([id, { title, cardIds }]) => ({
      id,
      title,
      cards: Array.from(cardIds, (cardId) => ({ id: cardId, title: this.#card(cardId).title })),
    }));
  }

  card(id: string): Card & { column: string } {
    return { id, ...this.#card(id) };
  }

  addCard(column: string, title: string): Card {
    const { cardIds } = this.#column(column);
    const id = `card-${++this.#cardsMade}`;
    this.#cards.set(id, { title, column });
    cardIds.add(id);
    this.#changed();
    return { id, title };
  }

  renameCard(id: string, title: string): Card {
    this.#card(id).title = title;
    this.#changed();
    return { id, title };
  }

  moveCard(id: string, column: string): void {
    const card = this.#card(id);
    const destination = this.#column(column);
    this.#column(card.column).cardIds.delete(id);
    destination.cardIds.add(id);
    card.column = column;
    this.#changed();
  }

  removeCard(id: string): void {
    this.#column(this.#card(id).column).cardIds.delete(id);
    this.#cards.delete(id);
    this.#changed();
  }

  clear(): void {
    this.#cards.clear();
    for (const { cardIds } of this.#columns.values()) cardIds.clear();
    this.#changed();
  }

  subscribe(listener: () => void): void {
    this.#listeners.add(listener);
  }

  #card(id: string): { title: string; column: string } {
    return this.#cards.get(id) ?? missing('card', id);
  }

  #column(id: string): { title: string; cardIds: Set<string> } {
    return this.#columns.get(id) ?? missing('column', id);
  }

  #changed(): void {
    for (const listener of this.#listeners) listener();
  }
}

function missing(kind: string, id: string): never {
  throw new Error(`There is no ${kind} ${JSON.stringify(id)}. get_board lists the ids.`);
}
