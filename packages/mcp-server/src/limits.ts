export const HANDLE_IDLE_MS = 30 * 60_000;
/** For one identity, so that no caller over HTTP can use up another's. */
export const MAX_WRITERS = 1000;
/** Hosts give up on a tool after about a minute, with an error that teaches the model nothing. */
export const MAX_SILENCE_MS = 55_000;
export const MAX_WAIT_MS = 50_000;

/** An app retries every 3 s, so all that were waiting have found a Bridge that is this old. */
export const ALL_ATTACHED_MS = 3300;
/** For an app that is reloading, or has yet to be opened. */
export const FIRST_APP_WAIT_MS = 4500;
export const DESCRIBE_TIMEOUT_MS = 5000;
export const MAX_APPS_LISTED = 20;
export const JOIN_CHARS = 8000;
export const DESCRIBE_CHARS = 24_000;

/** Of an answer's text as a JSON string. With the notice of a cut, it stays under 40,000 characters. */
export const PAGE_BYTES = 38_000;
export const MAX_IMAGES_PER_ANSWER = 8;
/** Of base64, for one image and for one answer. Model providers refuse more. */
export const MAX_IMAGE_CHARS = 5 * 1024 * 1024;
/** Of cut answers that are kept for one identity. */
export const MAX_KEPT_CHARS = 64 * 1024 * 1024;
