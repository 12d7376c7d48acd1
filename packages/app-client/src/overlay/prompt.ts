import type { Question } from '../oversight/state.js';
import { button, element, enable, hasFocus, setText, tint } from './dom.js';
import { askerOf, stepsOf } from './question.js';

/** An agent can withdraw a question and put another, so a click must not count at once. */
const READING_MS = 600;

interface Open {
  question: Question;
  answer(isAllowed: boolean): void;
}

/** Shows the oldest open question. It never takes the focus, since the person may be typing. */
export class PromptCard {
  readonly element: HTMLElement;
  readonly decline: HTMLElement = button('', 'Decline', () => this.#shown?.answer(false));
  readonly #allow = button('primary', 'Allow', () => this.#shown?.answer(true));
  readonly #text = element('div', 'question');
  readonly #hint = element('span', 'hint');
  readonly #open = new Set<Open>();
  readonly #onFocusLost: () => void;
  #shown: Open | undefined;
  #readingTimer: ReturnType<typeof setTimeout> | undefined;
  #hasSeenEnd = false;

  constructor(onFocusLost: () => void) {
    this.#onFocusLost = onFocusLost;
    const footer = element('footer', '', this.#hint, this.decline, this.#allow);
    this.element = element('section', 'prompt', this.#text, footer);
    this.element.role = 'alertdialog';
    this.element.ariaLabel = 'An agent asks for your consent';
    this.element.hidden = true;
    this.#text.role = 'alert';
    this.#text.tabIndex = 0;
    this.#text.addEventListener('scroll', () => this.#drawFooter());
    new ResizeObserver(() => this.#drawFooter()).observe(this.#text);
  }

  readonly ask = (question: Question): Promise<boolean> =>
    new Promise((resolve) => {
      const answer = (isAllowed: boolean): void => {
        if (this.#open.delete(open)) this.#draw();
        resolve(isAllowed);
      };
      const open: Open = { question, answer };
      question.signal.addEventListener('abort', () => answer(false));
      this.#open.add(open);
      this.#draw();
    });

  declineAll(): void {
    for (const open of this.#open) open.answer(false);
  }

  #draw(): void {
    const [oldest] = this.#open;
    if (oldest !== this.#shown) this.#show(oldest);
    this.#drawFooter();
  }

  #show(open: Open | undefined): void {
    this.#shown = open;
    if (hasFocus(this.element)) {
      if (open) this.decline.focus();
      else this.#onFocusLost();
    }
    this.element.hidden = !open;
    clearTimeout(this.#readingTimer);
    if (!open) return this.#text.replaceChildren();
    const { writer, calls } = open.question;
    tint(this.element, writer.hue);
    this.#text.replaceChildren(askerOf(writer, calls), ...stepsOf(calls));
    this.#text.scrollTop = 0;
    this.#hasSeenEnd = false;
    this.#readingTimer = setTimeout(() => {
      this.#readingTimer = undefined;
      this.#drawFooter();
    }, READING_MS);
  }

  #drawFooter(): void {
    const { scrollTop, clientHeight, scrollHeight } = this.#text;
    this.#hasSeenEnd ||= clientHeight > 0 && scrollTop + clientHeight >= scrollHeight - 2;
    enable(this.#allow, this.#hasSeenEnd && this.#readingTimer === undefined);
    const waiting = this.#open.size - 1;
    const hint = waiting > 0 ? `${waiting} more waiting` : 'Keyboard: F8';
    setText(this.#hint, this.#hasSeenEnd ? hint : 'Scroll down to allow');
  }
}
