import { findChromium, NO_CHROMIUM } from '@cohabit/e2e';

export default function setup() {
  if (findChromium()) return undefined;
  if (process.env.CI === 'true') throw new Error(`${NO_CHROMIUM} Under CI=true it is required.`);
  // At the end, where it cannot scroll away.
  const rule = '!'.repeat(80);
  return () => console.warn(`\n${rule}\nSKIPPED: every browser test.\n${NO_CHROMIUM}\n${rule}\n`);
}
