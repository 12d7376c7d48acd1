import type { Oversight } from '../oversight/oversight.js';
import type { Action, WriterState } from '../oversight/state.js';
import { button, element, enable, setText, tint } from './dom.js';
import { idBehind, methodWords, nameOf, outcomeWords, targetWords } from './words.js';
import { undoFailureWords, undoWords } from './words.js';

const ACTIONS_SHOWN = 2;
const MESSAGE_MS = 6000;

/** One writer in the panel: what it holds and did, and the person's brakes on it. */
export class WriterRow {
  readonly element: HTMLElement;
  readonly #oversight: Oversight;
  readonly #name = element('b', 'name');
  readonly #id = element('span', 'id');
  readonly #status = element('span', 'status');
  readonly #actions = Array.from({ length: ACTIONS_SHOWN }, actionLine);
  readonly #message = element('p', 'message');
  readonly #pause = button('', '', () => this.#togglePause());
  readonly #takeOver = button('', 'Take over', () => this.#oversight.takeOver(this.#writer));
  readonly #undo = button('', 'Undo', () => void this.#undoLast());
  readonly #undoAll = button('', '', (event) => void this.#confirmUndoAll(event));
  #writer: WriterState;
  #areAllPaused = false;
  /** The person's undo cannot be redone, so "Undo all" wants a second press. */
  #isAsking = false;
  #messageTimer: ReturnType<typeof setTimeout> | undefined;

  constructor(oversight: Oversight, writer: WriterState) {
    this.#oversight = oversight;
    this.#writer = writer;
    this.element = element(
      'div',
      'writer',
      element('header', '', element('i', 'dot'), this.#name, this.#id, this.#status),
      element(
        'div',
        'deeds',
        element('ol', '', ...this.#actions.map(({ line }) => line)),
        this.#message,
      ),
      element('div', 'buttons', this.#pause, this.#takeOver, this.#undo, this.#undoAll),
    );
    this.element.role = 'group';
    this.#message.role = 'status';
    this.#undoAll.addEventListener('blur', () => this.#ask(false));
  }

  draw(writer: WriterState, areAllPaused: boolean): void {
    this.#writer = writer;
    this.#areAllPaused = areAllPaused;
    const { hasLeft, isPaused, locks, undoable } = writer;
    const undoSteps = undoable.length;
    tint(this.element, writer.hue);
    setText(this.#name, nameOf(writer));
    setText(this.#id, idBehind(writer));
    this.#name.title = this.element.ariaLabel =
      `${this.#name.textContent} ${this.#id.textContent}`.trim();
    this.element.classList.toggle('gone', hasLeft);
    const holds = locks.length > 0 && `holds ${targetWords(locks.map(({ target }) => target))}`;
    const standing = [
      hasLeft && 'left',
      (isPaused || (areAllPaused && !hasLeft)) && 'paused',
      holds,
    ];
    setText(this.#status, standing.filter(Boolean).join(' · '));
    for (const [index, { show }] of this.#actions.entries()) show(writer.actions[index]);

    setText(this.#pause, isPaused ? 'Resume' : 'Pause');
    this.#pause.classList.toggle('on', isPaused);
    enable(this.#pause, isPaused || !hasLeft);
    enable(this.#takeOver, locks.length > 0);
    for (const undo of [this.#undo, this.#undoAll]) enable(undo, undoSteps > 0);
    const nextUndo = [...new Set(undoable.at(-1))].map(methodWords).join(', ');
    this.#undo.title = nextUndo ? `Undo ${nextUndo}` : 'It has done nothing that can be undone';
    const isAsking = this.#isAsking && undoSteps > 0;
    setText(this.#undoAll, isAsking ? `Undo ${undoSteps}?` : 'Undo all');
    this.#undoAll.classList.toggle('danger', isAsking);
  }

  /** For a writer that is no longer listed, while its row must stay. */
  drawAsGone(): void {
    this.draw({ ...this.#writer, hasLeft: true, isPaused: false, locks: [], undoable: [] }, false);
  }

  #togglePause(): void {
    const { pause, resume } = this.#oversight;
    (this.#writer.isPaused ? resume : pause)(this.#writer);
  }

  #undoLast(): Promise<void> {
    return this.#tell(this.#oversight.undoLast(this.#writer).then(() => 'Undid 1 step.'));
  }

  async #confirmUndoAll({ detail: clicks }: MouseEvent): Promise<void> {
    // The second click of a double click is no answer.
    if (!this.#isAsking || clicks > 1) return this.#ask(true);
    this.#ask(false);
    await this.#tell(this.#oversight.undoAll(this.#writer).then(undoWords));
  }

  #ask(isAsking: boolean): void {
    this.#isAsking = isAsking;
    this.draw(this.#writer, this.#areAllPaused);
  }

  async #tell(outcome: Promise<string>): Promise<void> {
    setText(this.#message, await outcome.catch(undoFailureWords));
    clearTimeout(this.#messageTimer);
    this.#messageTimer = setTimeout(() => setText(this.#message, ''), MESSAGE_MS);
  }
}

function actionLine(): { line: HTMLElement; show: (action: Action | undefined) => void } {
  const method = element('span', 'method');
  const summary = element('span', 'summary');
  const outcome = element('span', 'outcome');
  const line = element('li', '', method, summary, outcome);
  const show = (action: Action | undefined): void => {
    line.hidden = !action;
    if (!action) return;
    setText(method, methodWords(action.method));
    setText(summary, action.summary);
    setText(outcome, outcomeWords(action.outcome));
    line.dataset.outcome = action.outcome;
    line.classList.toggle('read', action.isRead);
  };
  return { line, show };
}
