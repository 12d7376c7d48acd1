import { startApp } from './apps.js';

async function importFromNeo<Exported>(path: string): Promise<Exported> {
  const load = (file: string) => import(/* @vite-ignore */ `/neo/${file}`);
  await load('src/Neo.mjs');
  await load('src/core/_export.mjs');
  return (await load(path)).default;
}

await startApp(JSON.parse(decodeURIComponent(location.hash.slice(1))), importFromNeo);
document.title = 'ready';
