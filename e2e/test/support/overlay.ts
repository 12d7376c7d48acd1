import type { Page } from 'playwright-core';

/** The tag of the outline that fits around an element, or '' if none does. */
export function holderOf(page: Page, selector: string) {
  return page.evaluate((wanted) => {
    const inner = document.querySelector(wanted)?.getBoundingClientRect();
    const outlines = document
      .querySelector('cohabit-overlay')
      ?.shadowRoot?.querySelectorAll('.outline');
    const around = Array.from(outlines ?? []).find((outline) => {
      const outer = outline.getBoundingClientRect();
      const sides = ['left', 'top', 'right', 'bottom'] as const;
      return inner && sides.every((side) => Math.abs(outer[side] - inner[side]) < 4);
    });
    const texts = Array.from(
      around?.querySelectorAll('.tag > *') ?? [],
      (part) => part.textContent,
    );
    return texts.join(' ').trim();
  }, selector);
}
