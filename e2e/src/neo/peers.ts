import { sign, type KeyObject } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import sirv from 'sirv';
import { portOf, type BridgeProcess } from '../bridge-process.js';
import { forkRemote, type Remote } from '../remote.js';
import { neoFolder } from './package.js';

const EXAMPLE = '/examples/button/base';

/** The part of Neo's `ConnectionService` that tests use. */
export interface NeoAgent {
  connectToBridge(): Promise<void>;
  call(appId: string, method: string, params?: object): Promise<unknown>;
  getStatus(): { sessions: { id: string }[]; windows: object[]; bridgeConnected: boolean };
}

export function neoToken(agentId: string, privateKey: KeyObject, ttlMs = 600_000): string {
  const payload = Buffer.from(JSON.stringify({ agentId, expiresAt: Date.now() + ttlMs }));
  const parts = [payload, sign(null, payload, privateKey)];
  return parts.map((part) => part.toString('base64url')).join('.');
}

/** Without a key, Neo's Bridge takes an agent's word for its id. */
export function forkNeoBridge(publicKey = ''): Promise<Remote<BridgeProcess>> {
  const env = { NEO_FLEET_BRIDGE_PUBLIC_KEY: publicKey };
  return forkRemote(new URL('bridge-process.js', import.meta.url), env);
}

/** Neo's agent side is a singleton, so each agent is a process. */
export function forkNeoAgent(bridgeUrl: string, token: string): Promise<Remote<NeoAgent>> {
  const env = { NEO_NL_PORT: new URL(bridgeUrl).port, NEO_FLEET_BRIDGE_TOKEN: token };
  return forkRemote(new URL('agent-process.js', import.meta.url), env);
}

/** Serves one of Neo's own examples, with only its config pointed at a Bridge. */
export async function serveNeoApp(bridgeUrl: string): Promise<{ url: string; close(): void }> {
  const configPath = `${EXAMPLE}/neo-config.json`;
  const config: object = JSON.parse(readFileSync(join(neoFolder, configPath), 'utf8'));
  const answers = new Map<string | undefined, object>([
    [configPath, { ...config, useAiClient: true, neuralLinkUrl: bridgeUrl }],
    // Made by Neo's theme build, which the published package has not run.
    ['/resources/theme-map.json', {}],
  ]);
  const files = sirv(neoFolder, { dev: true });
  const server = createServer((request, response) => {
    const answer = answers.get(request.url);
    if (!answer) return files(request, response);
    response.setHeader('content-type', 'application/json').end(JSON.stringify(answer));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${portOf(server)}${EXAMPLE}/index.html`,
    close: () => server.close().closeAllConnections(),
  };
}
