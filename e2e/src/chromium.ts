import type { Browser, LaunchOptions } from 'playwright-core';
import which from 'which';

const COMMANDS = ['chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable'];

export const NO_CHROMIUM =
  'Chromium is not on PATH. Install it (Debian: "apt-get install chromium"), or link your Chrome into PATH as "chromium".';

/** No name but loopback resolves, so neither a page nor the browser reaches another machine. */
export const LOOPBACK_ONLY: readonly string[] = [
  '--host-resolver-rules=MAP *.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost',
  '--no-proxy-server',
];

export function findChromium(): string | undefined {
  return (
    COMMANDS.map((command) => which.sync(command, { nothrow: true })).find(Boolean) ?? undefined
  );
}

export async function launchChromium(options: LaunchOptions = {}): Promise<Browser> {
  const executablePath = findChromium();
  if (!executablePath) throw new Error(NO_CHROMIUM);
  const { chromium } = await import('playwright-core');
  const args = [...LOOPBACK_ONLY, ...(options.args ?? [])];
  return chromium.launch({ ...options, executablePath, args });
}
