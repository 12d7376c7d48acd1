export { AdminClient, type Watching } from './admin-client.js';
export { AgentClient } from './agent-client.js';
export type { AppNotification, CallOptions, ClaimOptions, ConnectOptions } from './options.js';
export type { Jsonified, ParamsOf, ResultOf, StepOf, UntypedMethods } from './method-types.js';
export { bridgeUrl, type TokenSource } from '@cohabit/bridge-link';
export { CohabitError } from '@cohabit/envelope-protocol';
export type {
  AdminOutcome,
  AppDescription,
  AppInfo,
  BridgeRecord,
  BridgeStatus,
  HeldLock,
  LockList,
  LockTree,
  Reason,
  Redone,
  TargetPart,
  Undone,
} from '@cohabit/envelope-protocol';
