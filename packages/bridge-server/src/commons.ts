import { Backlog } from './backlog.js';
import type { BridgeLimits } from './limits.js';
import type { TokenVerifier } from './token-verifier.js';

/** What all connections of one Bridge share. */
export class Commons {
  readonly limits: BridgeLimits;
  readonly heartbeatMs: number;
  readonly verifier: TokenVerifier;
  readonly backlog: Backlog;
  connections = 0;
  /** Of the calls that wait for any app. */
  waitingBytes = 0;
  /** It takes no more calls, and finishes those that it has. */
  isDraining = false;

  constructor(limits: BridgeLimits, heartbeatMs: number, verifier: TokenVerifier) {
    this.limits = limits;
    this.heartbeatMs = heartbeatMs;
    this.verifier = verifier;
    this.backlog = new Backlog(limits);
  }
}
