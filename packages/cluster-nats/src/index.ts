export { connectNats } from './connect.js';
export type { NatsOptions } from './options.js';
