import type { Page } from 'playwright-core';
import { expect } from 'vitest';

/** Markup, a terminal's colour and title escapes, a forged line, and a change of direction. */
export const hostile = (word: string) =>
  `${word}<img src=x onerror=alert(1)>"'\u001b[31m\u001b]0;x\u0007\u009b\n\u202e`;

/** How it must read. */
export const spelt = (word: string) =>
  String.raw`${word}<img src=x onerror=alert(1)>"'\u001b[31m\u001b]0;x\u0007\u009b\u000a\u202e`;

export const RAW_CONTROL = /[^\P{Cc}\n]|\p{Bidi_Control}/u;

/** Gives all the text and attributes of the page and its overlay, which must hold no markup of a peer. */
export async function inertTextOf(page: Page) {
  const text = await page.evaluate(() => {
    const roots = [document.body, document.querySelector('cohabit-overlay')?.shadowRoot];
    const elements = roots.flatMap((root) =>
      Array.from(root?.querySelectorAll(':not(script)') ?? []),
    );
    const parts = elements.flatMap((each) => [...each.attributes, ...each.childNodes]);
    return parts.map((part) => part.nodeValue ?? '').join(' ');
  });
  expect(text).not.toMatch(RAW_CONTROL);
  expect(await page.locator('img').count()).toBe(0);
  return text;
}
