export { Bridge } from './bridge.js';
export type { AttachOptions, BridgeOptions, ListenOptions } from './options.js';
export type { AgentSession } from './agent-session.js';
export type { AppDial, AppSocket } from './connected-app.js';
export type { BridgeEvent } from './events.js';
export type { Grant } from './grant.js';
export type { PeerSocket } from './peer.js';
