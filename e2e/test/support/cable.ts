import { once } from 'node:events';
import { connect, createServer, type Socket } from 'node:net';
import { portOf } from '@cohabit/e2e';
import { onTestFinished } from 'vitest';

/** A TCP relay to a Bridge, so that a test can cut one peer's connection and no other. */
export async function cableTo(bridgePort: number) {
  const sockets = new Set<Socket>();
  let isPluggedIn = true;
  const server = createServer((near) => {
    if (!isPluggedIn) return void near.destroy();
    const far = connect(bridgePort, '127.0.0.1');
    for (const socket of [near, far]) sockets.add(socket.on('error', () => {}));
    near.pipe(far).pipe(near);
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
