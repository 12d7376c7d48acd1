export type { NodeId, Target, Tree } from './tree.js';
export { WriteGuard } from './write-guard.js';
export type { Hold, Refusal, WriteGuardOptions, WriteRequest } from './write-guard.js';
export type { HeldLock, Writer } from '@cohabit/envelope-protocol';
