import type { AppClient, Target } from '@cohabit/app-client';
import { ROOT, type Board, type Column } from '../board.js';
import { limitTarget, MAX_TITLE_LENGTH } from '../board-app.js';
import { arrange, find, fromTemplate, part } from './dom.js';

const CARD_DRAG_TYPE = 'application/x-card-id';

/** Draws the board, and lets the person edit it. */
export class BoardView {
  readonly #board: Board;
  readonly #app: AppClient;
  readonly #root: HTMLElement;
  #elements = new Map<string, HTMLElement>();

  constructor(board: Board, app: AppClient, root: HTMLElement) {
    this.#board = board;
    this.#app = app;
    this.#root = root;
  }

  elementOf(id: string): HTMLElement | undefined {
    return id === ROOT ? this.#root : this.#elements.get(id);
  }

  draw(): void {
    const earlier = this.#elements;
    this.#elements = new Map();
    const elementOf = (id: string, make: (id: string) => HTMLElement): HTMLElement => {
      const element = earlier.get(id) ?? make(id);
      element.dataset.id = id;
      this.#elements.set(id, element);
      return element;
    };

    const drawColumn = (column: Column): HTMLElement => {
      const element = elementOf(column.id, (id) => this.#newColumn(id));
      part(element, '.title').textContent = column.title;
      part(element, '.count').textContent = String(column.cards.length);
      element.classList.toggle('full', column.cards.length > (column.limit ?? Infinity));
      const limit = find(element, '.limit', HTMLInputElement);
      if (limit !== document.activeElement) limit.value = String(column.limit ?? '');
      const cards = column.cards.map(({ id, title }) => {
        const card = elementOf(id, () => this.#newCard(id));
        // Sets the default value, which does not replace what the person is typing.
        const editor = part(card, '.title');
        if (editor.textContent !== title) editor.textContent = title;
        return card;
      });
      arrange(part(element, '.cards'), cards);
      return element;
    };
    arrange(this.#root, this.#board.columns().map(drawColumn));
  }

  #newColumn(id: string): HTMLElement {
    const column = fromTemplate('column');
    const limit = find(column, '.limit', HTMLInputElement);
    limit.addEventListener('focus', () => this.#takeOver(limitTarget(id), limit, 'blur'));
    limit.addEventListener('change', () => {
      if (!limit.reportValidity()) return;
      this.#board.setLimit(id, limit.valueAsNumber || null);
      // The tree's versions show edits to nodes. Data addressed by path must be announced.
      this.#app.changed(limitTarget(id));
    });
    const input = find(column, 'form input', HTMLInputElement);
    input.maxLength = MAX_TITLE_LENGTH;
    column.addEventListener('submit', (event) => {
      event.preventDefault();
      if (input.value.trim()) this.#board.addCard(id, input.value.trim());
      input.value = '';
    });
    column.addEventListener('dragover', (event) => event.preventDefault());
    column.addEventListener('drop', (event) => {
      const cardId = event.dataTransfer?.getData(CARD_DRAG_TYPE);
      if (cardId && this.#elements.has(cardId)) this.#board.moveCard(cardId, id);
    });
    return column;
  }

  #newCard(id: string): HTMLElement {
    const card = fromTemplate('card');
    part(card, '.id').textContent = id;
    const editor = find(card, 'textarea', HTMLTextAreaElement);
    editor.maxLength = MAX_TITLE_LENGTH;
    editor.addEventListener('keydown', ({ key, isComposing }) => {
      if (key === 'Enter' && !isComposing) editor.blur();
    });
    editor.addEventListener('change', () => {
      const title = editor.value.trim();
      // A field that was typed in ignores its default value until its form is reset.
      editor.form?.reset();
      if (title && this.#elements.has(id)) this.#board.renameCard(id, title);
    });
    editor.addEventListener('focus', () => this.#takeOver(id, editor, 'blur'));
    card.addEventListener('dragstart', (event) => {
      event.dataTransfer?.setData(CARD_DRAG_TYPE, id);
      this.#takeOver(id, card, 'dragend');
    });
    part(card, '.next').addEventListener('click', () => this.#moveOn(id));
    part(card, '.remove').addEventListener('click', () => this.#board.removeCard(id));
    return card;
  }

  /** Keeps agents off what the person types in or drags. */
  #takeOver(target: Target, element: HTMLElement, until: 'blur' | 'dragend'): void {
    element.addEventListener(until, this.#app.takeOver(target), { once: true });
  }

  #moveOn(cardId: string): void {
    const ids = this.#board.columns().map(({ id }) => id);
    const next = ids[(ids.indexOf(this.#board.card(cardId).column) + 1) % ids.length];
    if (next) this.#board.moveCard(cardId, next);
  }
}
