import type { KeyObject } from 'node:crypto';
import { loadLocalKey, revocationsDir } from '@cohabit/agent-client/node';
import { bridgeUrl } from '@cohabit/bridge-link';
import { Bridge, ed25519PublicKey, type BridgeOptions } from '@cohabit/bridge-server';
import { consolePage } from '@cohabit/console';
import { DEFAULT_HOST, DEFAULT_PORT, isLoopbackHost, messageOf } from '@cohabit/envelope-protocol';
import { AuditFile } from '../audit-file.js';
import { bridgeLog } from '../bridge-log.js';
import { blamingTheCall, UsageError } from '../failure.js';
import { idleWatch } from '../idle-watch.js';
import { printJson, printLines } from '../output.js';
import { readText } from '../read-text.js';
import { stopOnSignals } from '../signals.js';
import { VERSION } from '../version.js';

export interface ServeFlags {
  port?: number;
  host?: string;
  allowOrigin?: string[];
  publicKey?: string[];
  heartbeatMs: number;
  limit?: Record<string, number>;
  audit?: string;
  idleExit?: number;
  hosted?: boolean;
  json?: boolean;
}

export async function serve(flags: ServeFlags): Promise<void> {
  const { host, port = portOfEnvironment(), allowOrigin: allowedOrigins, heartbeatMs } = flags;
  const localMode = !flags.hosted && (host ?? DEFAULT_HOST) === DEFAULT_HOST;
  if (allowedOrigins && !localMode) {
    throw new UsageError(
      '--allow-origin belongs to local mode, which --hosted and --host turn off. Drop it, and give each app a token: cohabit token NAME --role app',
    );
  }

  const log = bridgeLog();
  const audit = flags.audit === undefined ? undefined : new AuditFile(flags.audit, log.warn);
  let noteEvent: ReturnType<typeof idleWatch> | undefined;
  const options: BridgeOptions = {
    publicKey: await trustedKeys(flags.publicKey ?? [], localMode),
    localMode,
    allowedOrigins,
    heartbeatMs,
    limits: flags.limit,
    program: { version: VERSION, pid: localMode ? process.pid : undefined },
    revocationsDir: revocationsDir(),
    consolePage,
    onCall: audit?.append,
    onEvent(event) {
      log.event(event);
      audit?.append(event);
      noteEvent?.(event.type);
    },
  };
  const bridge = blamingTheCall(() => new Bridge(options));
  if (flags.idleExit) noteEvent = idleWatch(flags.idleExit, () => void bridge.close());
  const { url } = await bridge.listen({ port, host }).catch((cause: NodeJS.ErrnoException) => {
    throw new Error(listenFailure(cause, port, host ?? DEFAULT_HOST), { cause });
  });
  stopOnSignals({
    drain: () => (log.note('draining'), bridge.drain()),
    close: () => bridge.close(),
  });

  if (flags.json) return printJson({ event: 'listening', url });
  const admission = localMode ? 'Apps on this machine need no token.' : 'Every app needs a token.';
  printLines([`The Bridge listens on ${url}. ${admission}`]);
}

/** So that one variable moves the Bridge and its clients together. */
function portOfEnvironment(): number {
  const { hostname, port } = blamingTheCall(bridgeUrl);
  return port && isLoopbackHost(hostname) ? Number(port) : DEFAULT_PORT;
}

/** A Bridge that others can reach, and that was given keys, trusts those alone. */
async function trustedKeys(
  files: readonly string[],
  localMode: boolean,
): Promise<BridgeOptions['publicKey']> {
  const given = await Promise.all(files.map(keyIn));
  const ofNeo = process.env.NEO_FLEET_BRIDGE_PUBLIC_KEY?.trim();
  if (ofNeo) given.push(keyOf(ofNeo, 'NEO_FLEET_BRIDGE_PUBLIC_KEY'));
  return localMode || given.length === 0 ? [loadLocalKey().publicKey, ...given] : given;
}

/** A variable's PEM text is often given in place of a file's name. */
async function keyIn(file: string): Promise<KeyObject> {
  return file.includes('-----BEGIN ')
    ? keyOf(file, '--public-key')
    : keyOf(await readText(file), file);
}

function keyOf(pem: string, source: string): KeyObject {
  try {
    return ed25519PublicKey(pem);
  } catch (cause) {
    throw new UsageError(`${source}: ${messageOf(cause)}`, { cause });
  }
}

function listenFailure(cause: NodeJS.ErrnoException, port: number, host: string): string {
  if (cause.code === 'EADDRINUSE') {
    return `Port ${port} is in use. If a Bridge is there, use that one: "cohabit doctor" says whose it is. Otherwise pick another port with --port, and point clients at it with COHABIT_URL.`;
  }
  return `Cannot listen on ${host} port ${port} (${cause.code ?? cause.message}). Check --host and --port.`;
}
