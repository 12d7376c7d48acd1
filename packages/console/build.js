// Makes the console one file, which any server can send from any path, and a module that holds it.
import { createHash } from 'node:crypto';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { build } from 'vite';

const { output } = await build({
  configFile: false,
  logLevel: 'warn',
  build: {
    write: false,
    cssCodeSplit: false,
    license: { fileName: 'licenses.md' },
    rolldownOptions: { input: ['src/main.tsx'], output: { format: 'iife' } },
  },
});
const textOf = (ending) => {
  const file = output.find(({ fileName }) => fileName.endsWith(ending));
  return (file.code ?? file.source).trim();
};
const [script, style] = [textOf('.js'), textOf('.css')];
if (/<\/script|<!--/i.test(script)) throw new Error('The script would end its own element.');

const hashOf = (text) => `'sha256-${createHash('sha256').update(text).digest('base64')}'`;
const parts = {
  script,
  style,
  policy: `default-src 'none'; script-src ${hashOf(script)}; style-src ${hashOf(style)}; connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'`,
};
const page = readFileSync('src/page.html', 'utf8').replaceAll(
  /\{\{(\w+)\}\}/g,
  (_, name) => parts[name],
);

mkdirSync('dist', { recursive: true });
writeFileSync('dist/console.html', page);
writeFileSync('dist/licenses.md', textOf('licenses.md'));
writeFileSync('dist/index.js', `export const consolePage = ${JSON.stringify(page)};\n`);
writeFileSync(
  'dist/index.d.ts',
  "/** The whole console as HTML, for a Bridge's option of this name. */\nexport declare const consolePage: string;\n",
);
