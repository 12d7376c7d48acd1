export { BridgeLink, type LinkHandlers, type LinkOptions } from './bridge-link.js';
export type { Connection } from './connection.js';
export { bridgeUrl, randomId, type TokenSource } from './dialling.js';
export { jsonText } from './json-text.js';
export { TurnQueue } from './turn-queue.js';
export { environment, inNextTurn, quicken } from '#platform';
