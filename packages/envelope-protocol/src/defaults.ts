export const DEFAULT_HOST = '127.0.0.1';
export const DEFAULT_PORT = 7431;

export const DEFAULT_MAX_FRAME_BYTES: number = 32 * 1024 * 1024;
export const DEFAULT_HEARTBEAT_MS = 10_000;
export const DEFAULT_CALL_TIMEOUT_MS = 30_000;
/** How long calls in flight may go on after SIGTERM. Container runtimes kill after 10 s. */
export const DEFAULT_DRAIN_MS = 5000;

/** Characters in a request id, an agent id, a space, or an app's id or name. */
export const MAX_NAME_LENGTH = 256;

/** `setTimeout` fires at once when it is asked to wait longer than this. */
export const MAX_TIMER_MS = 2 ** 31 - 1;
