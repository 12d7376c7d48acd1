import { once } from 'node:events';
import { connect, createServer, type Socket } from 'node:net';
import { Transform } from 'node:stream';
import { portOf } from '@cohabit/e2e';
import { onTestFinished } from 'vitest';

/** Each chunk of at most 64 KiB holds up the next, so this also bounds the rate. */
function delayed(delayMs: number) {
  return new Transform({
    transform: (chunk, _encoding, pass) => void setTimeout(pass, delayMs, null, chunk),
  });
}

/** A TCP relay to a Bridge, so that a test can cut one peer's connection and no other. */
export async function cableTo(bridgePort: number, { delayMs = 0, delayDownMs = 0 } = {}) {
  const sockets = new Set<Socket>();
  let isPluggedIn = true;
  const server = createServer({ allowHalfOpen: delayMs > 0 }, (near) => {
    if (!isPluggedIn) return void near.destroy();
    const far = connect(bridgePort, '127.0.0.1');
    for (const socket of [near, far]) sockets.add(socket.on('error', () => {}));
    (delayDownMs ? far.pipe(delayed(delayDownMs)) : far).pipe(near);
    (delayMs ? near.pipe(delayed(delayMs)) : near).pipe(far);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  function unplug() {
    isPluggedIn = false;
    for (const socket of sockets) socket.destroy();
  }
  onTestFinished(() => {
    unplug();
    server.close();
  });
  return {
    url: `ws://127.0.0.1:${portOf(server)}`,
    unplug,
    plugIn: () => void (isPluggedIn = true),
    /** Nothing passes any more, and neither end is told. */
    stall() {
      for (const socket of sockets) socket.unpipe();
    },
  };
}
