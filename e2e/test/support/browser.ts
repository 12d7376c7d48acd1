import { findChromium, launchChromium } from '@cohabit/e2e';
import type { LaunchOptions } from 'playwright-core';
import { onTestFinished, test } from 'vitest';

/** The global set-up says why these are skipped, and fails the run under CI. */
export const browserTest = test.skipIf(!findChromium());

export async function openPage(url: string, options?: LaunchOptions) {
  const browser = await launchChromium(options);
  onTestFinished(() => browser.close());
  const page = await (await browser.newContext()).newPage();
  page.setDefaultTimeout(20_000);
  const errors: string[] = [];
  page.on('pageerror', (error) => errors.push(error.message));
  const logged: string[] = [];
  page.on('console', (message) => logged.push(message.text()));
  await page.goto(url);
  const ownLog = () => logged.filter((line) => line.includes('[cohabit]'));
  return { page, errors, logged, ownLog };
}
