import { setTimeout as sleep } from 'node:timers/promises';
import type { AgentClient, CallOptions } from '@cohabit/agent-client';
import {
  answersTo,
  appNotFound,
  CLAIM,
  CohabitError,
  LOCKS,
  quoted,
  RELEASE,
} from '@cohabit/envelope-protocol';
import type { CallToolResult } from '@modelcontextprotocol/server';
import type { BridgeAccess } from './bridge-access.js';
import { details, overview } from './catalog.js';
import { ALL_ATTACHED_MS, FIRST_APP_WAIT_MS, MAX_APPS_LISTED, MAX_SILENCE_MS } from './limits.js';
import { howToConnect } from './output/failure.js';
import { forModels } from './output/locks.js';
import { firstPage, MORE, nextPage } from './output/pages.js';
import type { ArgumentsOf, ToolName } from './tool-list.js';
import type { Caller, Writer, Writers } from './writers.js';

export interface ToolCall extends Pick<CallOptions, 'onProgress'> {
  readonly caller: Caller;
  readonly signal: AbortSignal;
  readonly writers: Writers;
  readonly access: BridgeAccess;
}

type Handler<Name extends ToolName> = (
  args: ArgumentsOf<Name>,
  call: ToolCall,
) => Promise<CallToolResult>;

export function runTool<Name extends ToolName>(
  name: Name,
  args: ArgumentsOf<Name>,
  call: ToolCall,
): Promise<CallToolResult> {
  return HANDLERS[name](args, call);
}

const HANDLERS: { [Name in ToolName]: Handler<Name> } = {
  async join({ label }, call) {
    const { writers, caller, signal } = call;
    const handle = await writers.join(caller, label);
    const joinedAt = performance.now();
    try {
      const joined = await withApps(handle, call, async ({ agent, label: given }) => {
        // Or of two tabs, only the quicker would be listed, and taken for the only one.
        const { uptimeMs = Infinity } = agent.bridgeInfo?.program ?? {};
        const ageMs = uptimeMs + performance.now() - joinedAt;
        if (ageMs < ALL_ATTACHED_MS) await sleep(ALL_ATTACHED_MS - ageMs, undefined, { signal });
        const apps = await overview(agent, signal);
        return { writer: handle, label: given, apps, next: adviceOn(agent, call) ?? AFTER_JOIN };
      });
      signal.throwIfAborted();
      return { ...said(JSON.stringify(joined)), structuredContent: joined };
    } catch (error) {
      // Nobody will ever hold this handle.
      await writers.leave(handle);
      throw error;
    }
  },

  describe: ({ writer: handle, app, query = '' }, call) =>
    withApps(handle, call, async (writer) => {
      const { agent } = writer;
      const all = agent.apps();
      const chosen = all.filter((each) => app === undefined || answersTo(each, app));
      if (chosen.length === 0 && all.length > 0) throw appNotFound(app, all);
      const apps = await details(agent, chosen, query, call.signal);
      return firstPage({ apps, next: adviceOn(agent, call) }, writer, chosen[0]?.id ?? '');
    }),

  async read({ writer: handle, app, method, params }, call) {
    if (method === MORE)
      return call.writers.use(call.caller, handle, async (writer) => nextPage(params, writer, app));
    if (method === LOCKS)
      return inApp(handle, app, call, ({ agent }, options) =>
        locksAfter(agent, app, LOCKS, {}, options),
      );
    return inApp(handle, app, call, ({ agent }, options) =>
      agent.call(app, method, params, { ...options, readOnly: true }).catch((error: unknown) => {
        if (!(error instanceof CohabitError) || error.data.kind !== 'write') throw error;
        const message = `${quoted(method)} is not declared a read, so nothing ran. Call it with the write tool.`;
        throw new CohabitError('forbidden', message);
      }),
    );
  },

  write: ({ writer, app, method, params, ...asked }, call) =>
    once(
      writer,
      app,
      asked,
      call,
      async (agent, options) => (await agent.call(app, method, params, options)) ?? { ok: true },
    ),

  transact: ({ writer, app, calls, ...asked }, call) =>
    once(writer, app, asked, call, (agent, options) => agent.transact(app, calls, options)),

  claim: ({ writer, app, waitMs, ...claim }, call) =>
    inApp(writer, app, call, ({ agent }, options) =>
      locksAfter(agent, app, CLAIM, claim, within(options, { waitMs })),
    ),

  release: ({ writer, app, targets }, call) =>
    inApp(writer, app, call, ({ agent }, options) =>
      locksAfter(agent, app, RELEASE, { targets }, options),
    ),

  undo: ({ writer, app, ...asked }, call) =>
    inApp(writer, app, call, ({ agent }, options) => agent.undo(app, within(options, asked))),

  redo: ({ writer, app, waitMs }, call) =>
    inApp(writer, app, call, ({ agent }, options) => agent.redo(app, within(options, { waitMs }))),

  leave: ({ writer }, { writers, caller }) =>
    writers.use(caller, writer, async () => {
      await writers.leave(writer);
      return said('You have left, and your locks are free.');
    }),
};

const AFTER_JOIN =
  'Pass this writer to every other tool, and to no other agent. Read before you write, release what you are done with, and leave when finished.';

function said(text: string): CallToolResult {
  return { content: [{ type: 'text', text }] };
}

/** A wait adds to a call's timeout, and the two together must end before the host's does. */
function within<Asked extends CallOptions>(
  options: CallOptions,
  asked: Asked,
): CallOptions & Asked {
  return { ...options, ...asked, timeoutMs: MAX_SILENCE_MS - (asked.waitMs ?? 0) };
}

/** Untyped, since the app checks the targets, and words what is wrong with them. */
async function locksAfter(
  agent: AgentClient,
  app: string,
  method: string,
  params: object,
  options: CallOptions,
): Promise<unknown> {
  return forModels(await agent.call(app, method, params, options), agent);
}

function adviceOn(agent: AgentClient, { access }: ToolCall): string | undefined {
  const apps = agent.apps();
  if (apps.length === 0) return howToConnect(access.address);
  if (apps.length > MAX_APPS_LISTED)
    return `Only ${MAX_APPS_LISTED} of ${apps.length} apps are listed. Give describe the name or id of another.`;
  if (new Set(apps.map(({ name }) => name)).size === apps.length) return undefined;
  if (new Set(apps.map(({ name, document }) => document ?? name)).size === apps.length)
    return 'Some apps share a name, and show different documents. Give the document as app.';
  return 'Some apps share a name, as two tabs do, and each has its own state. Call one by its id, and ask the person if it is unclear which.';
}

/** Gives a lost Bridge, and the first app, time to come. */
function withApps<Result>(
  handle: string,
  call: ToolCall,
  work: (writer: Writer) => Promise<Result>,
): Promise<Result> {
  const { writers, caller, access, signal } = call;
  return writers.use(caller, handle, async (writer) => {
    const { agent } = writer;
    if (!agent.connected) await access.ensure();
    if (agent.apps().length === 0) {
      await agent
        .waitForApp(undefined, { signal, timeoutMs: FIRST_APP_WAIT_MS })
        .catch((error: unknown) => {
          if (!(error instanceof CohabitError) || error.reason !== 'app_not_found') throw error;
        });
    }
    return work(writer);
  });
}

function inApp(
  handle: string,
  app: string,
  call: ToolCall,
  work: (writer: Writer, options: CallOptions) => Promise<unknown>,
): Promise<CallToolResult> {
  const { signal, onProgress, access } = call;
  return withApps(handle, call, async (writer) => {
    if (writer.agent.apps().length === 0)
      throw new CohabitError('app_not_found', howToConnect(access.address));
    return firstPage(
      await work(writer, { signal, onProgress, timeoutMs: MAX_SILENCE_MS }),
      writer,
      app,
    );
  });
}

/** A write that may have an idempotency key. */
async function once(
  handle: string,
  app: string,
  asked: CallOptions,
  call: ToolCall,
  send: (agent: AgentClient, options: CallOptions) => Promise<unknown>,
): Promise<CallToolResult> {
  const { idempotencyKey: key } = asked;
  let isRepeat = false;
  const answer = await inApp(handle, app, call, async ({ agent, keys }, options) => {
    const result = await send(
      agent,
      within(options, { ...asked, idempotencyKey: key && keys.forApp(key) }),
    );
    isRepeat = key !== undefined && keys.noteSuccess(app, key);
    return result;
  });
  if (isRepeat) answer.content.push({ type: 'text', text: REPEAT });
  return answer;
}

const REPEAT =
  '[You used this idempotencyKey before, so nothing ran now. This is the outcome of that time.]';
