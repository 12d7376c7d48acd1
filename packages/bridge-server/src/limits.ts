import { getHeapStatistics } from 'node:v8';
import {
  DEFAULT_DRAIN_MS,
  DEFAULT_MAX_FRAME_BYTES,
  listed,
  MAX_TIMER_MS,
  quoted,
} from '@cohabit/envelope-protocol';

export interface BridgeLimits {
  maxFrameBytes: number;
  /** Levels of objects and arrays in a frame from an agent. */
  maxNesting: number;
  maxCallsPerAgent: number;
  /** Counts calls whose caller has left, since their ids stay reserved. */
  maxCallsPerApp: number;
  /** Of those calls, whose params the app may have to keep. */
  maxCallBytesPerApp: number;
  /** Sent to an app, and not yet read by it. Further calls wait here, where agents take turns. */
  maxUnreadCalls: number;
  /** Waiting for one socket. */
  maxUnsentBytes: number;
  /** Waiting for all sockets: once for calls, and once for all else. */
  maxUnsentBytesInAll: number;
  maxMissedHeartbeats: number;
  maxConnections: number;
  /** Of one agentId in one space. */
  maxConnectionsPerAgent: number;
  /** These four hold for each named space, on each Bridge. */
  maxConnectionsPerSpace: number;
  maxCallsPerSpace: number;
  maxWaitingBytesPerSpace: number;
  maxCachedBytesPerSpace: number;
  /** Sockets that are not admitted yet, or were refused and are not gone yet. */
  maxHandshakes: number;
  handshakeMs: number;
  /** Of what an app announced, kept for agents that join later. */
  maxCachedBytesPerApp: number;
  /** Apps that free locks only when told, and whose callers are kept for their return. */
  maxRememberedApps: number;
  /** Ids that are paused, and ids that are revoked, in one space. */
  maxSanctions: number;
  drainMs: number;
}

const MIB = 1024 * 1024;

export const DEFAULT_BRIDGE_LIMITS: Readonly<BridgeLimits> = {
  maxFrameBytes: DEFAULT_MAX_FRAME_BYTES,
  maxNesting: 256,
  maxCallsPerAgent: 4096,
  maxCallsPerApp: 65_536,
  maxCallBytesPerApp: 128 * MIB,
  maxUnreadCalls: 128,
  maxUnsentBytes: 64 * MIB,
  maxUnsentBytesInAll: 256 * MIB,
  maxMissedHeartbeats: 2,
  maxConnections: 32_768,
  maxConnectionsPerAgent: 2048,
  maxConnectionsPerSpace: 4096,
  maxCallsPerSpace: 65_536,
  maxWaitingBytesPerSpace: 64 * MIB,
  maxCachedBytesPerSpace: 32 * MIB,
  maxHandshakes: 4096,
  handshakeMs: 10_000,
  maxCachedBytesPerApp: MIB,
  maxRememberedApps: 1024,
  maxSanctions: 10_000,
  drainMs: DEFAULT_DRAIN_MS,
};

/** Of a limit that agents share. The rest is kept for those that have little. */
export const SHARE_FOR_BUSY_AGENTS: number = 3 / 4;

/** `JSON.stringify` overflows the stack a little above this. */
const DEEPEST_NESTING = 2000;

/** A misspelt limit is refused, since its owner would believe that it holds. */
export function limitsOf(given: Partial<BridgeLimits> = {}): BridgeLimits {
  const limits = { ...DEFAULT_BRIDGE_LIMITS };
  const quarterOfHeap = Math.floor(getHeapStatistics().heap_size_limit / 4);
  limits.maxUnsentBytesInAll = Math.min(limits.maxUnsentBytesInAll, quarterOfHeap);
  for (const [name, value] of Object.entries(given)) {
    if (!isLimit(name)) {
      const names = listed(Object.keys(limits), Infinity);
      throw new TypeError(`A Bridge has no limit ${quoted(name)}. Its limits are ${names}.`);
    }
    const most = name === 'maxNesting' ? DEEPEST_NESTING : MAX_TIMER_MS;
    // With one, a heartbeat that is a millisecond late would count as missed.
    const least = name === 'maxMissedHeartbeats' ? 2 : 1;
    limits[name] = wholeNumber(name, value ?? limits[name], least, most);
  }
  return limits;
}

function isLimit(name: string): name is keyof BridgeLimits {
  return Object.hasOwn(DEFAULT_BRIDGE_LIMITS, name);
}

/** Timers and `ws` both keep their numbers in 32 bits, and `ws` takes 0 for "no limit". */
export function wholeNumber(
  name: string,
  value: number,
  least = 1,
  most: number = MAX_TIMER_MS,
): number {
  if (Number.isInteger(value) && value >= least && value <= most) return value;
  const given: unknown = value;
  const shown = typeof given === 'string' ? `the text ${quoted(given)}` : value;
  throw new RangeError(`${name} is ${shown}. Give a whole number from ${least} to ${most}.`);
}
