export const DEFAULT_HOST = '127.0.0.1';
export const DEFAULT_PORT = 7431;

/** What a Bridge allows unless it is told otherwise. */
export interface BridgeLimits {
  maxFrameBytes: number;
  /** Levels of objects and arrays in a frame from an agent. */
  maxNesting: number;
  maxCallsPerAgent: number;
  /** Counts calls whose caller has left, since their ids stay reserved. */
  maxCallsPerApp: number;
}

export const DEFAULT_LIMITS: Readonly<BridgeLimits> = {
  maxFrameBytes: 32 * 1024 * 1024,
  maxNesting: 256,
  maxCallsPerAgent: 4096,
  maxCallsPerApp: 65_536,
};

export const DEFAULT_HEARTBEAT_MS = 10_000;
export const DEFAULT_CALL_TIMEOUT_MS = 30_000;

/** Characters in a request id, an agent id, a space, or an app's id or name. */
export const MAX_NAME_LENGTH = 256;

/** `setTimeout` fires at once when it is asked to wait longer than this. */
export const MAX_TIMER_MS = 2 ** 31 - 1;
