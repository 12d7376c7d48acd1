// Installs the packages into another project, as tarballs: a link would bring this clone's React
// along, and two Reacts in one page break every hook.
import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';

const FOLDER = 'vendor/cohabit';

function npm(args, options) {
  const { status, stdout } = spawnSync(process.execPath, [process.env.npm_execpath, ...args], {
    stdio: 'inherit',
    encoding: 'utf8',
    ...options,
  });
  if (status !== 0) process.exit(status ?? 1);
  return stdout;
}

const [given] = process.argv.slice(2);
const project = resolve(process.env.INIT_CWD ?? '', given ?? '');
if (!given || !existsSync(join(project, 'package.json')) || project === process.cwd()) {
  const problem = given
    ? `${project} is not another project with a package.json.`
    : 'Name a project.';
  console.error(`${problem} Give its folder, as in: npm run add-to ../my-app`);
  process.exit(2);
}

mkdirSync(join(project, FOLDER), { recursive: true });
const pack = [
  'pack',
  '--silent',
  '--workspace=packages',
  `--pack-destination=${join(project, FOLDER)}`,
];
const tarballs = npm(pack, { stdio: ['ignore', 'pipe', 'inherit'] })
  .trim()
  .split(/\s+/);

// npm hands this clone's settings to its scripts, and they are not the project's.
const ownSettings = /^npm_config_(?:local_prefix|engine_strict|omit_lockfile_registry_resolved)$/i;
const env = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !ownSettings.test(name)),
);
const hasZod = /"zod"\s*:/.test(readFileSync(join(project, 'package.json'), 'utf8'));
npm(['install', ...(hasZod ? [] : ['zod@4']), ...tarballs.map((name) => `./${FOLDER}/${name}`)], {
  cwd: project,
  env,
});
console.log(
  `\nCohabit is in ${project}. There, this prints the line for your MCP host:\n  npx --no-install cohabit mcp --print-config`,
);
