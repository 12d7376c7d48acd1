import * as z from 'zod/mini';
import { JsonRpcCall, JsonRpcError, JsonRpcNotification, JsonRpcResponse } from './json-rpc.js';
import { Writer } from './writer.js';

export const PROTOCOL_VERSION = 1;

/** The close code of a refusal, and of a token that ran out. */
export const CLOSE_REFUSED = 1008;

/** Entries of `bridge_info.features`. */
export const FEATURES = {
  stamps: 'agent-message-sidecar',
  /** The Bridge knows every frame here, and not only those of Neo.mjs. */
  cohabit: 'cohabit',
} as const;

/** The query of the URL that a peer dials. */
export const DialQuery = z.partial(
  z.object({
    role: z.string(),
    token: z.string(),
    /** Ignored for an agent. Another spelling of `appWorkerId` for an app. */
    id: z.string(),
    appWorkerId: z.string(),
    appName: z.string(),
    /** An app's own secret, which proves on a later socket that it is the same instance. */
    instanceKey: z.string(),
    /** An app sends `true` to promise that it refuses writes stamped `readOnly`. */
    enforcesReadOnly: z.string(),
  }),
);
export type DialQuery = z.infer<typeof DialQuery>;

const appWorkerId = z.string();

function frame<Type extends string, Shape extends z.core.$ZodShape>(type: Type, shape: Shape) {
  return z.object({ type: z.literal(type), ...shape });
}

export const BridgeProgram = z.object({ version: z.string(), pid: z.optional(z.number()) });
export type BridgeProgram = z.infer<typeof BridgeProgram>;

export const BridgeInfo = frame('bridge_info', {
  protocolVersion: z.number(),
  features: z.array(z.string()),
  ...z.partial(Writer).shape,
  maxFrameBytes: z.optional(z.number()),
  /** How long the token lasts. Relative, because the two clocks may differ. */
  expiresInMs: z.optional(z.number()),
  /** For an app: the writers that are connected now. */
  writers: z.optional(z.array(Writer)),
  /** For an agent: the program that runs the Bridge. */
  program: z.optional(z.extend(BridgeProgram, { uptimeMs: z.optional(z.number()) })),
});
export type BridgeInfo = z.infer<typeof BridgeInfo>;

export const RenewToken = frame('renew_token', { token: z.string() });
export type RenewToken = z.infer<typeof RenewToken>;

/** What the Bridge tells agents and apps alike about their own connection. */
export const LinkFrame = z.discriminatedUnion('type', [
  BridgeInfo,
  frame('token_renewed', { expiresInMs: z.number() }),
  frame('renewal_refused', { error: JsonRpcError }),
  frame('protocol_error', { error: JsonRpcError }),
]);
export type LinkFrame = z.infer<typeof LinkFrame>;

export const CallFrame = z.object({
  target: z.string().check(z.minLength(1)),
  message: JsonRpcCall,
  readOnly: z.optional(z.boolean()),
});
export type CallFrame = z.infer<typeof CallFrame>;

export const AgentMessage = frame('agent_message', {
  ...Writer.shape,
  message: JsonRpcCall,
  readOnly: z.optional(z.boolean()),
});
export type AgentMessage = z.infer<typeof AgentMessage>;

export const AgentDisconnected = frame('agent_disconnected', Writer.shape);
export type AgentDisconnected = z.infer<typeof AgentDisconnected>;

export const AppMessage = frame('app_message', {
  appWorkerId,
  message: z.union([JsonRpcResponse, JsonRpcNotification]),
});
export type AppMessage = z.infer<typeof AppMessage>;

/** As the Bridge of Neo.mjs sends it: around whatever the app said. */
export const LooseAppMessage = z.extend(AppMessage, { message: z.unknown() });
export type LooseAppMessage = z.infer<typeof LooseAppMessage>;

/** Lets a caller tell a read that timed out from a write whose outcome is unknown. */
export const ReadMethods = frame('read_methods', { names: z.array(z.string()) });
export type ReadMethods = z.infer<typeof ReadMethods>;

export const AgentToBridge = z.union([CallFrame, RenewToken]);
export type AgentToBridge = z.infer<typeof AgentToBridge>;

export const AppToBridge = z.union([JsonRpcResponse, JsonRpcNotification, ReadMethods, RenewToken]);
export type AppToBridge = z.infer<typeof AppToBridge>;

export const BridgeToAgent = z.discriminatedUnion('type', [
  ...LinkFrame.def.options,
  AppMessage,
  // The Bridge of Neo.mjs sends a null name for an app that gave none.
  frame('app_connected', { appWorkerId, appName: z.nullable(z.string()) }),
  frame('app_disconnected', { appWorkerId }),
  z.extend(ReadMethods, { appWorkerId }),
  frame('agent_connected', Writer.shape),
  AgentDisconnected,
  frame('presence_complete', {}),
]);
export type BridgeToAgent = z.infer<typeof BridgeToAgent>;

export const BridgeToApp = z.discriminatedUnion('type', [
  ...LinkFrame.def.options,
  AgentMessage,
  AgentDisconnected,
]);
export type BridgeToApp = z.infer<typeof BridgeToApp>;
