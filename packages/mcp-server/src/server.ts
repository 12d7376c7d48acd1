import { createRequire } from 'node:module';
import { CohabitError, excerpt, quoted } from '@cohabit/envelope-protocol';
import { Server, type ServerContext } from '@modelcontextprotocol/server';
import type { BridgeAccess } from './bridge-access.js';
import { INSTRUCTIONS } from './instructions.js';
import type { McpOptions } from './options.js';
import { failure, reasonOf } from './output/failure.js';
import { progressCounter } from './output/progress.js';
import type { RunningTools } from './running-tools.js';
import { checkedArguments, isToolName, TOOL_LIST } from './tool-list.js';
import { runTool } from './tools.js';
import type { Caller, Writers } from './writers.js';

const { version }: { version: string } = createRequire(import.meta.url)('../package.json');

/** What outlives every MCP connection. */
export interface Shared {
  readonly writers: Writers;
  readonly access: BridgeAccess;
  readonly options: McpOptions;
  readonly running: RunningTools;
}

/**
 * The SDK's server for one connection, or over HTTP one request. It is the low-level one, since the
 * other words its own errors for wrong arguments, which name no reason and no next step.
 */
export function serverFor(caller: Caller, { writers, access, options, running }: Shared): Server {
  const server = new Server(
    { name: 'cohabit', version },
    { capabilities: { tools: {} }, instructions: INSTRUCTIONS },
  );
  server.setRequestHandler('tools/list', () => ({ tools: [...TOOL_LIST] }));
  server.setRequestHandler('tools/call', async ({ params }, context) => {
    const { name, arguments: given = {} } = params;
    const startedAt = performance.now();
    let outcome = 'ok';
    try {
      if (!isToolName(name)) throw unknownTool(name);
      const { signal } = context.mcpReq;
      const onProgress = progressSender(context);
      const args = checkedArguments(name, given);
      return await running.run(() =>
        runTool(name, args, { caller, writers, access, signal, onProgress }),
      );
    } catch (thrown) {
      outcome = reasonOf(thrown);
      return failure(thrown);
    } finally {
      const [app, method] = [given.app, given.method].map((text) =>
        typeof text === 'string' ? excerpt(text) : undefined,
      );
      const durationMs = Math.round(performance.now() - startedAt);
      options.onCall?.({ tool: excerpt(name), app, method, outcome, durationMs });
    }
  });
  return server;
}

function unknownTool(name: string): CohabitError {
  const tools = TOOL_LIST.map((tool) => tool.name).join(', ');
  const message = `There is no tool ${quoted(name)}. The tools are ${tools}. An app's methods are called through read and write.`;
  return new CohabitError('unknown_method', message);
}

function progressSender({ mcpReq }: ServerContext): ((value: unknown) => void) | undefined {
  const progressToken = mcpReq['_meta']?.progressToken;
  if (progressToken === undefined) return undefined;
  const count = progressCounter();
  return (value) => {
    const params = { progressToken, ...count(value) };
    // It fails only when the caller has gone, which the call's signal reports.
    mcpReq.notify({ method: 'notifications/progress', params }).catch(() => {});
  };
}
