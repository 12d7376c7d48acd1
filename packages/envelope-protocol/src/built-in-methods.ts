import * as z from 'zod/mini';
import { RequestId } from './json-rpc.js';
import { Writer } from './writer.js';

/** Method names that start with this belong to the protocol. */
export const RESERVED_PREFIX = 'cohabit.';

export const DESCRIBE = 'cohabit.describe';
export const LOCKS = 'cohabit.locks';
export const CANCEL = 'cohabit.cancel';
export const PROGRESS = 'cohabit.progress';

export const MethodDescription = z.object({
  name: z.string(),
  kind: z.enum(['read', 'write']),
  description: z.optional(z.string()),
  inputSchema: z.record(z.string(), z.unknown()),
});
export type MethodDescription = z.infer<typeof MethodDescription>;

/** The result of `cohabit.describe`. */
export const AppDescription = z.object({
  id: z.string(),
  name: z.string(),
  methods: z.array(MethodDescription),
});
export type AppDescription = z.infer<typeof AppDescription>;

/** `target` is a node's id, or `all` for the whole app. */
export const HeldLock = z.extend(Writer, { target: z.string() });
export type HeldLock = z.infer<typeof HeldLock>;

/** The result of `cohabit.locks`. */
export const LockList = z.object({ locks: z.array(HeldLock) });
export type LockList = z.infer<typeof LockList>;

/** The params of `cohabit.cancel`. */
export const CancelParams = z.object({ id: RequestId });
export type CancelParams = z.infer<typeof CancelParams>;

/** The params of `cohabit.progress`. */
export const ProgressParams = z.object({ id: RequestId, value: z.optional(z.unknown()) });
export type ProgressParams = z.infer<typeof ProgressParams>;
