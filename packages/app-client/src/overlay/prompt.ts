import { jsonText } from '@cohabit/bridge-link';
import { excerpt, printable } from '@cohabit/envelope-protocol';
import type { AskedCall } from '../overseer.js';
import type { Question } from '../oversight/state.js';
import { button, element, enable, hasFocus, setText, tint } from './dom.js';
import { counted, idBehind, methodWords, nameOf } from './words.js';

/** An agent can withdraw a question and put another, so a click must not count at once. */
const READING_MS = 600;
const MAX_CALLS_SHOWN = 50;
const MAX_FIELDS_SHOWN = 20;
const MAX_VALUE_LENGTH = 1000;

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
  readonly #more = element('span', 'more');
  readonly #open = new Set<Open>();
  readonly #onFocusLost: () => void;
  #shown: Open | undefined;
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor(onFocusLost: () => void) {
    this.#onFocusLost = onFocusLost;
    const footer = element('footer', '', this.#more, this.decline, this.#allow);
    this.element = element('section', 'prompt', this.#text, footer);
    this.element.role = 'alertdialog';
    this.element.ariaLabel = 'An agent asks for your consent';
    this.element.hidden = true;
    this.#text.role = 'alert';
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
    const waiting = this.#open.size - 1;
    setText(this.#more, waiting > 0 ? `${waiting} more waiting` : 'Keyboard: F8');
    if (oldest === this.#shown) return;
    this.#shown = oldest;
    if (hasFocus(this.element)) {
      if (oldest) this.decline.focus();
      else this.#onFocusLost();
    }
    this.element.hidden = !oldest;
    enable(this.#allow, false);
    clearTimeout(this.#timer);
    if (!oldest) return this.#text.replaceChildren();
    this.#timer = setTimeout(() => enable(this.#allow, true), READING_MS);
    tint(this.element, oldest.question.writer.hue);
    this.#text.replaceChildren(...partsOf(oldest.question));
  }
}

function partsOf({ writer, calls }: Question): HTMLElement[] {
  const wish = calls.length > 1 ? `asks to do ${counted(calls.length, 'step')}` : 'asks';
  const header = element(
    'header',
    '',
    element('i', 'dot'),
    element('b', 'name', printable(nameOf(writer))),
    element('span', 'id', printable(idBehind(writer))),
    element('span', 'wish', wish),
  );
  // Those that need consent come first when not all fit, so that none can hide behind harmless ones.
  const fits = calls.length <= MAX_CALLS_SHOWN;
  const ranked = fits ? calls : calls.toSorted((a, b) => +b.needsConsent - +a.needsConsent);
  const list = element('ol', 'calls', ...ranked.slice(0, MAX_CALLS_SHOWN).map(callItem));
  const unseen = ranked.slice(MAX_CALLS_SHOWN);
  if (fits) return [header, list];
  const methods = [...new Set(unseen.map(({ method }) => methodWords(method)))].join(', ');
  return [header, list, element('p', 'rest', printable(`And ${unseen.length} more: ${methods}`))];
}

function callItem({ method, params, message }: AskedCall): HTMLElement {
  const heading = excerpt(message ?? methodWords(method), MAX_VALUE_LENGTH);
  const fields: [string, unknown][] =
    typeof params === 'object' && params !== null ? Object.entries(params) : [['params', params]];
  const shown = fields.slice(0, MAX_FIELDS_SHOWN);
  if (message !== undefined) shown.unshift(['method', method]);
  if (fields.length > MAX_FIELDS_SHOWN)
    shown.push(['…', `${fields.length - MAX_FIELDS_SHOWN} more`]);
  const rows = shown.flatMap(([key, value]) => [
    element('dt', '', printable(excerpt(key))),
    element('dd', '', printable(valueText(value))),
  ]);
  return element('li', '', element('p', '', printable(heading)), element('dl', '', ...rows));
}

function valueText(value: unknown): string {
  const text = typeof value === 'string' ? value : jsonOf(value);
  const cut = text.length - MAX_VALUE_LENGTH;
  return cut > 0 ? `${excerpt(text, MAX_VALUE_LENGTH)} (${cut} more characters)` : text;
}

/** A schema may have turned a param into something that is not JSON. */
function jsonOf(value: unknown): string {
  try {
    return jsonText(value ?? null);
  } catch {
    return typeof value === 'bigint' ? String(value) : '(cannot be shown)';
  }
}
