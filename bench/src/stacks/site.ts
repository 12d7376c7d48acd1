import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { cohabitHome } from '@cohabit/agent-client/node';
import { neoFolder, portOf } from '@cohabit/e2e';
import sirv from 'sirv';
import { build } from 'vite';
import type { AppPlan } from './apps.js';
import { launchBareChromium, type BareChromium } from './bare-chromium.js';

/** Chromium, and a server for the pages that it opens. */
export interface Site {
  browser: BareChromium;
  origin: string;
  /** Serves a folder's files under `/name/`. */
  mount(name: string, folder: string): void;
  /** Gives what closes it. */
  openApp(plan: AppPlan): Promise<() => Promise<unknown>>;
  close(): Promise<void>;
}

/** Bundled and minified, as an app would ship it. */
async function builtAppPage(): Promise<string> {
  const outDir = join(cohabitHome(), 'site');
  const input = fileURLToPath(new URL('app-page.js', import.meta.url));
  const rolldownOptions = { input, output: { entryFileNames: 'app.js' } };
  await build({
    configFile: false,
    logLevel: 'error',
    base: '/app/',
    build: { outDir, rolldownOptions },
  });
  writeFileSync(join(outDir, 'index.html'), '<script type="module" src="app.js"></script>');
  return outDir;
}

export async function openSite(): Promise<Site> {
  const folders = new Map<string | undefined, ReturnType<typeof sirv>>();
  const mount: Site['mount'] = (name, folder) =>
    void folders.set(name, sirv(folder, { dev: true }));
  mount('app', await builtAppPage());
  mount('neo', neoFolder);
  const server = createServer((request, response) => {
    const [, name, ...path] = request.url?.split('/') ?? [];
    request.url = `/${path.join('/')}`;
    const serve = folders.get(name);
    if (serve) serve(request, response);
    else response.writeHead(404).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const origin = `http://127.0.0.1:${portOf(server)}`;
  const browser = await launchBareChromium();
  return {
    browser,
    origin,
    mount,
    openApp: (plan) => browser.open(`${origin}/app/#${encodeURIComponent(JSON.stringify(plan))}`),
    async close() {
      await browser.close();
      server.close().closeAllConnections();
    },
  };
}
