import { readFileSync, writeFileSync } from 'node:fs';
import { join as joinPath } from 'node:path';
import { loadLocalKey, mintToken } from '@cohabit/agent-client/node';
import { findServer, stop } from '@cohabit/e2e';
import { getCertificate } from '@vitejs/plugin-basic-ssl';
import { expect, test, vi } from 'vitest';
import { hasNats, startNats } from './support/cluster.js';
import { REPOSITORY, scratchFolder, serve, start } from './support/processes.js';
import { RawPeer } from './support/raw-peer.js';
import { occupyPort } from './support/world.js';

const nginx = findServer('nginx') ?? '';
const page = readFileSync(joinPath(REPOSITORY, 'docs/deployment.md'), 'utf8');
const blockOf = (kind: string) => page.split(`\`\`\`${kind}\n`)[1]?.split('\n```')[0] ?? '';

test.skipIf(!hasNats || !nginx)(
  "the deployment page's configs carry a call through nginx and NATS, and log no token",
  async () => {
    const folder = scratchFolder();
    const save = (name: string, text: string) => writeFileSync(joinPath(folder, name), text);
    const moved = (text: string) => text.replaceAll(/\/etc\/cohabit|\/var\/log\/nginx/g, folder);
    const pem = await getCertificate(scratchFolder());
    for (const name of ['tls.pem', 'tls.key']) save(name, pem);
    save('bridge.pem', loadLocalKey().publicKey.export({ type: 'spki', format: 'pem' }));

    vi.stubEnv('BRIDGE_PASSWORD', 'secret');
    const nats = await startNats({ config: moved(blockOf('conf')) });
    const [login = '', flags = ''] = blockOf('sh nats')
      .replace('$BRIDGE_PASSWORD', 'secret')
      .replace('4222', String(nats.port))
      .split(' cohabit serve ');
    const env = Object.fromEntries(login.split(' ').map((setting) => setting.split('=')));
    const options = { cwd: folder, env: { ...env, NODE_EXTRA_CA_CERTS: 'tls.pem' } };
    const nodes = await Promise.all([
      serve(flags.split(' '), options),
      serve(flags.split(' '), options),
    ]);
    await expect
      .poll(() => nodes.every(({ output }) => output.stderr.includes('joined')))
      .toBe(true);

    const { port, release } = await occupyPort();
    await release();
    const site = moved(blockOf('nginx'))
      .replace(':7431;', `:${nodes[0].port};`)
      .replace(':7432;', `:${nodes[1].port};`)
      .replace('listen 443', `listen 127.0.0.1:${port}`);
    const scratch = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map(
      (kind) => `${kind}_temp_path ${kind};`,
    );
    save(
      'nginx.conf',
      `daemon off; master_process off; pid pid; events {} http { access_log off; ${scratch.join('')} ${site} }`,
    );
    const proxy = start(nginx, ['-p', folder, '-e', 'stderr', '-c', 'nginx.conf']);
    const dial = (query: string) =>
      new RawPeer(`wss://localhost:${port}/${query}`, { ca: pem, family: 4 });
    await expect.poll(async () => (await dial('?appWorkerId=tab').closed).code).toBe(1008);

    const tokens = await Promise.all([
      mintToken({ subject: 'app', role: 'app' }),
      mintToken({ subject: 'ada' }),
    ]);
    const app = dial(`?appWorkerId=tab&token=${tokens[0]}`);
    await app.next('bridge_info');
    const agent = dial(`?role=agent&token=${tokens[1]}`);
    await agent.next('app_connected');
    agent.call('app', 1, 'ping');
    expect(await app.next('agent_message')).toHaveProperty('agentId', 'ada');
    await expect
      .poll(() =>
        nodes.map(({ output }) => output.stderr.match(/"(app|agent)_connected"/g)?.length),
      )
      .toEqual([1, 1]);

    await Promise.all(nodes.map(({ child }) => stop(child, 'SIGKILL')));
    await dial(`?role=agent&token=${tokens[1]}`).closed;
    const logs = () =>
      ['cohabit.log', 'cohabit-error.log']
        .map((name) => readFileSync(joinPath(folder, name), 'utf8'))
        .join('');
    await expect.poll(logs).toMatch(/ 101\n[^]* 502\n/);
    for (const token of tokens) expect(logs() + proxy.output.stderr).not.toContain(token);
  },
);
