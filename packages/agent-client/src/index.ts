export { AgentClient } from './agent-client.js';
export type { AppNotification, CallOptions, ConnectOptions } from './options.js';
export type { Jsonified, ParamsOf, ResultOf, UntypedMethods } from './method-types.js';
export type { TokenSource } from '@cohabit/bridge-link';
export { CohabitError } from '@cohabit/envelope-protocol';
export type { AppDescription, AppInfo, HeldLock, Reason } from '@cohabit/envelope-protocol';
