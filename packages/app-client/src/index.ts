export { AppClient } from './app-client.js';
export type { UndoableWork } from './coordinator.js';
export type { AppLimits } from './limits.js';
export { listTree } from './list-tree.js';
export type { AppClientOptions } from './options.js';
export { read, write } from './method.js';
export type {
  Call,
  Method,
  ReadDefinition,
  ReadMethod,
  ServiceMethods,
  Undo,
  UndoFence,
  WriteDefinition,
  WriteMethod,
} from './method.js';
export type { TokenSource } from '@cohabit/bridge-link';
export { CohabitError, type CallContext } from '@cohabit/envelope-protocol';
export type { Undone, WriteOptions } from '@cohabit/envelope-protocol';
export { PERSON } from '@cohabit/write-guard';
export type { Clock, HeldLock, NodeId, Target, Tree, Writer } from '@cohabit/write-guard';
