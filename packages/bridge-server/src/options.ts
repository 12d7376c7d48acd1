import { optionsCheck, type BridgeProgram } from '@cohabit/envelope-protocol';
import type { BridgeEvent, CallEvent } from '@cohabit/envelope-protocol';
import type { BridgeLimits } from './limits.js';
import type { PublicKey } from './token-verifier.js';

export interface BridgeOptions {
  /** The key, or keys, whose tokens are accepted. */
  publicKey: PublicKey | readonly PublicKey[];
  /** Admits apps of this machine without a token. Off by default. */
  localMode?: boolean;
  /** Origins, besides loopback, whose pages local mode admits. */
  allowedOrigins?: readonly string[];
  heartbeatMs?: number;
  limits?: Partial<BridgeLimits>;
  onEvent?: (event: BridgeEvent) => void;
  /** Hears of each call once it has ended, as for an audit log. */
  onCall?: (event: CallEvent) => void;
  /** The folder that keeps revocations. Without one, a restart forgets them. */
  revocationsDir?: string;
  /** From `@cohabit/console`. It is served at /console. */
  consolePage?: string;
  /** Told to agents, so that `cohabit doctor` can name what is running. */
  program?: BridgeProgram;
}

export interface ListenOptions {
  /** 0 picks a free one. */
  port?: number;
  host?: string;
}

export interface AttachOptions {
  /** Upgrades to any other path are left to the server's other listeners. */
  path?: string;
}

export const checkBridgeOptions: (options: BridgeOptions) => void = optionsCheck('Bridge', {
  publicKey: true,
  localMode: true,
  allowedOrigins: true,
  heartbeatMs: true,
  limits: true,
  onEvent: true,
  onCall: true,
  revocationsDir: true,
  consolePage: true,
  program: true,
});

export const checkListenOptions: (options: ListenOptions) => void = optionsCheck('bridge.listen', {
  port: true,
  host: true,
});
