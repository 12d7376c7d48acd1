import type { Duplex } from 'node:stream';
import { isNeoToken } from '@cohabit/envelope-protocol';
import { WebSocket } from 'ws';
import type { IsWorthDialling, OpenSocket, OtherCauses } from './platform.js';

const CLOSE_TIMEOUT_MS = 1000;
const MAX_FRAMES_PER_WRITE = 32;
/** Or a run of slow handlers would hold back its answers, and look like a frozen app. */
const MAX_MS_BETWEEN_WRITES = 20;

export const environment: Readonly<Record<string, string | undefined>> = process.env;

export const isWorthDialling: IsWorthDialling = () => Promise.resolve(true);

export const otherCauses: OtherCauses = () => '';

export function adviceOnFailure(reason: string): string | undefined {
  if (reason.startsWith('Unexpected server response: 5'))
    return 'A proxy is there: check that a Bridge runs behind it.';
  if (reason.startsWith('Unexpected server response'))
    return 'Some server is there: check that the path is the one given to bridge.attach.';
  if (reason === 'EPROTO') return 'The server there does not speak TLS: try ws://.';
  if (/CERT|UNABLE_TO_VERIFY/.test(reason))
    return 'Its certificate is not trusted. For a private authority, set NODE_EXTRA_CA_CERTS.';
  return undefined;
}

export const openSocket: OpenSocket = (url, token, events) => {
  // The Bridge of Neo.mjs reads its tokens from the query alone.
  if (token && isNeoToken(token)) url.searchParams.set('token', token);
  const options = {
    headers: token ? { authorization: `Bearer ${token}` } : {},
    perMessageDeflate: false,
    // The Bridge has already bounded what it relays.
    maxPayload: 0,
    closeTimeout: CLOSE_TIMEOUT_MS,
  };
  const socket = new WebSocket(url, options);
  const inTurn = turnQueue();
  let stream: Duplex | undefined;
  let failure = '';
  let batched = 0;
  let flushedAt = 0;
  const flush = (): void => {
    batched = 0;
    flushedAt = performance.now();
    stream?.uncork();
  };

  socket.on('upgrade', (response) => (stream = response.socket));
  socket.on('open', () => {
    stream?.on('data', () => events.onBytes());
    events.onOpen();
  });
  socket.on('message', (data: Buffer) => inTurn(() => events.onText(data.toString())));
  socket.on('error', (error: NodeJS.ErrnoException) => (failure = error.code ?? error.message));
  socket.on('close', (code, reason) =>
    inTurn(() => events.onClose(code, failure || String(reason))),
  );

  return {
    send(text) {
      // One system call for many frames. A full batch goes at once, so the other side can start.
      if (batched++ === 0) {
        stream?.cork();
        setImmediate(flush);
      }
      socket.send(text);
      const isDue = performance.now() - flushedAt > MAX_MS_BETWEEN_WRITES;
      if (batched === MAX_FRAMES_PER_WRITE || isDue) flush();
    },
    flush,
    isOpen: () => socket.readyState === socket.OPEN,
    close: () => socket.close(1000),
  };
};

/**
 * `ws` emits all the frames of one packet at once. A result would then be serialised only after
 * later calls had changed it, so each frame waits for the promises of the one before, as in a page.
 */
function turnQueue(): (task: () => void) => void {
  const tasks: (() => void)[] = [];
  let next = 0;
  const afterPromises = (): void => process.nextTick(runNext);
  function runNext(): void {
    const task = tasks[next++];
    if (!task) return void (tasks.length = next = 0);
    void Promise.resolve().then(afterPromises);
    task();
  }
  return (task) => {
    if (tasks.push(task) === 1) runNext();
  };
}
