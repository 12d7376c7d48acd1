import { AgentClient } from '@cohabit/agent-client';
import { importFromNeo, serveRemote, type NeoAgent } from '@cohabit/e2e';
import { timeCalls, type Timing } from '../measure.js';
import { APP, METHOD } from './apps.js';

export type AgentKind = 'ours' | 'neo' | 'quiet-neo';

export interface AgentProcess {
  connect(kind: AgentKind, url: string): Promise<void>;
  /** Writes to these nodes in turn, for one round. */
  time(ids: string[], inFlight: number, roundMs: number): Promise<Timing>;
}

/** On the deepest tree, a write can outlast Neo's default. */
const PATIENCE_MS = 120_000;

let agent: Pick<NeoAgent, 'call'> | undefined;
let sent = 0;

async function connectNeo(isQuiet: boolean): Promise<NeoAgent> {
  const config = await importFromNeo<object>('ai/mcp/server/neural-link/config.mjs');
  Object.assign(config, { logPath: process.env.COHABIT_HOME, rpcTimeout: PATIENCE_MS });
  const logger = await importFromNeo<object>('ai/mcp/server/neural-link/logger.mjs');
  if (isQuiet) Object.assign(logger, { info() {} });
  const service = await importFromNeo<NeoAgent>('ai/services/neural-link/ConnectionService.mjs');
  await service.connectToBridge();
  return service;
}

serveRemote({
  async connect(kind, url) {
    agent = await (kind === 'ours' ? AgentClient.connect({ url }) : connectNeo(kind !== 'neo'));
  },
  time(ids, inFlight, roundMs) {
    const write = (): unknown => {
      const id = ids[sent++ % ids.length];
      return agent?.call(APP, METHOD, { id, properties: { title: `Title ${sent}` } });
    };
    return timeCalls(
      Array.from({ length: inFlight }, () => write),
      roundMs,
    );
  },
} satisfies AgentProcess);
