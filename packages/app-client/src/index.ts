export { AppClient } from './app-client.js';
export type { AppClientOptions } from './options.js';
export { read, write } from './method.js';
export type {
  Call,
  Method,
  ReadDefinition,
  ReadMethod,
  ServiceMethods,
  WriteDefinition,
  WriteMethod,
} from './method.js';
export type { TokenSource } from '@cohabit/bridge-link';
export { CohabitError, type CallContext } from '@cohabit/envelope-protocol';
export type { HeldLock, NodeId, Tree } from '@cohabit/write-guard';
