import { findChromium, launchChromium } from '@cohabit/e2e';
import { onTestFinished, test } from 'vitest';

/** The global set-up says why these are skipped, and fails the run under CI. */
export const browserTest = test.skipIf(!findChromium());

export async function openPage(url: string) {
  const browser = await launchChromium();
  onTestFinished(() => browser.close());
  const page = await (await browser.newContext()).newPage();
  const errors: string[] = [];
  page.on('pageerror', (error) => errors.push(error.message));
  await page.goto(url);
  return { page, errors };
}
